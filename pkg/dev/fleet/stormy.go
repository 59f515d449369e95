package fleet

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Million is the size at which a stormy fleet has the article's consumers and message rate.
const Million = 1_000_000

// Stormy is a fleet whose clients have profiles and subscriptions, and all reconnect twice in a storm that starts on the
// given whole second. Its consumers and messages are in proportion to its devices.
func Stormy(devices int, storm int64) Fleet {
	share := func(whole, least int) int { return max(whole*devices/Million, least) }
	return Fleet{
		Seed: 2, Devices: devices, Storm: timegrid.Span{From: storm, To: storm + StormLength},
		Consumers: share(Article.Consumers, groups), Publishes: share(Article.Publishes, 2), Deliveries: share(Article.Deliveries, 1),
	}
}

// IsStormy reports whether Stormy made the fleet.
func (f Fleet) IsStormy() bool { return f.Storm != timegrid.Span{} }

// Each region's telemetry goes to one shared group. A client's region is its number's remainder.
const groups = 10

// stormy makes a second of such a fleet.
type stormy struct{ *moment }

func (s stormy) region(client int) int {
	if client >= s.Devices {
		client -= s.Devices
	}
	return client % groups
}

// who is a client at an instant, on its connection that began at since.
func (s stormy) who(client int, at, since int64) Event {
	e := Event{At: at, ConnectedAt: since, Peer: address(client, 20_000+since/timegrid.Second%40_000), Profile: s.profile(client)}
	if client < s.Devices {
		e.Client, e.User = Device(client), fmt.Sprintf("site-%02d", client%40)
	} else {
		e.Client, e.User = consumer(client-s.Devices), "backend"
	}
	return e
}

func (s stormy) publish(at int64, subscribed bool) {
	device := s.skewed(s.Devices)
	since, open := s.connection(device, at)
	if !open {
		return
	}
	who := s.who(device, at, since)
	topic := fmt.Sprintf("fleet/region-%d/%s/", s.region(device), who.Client)
	if !subscribed {
		s.publishToRules(who, topic+"metrics")
		return
	}
	published := s.message(who, topic+"telemetry")
	member, found := s.member(s.region(device), at)
	if !found {
		s.emit(published.then(0, event.MessageDropped, event.NoSubscribers))
		return
	}
	published.Client, published.User, published.Peer, published.Profile = member.Client, member.User, member.Peer, member.Profile
	s.deliver(published)
}

// member picks a consumer of a region's group that has subscribed, and stays for long enough to acknowledge a resend.
func (s stormy) member(region int, at int64) (_ Event, found bool) {
	members := s.Consumers / groups
	first := s.skewed(members)
	for i := range members {
		client := s.Devices + (first+i)%members*groups + region
		if since, open := s.connection(client, at+11*timegrid.Second); open && since+subscribesAfter < at {
			return s.who(client, at, since), true
		}
	}
	return Event{}, false
}

func (s stormy) reconnects() {
	if !s.Storm.Holds(s.start) {
		for client, end := s.due(s.clients(), routineSeconds); client < end; client++ {
			s.disconnect(client, s.start-1, 0, s.routineReason())
			s.connect(client, s.start)
		}
		return
	}
	elapsed := int((s.start - s.Storm.From) / timegrid.Second)
	wave, second := elapsed/waveSeconds, elapsed%waveSeconds
	if second >= outageSeconds {
		return
	}
	for client := (second + outageSeconds - wave*waveShift) % outageSeconds; client < s.clients(); client += outageSeconds {
		outage := s.outage(client, wave)
		switch {
		case outage.Length() > 0:
			s.disconnect(client, outage.From, 0, []string{"tcp_closed", "tcp_closed", event.KeepaliveTimeout}[s.IntN(3)])
		case s.profile(client).startsClean():
			s.disconnect(client, outage.From, 0, "discarded")
		default:
			// The broker writes this row after the new connection's.
			s.disconnect(client, outage.From, 2, "takenover")
		}
		s.connect(client, outage.To)
	}
}

// disconnect ends the connection that was open just before an instant. Its row comes so many milliseconds late.
func (s stormy) disconnect(client int, at, late int64, reason string) {
	since, _ := s.connection(client, at-1)
	s.emit(s.who(client, at, since).then(late, event.Disconnected, reason))
}

const subscribesAfter = 5

// connect subscribes after a clean start. A session that is resumed has its subscription from long ago.
func (s stormy) connect(client int, at int64) {
	who := s.who(client, at, at)
	s.login(who, "success")
	if !who.Profile.startsClean() {
		return
	}
	share, filter := "", "cmd/"+who.Client+"/#"
	if client >= s.Devices {
		share, filter = fmt.Sprintf("$share/ingest-%d/", s.region(client)), fmt.Sprintf("fleet/region-%d/+/telemetry", s.region(client))
	}
	who.At, who.Action = at+subscribesAfter, "subscribe"
	s.emit(who.checked(filter, event.Allow))
	who.Topic = share + filter
	s.emit(who.then(0, event.Subscribed, ""))
}
