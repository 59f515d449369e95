package dashboards

func client() board {
	itself, involved := where("clientid", "=", "$client"), where("client", "=", "$client")
	receiving := where("subscriber", "=", "$client")
	messages := ask("trace", involved).rows(200)
	gaps := ask("gaps", itself).rows(200)
	gaps.Every = "$every"
	toItsMessages := link{"Its messages on this topic", tracePage, "topic", keeping("client")}
	return board{
		page: clientPage, description: "What happened to this device?", since: "now-6h",
		variables: []variable{
			textBox("client", "Client id", "The exact client id. Blank shows the whole fleet."),
			choice("every", "Reports every", "The seconds from one of the client's reports to the next, for Missed reports. You can type any number of seconds.",
				"1 minute : 60", "10 seconds : 10", "5 minutes : 300", "15 minutes : 900", "1 hour : 3600"),
		},
		lines: []line{
			across(4,
				tile("Uptime", "The share of the time with a known state in which the client was connected. Time offline after a clean goodbye is left out.",
					sessions.where(itself).total("uptime").or(noSessions), successShare),
				brokenOffTile(brokenOff.where(itself)),
				refusalsTile(refusals.where(itself)),
				denialsTile(denials.where(itself)),
				lostTile(losses.where(involved)),
				ackRatioTile(acks.where(receiving)),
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
