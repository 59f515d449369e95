package event

const (
	fixNothing     = "Nothing to fix."
	fixLostSocket  = "Check for device crashes and power cuts, then for an idle limit on a NAT, proxy or load balancer."
	fixBrokenPath  = "Check the network path between the client and the broker."
	fixSharedID    = "If several addresses take turns, give each device its own client id. From one address it is likely just a reconnect."
	fixUnparseable = "Correct the client's MQTT library, or a proxy that alters the stream."
	fixClientsLog  = "The client chose this code, so its own log has the cause."
)

var disconnectReasons = []Explanation{
	{"normal", Clean, "The client said goodbye with a DISCONNECT packet.", fixNothing},
	{"disconnect_with_will_message", Clean, "The client said goodbye and asked the broker to publish its will.", fixNothing},

	{"tcp_closed", Network, "The socket was closed or reset with no DISCONNECT packet.", fixLostSocket},
	{"ssl_closed", Network, "The TLS connection was closed with no DISCONNECT packet.", fixLostSocket},
	{"keepalive_timeout", Network, "The broker heard nothing from the client for 1.5 times its keepalive.", "Make sure that the client's network loop keeps running, or give it a longer keepalive."},
	{"timeout", Network, "The broker could not write to the socket in time.", "Look for a client that has stopped reading, or a congested link."},
	{"closed", Network, "The socket was already closed when the broker used it.", fixBrokenPath},
	{"einval", Network, "The operating system no longer accepted the socket.", fixBrokenPath},
	{"etimedout", Network, "TCP gave up waiting for the client.", fixBrokenPath},
	{"ehostunreach", Network, "There was no route to the client.", fixBrokenPath},
	{"enetunreach", Network, "There was no route to the client's network.", fixBrokenPath},
	{"econnreset", Network, "The other end reset the connection.", fixLostSocket},
	{"econnaborted", Network, "The operating system aborted the connection.", fixBrokenPath},
	{"enotconn", Network, "The socket was no longer connected.", fixBrokenPath},
	{"epipe", Network, "The broker wrote to a socket that the other end had closed.", fixBrokenPath},

	{"takenover", Replaced, "Another connection with this client id took over the session.", fixSharedID},
	{Discarded, Replaced, "Another connection with this client id began a clean session.", fixSharedID},

	{"kicked", Admin, "An operator removed the client, or its id was banned.", "Look at the broker's ban list and at recent operator actions."},
	{"not_authorized", Admin, "The broker is set to disconnect on a denial, or the client's credentials ran out.", "Correct the access rule, or have the client renew its token sooner."},
	{"use_another_server", Admin, "The node was being drained or rebalanced.", "Let the client reconnect; another node will take it."},

	{"protocol_error", Protocol, "The client sent a packet that was not allowed at that moment, such as a second CONNECT.", "Correct the client."},
	{"topic_name_invalid", Protocol, "The client published to a topic with a wildcard or with too many levels.", "Correct the topic."},
	{"topic_filter_invalid", Protocol, "The client subscribed with a malformed filter.", "Correct the filter."},
	{"topic_alias_invalid", Protocol, "The client used a topic alias outside the permitted range.", "Keep aliases within the maximum that the broker announces."},
	{"frame_too_large", Protocol, "The client sent a packet above the broker's size limit.", "Send smaller messages, or raise max_packet_size."},
	{"receive_maximum_exceeded", Protocol, "The client left too many QoS 2 publishes unfinished.", "Have the client send PUBREL, or raise max_awaiting_rel."},
	{"qos_not_supported", Protocol, "The client used a higher QoS than the broker allows.", "Use a lower QoS."},
	{"retain_not_supported", Protocol, "The client published a retained message while retaining is off.", "Publish without the retain flag, or turn retaining on."},
	{"subscription_identifiers_not_supported", Protocol, "The client used a subscription identifier outside the permitted range.", "Correct the client."},
	{"bad_subqos", Protocol, "The client subscribed with QoS 3, which does not exist.", "Correct the client."},
	{"bad_frame_header", Protocol, "A packet's header could not be read.", fixUnparseable},
	{"bad_packet_id", Protocol, "A packet carried an id that is not allowed.", fixUnparseable},
	{"invalid_packet_id", Protocol, "A packet's id could not be read.", fixUnparseable},
	{"malformed_properties", Protocol, "A packet's MQTT 5 properties could not be read.", fixUnparseable},
	{"malformed_variable_byte_integer", Protocol, "A length inside a packet could not be read.", fixUnparseable},
	{"utf8_string_invalid", Protocol, "A string inside a packet was not valid UTF-8.", fixUnparseable},

	{"implementation_specific_error", Other, "A publish hook, such as schema validation, told the broker to disconnect the client.", "Look at the broker's validation and transformation rules."},
	{"internal_error", Other, "The real reason had no short name, as with some parser errors and WebSocket close codes. The broker need not be at fault.", "The broker's log has the detail."},
	{"unspecified_error", Other, "The client disconnected and reported an error without naming it.", fixClientsLog},
	{"administrative_action", Other, "The client disconnected and reported an administrative action on its side.", fixClientsLog},
}
