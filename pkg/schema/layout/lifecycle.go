package layout

import "github.com/mqttaudit/emqx-audit/pkg/schema/event"

const (
	lifecycleEvents = event.Logins | event.Connections | event.Authorized | event.Subscriptions | lifecycleMessages
	// The layout has no rule for publishes.
	lifecycleMessages = event.Messages &^ event.Published
	// The rules write the word "none" where they have no topic, address or node. Only leaves those events out.
	withoutTopic   = event.Logins | event.Connections
	withoutAddress = lifecycleEvents &^ event.Connections
	withoutNode    = event.Authenticated | event.Authorized
)

// lifecycle has a few common columns, and keeps each event's details as JSON text.
var lifecycle = Layout{
	Name:        "lifecycle",
	Required:    []string{"event_type", "clientid"},
	AnyOf:       []string{"raw_event", "peerhost"},
	Holds:       lifecycleEvents | event.Unknown,
	Optional:    event.Connack,
	Underscores: true,
	Sources: []Source{
		{Field: event.Event, Column: "event_type"},
		{Field: event.ClientID, Column: "clientid"},
		{Field: event.Username, Column: "username"},
		{Field: event.Topic, Column: "topic", Only: event.All &^ withoutTopic},
		{Field: event.Peername, Column: "peerhost", Only: event.All &^ withoutAddress},
		{Field: event.Node, Column: "node", Only: event.All &^ withoutNode},
		{Field: event.Publisher, Column: "clientid", Only: event.MessageDropped},
		{Field: event.PublisherUsername, Column: "username", Only: event.MessageDropped},
		{Field: event.Subscriber, Column: "clientid", Only: event.AboutSubscriber},

		{Field: event.Publisher, Column: "raw_event", Key: "from_clientid", Only: event.AboutSubscriber, FreeText: true},
		{Field: event.Reason, Column: "raw_event", Key: "reason", Only: event.Disconnected | event.Drops},
		{Field: event.Reason, Column: "raw_event", Key: "reason_code", Only: event.Logins},
		{Field: event.Action, Column: "raw_event", Key: "action", Only: event.Authorized},
		{Field: event.Result, Column: "raw_event", Key: "result", Only: event.Authorized},
		{Field: event.QoS, Column: "raw_event", Key: "qos", Only: event.Subscribed | lifecycleMessages},
		{Field: event.MessageID, Column: "raw_event", Key: "id", Only: lifecycleMessages},
		{Field: event.Keepalive, Column: "raw_event", Key: "keepalive", Only: event.Connected | event.Connack},
		{Field: event.ProtoVer, Column: "raw_event", Key: "proto_ver", Only: event.Connected},
		{Field: event.ConnectedAt, Column: "raw_event", Key: "connected_at", Only: event.Disconnected},
	},
}
