package dashboards

func service() board {
	sent, timed := acks.where(onTopic), latency.where(onTopic).ofStage("total")
	gone := losses.where(onTopic)
	const (
		uptime = "Connected time as a share of the time for which a client's state is known. Time offline after a clean goodbye is left out. " +
			"A device that broke off counts as down until it comes back, unless it only ever connected once, for under a day. The topic does not narrow it."
		deliveryRatio = "Acknowledged deliveries as a share of the QoS 1 and 2 messages that were delivered or lost."
		endToEnd      = "From the broker's receiving a message to the subscriber's acknowledgement. A retained message that is replayed at a subscribe does not count."
	)
	return board{
		page: servicePage, description: "Did we keep our promise?", since: "now-24h",
		variables: []variable{
			topicBox,
			choice("by", "Messages by", "A level of the topic, or a username or attribute of the subscriber or publisher. You can type any other field, such as publisher.attr.site.",
				"topic level 1 : topic.1", "topic level 2 : topic.2", "topic level 3 : topic.3", "subscriber's username : username", "publisher's username : publisher_username",
				"subscriber's tenant : subscriber.attr.tenant", "publisher's tenant : publisher.attr.tenant"),
			choice("clients_by", "Clients by", "A field or an attribute of the client. You can type any other, such as client.attr.fw.",
				"username : username", "node : node", "tenant : client.attr.tenant"),
		},
		lines: []line{
			across(4,
				tile("Uptime", uptime, sessions.total("uptime").or(noSessions), successShare),
				tile("Delivery ratio", deliveryRatio, sent.total("deliveryRatio"), partialShare),
				tile("Latency, p95", endToEnd+" 95 of 100 took no longer.", timed.total("p95"), milliseconds),
				tile("Latency, p99", endToEnd+" 99 of 100 took no longer.", timed.total("p99"), milliseconds),
				tile("Deliveries", "The QoS 1 and 2 deliveries behind these numbers. A resend counts once.", sent.total("deliveries"), count(neutral)),
				lostTile(gone),
			),
			across(4,
				note("How the delivery ratio is made", "**Acked ÷ (Acked + Unacked + Lost at QoS 1 or 2).** An unacked message may still have arrived: "+
					"its ack came late, or a shared subscription passed it to another member.").wide(9).withID(13),
				tile("Acked", "Deliveries that were acknowledged within a minute.", sent.total("acked"), count(neutral)).withID(14),
				tile("Unacked", "Deliveries that were not. Message trace shows what became of each.", sent.total("unacked"), faults(troubled)).opens(tracePage, "topic").withID(15),
				tile("Lost at QoS 1 or 2", "Messages that the broker dropped on their way to a subscriber.",
					gone.where(where("event", "=", "delivery.dropped"), where("qos", ">", "0")).total("count"), faults(lost)).withID(16),
			),
			across(4,
				note("What it leaves out", "QoS 0, which is never acknowledged; the last minute's deliveries; and publishes that the broker turned away or had no subscriber for.").wide(8).withID(17),
				tile("Lost at QoS 0", "QoS 0 messages that the broker dropped on their way to a subscriber.",
					gone.where(where("event", "=", "delivery.dropped"), where("qos", "=", "0")).total("count"), faults(lost)).withID(18),
				tile("Lost on arrival", "Publishes that the broker dropped before routing them, as when the publisher had too many unfinished.",
					gone.where(where("event", "=", "message.dropped")).total("count"), faults(lost)).withID(19),
				tile("Denied", "Publishes that the access rules refused. They never became messages.",
					denials.where(onTopic, where("action", "=", "publish")).total("count"), faults(troubled)).opens(accessPage, "topic").withID(20),
				unroutedTile(unrouted.where(onTopic)).withID(21),
			),
			across(8,
				curves("Uptime over time", uptime, successShare, curve{"uptime", neutral, sessions.series("uptime")}),
				curves("Delivery ratio over time", deliveryRatio, partialShare, curve{"acknowledged", neutral, sent.series("deliveryRatio")}),
				latencyCurves("Latency over time", endToEnd+" Time spent queued is included.", timed),
			),
			across(11,
				ranking("Uptime by ${clients_by:text}", uptime+" Lowest first.", noSessions, sessions.total("uptime", "$clients_by"), successShare),
				ranking("Delivery ratio by ${by:text}", deliveryRatio+" Lowest first.", noDeliveries, sent.total("deliveryRatio", "$by"), partialShare),
				ranking("Latency by ${by:text}", endToEnd+" Slowest first.", noTimes, timed.total("p95", "$by"), milliseconds.of("Latency, p95")),
			),
		},
	}
}
