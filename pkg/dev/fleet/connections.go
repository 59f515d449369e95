package fleet

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

func address(client int, port int64) string {
	return fmt.Sprintf("10.%d.%d.%d:%d", 1+client/62_500, client/250%250, 1+client%250, port)
}

// who is a client at an instant, on its connection that began at since.
func (f Fleet) who(client int, at, since int64) Event {
	e := Event{At: at, ConnectedAt: since, Peer: address(client, 20_000+since/timegrid.Second%40_000)}
	if f.IsStormy() {
		e.Profile = f.profile(client)
	}
	if client < f.Devices {
		e.Client, e.User = Device(client), fmt.Sprintf("site-%02d", client%40)
	} else {
		e.Client, e.User = consumer(client-f.Devices), "backend"
	}
	return e
}

// due gives the clients, of so many, whose turn it is in a second of a period.
func due(clients int, second, period int64) (first, end int) {
	from := func(second int64) int { return int(timegrid.RoundUp(second*int64(clients), period) / period) }
	return from(second), from(second + 1)
}

// connections makes the second's connects and disconnects, by the schedule.
func (m *moment) connections() {
	switch age := m.second - m.Start/timegrid.Second; {
	case age < arrivalSeconds:
		for client, end := due(m.clients(), age, arrivalSeconds); client < end; client++ {
			m.connect(client, m.arrival(client))
		}
	case m.Storm.Holds(m.start):
		m.wave()
	case m.isRoutine(m.start):
		for n, end := due(m.restlessClients(), m.second%m.routineSeconds(), m.routineSeconds()); n < end; n++ {
			m.disconnect(restless(n), m.start-1, 0, []string{"normal", "normal", "normal", "tcp_closed", event.KeepaliveTimeout}[m.IntN(5)])
			m.connect(restless(n), m.start)
		}
	}
}

// disconnect ends the connection that was open just before an instant. Its row comes so many milliseconds late.
func (m *moment) disconnect(client int, at, late int64, reason string) {
	since, _ := m.connection(client, at-1)
	m.emit(m.who(client, at, since).then(late, event.Disconnected, reason))
}

const subscribesAfter = 5

// connect subscribes, unless it resumes a session, which has its subscription from its first connection.
func (m *moment) connect(client int, at int64) {
	who := m.who(client, at, at)
	m.login(who, "success")
	share, filter := m.subscription(client)
	if filter == "" || who.Profile.resumes() && at != m.arrival(client) {
		return
	}
	who.At, who.Action = at+subscribesAfter, "subscribe"
	m.emit(who.checked(filter, event.Allow))
	who.Topic = share + filter
	m.emit(who.then(0, event.Subscribed, ""))
}

// subscription is blank for the article's devices, which only publish.
func (f Fleet) subscription(client int) (share, filter string) {
	switch isDevice := client < f.Devices; {
	case f.IsStormy() && isDevice:
		return "", "cmd/" + Device(client) + "/#"
	case f.IsStormy():
		region := (client - f.Devices) % regions
		return fmt.Sprintf("$share/ingest-%d/", region), fmt.Sprintf("fleet/region-%d/+/telemetry", region)
	case isDevice:
		return "", ""
	}
	return "$share/ingest/", "fleet/+/+/telemetry"
}

func (m *moment) login(who Event, code string) {
	m.emit(who.then(0, event.Authenticated, code))
	if code == "success" {
		who.ConnectedAt = who.At
		m.emit(who.then(0, event.Connected, ""))
	}
	m.emit(who.then(1, event.Connack, code))
}
