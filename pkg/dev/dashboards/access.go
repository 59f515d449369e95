package dashboards

func access() board {
	denied, refused := denials.where(onTopic, atAddress), refusals.where(atAddress)
	refusedLogins := count(troubled).of("Refused logins")
	refusedShare := share(from(0, healthy), from(1e-9, troubled))
	const noShared = "No shared logins"
	// Clients that give no username share no login.
	withLogin := func(q query) query { return q.where(where("client.username", "=~", "(?s).+")) }
	fromAddresses := accepted.where(where("username", "=~", "(?s).+"), atAddress).total("distinct", "username")
	fromAddresses.Field = "ip"
	return board{
		page: accessPage, description: "Who is refused, and what is allowed?", since: "now-1h", refresh: "1m",
		variables: []variable{addressBox, textBox("topic", "Denied topic", "A topic or an MQTT filter. It narrows the denials only, since a login has no topic.")},
		links: map[string]link{
			"topic": toDenials,
			"ip":    {title: "Refusals from here", to: accessPage, variable: "address"},
		},
		lines: []line{
			across(4,
				denialsTile(denied),
				tile("Share denied", "Denials as a share of all authorization checks.", denied.total("ratio"), refusedShare),
				tile("Clients denied", "One or two is a device at fault. Many at once is a rule or an authorization backend.",
					denied.total("distinctClients"), faults(troubled)),
				refusalsTile(refused),
				tile("Share refused", "Refused logins as a share of all attempts.", refused.total("ratio"), refusedShare),
				tile("Clients refused", "Different client ids among the refused logins. Someone who guesses passwords may use a new one each time.",
					refused.total("distinctClients"), faults(troubled)),
			),
			across(8,
				curves("Denials over time", "If the two lines rise together, many clients are denied at once: suspect the rules or their backend.",
					count(troubled),
					curve{"denials", troubled, denied.series("count")}, curve{"clients denied", neutral, denied.series("distinctClients")}),
				bars("Refused logins by class", "credentials is a wrong password or an unknown user, admin a ban, and protocol a malformed CONNECT.",
					noRefusals, refused.series("count", "class"), troubled),
				denialsByAction(denied).wide(6).withID(22),
			),
			across(8,
				ranking("Denials by client", "Who was denied, and whether it was publishing or subscribing.",
					noDenials, denied.total("count", "clientid", "action"), deniedRequests).wide(9),
				ranking("Denials by topic", "What they asked for. On a subscription this is its filter.",
					noDenials, denied.total("count", "topic", "action"), deniedRequests).wide(9),
				ranking("Denials by source", "What decided. default means that no rule matched; cache repeats an earlier answer on the same connection.",
					noDenials, denied.total("count", "authz_source"), deniedRequests),
			),
			across(8,
				ranking("Refused logins by address", "Many from one address is a device with an old password, or someone guessing. Click it to see which users it tried.",
					noRefusals, refused.total("count", "ip"), refusedLogins).wide(6),
				ranking("Refused logins by user", "bad_username_or_password means that the user exists; not_authorized usually means that it does not.",
					noRefusals, refused.total("count", "username", "reason"), refusedLogins),
				ranking("Refused logins by client", "Clients that could not get in. Click one to see whether it ever did. A blank is a client that sent no id.",
					noRefusals, refused.total("count", "clientid"), refusedLogins).wide(7),
			),
			across(9, list("Newest denials", "Each refused publish or subscription.",
				noDenials, denied.rows(200), "time clientid username action topic authz_source")),
			across(9, list("Newest refused logins", "Each refused attempt, with what its reason means.",
				noRefusals, refused.rows(200), "time clientid username ip reason meaning")),
			across(8, list("Wide subscriptions", "Subscriptions with a wildcard in their first level, or # in their second, however long ago they were made. Each reads the messages of many clients.",
				"No wide subscriptions", ask("subscriptions", where("topic", "=~", `(?s)(#|\+)(/.*)?`, `[^/]*/#`), atAddress).rows(200), "time end clientid topic share_group").linking("topic", toDelivery)),
			across(8,
				ranking("Logins shared by devices", "Usernames that more than five clients of the fleet last connected with. One stolen password opens them all.",
					noShared, withLogin(ask("clients", atAddress)).total("count", "client.username").having(">", 5), count(neutral).of("Clients")),
				ranking("Logins used from many addresses", "Usernames that connected from more than five addresses in the time range.",
					noShared, fromAddresses.having(">", 5), count(neutral).of("Addresses")),
			),
			across(8,
				ranking("Clients by listener", "The listener that each client of the fleet last connected to. Port 1883 is usually plain MQTT, and 8083 a plain WebSocket.",
					noClients, ask("clients", atAddress).total("count", "client.sockname"), count(neutral).of("Clients")).wide(9),
				list("Still on plain MQTT", "The clients whose newest connection was to port 1883 or 8083, last seen first. Behind a load balancer that ends TLS, that is all of them.",
					noClients, ask("clients", where("client.sockname", "=~", ".*:(1883|8083)"), atAddress).rows(200), "clientid state last_seen"),
			),
		},
	}
}

func denialsByAction(q query) panel {
	return ranking("Denials by action", "Denied publishes, and denied subscriptions.", noDenials, q.total("count", "action"), deniedRequests)
}
