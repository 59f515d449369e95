// Package fleet makes up a broker's events. A [Fleet] runs at the rate of the lifecycle article: 305 messages a second in
// and 161 out, which is 54 million rows a day. A [Daily] one is slower, and has a rhythm. The same seed and time always
// give the same events.
package fleet

import (
	"fmt"
	"math/rand/v2"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Fleet is a seeded source of events.
type Fleet struct {
	Seed               uint64
	Devices, Consumers int
	// Of the publishes of each second, so many reach a consumer.
	Publishes, Deliveries int
	// One publish in CommandIn, unless that is 0, gives way to a command.
	CommandIn int
	// HasPublishRows gives its table those, with their sizes.
	HasPublishRows bool
	// Start is the whole second from which the clients first connect. Rows from a later time lack those connects.
	Start int64
	// Storm is empty unless the fleet is one of Stormy's.
	Storm timegrid.Span
}

// Article is the fleet of the lifecycle article.
var Article = Fleet{Seed: 1, Devices: 20_000, Consumers: 300, Publishes: 305, Deliveries: 161}

// Event is one of the broker's. What it lacks is blank.
type Event struct {
	At                                   int64
	Kind                                 event.Kinds
	Client, User, Peer                   string
	Topic, ID, Publisher, Reason, Result string
	ReceivedAt, ConnectedAt              int64
	// Action is that of an authorization, and is publish if it is blank.
	Action  string
	Profile Profile
	// Correlation is that of a command or its reply. Outcome is what truly becomes of a command, and is in no table.
	Correlation, Outcome string
	// Size is that of a message's payload, and PublisherUser its publisher's username.
	Size          int
	PublisherUser string
	// Listener is that of a connection, and is the plain one if it is blank.
	Listener string
	// device is the number of a Daily fleet's client.
	device int
}

// The shares of the background traffic that go wrong, as one in so many.
const (
	deniedIn   = 1000
	unroutedIn = 100
	overflowIn = 2000
	resentIn   = 1000
	unackedIn  = 500
)

// Device is the id of the nth device. Those with low numbers publish most.
func Device(n int) string { return fmt.Sprintf("device-%05d", n) }

func consumer(n int) string { return fmt.Sprintf("consumer-%03d", n) }

// moment makes the events that start in one second.
type moment struct {
	Fleet
	*rand.Rand
	second, start int64
	messages      int
	emit          func(Event)
}

// Each hands over the events of the publishes and connections that start in a span of whole seconds. Their last
// events can be up to 15 seconds later.
func (f Fleet) Each(span timegrid.Span, emit func(Event)) {
	for second := max(span.From, f.Start) / timegrid.Second; second < span.To/timegrid.Second; second++ {
		m := moment{Fleet: f, Rand: rand.New(rand.NewPCG(f.Seed, uint64(second))), second: second, start: second * timegrid.Second, emit: emit}
		// These draw first, so that they are the same with no messages.
		m.connections()
		for n := range f.Publishes {
			m.publish(m.start+int64(n)*timegrid.Second/int64(f.Publishes), n*f.Deliveries/f.Publishes != (n+1)*f.Deliveries/f.Publishes)
		}
		m.incidents()
	}
}

func (m *moment) oneIn(n int) bool { return m.IntN(n) == 0 }

// skewed gives the first hundredth of the numbers a tenth of the draws.
func (m *moment) skewed(count int) int {
	draw := m.Float64()
	return int(draw * draw * float64(count))
}

// message makes the rows of a publish, and gives the one that its other events are copies of.
func (m *moment) message(who Event, topic string) Event {
	m.messages++
	m.emit(who.checked(topic, event.Allow))
	who.Kind, who.Topic, who.Publisher, who.ReceivedAt = event.Published, topic, who.Client, who.At
	who.ID = fmt.Sprintf("%016X%012X%04X", who.At*1000+m.Int64N(1000), m.Seed, m.messages)
	if m.HasPublishRows {
		who.Size, who.PublisherUser = 80+m.messages%240, who.User
	}
	m.emit(who)
	return who
}

func (e Event) checked(topic, result string) Event {
	e.Kind, e.Topic, e.Result = event.Authorized, topic, result
	return e
}

func (e Event) then(after int64, kind event.Kinds, reason string) Event {
	e.At, e.Kind, e.Reason = e.At+after, kind, reason
	return e
}

func (e Event) to(subscriber string, n int) Event {
	e.Client, e.User, e.Peer = subscriber, "backend", fmt.Sprintf("10.0.%d.%d:50000", n/250, 1+n%250)
	return e
}

func (m *moment) publish(at int64, subscribed bool) {
	device := m.skewed(m.Devices)
	since, open := m.connection(device, at)
	if !open {
		return
	}
	who := m.who(device, at, since)
	if m.CommandIn > 0 && m.oneIn(m.CommandIn) {
		command(who, fateOfCommand(m.Rand), m.Rand, m.emit)
		return
	}
	topic, groups := "fleet/"+who.User+"/"+who.Client+"/telemetry", 1
	if m.IsStormy() {
		topic, groups = regionalTopic(device, subscribed), regions
	}
	if !subscribed {
		m.publishToRules(who, topic)
		return
	}
	published := m.message(who, topic)
	member, found := m.member(device%groups, groups, at)
	if !found {
		m.emit(published.then(0, event.MessageDropped, event.NoSubscribers))
		return
	}
	published.Client, published.User, published.Peer, published.Profile = member.Client, member.User, member.Peer, member.Profile
	m.deliver(published)
}

// member picks a consumer of a shared group that has subscribed, and stays for long enough to acknowledge a resend.
func (m *moment) member(group, groups int, at int64) (_ Event, found bool) {
	members := m.Consumers / groups
	first := m.skewed(members)
	for i := range members {
		client := m.Devices + (first+i)%members*groups + group
		if since, open := m.connection(client, at+11*timegrid.Second); open && since+subscribesAfter < at {
			return m.who(client, at, since), true
		}
	}
	return Event{}, false
}

// publishToRules makes a message that no consumer wants. The broker's rules take most of those.
func (m *moment) publishToRules(who Event, topic string) {
	if m.oneIn(deniedIn) {
		m.emit(who.checked("admin/"+who.Client, event.Deny))
		return
	}
	if published := m.message(who, topic); m.oneIn(unroutedIn) {
		m.emit(published.then(0, event.MessageDropped, event.NoSubscribers))
	}
}

func (m *moment) deliver(addressed Event) {
	sent := addressed.then(m.Int64N(4), event.Delivered, "")
	if m.oneIn(overflowIn) {
		m.emit(sent.then(0, event.DeliveryDropped, event.QueueFull))
		return
	}
	m.emit(sent)
	if m.oneIn(resentIn) {
		sent = sent.then(10*timegrid.Second, event.Delivered, "")
		m.emit(sent)
	}
	if !m.oneIn(unackedIn) {
		m.emit(sent.then(2+int64(m.skewed(400)), event.Acked, ""))
	}
}
