package event

import "slices"

// Explanation says what one of the broker's reason codes means and what is usually done about it.
type Explanation struct {
	Code    string
	Class   string
	Meaning string
	Fix     string
}

// Family is the reasons that one group of events can give. The same code can mean different things in two families.
type Family struct {
	Name    string
	On      Kinds
	Reasons []Explanation
	// OtherClass is the class of a code that is not listed: the broker's sets are open.
	OtherClass string
}

// Families holds every known reason.
var Families = []Family{
	{Name: "disconnect", On: Disconnected, Reasons: disconnectReasons, OtherClass: Other},
	{Name: "drop", On: Drops, Reasons: dropReasons, OtherClass: Loss},
	{Name: "connect", On: Logins, Reasons: connectReasons, OtherClass: Other},
}

// The classes of reason.
const (
	Clean    = "clean"
	Network  = "network"
	Replaced = "replaced"
	Admin    = "admin"
	Protocol = "protocol"
	Other    = "other"

	Unrouted = "unrouted"
	Intended = "intended"
	Loss     = "loss"

	Accepted    = "accepted"
	Credentials = "credentials"
	Capacity    = "capacity"
)

// The reasons that a question looks for by name.
const (
	// Discarded is the disconnect reason of a connection that a clean start replaced.
	Normal           = "normal"
	Discarded        = "discarded"
	KeepaliveTimeout = "keepalive_timeout"
	// Kicked is that of a client whose session the broker removes, whatever its expiry interval.
	Kicked = "kicked"
	// NodeLost is the plugin's own: a node that stops writes no disconnects.
	NodeLost      = "node_lost"
	QueueFull     = "queue_full"
	Expired       = "expired"
	QoS0NotQueued = "qos0_msg"
	NoSubscribers = "no_subscribers"
)

// Explain looks up a code given by an event of this kind.
func Explain(kind Kinds, code string) (Explanation, bool) {
	for _, family := range Families {
		for _, reason := range family.Reasons {
			if family.On.Has(kind) && reason.Code == code {
				return reason, true
			}
		}
	}
	return Explanation{}, false
}

// ClassOf is the class of any code given by an event of this kind. It is blank if the kind gives no reasons.
func ClassOf(kind Kinds, code string) string {
	if known, ok := Explain(kind, code); ok {
		return known.Class
	}
	for _, family := range Families {
		if family.On.Has(kind) {
			return family.OtherClass
		}
	}
	return ""
}

// Classes lists the classes of the family's known reasons.
func (f Family) Classes() []string {
	var classes []string
	for _, reason := range f.Reasons {
		if !slices.Contains(classes, reason.Class) {
			classes = append(classes, reason.Class)
		}
	}
	return classes
}

// Codes lists the family's known codes of one class.
func (f Family) Codes(class string) []string {
	var codes []string
	for _, reason := range f.Reasons {
		if reason.Class == class {
			codes = append(codes, reason.Code)
		}
	}
	return codes
}

// AcceptedCodes are the connect results that mean the client got in.
func AcceptedCodes() []string { return Family{Reasons: connectReasons}.Codes(Accepted) }

// The disconnect reasons with which the broker gives up on a client: for its silence, and for its not reading.
var (
	KeepaliveTimeouts = []string{KeepaliveTimeout, "heartbeat_timeout", "keepalive_recv_timeout", "asleep_timeout"}
	SendTimeouts      = []string{"send_timeout", "timeout", "busy"}
)

// CodesOf lists the known reasons of these events.
func CodesOf(kinds Kinds) (codes []string) {
	for _, family := range Families {
		for _, reason := range family.Reasons {
			if family.On&kinds != 0 {
				codes = append(codes, reason.Code)
			}
		}
	}
	return codes
}

// ClassesOf lists the classes that the reasons of these events can have.
func ClassesOf(kinds Kinds) []string {
	var names []string
	for _, family := range Families {
		if family.On&kinds != 0 {
			names = append(names, family.Classes()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
