package dashboards

const outcomes = `- **acked**: the subscriber confirmed it.
- **sent**: QoS 0, which is never confirmed.
- **pending**, **unacked**: sent, with no ack yet, or none in time.
- **dropped**: see the reason. ` + "`no_subscribers` and `no_local`" + ` are not loss.
- **denied**: refused by the access rules, before it had an id.
- **unknown**: the table does not say.`

func trace() board {
	chosen := []filter{where("msg_id", "=", "$message"), where("publisher", "=", "$publisher"), onTopic}
	return board{
		page: tracePage, description: "Where did this message go?", since: "now-1h",
		variables: []variable{
			textBox("message", "Message id", "The broker's id of 32 hex digits. If you have none, give a publisher or a topic."),
			textBox("publisher", "Publisher", "The exact id of the client that sent it. Blank means all."),
			topicBox,
		},
		lines: []line{
			across(10, messageList("Outcomes", "A row for each message and subscriber. An id is found outside the time range too. Click an id to see that message alone.",
				ask("trace", chosen...))),
			across(10,
				spans("Journey", "The newest message of those above: its way through the broker, and a bar for each subscriber from delivery to acknowledgement.",
					ask("trace", chosen...)),
				note("Reading an outcome", "What each word in the outcome column means.", outcomes).wide(6),
			),
			across(10, eventLog("Evidence", "The broker's own rows about these messages, within the time range.",
				ask("events", where("event", "prefix", "message.", "delivery.")).where(chosen...).top(200))),
		},
	}
}

func messageList(title, description string, q query) panel {
	return list(title, description, noMessages, q.rows(200), "time msg_id topic publisher subscriber qos sends outcome reason ack_ms")
}
