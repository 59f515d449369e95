package fleet

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Million is the size at which a stormy fleet has the article's consumers and message rate.
const Million = 1_000_000

// Stormy is a fleet whose clients have profiles and subscriptions. In a storm that starts on the given whole second, it
// has two reconnects for each client. Its consumers and messages are in proportion to its devices.
func Stormy(devices int, storm int64) Fleet {
	share := func(whole, least int) int { return max(whole*devices/Million, least) }
	return Fleet{
		Seed: 2, Devices: devices, Storm: timegrid.Span{From: storm, To: storm + StormLength},
		Consumers: share(Article.Consumers, regions), Publishes: share(Article.Publishes, 2), Deliveries: share(Article.Deliveries, 1),
	}
}

// IsStormy reports whether Stormy made the fleet.
func (f Fleet) IsStormy() bool { return f.Storm != timegrid.Span{} }

// Each region's telemetry goes to one shared group. A client's region is its number's remainder.
const regions = 10

func regionalTopic(device int, subscribed bool) string {
	kind := "metrics"
	if subscribed {
		kind = "telemetry"
	}
	return fmt.Sprintf("fleet/region-%d/%s/%s", device%regions, Device(device), kind)
}

// wave makes the outages that start in a second of the storm.
func (m *moment) wave() {
	elapsed := m.start - m.Storm.From
	wave, second := int(elapsed/waveLength), int(elapsed%waveLength/timegrid.Second)
	if second >= outageSeconds {
		return
	}
	for n := (second + outageSeconds - wave*waveShift%outageSeconds) % outageSeconds; n < m.restlessClients(); n += outageSeconds {
		client, outage := restless(n), m.outage(n, wave)
		switch {
		case outage.Length() > 0:
			m.disconnect(client, outage.From, 0, []string{"tcp_closed", "tcp_closed", event.KeepaliveTimeout}[m.IntN(3)])
		case m.profile(client).resumes():
			// The broker writes this row after the new connection's.
			m.disconnect(client, outage.From, 2, "takenover")
		default:
			m.disconnect(client, outage.From, 0, "discarded")
		}
		m.connect(client, outage.To)
	}
}
