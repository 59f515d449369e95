package dashboards

func trace() board {
	chosen := []filter{where("msg_id", "=", "$message"), where("publisher", "=", "$publisher"), onTopic, where("client", "=", "$client")}
	// The panels ask the same, so that they share their statements.
	newest := ask("trace", chosen...).expectingSubscribers().rows(200)
	return board{
		page: tracePage, description: "Where did this message go?", since: "now-1h",
		variables: []variable{
			textBox("message", "Message id", "The broker's id of 32 hex digits. If you have none, give a publisher or a topic."),
			textBox("publisher", "Publisher", "The exact id of the client that sent it. Blank means all."),
			topicBox,
			textBox("client", "Client id", "The exact id of a client at either end: the publisher or a subscriber. Blank means all."),
		},
		lines: []line{
			across(10, list("Outcomes", "A row for each message and subscriber. Not sent is a client that was subscribed and got nothing. Beside unacked, the reason is how the subscriber then disconnected. An id is found outside the time range too. Click an id to see that message alone.",
				noMessages, newest, "time msg_id topic publisher subscriber outcome reason")),
			across(12,
				spans("Journey", "The newest of these messages: a bar for its publish and, below it, one for each subscriber from delivery to acknowledgement. Click an id under Outcomes to see another.",
					newest),
			),
			across(9, list("What it means", "The same outcomes in words, with the causes that leave no row of their own.",
				noMessages, newest, "time subscriber outcome origin age meaning publisher_state subscriber_state")),
			across(10, eventLog("Evidence", "The broker's own rows behind these outcomes, also those outside the time range: the messages' events, refusals, and the disconnect after an unacked delivery.",
				newest.as("evidence"))),
		},
	}
}
