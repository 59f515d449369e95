package dashboards

func trace() board {
	chosen := []filter{where("msg_id", "=", "$message"), where("publisher", "=", "$publisher"), onTopic}
	newest := ask("trace", chosen...).top(20)
	return board{
		page: tracePage, description: "Where did this message go?", since: "now-1h",
		variables: []variable{
			textBox("message", "Message id", "The broker's id of 32 hex digits. If you have none, give a publisher or a topic."),
			textBox("publisher", "Publisher", "The exact id of the client that sent it. Blank means all."),
			topicBox,
		},
		lines: []line{
			across(10, list("Outcomes", "A row for each message and subscriber. Beside unacked, the reason is how the subscriber then disconnected. An id is found outside the time range too. Click an id to see that message alone.",
				noMessages, ask("trace", chosen...).rows(200), "time msg_id topic publisher subscriber qos outcome reason ack_ms")),
			across(10,
				spans("Journey", "A bar for each of the newest messages and, below it, one for each subscriber from delivery to acknowledgement. It reads best with one message id.",
					newest),
				list("What it means", "The newest outcomes in words, with the causes that leave no row of their own.",
					noMessages, newest.as("rows"), "subscriber outcome meaning"),
			),
			across(10, eventLog("Evidence", "The broker's own rows about these messages, within the time range.",
				ask("events", where("event", "prefix", "message.", "delivery.")).where(chosen...).top(200))),
		},
	}
}
