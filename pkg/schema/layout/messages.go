package layout

import "github.com/mqttaudit/emqx-audit/pkg/schema/event"

const messageStages = event.Published | event.Delivered | event.Acked

// traces is the audit layout with a clock reading for each stage.
var traces = Layout{
	Name:         "traces",
	Required:     []string{"event", "msg_id", "pub_clientid"},
	AnyOf:        []string{"trace_key", "publish_at", "emqx_received_at", "emqx_delivered_at", "sub_ack_at"},
	Holds:        messageStages | event.Unknown,
	ChosenTopics: true,
	Sources: append([]Source{
		{Field: event.ReceivedAt, Column: "emqx_received_at", Only: event.Published, Optional: true},
		{Field: event.DeviceTime, Column: "publish_at", Only: event.Published, Optional: true},
	}, messageSources...),
}

// audit has a row for each publish, delivery and ack.
var audit = Layout{
	Name:         "audit",
	Required:     []string{"event", "msg_id", "pub_clientid"},
	AnyOf:        []string{"audit_stage", "sub_clientid"},
	Holds:        messageStages | event.Unknown,
	ChosenTopics: true,
	Sources:      messageSources,
}

// On a publish, sub_clientid is NULL in one layout and the word "none" in the other.
var messageSources = []Source{
	{Field: event.Event, Column: "event"},
	{Field: event.ClientID, Column: "pub_clientid", Only: event.AboutPublisher},
	{Field: event.ClientID, Column: "sub_clientid", Only: event.AboutSubscriber},
	{Field: event.Topic, Column: "topic"},
	{Field: event.QoS, Column: "qos"},
	{Field: event.MessageID, Column: "msg_id"},
	{Field: event.Publisher, Column: "pub_clientid"},
	{Field: event.Subscriber, Column: "sub_clientid", Only: event.AboutSubscriber},
}
