package event

const (
	fixNothing     = "Nothing to fix."
	fixLostSocket  = "Check for device crashes and power cuts, then for an idle limit on a NAT, proxy or load balancer."
	fixBrokenPath  = "Check the network path between the client and the broker."
	fixSilence     = "Make sure that the client's network loop keeps running, and that it sends DISCONNECT before it sleeps. Or give it a longer keepalive."
	fixSlowReader  = "Look for a client that has stopped reading, or a congested link."
	fixSharedID    = "If it keeps happening, give each device its own client id. Once is likely just a reconnect."
	fixUnparseable = "Correct the client's MQTT library, or a proxy that alters the stream."
	fixClient      = "Correct the client."
	fixClientsLog  = "The client chose this code, so its own log has the cause."
	fixBrokersLog  = "The broker's log has the detail."
	fixEitherLog   = "Look in the broker's log. If that has nothing, the client chose the code, and its own log has the cause."
	fixReconnect   = "Let the client reconnect; another node will take it."

	blockedSend = "The broker could not write to the socket in time."
	takenOver   = "Another connection with this client id took over the session."
	// An MQTT 5 client may put any code in its DISCONNECT, and the row reads the same as when the broker sends it.
	eitherSide = " Either side may have sent this code: an MQTT 5 client can put it in its own DISCONNECT."
	byClient   = "The client disconnected with a code that says "
)

