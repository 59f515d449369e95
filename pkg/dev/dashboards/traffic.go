package dashboards

import "slices"

func traffic() board {
	const (
		noTraffic = "No messages"
		week      = "7d"
		history   = " The week before needs a table that keeps more than 7 days."
	)
	sent, timed := publishes.where(onTopic), latency.where(onTopic)
	whole, bytes := new(0.0), scale{unit: "bytes", steps: count(neutral).steps}
	volume := []number{{"count", "Messages", "locale", whole}, {"weekBefore", "Week before", "locale", whole}, {"publishes.bytes", "Bytes", "bytes", nil}}
	delivery := []number{{"publishes.fanOut", "Fan-out", "none", new(2.0)}, {"latency.p95", "Ack time, p95", "ms", nil}}
	by := func(field string) query { return sent.total("count", field).top(rankingLength) }
	withWeekBefore := func(title, description string, s scale, q query) panel {
		return curves(title, description+" Grey is the same time a week before, if the table still has it.", s, curve{"now", neutral, q}, curve{"week before", harmless, q.before(week)})
	}
	return board{
		page: trafficPage, description: "Who sends how much, and what does it cost?", since: "now-1h",
		variables: []variable{
			topicBox,
			choice("by", "Messages by", "What splits the first table. You can type any other field or property, such as publisher.attr.batch.",
				"topic shape : topic_shape", "client : publisher", "tenant : publisher.attr.tenant", "site : publisher.attr.site", "firmware : publisher.attr.fw", "username : publisher_username", "topic level 1 : topic.1"),
			choice("clients_by", "Usage by", "What splits the bill. You can type any other property of the client, such as client.attr.batch.",
				"username : username", "tenant : client.attr.tenant", "site : client.attr.site", "node : client.node"),
		},
		lines: []line{
			across(3,
				tile("Messages", "The messages that clients published.", sent.total("count"), count(neutral)),
				tile("Bytes", "Their payloads together. Topics and MQTT's own headers are not counted.", sent.total("bytes"), bytes),
				ackTimeTile(timed),
			),
			across(8,
				withWeekBefore("Messages a second", "The rate of publishes.", scale{unit: "suffix:/s", steps: count(neutral).steps}, sent.series("rate")),
				withWeekBefore("Bytes over time", "The payloads of each step together.", bytes, sent.series("bytes")),
			),
			across(9, sheet("By ${by:text}", "A topic's shape folds away the levels that name its own client or user, and numbers and long ids. "+
				"Fan-out is the subscribers that a message was sent to, on average: below 1, some reach only rules, or nobody."+history, noTraffic, by("$by"), slices.Concat(volume, delivery)...)),
			across(9, sheet("Busiest clients", "Click one for its story. For their fan-out and ack times, set Messages by to client."+history, noTraffic, by("publisher"), volume...)),
			across(10, sheet("Usage by ${clients_by:text}", "A bill for the time range. The topic does not narrow it. To save it, open the panel in Explore, and press Export.",
				noSessions, sessions.total("connected", "$clients_by"),
				number{"connected", "Connected, s", "locale", whole}, number{"sessions.peak", "Most at once", "locale", whole},
				number{"publishes.count", "Messages", "locale", whole}, number{"publishes.bytes", "Bytes", "locale", whole})),
		},
	}
}
