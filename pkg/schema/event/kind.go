// Package event is the vocabulary that every table layout is read in: the kinds of broker event, their fields, and
// the reasons that the broker gives.
package event

import (
	"cmp"
	"iter"
	"math/bits"
	"strings"
)

// Kinds is a set of event kinds. Each constant is a set of one.
type Kinds uint32

// The kinds, in the order in which one causes the next.
const (
	Authenticated Kinds = 1 << iota
	Connected
	Connack
	Ping
	Authorized
	Subscribed
	TransformationFailed
	ValidationFailed
	Published
	MessageDropped
	DeliveryDropped
	Delivered
	Acked
	Unsubscribed
	Disconnected
	AlarmActivated
	AlarmDeactivated
	// Unknown stands for every event name that is not in this vocabulary.
	Unknown
)

// Groups of kinds.
const (
	All = Unknown<<1 - 1
	// Logins carry a connect result code.
	Logins = Authenticated | Connack
	// Connections describe a socket.
	Connections   = Connected | Connack | Disconnected
	Subscriptions = Subscribed | Unsubscribed
	// StateChanges are those from which sessions, subscriptions and properties follow.
	StateChanges = Connected | Disconnected | Subscriptions
	Drops        = MessageDropped | DeliveryDropped
	// AboutPublisher are the message events whose client is the publisher.
	AboutPublisher = Published | MessageDropped
	// AboutSubscriber are the message events whose client is the subscriber.
	AboutSubscriber = Delivered | Acked | DeliveryDropped
	Messages        = AboutPublisher | AboutSubscriber
	Alarms          = AlarmActivated | AlarmDeactivated
	// Incidental kinds are not part of an audit trail, so nobody misses them unless they ask for them by name.
	Incidental = Ping | Alarms | ValidationFailed | TransformationFailed | Unknown
)

// spellings starts each list with EMQX's own name, and then the lifecycle layout's. The rest come from rule topics and EMQX 4.4.
var spellings = map[Kinds][]string{
	Authenticated:        {"client.check_authn_complete", "client_check_authn_complete"},
	Connected:            {"client.connected", "client_connected"},
	Connack:              {"client.connack", "client_connack"},
	Ping:                 {"client.ping", "client_ping"},
	Authorized:           {"client.check_authz_complete", "client_check_authz_complete", "client.check_acl_complete", "client_check_acl_complete"},
	Subscribed:           {"session.subscribed", "session_subscribed"},
	TransformationFailed: {"message.transformation_failed"},
	ValidationFailed:     {"schema.validation_failed"},
	Published:            {"message.publish", "message_publish"},
	MessageDropped:       {"message.dropped", "message_dropped"},
	DeliveryDropped:      {"delivery.dropped", "delivery_dropped", "message.delivery_dropped"},
	Delivered:            {"message.delivered", "message_delivered"},
	Acked:                {"message.acked", "message_acked"},
	Unsubscribed:         {"session.unsubscribed", "session_unsubscribed"},
	Disconnected:         {"client.disconnected", "client_disconnected"},
	AlarmActivated:       {"alarm.activated"},
	AlarmDeactivated:     {"alarm.deactivated"},
}

var kindsByName = func() map[string]Kinds {
	kinds := map[string]Kinds{}
	for kind, names := range spellings {
		for _, name := range names {
			kinds[name] = kind
		}
	}
	return kinds
}()

// KindOf returns the kind that a name stands for, in any of its spellings, or Unknown.
func KindOf(name string) Kinds { return cmp.Or(kindsByName[name], Unknown) }

// Has reports whether every kind of other is in k.
func (k Kinds) Has(other Kinds) bool { return k&other == other }

// Each yields the known kinds of the set one by one, in causal order.
func (k Kinds) Each() iter.Seq[Kinds] {
	return func(yield func(Kinds) bool) {
		for kind := Kinds(1); kind < Unknown; kind <<= 1 {
			if k.Has(kind) && !yield(kind) {
				return
			}
		}
	}
}

// Names lists EMQX's name for each known kind of the set.
func (k Kinds) Names() []string {
	names := []string{}
	for kind := range k.Each() {
		names = append(names, spellings[kind][0])
	}
	return names
}

// Spellings lists every name under which a table may hold the known kinds of the set.
func (k Kinds) Spellings() []string {
	var names []string
	for kind := range k.Each() {
		names = append(names, spellings[kind]...)
	}
	return names
}

// String is the name of a single kind, or a list of names.
func (k Kinds) String() string { return strings.Join(k.Names(), ", ") }

// CausalRank orders the events of one millisecond: a cause ranks below its effect.
func CausalRank(name, reason string) int {
	kind := KindOf(name)
	if kind == Disconnected && reason == Discarded {
		// A clean start ends the old connection before it announces the new one.
		return CausalRank(Connected.String(), "") - 1
	}
	return 2 * bits.TrailingZeros32(uint32(kind))
}

// UsualName is EMQX's own name for an event, however a table spells it. An unknown one stays as it is.
func UsualName(spelled []byte) []byte {
	if kind := KindOf(string(spelled)); kind != Unknown {
		return []byte(kind.String())
	}
	return spelled
}
