package event

var connectReasons = []Explanation{
	{"success", Accepted, "The client was let in. The broker also says this when authentication is off.", fixNothing},
	{"connection_accepted", Accepted, "The client was let in through a gateway, such as CoAP or STOMP.", fixNothing},

	{"bad_username_or_password", Credentials, "The user is known, but the password was wrong.", "Give the device the right password."},
	{"not_authorized", Credentials, "No authenticator let the client in: the user is unknown or missing, a rule denied it, or a backend failed.", "Create the user, and check that the authentication backend answers."},
	{"bad_authentication_method", Credentials, "An authenticator rejected the client's authentication method.", "Use a method that the broker is set up for."},

	{"banned", Admin, "The client is on the ban list, by an operator's hand or for flapping.", "Stop its reconnect loop if it has one, then lift the ban."},
	{"use_another_server", Admin, "The node was being drained.", "Let the client reconnect; another node will take it."},

	{"client_identifier_not_valid", Protocol, "The client id was too long, or was empty while clean start was off.", "Give the client a valid id."},
	{"unsupported_protocol_version", Protocol, "The protocol name and level in the CONNECT did not fit together.", "Correct the client."},
	{"topic_name_invalid", Protocol, "The will's topic was not valid.", "Correct the will's topic."},
	{"qos_not_supported", Protocol, "The will asked for a higher QoS than the broker allows.", "Lower the will's QoS."},
	{"retain_not_supported", Protocol, "The will asked to be retained while retaining is off.", "Clear the will's retain flag."},
	{"protocol_error", Protocol, "The CONNECT's properties or the AUTH exchange broke the rules.", "Correct the client."},

	{"quota_exceeded", Capacity, "The licence's or the tenant's session limit was reached.", "Raise the limit."},
	{"server_busy", Capacity, "The broker was still registering or clearing up the same client id.", "Have the client retry with a growing delay."},
	{"server_unavailable", Capacity, "An authenticator reported that its backend was not available.", "Check the authentication backend."},

	{"no_authn_hooks", Other, "Authentication is required but no authenticator was running, as during start-up.", "Retry. If it lasts, check the broker's authentication settings."},
	{"unspecified_error", Other, "The session could not be opened, or an authenticator failed in a way that has no code.", "The broker's log has the detail."},
}
