package dashboards

import "github.com/grafana/grafana-foundation-sdk/go/dashboard"

func service() board {
	sent, timed := acks.where(onTopic), latency.where(onTopic).ofStage("total")
	gone := losses.where(onTopic)
	allowed := sessions
	allowed.Target = "$uptime_target"
	allowance := timeDown
	allowance.signed, allowance.steps = true, []dashboard.Threshold{from(-1e15, lost), from(0, healthy)}
	// The allowance says whether it is enough.
	plainShare := share(from(0, neutral))
	plainShare.decimals = new(3.0)
	// From 0, an axis would hide every dip.
	closeUp := plainShare
	closeUp.signed = true
	const (
		noOutages    = "No outages"
		counted      = " An outage lasts a minute or more, and follows any disconnect but a clean one."
		stillAllowed = "How much longer the clients, added up, may be down before their uptime over the whole time range misses the target. Below 0, it has."
		before       = " This is for the calendar month before the one in which the time range starts."
		uptime       = "Connected time as a share of the time for which a client's state is known. Time offline after a clean goodbye is left out. " +
			"A device that broke off counts as down until it comes back, unless it only ever connected once, for under a day. The topic does not narrow it."
		deliveryRatio = "Acknowledged deliveries as a share of the QoS 1 and 2 messages that were delivered or lost."
		endToEnd      = "From the broker's receiving a message to the subscriber's acknowledgement. A retained message that is replayed at a subscribe does not count."
	)
	return board{
		page: servicePage, description: "Did we keep our promise?", isMonthly: true,
		variables: []variable{
			topicBox,
			choice("by", "Messages by", "A level of the topic, or a username or attribute of the subscriber or publisher. You can type any other field, such as publisher.attr.site.",
				"topic level 1 : topic.1", "topic level 2 : topic.2", "topic level 3 : topic.3", "subscriber's username : username", "publisher's username : publisher_username",
				"subscriber's tenant : subscriber.attr.tenant", "publisher's tenant : publisher.attr.tenant"),
			choice("clients_by", "Clients by", "A field or an attribute of the client. You can type any other, such as client.attr.fw.",
				"username : username", "site : client.attr.site", "node : node", "tenant : client.attr.tenant"),
			choice("uptime_target", "Uptime target", "The uptime that you promised. You can type any percentage.", "99.9% : 99.9", "99% : 99", "99.5% : 99.5", "99.95% : 99.95", "99.99% : 99.99"),
		},
		lines: []line{
			across(4,
				tile("Uptime", uptime, sessions.total("uptime").or(noSessions), plainShare).withID(1),
				tile("Downtime still allowed at ${uptime_target:text}", stillAllowed, allowed.total("allowance").or(noSessions), allowance).wide(8).withID(22),
				tile("Outages", "The times that a client was offline."+counted, outages.total("count"), count(neutral)).withID(23),
				tile("Downtime", "The outages' time in the time range, added up over the clients."+counted, outages.total("downtime"), timeDown).withID(24),
				tile("Longest outage", "The most time that one outage has in the time range."+counted, outages.total("longest").or(noOutages), timeDown).withID(25),
			),
			across(3,
				tile("Prior uptime", uptime+before, sessions.total("uptime").or(noSessions).monthBefore(), plainShare).withID(26),
				tile("Prior month: allowed downtime left", stillAllowed+before, allowed.total("allowance").or(noSessions).monthBefore(), allowance).wide(8).withID(27),
				tile("Prior outages", "The times that a client was offline."+before, outages.total("count").monthBefore(), count(neutral)).withID(28),
				tile("Prior downtime", "The outages' time, added up over the clients."+before, outages.total("downtime").monthBefore(), timeDown).withID(29),
				tile("Prior longest", "The most time that one outage has in the month."+before, outages.total("longest").or(noOutages).monthBefore(), timeDown).withID(30),
			),
			across(9,
				ranking("Uptime by ${clients_by:text}", uptime+" Lowest first.", noSessions, sessions.total("uptime", "$clients_by"), plainShare.wide()).withID(10),
				ranking("Still allowed by ${clients_by:text}", stillAllowed+" Least first.", noSessions, allowed.total("allowance", "$clients_by"), allowance.wide()).withID(31),
				ranking("Prior month by ${clients_by:text}", uptime+before, noSessions, sessions.total("uptime", "$clients_by").monthBefore(), plainShare.wide()).withID(32),
			),
			across(8,
				curves("Uptime over time", uptime, closeUp, curve{"uptime", neutral, sessions.series("uptime")}).wide(16).withID(7),
				ranking("Downtime by cause", "The outages' time by the reason of the disconnect that began them.", noOutages, outages.total("downtime", "reason"), timeDown.wide()).withID(33),
			),
			across(9, list("Longest outages", "Each outage that touches the time range, longest first. Its duration includes any time before the range. One with no end had not ended by the range's."+counted,
				noOutages, outages.rows(rankingLength).sortedBy("duration"), "time end clientid duration reason meaning").withID(34)),
			across(4,
				tile("Delivery ratio", deliveryRatio, sent.total("deliveryRatio"), partialShare).withID(2),
				tile("Latency, p95", endToEnd+" 95 of 100 took no longer.", timed.total("p95"), milliseconds).withID(3),
				tile("Latency, p99", endToEnd+" 99 of 100 took no longer.", timed.total("p99"), milliseconds).withID(4),
				tile("Deliveries", "The QoS 1 and 2 deliveries behind these numbers. A resend counts once.", sent.total("deliveries"), count(neutral)).withID(5),
				lostTile(gone).wide(4).withID(6),
			),
			across(4,
				note("How the delivery ratio is made", "**Acked ÷ (Acked + Unacked + Lost at QoS 1 or 2).** An unacked message may still have arrived: "+
					"its ack came late, or a shared subscription passed it to another member.").wide(9).withID(13),
				tile("Acked", "Deliveries that were acknowledged within a minute.", sent.total("acked"), count(neutral)).withID(14),
				tile("Unacked", "Deliveries that were not. Click for a list of them.", sent.total("unacked"), faults(troubled)).opens(deliveryPage).withID(15),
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
					denials.where(onTopic, where("action", "=", "publish")).total("count"), faults(troubled)).opens(accessPage).withID(20),
				unroutedTile(unrouted.where(onTopic)).withID(21),
			),
			across(8,
				curves("Delivery ratio over time", deliveryRatio, partialShare, curve{"acknowledged", neutral, sent.series("deliveryRatio")}).withID(8),
				latencyCurves("Latency over time", endToEnd+" Time spent queued is included.", timed).withID(9),
			),
			across(11,
				ranking("Delivery ratio by ${by:text}", deliveryRatio+" Lowest first.", noDeliveries, sent.total("deliveryRatio", "$by"), partialShare.wide()).withID(11),
				ranking("Latency by ${by:text}", endToEnd+" Slowest first.", noTimes, timed.total("p95", "$by"), milliseconds.of("Latency, p95").wide()).withID(12),
			),
		},
	}
}