// disconnectReasons are those of EMQX 4.4 to 6.2 and their gateways, and every code that an MQTT 5 DISCONNECT can carry.
var disconnectReasons = []Explanation{
	{Normal, Clean, "The client said goodbye with a DISCONNECT packet.", fixNothing},
	{"disconnect_with_will_message", Clean, "The client said goodbye and asked the broker to publish its will.", fixNothing},

	{"tcp_closed", Network, "The socket was closed or reset with no DISCONNECT packet.", fixLostSocket},
	{NodeLost, Network, "The client's broker node stopped. It wrote no disconnect, so the session ends at the node's last row.", "Find out why the node stopped: see its log, its memory and its host."},
	{"ssl_closed", Network, "The TLS connection was closed with no DISCONNECT packet.", fixLostSocket},
	{"sock_closed", Network, "The socket was closed with no DISCONNECT packet.", fixLostSocket},
	{"remote", Network, "The other end closed the WebSocket with no DISCONNECT packet.", fixLostSocket},
	{
		"tls_alert", Network, "The TLS connection ended with an alert from either side, as when a record is damaged or a certificate is refused.",
		"Find the alert's name in the broker's log. Check the client's TLS library, and that two of its threads do not write at once.",
	},
	{KeepaliveTimeout, Network, "The broker heard nothing from the client for 1.5 times its keepalive. Rarely, an MQTT 5 client sends this code itself.", fixSilence},
	{"heartbeat_timeout", Network, "The STOMP gateway got no heartbeat from the client in time.", fixSilence},
	{"keepalive_recv_timeout", Network, "The NATS gateway got no answer to its pings.", fixSilence},
	{"asleep_timeout", Network, "An MQTT-SN client slept for longer than it had announced.", "Have the client announce a longer sleep, or wake in time."},
	{"idle_timeout", Network, "The connection stayed idle past the listener's limit.", "Have the client send sooner, or raise idle_timeout."},
	{"timeout", Network, blockedSend + " On a CoAP or LwM2M gateway: the client did not report back in time.", fixSlowReader},
	{"send_timeout", Network, blockedSend, fixSlowReader},
	{"busy", Network, blockedSend, fixSlowReader},
	{"closed", Network, "The socket was already closed when the broker used it.", fixBrokenPath},
	{"einval", Network, "The operating system no longer accepted the socket.", fixBrokenPath},
	{"etimedout", Network, "TCP gave up waiting for the client.", fixBrokenPath},
	{"ehostunreach", Network, "There was no route to the client.", fixBrokenPath},
	{"ehostdown", Network, "The client's host was down.", fixBrokenPath},
	{"enetunreach", Network, "There was no route to the client's network.", fixBrokenPath},
	{"enetdown", Network, "The broker's network was down.", fixBrokenPath},
	{"econnreset", Network, "The other end reset the connection.", fixLostSocket},
	{"econnaborted", Network, "The operating system aborted the connection.", fixBrokenPath},
	{"econnrefused", Network, "The client's port no longer took packets.", fixBrokenPath},
	{"enotconn", Network, "The socket was no longer connected.", fixBrokenPath},
	{"epipe", Network, "The broker wrote to a socket that the other end had closed.", fixBrokenPath},

	{"takenover", Replaced, takenOver, fixSharedID},
	{"takeovered", Replaced, takenOver + " This is EMQX 4's spelling.", fixSharedID},
	{"session_taken_over", Replaced, takenOver + eitherSide, fixSharedID},
	{Discarded, Replaced, "Another connection with this client id began a clean session.", fixSharedID},

	{"kicked", Admin, "An operator removed the client, or its id was banned.", "Look at the broker's ban list and at recent operator actions."},
	{"not_authorized", Admin, "The broker is set to disconnect on a denial, or the client's credentials ran out." + eitherSide, "Correct the access rule, or have the client renew its token sooner."},
	{"acl_denied", Admin, "The access rules refused a gateway client's request.", "Correct the access rule, or the client's topics."},
	{Expired, Admin, "A gateway client's credentials or session ran out.", "Have the client renew its token sooner."},
	{"banned", Admin, "The client is on the ban list." + eitherSide, "Look at the broker's ban list."},
	{"bad_username_or_password", Admin, "A re-authentication failed for its credentials." + eitherSide, "Give the device the right credentials."},
	{"bad_authentication_method", Admin, "A re-authentication used another method than the login." + eitherSide, "Keep to one method on a connection."},
	{"use_another_server", Admin, "The node was being drained or rebalanced." + eitherSide, fixReconnect},
	{"server_moved", Admin, "The client is to use another server from now on." + eitherSide, "Point the client at the server that the DISCONNECT names."},
	{"server_shutting_down", Admin, "The server was shutting down." + eitherSide, fixReconnect},
	{"maximum_connect_time", Admin, "The connection had lasted as long as is allowed." + eitherSide, "Let the client reconnect."},

	{"protocol_error", Protocol, "A packet was not allowed at that moment, such as a second CONNECT." + eitherSide, fixEitherLog},
	{"malformed_packet", Protocol, "A packet could not be read." + eitherSide, fixEitherLog},
	{"packet_too_large", Protocol, "A packet was above its receiver's size limit." + eitherSide, "Send smaller messages, or raise the receiver's maximum packet size."},
	{"payload_format_invalid", Protocol, "A payload did not have the format that it declared." + eitherSide, "Correct the publisher."},
	{"topic_name_invalid", Protocol, "A publish's topic had a wildcard or too many levels." + eitherSide, "Correct the topic."},
	{"topic_filter_invalid", Protocol, "A subscription's filter was malformed." + eitherSide, "Correct the filter."},
	{"topic_alias_invalid", Protocol, "A topic alias was outside the permitted range." + eitherSide, "Keep aliases within the maximum that the other side announces."},
	{"receive_maximum_exceeded", Protocol, "Too many publishes were left unfinished." + eitherSide, "Have the client send PUBREL, or raise max_awaiting_rel."},
	{"qos_not_supported", Protocol, "A packet used a higher QoS than is allowed." + eitherSide, "Use a lower QoS."},
	{"retain_not_supported", Protocol, "A retained message was published while retaining is off." + eitherSide, "Publish without the retain flag, or turn retaining on."},
	{"subscription_identifiers_not_supported", Protocol, "A subscription identifier was outside the permitted range." + eitherSide, fixClient},
	{"shared_subscriptions_not_supported", Protocol, "Shared subscriptions are off." + eitherSide, "Subscribe without $share, or turn on mqtt.shared_subscription."},
	{"wildcard_subscriptions_not_supported", Protocol, "Wildcard subscriptions are off." + eitherSide, "Subscribe to whole topics, or turn on mqtt.wildcard_subscription."},
	{"frame_too_large", Protocol, "The client sent a packet above the broker's size limit.", "Send smaller messages, or raise max_packet_size."},
	{"emsgsize", Protocol, "The client sent a packet above the socket's size limit.", "Send smaller messages, or raise max_packet_size."},
	{"frame_error", Protocol, "The broker could not read a packet from the client.", fixUnparseable},
	{"bad_subqos", Protocol, "The client subscribed with QoS 3, which does not exist.", fixClient},
	{"bad_frame_header", Protocol, "A packet's header could not be read.", fixUnparseable},
	{"zero_remaining_len", Protocol, "A packet that needs a body had none.", fixUnparseable},
	{"bad_packet_id", Protocol, "A packet carried an id that is not allowed.", fixUnparseable},
	{"invalid_packet_id", Protocol, "A packet's id could not be read.", fixUnparseable},
	{"invalid_property_code", Protocol, "A packet had an MQTT 5 property that does not exist.", fixUnparseable},
	{"malformed_properties", Protocol, "A packet's MQTT 5 properties could not be read.", fixUnparseable},
	{"malformated_user_property", Protocol, "A user property could not be read.", fixUnparseable},
	{"malformed_user_property_value", Protocol, "A user property's value could not be read.", fixUnparseable},
	{"malformed_user_property_missing_value", Protocol, "A user property had no value.", fixUnparseable},
	{"user_property_not_enough_bytes", Protocol, "A user property was cut short.", fixUnparseable},
	{"malformed_variable_byte_integer", Protocol, "A length inside a packet could not be read.", fixUnparseable},
	{"malformed_binary_data", Protocol, "Binary data inside a packet was cut short.", fixUnparseable},
	{"malformed_binary_data_length", Protocol, "The length of binary data inside a packet could not be read.", fixUnparseable},
	{"malformed_utf8_string", Protocol, "A string inside a packet was cut short.", fixUnparseable},
	{"malformed_utf8_string_length", Protocol, "The length of a string inside a packet could not be read.", fixUnparseable},
	{"utf8_string_invalid", Protocol, "A string inside a packet was not valid UTF-8.", fixUnparseable},
	{"unexpected_packet", Protocol, "The client sent a kind of packet that the broker did not expect.", fixClient},
	{"unexpected_frame", Protocol, "A gateway client sent a frame that was not allowed at that moment.", fixClient},
	{"unexpected_ws_frame", Protocol, "A WebSocket client sent a frame that was not binary.", "Have the client send MQTT in binary frames."},
	{"subscription_id_inused", Protocol, "A STOMP client used one subscription id twice.", fixClient},
	{"topic_already_subscribed", Protocol, "A STOMP client subscribed to one topic twice.", fixClient},

	{"implementation_specific_error", Other, "A valid packet could not be handled. The broker says so when a publish hook, such as schema validation, tells it to disconnect." + eitherSide, fixEitherLog},
	{"quota_exceeded", Other, "A quota or a limit was reached." + eitherSide, fixEitherLog},
	{"message_rate_too_high", Other, "Messages came faster than their receiver allows." + eitherSide, fixEitherLog},
	{"connection_rate_exceeded", Other, "Connections came faster than is allowed." + eitherSide, fixEitherLog},
	{"server_busy", Other, "The server was too busy to go on." + eitherSide, fixEitherLog},
	{"server_unavailable", Other, "The server, or its authentication backend, was not available." + eitherSide, fixEitherLog},
	{"internal_error", Other, "The real reason had no short name, as with some parser errors and WebSocket close codes. The broker need not be at fault.", fixBrokersLog},
	{"unspecified_error", Other, "An error was reported without a name, most likely by the client." + eitherSide, fixEitherLog},
	{"administrative_action", Other, byClient + "that someone on its side ended the connection.", fixClientsLog},
	{"unknown_error", Other, byClient + "nothing, as MQTT 5 does not define it.", fixClientsLog},
}
