package dashboards

func client() board {
	itself, involved := where("clientid", "=", "$client"), where("client", "=", "$client")
	receiving, sending := where("subscriber", "=", "$client"), where("publisher", "=", "$client")
	denied := denials.where(itself, onTopic, atAddress)
	messages := ask("trace", involved, onTopic).rows(200)
	profile := ask("clients", itself).rows(rankingLength)
	profile.Show = []string{"client.username", "client.ip", "client.node"}
	gaps := ask("gaps", itself).rows(200)
	gaps.Every = "$every"
	toItsMessages := link{title: "Its messages on this topic", to: tracePage, variable: "topic", keeps: []string{"client"}}
	return board{
		page: clientPage, description: "What happened to this device?", since: "now-6h",
		variables: []variable{
			textBox("client", "Client id", "The exact client id. Blank shows the whole fleet."),
			choice("every", "Reports every", "The seconds from one of the client's reports to the next, for Missed reports. You can type any number of seconds.",
				"1 minute : 60", "10 seconds : 10", "5 minutes : 300", "15 minutes : 900", "1 hour : 3600"),
			textBox("topic", "Topic", "A topic or an MQTT filter. It narrows the panels about messages and denials."),
			textBox("address", "Address", "An IP address or a network. It narrows the counts of connections, refused logins and denials."),
		},
		lines: []line{
			across(4, list("Who it is", "The client as of its newest connect before the end of the time range, with all its attributes.",
				noClients, profile, "clientid state silent attributes").withID(16)),
			across(3,
				tile("Uptime", "The share of the time with a known state in which the client was connected. Time offline after a clean goodbye is left out.",
					sessions.where(itself).total("uptime").or(noSessions), successShare),
				connectsTile(accepted.where(itself, atAddress)).withID(17),
				brokenOffTile(brokenOff.where(itself, atAddress)),
				refusalsTile(refusals.where(itself, atAddress)),
				denialsTile(denied),
				tile("Events", "The rows that are about the client.", ask("events", itself).total("count"), count(neutral)).withID(18),
			),
			across(3,
				tile("Lost on the way to it", "Messages that were meant for the client, and that the broker dropped. Findings says why.", losses.where(where("event", "=", "delivery.dropped"), receiving, onTopic).total("count"), faults(lost)),
				ackRatioTile(acks.where(receiving, onTopic)).wide(4),
				ackTimeTile(latency.where(receiving, onTopic)).wide(4).withID(19),
				tile("Published", "The messages that the client sent.", publishes.where(sending, onTopic).total("count"), count(neutral)).wide(4).withID(20),
				tile("Lost after it published", "The client's messages that the broker dropped, once for each subscriber. The fault is usually the subscriber's, which Messages that may not have arrived names.",
					losses.where(sending, onTopic).total("count"), count(harmless)).withID(21),
			),
			across(5,
				tile("Last event", "How long before the end of the time range the table last names the client.",
					auditAge.where(involved).or("None yet"), scale{unit: "s", steps: count(neutral).steps}).wide(4),
				timeline("Connection state", "When the client was connected. Sessions says why it left. Grey is a time for which the rows do not say, as after a connection that ended without an event.",
					sessions.where(itself).top(3)),
			),
			across(7, findingsList("Findings", findings.where(itself), "severity finding clientid evidence advice")),
			across(7, list("Sessions", "Each connection and how it ended, newest first. Two addresses that take turns share one id; equal durations point to a proxy's idle timer.",
				noSessions, sessions.where(itself).rows(200), "time end duration clientid peername keepalive reason class")),
			across(6,
				ranking("Losses by reason", "Lost messages that were meant for the client, and its own publishes that the broker turned away.",
					noLosses, losses.where(itself, onTopic).total("count", "reason"), lostMessages).withID(22),
				ranking("Topics that nobody hears", "The client's messages that no subscription matched.",
					"No unrouted messages", unrouted.where(sending, onTopic).total("count", "topic"), count(harmless).of("Unrouted")).withID(23),
				ranking("Takeovers by address", "The client's connections that a new one with its id replaced. Several addresses are likely several devices.",
					"No takeovers", takenOver.where(itself, atAddress).total("count", "ip"), count(replaced).of("Takeovers")).withID(24),
			),
			across(6,
				denialsByAction(denied).wide(8).withID(25),
				ranking("Denials by topic", "What the client asked for. On a subscription this is its filter.",
					noDenials, denied.total("count", "topic", "action"), deniedRequests).linking("topic", toDenials).withID(26),
			),
			across(6, subscriptionsList(itself)),
			across(6, list("Missed reports", "Each time in which the client published nothing for one and a half periods or more, newest first. The reason is that of the first disconnect in the gap. Set its period under Reports every.",
				"No missed reports", gaps, "time end clientid missed reason disconnected_at")),
			across(7, list("Messages that may not have arrived", "The newest that were dropped, denied or never acknowledged, or of which nothing is recorded after the publish (unknown). no_subscribers and no_local are not loss; beside unacked, the reason is how the subscriber then disconnected. Click an id to trace it.",
				noMessages, messages.where(where("outcome", "=", "dropped", "denied", "unacked", "unknown")), "time msg_id topic publisher subscriber outcome reason").linking("topic", toItsMessages)),
			across(8, list("Messages", "The newest messages that the client sent or was meant to get, and what became of each. Click an id to trace it.",
				noMessages, messages, "time msg_id topic publisher subscriber sends outcome ack_ms").linking("topic", toItsMessages)),
			across(12, eventLog("Log", "Logins, subscriptions, access checks, messages and disconnects in one log. Red is a lost message; yellow is a refusal or an unclean end.",
				ask("events", involved).as("logs").top(500))),
		},
	}
}
