package dashboards

import "github.com/grafana/grafana-foundation-sdk/go/dashboard"

func service() board {
	sent, timed := acks.where(onTopic), latency.where(onTopic).ofStage("total").withoutRetained()
	const (
		availability  = "Connected time as a share of the time for which a client's state is known. The topic does not narrow it."
		deliveryRatio = "Acknowledged deliveries as a share of the QoS 1 and 2 messages that were delivered or lost."
		endToEnd      = "From the broker's receiving a message to the subscriber's acknowledgement. Retained messages are left out where the table marks them."
	)
	return board{
		page: servicePage, description: "Did we keep our promise?", since: "now-24h",
		variables: []variable{
			topicBox,
			dashboard.NewCustomVariableBuilder("by").Label("Break down by").Description("A level of the topic, or the subscriber's or publisher's username.").
				Values(dashboard.StringOrMap{String: new("topic.1,topic.2,topic.3,username,publisher_username")}).Current(selected("topic.1")),
		},
		lines: []line{
			across(5,
				tile("Availability", availability, sessions.total("availability"), successShare),
				tile("Delivery ratio", deliveryRatio, sent.total("deliveryRatio"), successShare),
				tile("Latency, p95", endToEnd+" 95 of 100 took no longer.", timed.total("p95"), milliseconds),
				tile("Latency, p99", endToEnd+" 99 of 100 took no longer.", timed.total("p99"), milliseconds),
				tile("Deliveries", "The QoS 1 and 2 deliveries behind these numbers. A resend counts once.", sent.total("deliveries"), count(neutral)),
				lostTile(losses.where(onTopic)),
			),
			across(8,
				curves("Availability over time", availability, noSessions, successShare, curve{"available", healthy, sessions.series("availability")}),
				curves("Delivery ratio over time", deliveryRatio, noDeliveries, successShare, curve{"delivered", healthy, sent.series("deliveryRatio")}),
				latencyCurves("Latency over time", endToEnd+" Time spent queued is included.", timed),
			),
			across(11,
				ranking("Availability by user", availability+" Lowest first.", noSessions, sessions.total("availability", "username"), successShare),
				ranking("Delivery ratio by $by", deliveryRatio+" Lowest first.", noDeliveries, sent.total("deliveryRatio", "$by"), successShare),
				ranking("Latency by $by, p95", endToEnd+" Slowest first.", noDeliveries, timed.total("p95", "$by"), milliseconds),
			),
		},
	}
}
