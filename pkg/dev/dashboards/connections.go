package dashboards

func connections() board {
	ended, broken := ask("disconnects", atAddress), brokenOff.where(atAddress)
	connects := accepted.where(atAddress)
	breaks := count(troubled).of("Broken off")
	takeovers := takenOver.where(atAddress)
	return board{
		page: connectionsPage, description: "Who disconnects, why, and from where?", since: "now-1h", refresh: "1m",
		variables: []variable{addressBox},
		lines: []line{
			across(4,
				onlineTile(clientsOnline.where(atAddress)),
				connectsTile(connects),
				brokenOffTile(broken),
				tile("Takeovers", "Connections that were ended by a new one with the same client id.", takeovers.total("count"), faults(replaced)),
			),
			across(9,
				disconnectBars(ended),
				curves("Sessions open", "Connections that were open. A cliff is a mass disconnect; a slow climb after it is clients backing off.",
					count(neutral), curve{"open", neutral, sessions.where(atAddress).series("online")}),
				ranking("Why connections end", "Disconnects by the broker's reason. The list at the bottom explains each one.",
					noDisconnects, ended.total("count", "reason", "class"), count(neutral).of("Disconnects")).wide(10),
			),
			across(9,
				ranking("Most connects", "Clients by how often they connected. A healthy one connects once and stays.",
					"No connects", connects.total("count", "clientid"), count(neutral).of("Connects")).wide(6),
				ranking("Takeovers by address", "Replaced connections. One id at several addresses is likely two devices; at one address it is usually a reconnect.",
					noDisconnects, takeovers.total("count", "clientid", "ip"), count(replaced).of("Takeovers")).wide(9),
				list("Connected but silent", "Clients that are online, by how long they have done nothing. With keepalive 0, a device that is switched off stays here.",
					"No client is online", ask("clients", where("state", "=", "online"), atAddress).sortedBy("silent").rows(rankingLength), "clientid silent last_seen"),
			),
			across(8,
				ranking("Broken off by address", "Unclean disconnects by IP address. Many clients behind one address share a gateway or a NAT.",
					noDisconnects, broken.total("count", "ip"), breaks),
				ranking("Broken off by subnet", "Unclean disconnects by /24 or /64 network. One that stands out points to a site or a carrier.",
					noDisconnects, broken.total("count", "subnet"), breaks),
				ranking("Broken off by node", "Unclean disconnects by broker node. A node that dies writes no rows at all.",
					noDisconnects, broken.total("count", "node"), breaks),
			),
			across(10, list("Newest unclean disconnects", "Each connection that broke off, with what its reason means.",
				noDisconnects, broken.rows(200), "time clientid ip reason class meaning")),
		},
	}
}

func connectsTile(q query) panel {
	return tile("Connects", "Accepted connections. Far more than there are clients means that some are flapping.", q.total("count"), count(neutral))
}
