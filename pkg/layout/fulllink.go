package layout

import "github.com/mqttaudit/emqx-audit/pkg/event"

// fullLink has a column for each of EMQX's own fields, left NULL on the events that lack it.
var fullLink = Layout{
	Name:     "full-link",
	Required: []string{"event", "clientid"},
	AnyOf:    []string{"node", "peername", "id", "from_clientid", "reason", "reason_code", "result"},
	Holds:    event.All,
	Optional: event.Published | event.Connack | event.Ping,
	Sources: []Source{
		{Field: event.Event, Column: "event"},
		{Field: event.ClientID, Column: "clientid"},
		{Field: event.Username, Column: "username"},
		{Field: event.Reason, Column: "reason", Only: event.All &^ event.Logins},
		{Field: event.Reason, Column: "reason_code", Only: event.Logins},
		{Field: event.Action, Column: "action"},
		{Field: event.Result, Column: "result"},
		{Field: event.AuthzSource, Column: "authz_source"},
		{Field: event.Topic, Column: "topic"},
		{Field: event.QoS, Column: "qos"},
		{Field: event.MessageID, Column: "id"},
		{Field: event.Publisher, Column: "clientid", Only: event.AboutPublisher},
		{Field: event.Publisher, Column: "from_clientid", Only: event.AboutSubscriber},
		{Field: event.PublisherUsername, Column: "username", Only: event.AboutPublisher},
		{Field: event.PublisherUsername, Column: "from_username", Only: event.AboutSubscriber},
		{Field: event.Subscriber, Column: "clientid", Only: event.AboutSubscriber},
		{Field: event.Payload, Column: "payload", Optional: true},
		{Field: event.Peername, Column: "peername"},
		{Field: event.Sockname, Column: "sockname"},
		{Field: event.Node, Column: "node"},
		{Field: event.Keepalive, Column: "keepalive"},
		{Field: event.CleanStart, Column: "clean_start"},
		{Field: event.ProtoVer, Column: "proto_ver", Optional: true},
		{Field: event.ExpiryInterval, Column: "expiry_interval", Only: event.All &^ event.Connack},
		{Field: event.ExpiryInterval, Column: "expiry_interval", Only: event.Connack, Milliseconds: true},
		{Field: event.ConnectedAt, Column: "connected_at"},
		{Field: event.DisconnectedAt, Column: "disconnected_at"},
		{Field: event.ReceivedAt, Column: "publish_received_at", Optional: true},
		{Field: event.Attribute, Column: "client_attrs", FreeText: true},
	},
}
