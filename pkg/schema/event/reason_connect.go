package event

var connectReasons = []Explanation{
	{"success", Accepted, "The client was let in. The broker also says this when authentication is off.", fixNothing},
	{"connection_accepted", Accepted, "The client was let in through a gateway, such as CoAP or STOMP.", fixNothing},

	{"accepted", Accepted, "The client was let in through the MQTT-SN gateway.", fixNothing},
	{"bad_username_or_password", Credentials, "The user is known, but the password was wrong.", "Give the device the right password."},
	{"not_authorized", Credentials, "No authenticator let the client in: the user is unknown or missing, a rule denied it, or a backend failed.", "Create the user, and check that the authentication backend answers."},
	{"bad_authentication_method", Credentials, "An authenticator rejected the client's authentication method.", "Use a method that the broker is set up for."},

	{"rejected_not_authorize", Credentials, "The MQTT-SN gateway's authentication refused the client.", "Create the user, or give the device the right credentials."},
	{"banned", Admin, "The client is on the ban list, by an operator's hand or for flapping.", "Stop its reconnect loop if it has one, then lift the ban."},
	{"use_another_server", Admin, "The node was being drained.", "Let the client reconnect; another node will take it."},

	{"server_moved", Admin, "The broker sent the client to another server for good.", "Point the client at the server that the CONNACK names."},
	{"client_identifier_not_valid", Protocol, "The client id was too long, or was empty while clean start was off.", "Give the client a valid id."},
	{"unsupported_protocol_version", Protocol, "The protocol name and level in the CONNECT did not fit together.", fixClient},
	{"topic_name_invalid", Protocol, "The will's topic was not valid.", "Correct the will's topic."},
	{"qos_not_supported", Protocol, "The will asked for a higher QoS than the broker allows.", "Lower the will's QoS."},
	{"retain_not_supported", Protocol, "The will asked to be retained while retaining is off.", "Clear the will's retain flag."},
	{"protocol_error", Protocol, "The CONNECT's properties or the AUTH exchange broke the rules.", fixClient},

	{"malformed_packet", Protocol, "The CONNECT could not be read.", fixUnparseable},
	{"packet_too_large", Protocol, "The CONNECT was above the broker's size limit.", "Send a smaller will, or raise max_packet_size."},
	{"payload_format_invalid", Protocol, "The will's payload did not have the format that it declared.", "Correct the will."},
	{"rejected_not_supported", Protocol, "The MQTT-SN CONNECT asked for something that the gateway does not offer.", fixClient},
	{"rejected_invaild_topic_id", Protocol, "The MQTT-SN gateway did not know a topic id. The misspelling is the broker's.", fixClient},
	{"connection_rate_exceeded", Capacity, "Clients were connecting faster than the broker allows.", "Have clients retry with a growing, random delay."},
	{"rejected_congestion", Capacity, "The MQTT-SN gateway was congested.", "Have the client retry with a growing delay."},
	{"rejected_exceed_limitation", Capacity, "A limit of the MQTT-SN gateway was reached.", "Raise the limit."},
	{"quota_exceeded", Capacity, "The licence's or the tenant's session limit was reached.", "Raise the limit."},
	{"server_busy", Capacity, "The broker was still registering or clearing up the same client id.", "Have the client retry with a growing delay."},
	{"server_unavailable", Capacity, "An authenticator reported that its backend was not available.", "Check the authentication backend."},

	{"no_authn_hooks", Other, "Authentication is required but no authenticator was running, as during start-up.", "Retry. If it lasts, check the broker's authentication settings."},
	{"implementation_specific_error", Other, "A hook or a plugin of the broker refused the client.", fixBrokersLog},
	{"rejected_failed_open_session", Other, "The MQTT-SN gateway could not open the session.", fixBrokersLog},
	{"unspecified_error", Other, "The session could not be opened, or an authenticator failed in a way that has no code.", fixBrokersLog},
}
