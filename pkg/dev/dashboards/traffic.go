package dashboards

func traffic() board {
	const (
		noTraffic = "No messages"
		week      = "7d"
		columns   = " Fan-out is the subscribers that a message was sent to, on average. The week before needs a table that keeps more than 7 days."
	)
	sent, timed := publishes.where(onTopic), latency.where(onTopic)
	whole, bytes := new(0.0), scale{unit: "bytes", steps: count(neutral).steps}
	messages, size := number{"count", "Messages", "locale", whole}, number{"publishes.bytes", "Bytes", "bytes", nil}
	shared := []number{
		messages, {"weekBefore", "Week before", "locale", whole}, size, {"publishes.fanOut", "Fan-out", "none", new(2.0)}, {"latency.p95", "Ack time, p95", "ms", nil},
	}
	by := func(field string) query { return sent.total("count", field).top(rankingLength) }
	withWeekBefore := func(title, description string, s scale, q query) panel {
		return curves(title, description+" Grey is the same time a week before, if the table still has it.", s, curve{"now", neutral, q}, curve{"week before", harmless, q.before(week)})
	}
	return board{
		page: trafficPage, description: "Who sends how much, and what does it cost?", since: "now-1h",
		variables: []variable{
			topicBox,
			choice("by", "Messages by", "What splits the first table. You can type any other field or property, such as publisher.attr.batch.",
				"topic shape : topic_shape", "tenant : publisher.attr.tenant", "site : publisher.attr.site", "firmware : publisher.attr.fw", "username : publisher_username", "topic level 1 : topic.1"),
			choice("clients_by", "Usage by", "A property of the client, which splits the bill. You can type any other, such as client.attr.batch.",
				"username : client.username", "tenant : client.attr.tenant", "site : client.attr.site", "node : client.node"),
		},
		lines: []line{
			across(3,
				tile("Messages", "The messages that clients published.", sent.total("count"), count(neutral)),
				tile("Bytes", "Their payloads together. Topics and MQTT's own headers are not counted.", sent.total("bytes"), bytes),
				tile("Fan-out", "The subscribers that a message was sent to within a minute, on average. Below 1, some messages reach only rules, or nobody.",
					sent.total("fanOut"), scale{unit: "none", decimals: new(2.0), steps: count(neutral).steps}),
				tile("Ack time, p95", "95 of 100 acknowledged deliveries were acknowledged within this time.", timed.total("p95"), milliseconds),
			),
			across(8,
				withWeekBefore("Messages a second", "The rate of publishes.", scale{unit: "suffix:/s", steps: count(neutral).steps}, sent.series("rate")),
				withWeekBefore("Bytes over time", "The payloads of each step together.", bytes, sent.series("bytes")),
			),
			across(9, sheet("By ${by:text}", "A topic's shape folds away the levels that name its own client or user, and numbers and long ids."+columns,
				noTraffic, by("$by"), append(shared, number{"publishes.distinctClients", "Publishers", "locale", whole})...)),
			across(9, sheet("By client", "The clients that publish most. Click one for its story."+columns, noTraffic, by("publisher"), shared...)),
			across(10, sheet("Usage by ${clients_by:text}", "A bill for the time range. The topic does not narrow it. To save it, choose Inspect, Data and Download CSV in the panel's menu.",
				noSessions, sessions.total("connected", "$clients_by"),
				number{"connected", "Connected, s", "locale", whole}, number{"sessions.peak", "Most at once", "locale", whole}, number{"sessions.count", "Connects", "locale", whole},
				number{"publishes.count", "Messages", "locale", whole}, number{"publishes.bytes", "Bytes", "locale", whole})),
		},
	}
}
