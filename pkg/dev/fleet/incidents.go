package fleet

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// The incidents run from 10 to 15 minutes past each hour, with one event of each kind a second unless it says otherwise.
const (
	incidentStart   = 600
	IncidentSeconds = 300

	// StalledConsumer acknowledges nothing, and its queue overflows.
	StalledConsumer = "stalled-consumer"
	// Twin is the id of two devices, which replace each other every 10 seconds.
	Twin = "twin"
	// Flapper connects every 2 seconds.
	Flapper = "flapper"
	// Trespasser publishes where it may not.
	Trespasser = "trespasser"
	// Guesser tries a wrong password from GuesserIP.
	Guesser   = "guesser"
	GuesserIP = "203.0.113.66"

	// NeverConnecting counts the clients that act with no connect in sight: the trespasser and the alarms' source.
	NeverConnecting = 2
)

func (m *moment) incidents() {
	elapsed := m.second%3600 - incidentStart
	if elapsed < 0 || elapsed >= IncidentSeconds {
		return
	}
	at := m.start + 500
	for _, kind := range []event.Kinds{event.Delivered, event.DeliveryDropped} {
		reason := map[event.Kinds]string{event.DeliveryDropped: event.QueueFull}[kind]
		m.emit(m.message(Event{At: at, Client: "alarm-source", User: "backend", Peer: "10.0.9.1:50000"}, "fleet/alarms").to(StalledConsumer, 999).then(1, kind, reason))
	}
	m.emit(Event{At: at, Kind: event.Authorized, Client: Trespasser, User: "site-00", Peer: "10.9.0.1:40000", Topic: "admin/keys", Result: event.Deny})
	m.login(Event{At: at, Client: Guesser, User: "admin", Peer: fmt.Sprintf("%s:%d", GuesserIP, 30_000+elapsed)}, "bad_username_or_password")

	if elapsed%2 == 0 {
		who := Event{At: at, Client: Flapper, User: "site-01", Peer: fmt.Sprintf("10.9.0.2:%d", 30_000+elapsed), ConnectedAt: at}
		m.login(who, "success")
		m.emit(who.then(timegrid.Second, event.Disconnected, "tcp_closed"))
	}
	if elapsed%10 == 0 {
		who := Event{At: at, Client: Twin, User: "site-02", Peer: fmt.Sprintf("10.9.1.%d:%d", 1+elapsed/10%2, 30_000+elapsed), ConnectedAt: at}
		m.login(who, "success")
		m.emit(who.then(10*timegrid.Second+2, event.Disconnected, "takenover"))
	}
}
