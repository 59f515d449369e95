package dashboards

func delivery() board {
	gone, acked, timed := losses.where(onTopic), acks.where(onTopic), latency.where(onTopic)
	denied := denials.where(onTopic)
	return board{
		page: deliveryPage, description: "What is lost, and who is slow?", since: "now-1h", refresh: "1m",
		variables: []variable{topicBox},
		lines: []line{
			across(3,
				lostTile(gone),
				tile("Loss ratio", "Lost messages as a share of all that were delivered or dropped.",
					gone.total("ratio"), share(from(0, healthy), from(1e-9, troubled), from(0.01, lost))),
				ackRatioTile(acked),
				tile("Unacked", "QoS 1 and 2 deliveries that got no acknowledgement within a minute.", acked.total("unacked"), faults(troubled)),
			),
			across(3,
				ackTimeTile(timed),
				unroutedTile(unrouted.where(onTopic)),
				denialsTile(denied).opens(accessPage).withID(19),
			),
			across(8,
				bars("Losses by reason", "queue_full is a subscriber that is slow or away; expired and qos0_msg waited for one that was away.",
					noLosses, gone.series("count", "reason"), lost),
				curves("Ack ratio over time", "The share acknowledged within a minute, by the time of delivery. A gap had no QoS 1 or 2 deliveries.",
					successShare, curve{"acked", healthy, acked.series("ratio")}),
				latencyCurves("Ack time", "From delivery to acknowledgement. If p99 rises while p50 stays flat, a few subscribers are slow.", timed),
			),
			across(8,
				ranking("Losses by subscriber", "Whom the lost messages were meant for. A blank is a message that was refused before it was routed.",
					noLosses, gone.total("count", "subscriber"), lostMessages),
				ranking("Losses by topic", "The topics of the lost messages. Click one to narrow this dashboard to it.", noLosses, gone.total("count", "topic"), lostMessages),
				ranking("Losses by publisher", "Who sent the lost messages. The fault is usually the subscriber's.",
					noLosses, gone.total("count", "publisher"), lostMessages),
			),
			across(8,
				ranking("Who does not acknowledge", "Subscribers by ack ratio, lowest first.", noDeliveries, acked.total("ratio", "subscriber"), successShare).wide(7),
				ranking("Who is slow", "Subscribers by their p95 ack time, slowest first. Deliveries that were never acknowledged are not in it.",
					noTimes, timed.total("p95", "subscriber"), milliseconds.of("Ack time, p95")).wide(7),
				ranking("Topics that nobody hears", "Unrouted messages and who sent them. Look for a misspelt topic or a consumer that is not running.",
					"No unrouted messages", unrouted.where(onTopic).total("count", "topic", "publisher"), count(harmless).of("Unrouted")),
			),
			across(7, ranking("Denied on these topics", "Publishes and subscriptions that the access rules refused. A denied publish never becomes a message, so no other panel here counts it.",
				noDenials, denied.total("count", "topic", "clientid", "action"), deniedRequests).withID(20)),
			across(8, sharedGroupsList(where("topic", "overlaps", "$topic")).linking("topic", toTrace)),
			across(9, list("Newest losses", "Each lost message. Click its id to see who else got it.",
				noLosses, gone.rows(200), "time msg_id topic publisher subscriber qos reason").linking("topic", toTrace)),
			across(9, list("Newest unacked deliveries", "Sent, with no acknowledgement within a minute. The trace shows whether one came later.",
				"No unacked deliveries", acked.rows(200), "time msg_id topic publisher subscriber qos").linking("topic", toTrace)),
		},
	}
}

func ackTimeTile(q query) panel {
	return tile("Ack time, p95", "95 of 100 acknowledged deliveries were acknowledged within this time.", q.total("p95"), milliseconds)
}

func latencyCurves(title, description string, q query) panel {
	return curves(title, description, milliseconds,
		curve{"p50", third, q.series("p50")}, curve{"p95", neutral, q.series("p95")}, curve{"p99", second, q.series("p99")})
}
