package fleet

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Layout is a table, and what its rules write into it.
type Layout struct {
	Table testdb.Table
	holds event.Kinds
	// cell gives a column's value, or "" for NULL.
	cell func(e Event, column string) string
}

const (
	messageStages  = event.Published | event.Delivered | event.Acked
	withAttributes = event.Authenticated | event.Connected | event.Disconnected | event.Authorized | event.Subscribed | event.Published
)

// Node is the broker's only one.
const Node = "emqx@node-1"

// Layouts are by name.
var Layouts = map[string]Layout{
	"full-link": {recording.FullLinkTable(), event.All &^ event.Published, fullLinkCell},
	"lifecycle": {recording.LifecycleTable(), event.All &^ event.Published, lifecycleCell},
	"audit":     {recording.AuditTable(), messageStages, stageCell},
	"traces":    {recording.TracesTable(), messageStages, stageCell},
}

// FullLink is the full-link layout, with what a stormy fleet fills besides, and what commands take.
func (f Fleet) FullLink() Layout {
	layout := Layouts["full-link"]
	if f.CommandIn > 0 {
		layout.holds, layout.Table.Columns = event.All, slices.Concat(layout.Table.Columns, []testdb.Column{{Name: "correlation_data", Type: "STRING"}})
	}
	if f.HasPublishRows {
		layout.holds, layout.Table.Columns = event.All, slices.Concat(layout.Table.Columns, []testdb.Column{{Name: "payload_size", Type: "BIGINT"}})
	}
	if f.IsStormy() {
		layout.Table.Columns = slices.Concat(layout.Table.Columns, []testdb.Column{{Name: "proto_ver", Type: "BIGINT"}})
	}
	return layout
}

var names = func() map[event.Kinds]string {
	byKind := map[event.Kinds]string{}
	for kind := range event.All.Each() {
		byKind[kind] = kind.String()
	}
	return byKind
}()

func (e Event) on(kinds event.Kinds, value string) string {
	if !kinds.Has(e.Kind) {
		return ""
	}
	return value
}

// numberOn takes 0 for none.
func (e Event) numberOn(kinds event.Kinds, number int64) string {
	if !kinds.Has(e.Kind) || number == 0 {
		return ""
	}
	return strconv.FormatInt(number, 10)
}

func fullLinkCell(e Event, column string) string {
	switch column {
	case "event":
		return names[e.Kind]
	case "clientid":
		return e.Client
	case "username":
		return e.User
	case "peername":
		return e.Peer
	case "sockname":
		return e.on(event.Connections, cmp.Or(e.Listener, "10.0.0.1:1883"))
	case "node":
		return Node
	case "topic":
		return e.Topic
	case "id":
		return e.ID
	case "from_clientid":
		return e.on(event.AboutSubscriber, e.Publisher)
	case "from_username":
		return e.on(event.AboutSubscriber, e.PublisherUser)
	case "payload_size":
		return e.numberOn(event.Messages, int64(e.Size))
	case "qos":
		return e.on(event.Messages|event.Subscribed, "1")
	case "reason":
		return e.on(event.All&^event.Logins, e.Reason)
	case "reason_code":
		return e.on(event.Logins, e.Reason)
	case "action":
		return e.on(event.Authorized, cmp.Or(e.Action, event.Publish))
	case "result":
		return e.Result
	case "authz_source":
		return e.on(event.Authorized, "cache")
	case "keepalive":
		return e.on(event.Connected|event.Connack, "60")
	case "connected_at":
		return e.numberOn(event.Connections, e.ConnectedAt)
	case "disconnected_at":
		return e.numberOn(event.Disconnected, e.At)
	case "publish_received_at":
		return e.numberOn(event.Messages, e.ReceivedAt)
	case "client_attrs":
		return e.on(withAttributes, e.Profile.Attributes)
	case "clean_start":
		return e.on(event.Connected|event.Connack, e.Profile.CleanStart)
	case "expiry_interval":
		return e.on(event.Connected, e.Profile.ExpirySeconds)
	case "correlation_data":
		return e.on(event.Published, e.Correlation)
	case "proto_ver":
		return e.on(event.Connections, e.Profile.Protocol)
	}
	return ""
}

func lifecycleCell(e Event, column string) string {
	value := fullLinkCell(e, column)
	switch column {
	case "event_type":
		return strings.Replace(names[e.Kind], ".", "_", 1)
	case "peerhost":
		value = e.on(event.Connections, e.Peer)
	case "node":
		value = e.on(event.All&^(event.Authenticated|event.Authorized), value)
	case "raw_event":
		details := map[string]any{}
		for _, key := range []string{"id", "from_clientid", "reason", "reason_code", "action", "result"} {
			if text := fullLinkCell(e, key); text != "" {
				details[key] = text
			}
		}
		for key, on := range map[string]event.Kinds{"qos": event.Messages, "keepalive": event.All, "connected_at": event.Disconnected} {
			if number := e.on(on, fullLinkCell(e, key)); number != "" {
				details[key] = json.Number(number)
			}
		}
		if e.Kind == event.Connected {
			details["proto_ver"] = 5
		}
		encoded, _ := json.Marshal(details) // Texts and numbers always encode.
		return string(encoded)
	}
	if value == "" {
		return "none"
	}
	return value
}

func stageCell(e Event, column string) string {
	switch column {
	case "msg_id", "trace_key":
		return e.ID
	case "pub_clientid":
		return e.Publisher
	case "sub_clientid":
		return e.on(event.AboutSubscriber, e.Client)
	case "audit_stage":
		return strings.TrimPrefix(names[e.Kind], "message.")
	case "publish_at":
		return e.numberOn(event.Published, e.At-40)
	case "emqx_received_at":
		return e.numberOn(event.Published, e.At)
	case "emqx_delivered_at":
		return e.numberOn(event.Delivered, e.At)
	case "sub_ack_at":
		return e.numberOn(event.Acked, e.At)
	}
	return fullLinkCell(e, column)
}
