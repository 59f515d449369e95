package dashboards

func overview() board {
	var unusual []panel
	for _, one := range activities {
		unusual = append(unusual, usualTile(one).opens(incidentPage))
	}
	return board{
		page: overviewPage, description: "Is anything wrong now?", since: "now-1h", refresh: "1m",
		lines: []line{
			across(4, list("Lost subscribers", "Consumers that are gone while messages for them keep coming. No ratio shows this, as the broker delivers nothing to them.",
				"No lost subscribers", finding("subscriberLost").rows(200), "severity clientid evidence").withID(22)),
			across(3,
				lostTile(losses).opens(deliveryPage),
				ackRatioTile(acks).opens(deliveryPage),
				denialsTile(denials).opens(accessPage),
				refusalsTile(refusals).opens(accessPage),
			),
			across(3,
				brokenOffTile(brokenOff).opens(connectionsPage),
				unroutedTile(unrouted).opens(deliveryPage),
				onlineTile(clientsOnline).opens(connectionsPage),
				tile("Newest row", "The age of the table's newest row at the end of the range. If it is red, the broker is not writing, and the other numbers are too low.",
					auditAge.or("No rows"), staleness),
			),
			usualTiles(unusual),
			across(11, list("Findings", "Each known pattern of trouble, with how many clients have it and the worst of them. Lost messages come first. Findings by client, at the bottom, lists them all.",
				noFindings, findings.as("summary"), "finding clients clientid evidence").calling("clientid", "Worst client")),
			across(8,
				bars("Drops", "Only red is loss. Unrouted messages had no subscriber, and intended drops were asked for.",
					noDrops, ask("drops").series("count", "class"), harmless),
				disconnectBars(ask("disconnects")),
				curves("Refusals", "Denied publishes and subscriptions, and refused logins. A sudden step often follows a change of rules or passwords.",
					count(troubled),
					curve{"denials", troubled, denials.series("count")}, curve{"refused logins", second, refusals.series("count")}),
			),
			across(8,
				ranking("Who loses messages", "Lost messages, by the client that they were meant for. Click a client for its story.",
					noLosses, losses.total("count", "clientid", "reason"), lostMessages),
				ranking("Topics that lose messages", "Lost messages by topic. Click a topic to see who sends and receives it.",
					noLosses, losses.total("count", "topic"), lostMessages),
			),
			across(12,
				list("What the audit records", "Each kind of event, whether the table holds it, and its newest row, up to an hour before the range. One kind that lags behind the rest points to one broken rule on the broker.",
					"No events", ask("pipeline").as("rows").lookingBack(3600), "event recorded last_seen rows_per_day repeats meaning"),
			),
			across(10, findingsList("Findings by client", findings, "severity finding clientid evidence").withID(21)),
		},
	}
}

var (
	lostMessages   = count(lost).of("Lost messages")
	deniedRequests = count(troubled).of("Denials")
)

// The panels below also appear on the dashboard that a tile opens.

func lostTile(q query) panel {
	return tile("Lost", "Messages that the broker dropped although someone wanted them, once for each subscriber. Unrouted and intended drops are not counted.",
		q.total("count"), faults(lost))
}

func unroutedTile(q query) panel {
	return tile("Unrouted", "Messages that no subscription matched. A retained one may still be delivered later, and a rule may consume it. If its topic used to have a subscriber, Lost subscribers on the overview names that.",
		q.total("count"), count(harmless))
}

func ackRatioTile(q query) panel {
	return tile("Ack ratio", "The share of QoS 1 and 2 deliveries that were acknowledged within a minute. Those of the last minute do not count yet.",
		q.total("ratio"), successShare)
}

func denialsTile(q query) panel {
	return tile("Denials", "Publishes and subscriptions that the access rules refused. A denied publish is gone, and an MQTT 3 client is not told.",
		q.total("count"), faults(troubled))
}

func refusalsTile(q query) panel {
	return tile("Refused logins", "Connection attempts that the broker turned down, each counted once, bans included.",
		q.total("count"), faults(troubled))
}

func brokenOffTile(q query) panel {
	return tile("Broken off", "Connections that ended in any way but the client's own goodbye.", q.total("count"), faults(troubled))
}

func onlineTile(q query) panel {
	return tile("Online", "Clients whose newest session is open at the end of the range, however long ago it began. One that connected before the table's first row counts only if it has been active lately.",
		q, count(neutral))
}

func findingsList(title string, q query, columns string) panel {
	return list(title, "Known patterns of trouble, worst first, with the numbers behind each. A healthy client has none. The Client dashboard adds what to try.",
		noFindings, q.rows(200), columns)
}

func disconnectBars(q query) panel {
	return bars("Disconnects", "Ended connections by class. Green left politely, orange lost the network, and purple was replaced by a connection with the same id.",
		noDisconnects, q.series("count", "class"), troubled)
}
