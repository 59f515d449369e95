package event

var dropReasons = []Explanation{
	{"queue_full", Loss, "The subscriber was slow or offline and its queue overflowed. The oldest waiting message was thrown away.", "Make the subscriber faster, spread the load over a shared subscription, or raise max_mqueue_len."},
	{"expired", Loss, "The message's expiry passed while it waited for the subscriber.", "Publish with a longer expiry, or bring the subscriber back sooner."},
	{"qos0_msg", Loss, "The subscriber was offline, and the broker is set not to queue QoS 0 messages.", "Use QoS 1, or turn on mqueue_store_qos0."},
	{"receive_maximum_exceeded", Loss, "A QoS 2 publish was refused because its publisher had too many unfinished.", "Have the publisher send PUBREL, or raise max_awaiting_rel."},

	{"no_subscribers", Unrouted, "Nobody was subscribed to the topic. A retained message is still stored and may be delivered later.", "Often harmless. Otherwise check the topic's spelling, and that subscribers start before publishers."},

	{"no_local", Intended, "The subscriber had asked not to be sent its own messages.", fixNothing},
	{"subscription_filter", Intended, "The subscription's own filter left the message out.", fixNothing},
	{"packet_identifier_inuse", Intended, "A repeat of a QoS 2 publish was ignored. The first copy went through.", fixNothing},
}
