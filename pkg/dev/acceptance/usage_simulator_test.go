package acceptance

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// fortnight is two weeks of chargers and meters. Nothing in its ledger is read from its rows.
type fortnight struct {
	dice
	links    []*trueLink
	messages []trueMessage
	readings []trueReading
	orders   []trueOrder
	rows     []testdb.Row
}

// trueLink is one connection. Its end is never if it is still open.
type trueLink struct {
	id, user, tenant, site, node, ip string
	firmware                         trueFirmware
	certificate                      trueCertificate
	isOutside                        bool
	start, end                       int64
}

type trueFirmware struct {
	name       string
	isBelow210 bool
}

type trueCertificate struct {
	end           string
	isBeforeMarch bool
}

// trueMessage has a victim if it was published under another's name.
type trueMessage struct {
	*trueLink
	at, size             int64
	topic, shape, victim string
}

// trueReading is one that was due. after is the link that sent the last one to arrive, and missed counts those since.
type trueReading struct {
	after  *trueLink
	at     int64
	missed int
}

type trueOrder struct {
	*trueLink
	at, took int64
}

const readingPeriod = 4 * timegrid.Hour

var (
	firmwares    = []trueFirmware{{"2.10", false}, {"2.9", true}, {"10.1", false}, {"v2.9.12", true}, {"2.10.1", false}, {"nightly", false}}
	badFirmware  = trueFirmware{"2.2.1", true}
	certificates = []trueCertificate{
		{"2027-02-28", true},
		{"2027-03-01", false},
		{"2026-12-31T23:59:59Z", true},
		{"2027-03-01T00:30:00+01:00", true},
		{"2027-02-28T23:30:00-01:00", false},
		{"2028-01-15T08:00:00Z", false},
		{"never", false},
	}
)

func fortnightDay(days float64) int64 { return simulatedDay(days - 9) }

// simulateFortnight has three troubles: the harbour loses power, meters with one firmware fall silent, and one node is slow.
func simulateFortnight(seed uint64) *fortnight {
	f := &fortnight{dice: roll(seed)}
	for n := range 60 {
		device := trueLink{
			id: fmt.Sprint([]string{"charger-", "meter-"}[n%2], n), user: fmt.Sprint("login-", n), tenant: f.pick("acme", "borealis", "cobalt"),
			site: []string{"harbour", "airport", "depot", "mall", "campus"}[n%5], node: f.pick("n1", "n2"),
			firmware: firmwares[f.IntN(len(firmwares))], certificate: certificates[f.IntN(len(certificates))],
		}
		if n < 19 {
			device.user = []string{"five", "six", "eight"}[min(n/5, 1)+min(n/11, 1)]
		}
		switch n % 6 {
		case 1:
			device.firmware = badFirmware
		case 2:
			device.node = "n3"
		}
		links := f.live(device, n%7 == 3)
		if n%2 == 1 {
			f.meter(links)
		} else {
			f.charge(links, n%20 == 4)
		}
	}
	f.Shuffle(len(f.rows), func(i, j int) { f.rows[i], f.rows[j] = f.rows[j], f.rows[i] })
	return f
}

func (l *trueLink) row(at int64, name string, more ...any) testdb.Row {
	own := []any{"clientid", l.id, "username", l.user, "node", l.node, "peername", fmt.Sprint(l.ip, ":", 1024+l.start%60_013)}
	if name == connected {
		own = append(own, "client_attrs", fmt.Sprintf(`{"fw":%q,"tenant":%q,"site":%q,"cert_end":%q}`, l.firmware.name, l.tenant, l.site, l.certificate.end))
	}
	return row(at, name, append(own, more...)...)
}

func (f *fortnight) live(device trueLink, upgrades bool) (links []*trueLink) {
	last := fortnightDay(14) - 2*timegrid.Hour
	for start := fortnightDay(0) + f.Int64N(timegrid.Minute); start < last; {
		link := new(device)
		if upgrades && start > fortnightDay(9) {
			link.firmware = firmwares[0]
		}
		link.start, link.end, link.ip = start, start+6*timegrid.Hour+f.Int64N(3*timegrid.Day), fmt.Sprintf("10.%d.0.%d", f.IntN(256), f.IntN(256))
		if link.isOutside = f.IntN(12) == 0; link.isOutside {
			link.ip = f.pick("203.0.113.9", "110.0.0.1", "2001:db8::10")
		}
		if start = link.end + 1 + f.Int64N(3*timegrid.Hour); start >= last && link.site != "harbour" {
			link.end = never
		} else {
			link.end = min(link.end, last)
			f.rows = append(f.rows, link.row(link.end, disconnected, "reason", "keepalive_timeout", "connected_at", link.start))
		}
		f.rows, links = append(f.rows, link.row(link.start, connected, "connected_at", link.start)), append(links, link)
	}
	f.links = append(f.links, links...)
	return links
}

func linkAt(links []*trueLink, at int64) *trueLink {
	for _, link := range links {
		if link.start < at && at+timegrid.Minute < link.end {
			return link
		}
	}
	return nil
}

func (f *fortnight) publish(m trueMessage) {
	f.rows = append(f.rows, m.row(m.at, publish, "id", messageID(m.at, len(f.rows)), "topic", m.topic, "qos", 1, "payload_size", m.size))
	f.messages = append(f.messages, m)
}

// meter reads early in each period, so that a missed reading falls due in its own.
func (f *fortnight) meter(links []*trueLink) {
	reading, silence := trueReading{}, fortnightDay(7.5)+f.Int64N(timegrid.Day)
	for due := fortnightDay(0) + 5*timegrid.Minute + f.Int64N(timegrid.Hour); due < fortnightDay(14); due += readingPeriod {
		reading.at, reading.missed = due+f.Int64N(timegrid.Minute), reading.missed+1
		link := linkAt(links, reading.at)
		if link != nil && (reading.after == nil || f.IntN(40) > 0) && (link.firmware != badFirmware || due < silence || due > silence+timegrid.Day) {
			reading.after, reading.missed = link, 0
			for retry := range int64(1 + f.IntN(10)/9) {
				f.publish(trueMessage{link, reading.at + retry*5000, 80 + f.Int64N(40), "meters/" + link.id + "/reading", "meters/{clientid}/reading", ""})
			}
		}
		f.readings = append(f.readings, reading)
	}
}

func (f *fortnight) charge(links []*trueLink, cheats bool) {
	for at := fortnightDay(0); at < fortnightDay(14); at += f.Int64N(timegrid.Day) {
		link := linkAt(links, at)
		if link == nil {
			continue
		}
		m := trueMessage{trueLink: link, at: at, size: f.Int64N(2000)}
		switch kind := f.IntN(4); {
		case kind == 0:
			m.topic, m.shape = fmt.Sprintf("chargers/%s/session/%08x-0000-4000-8000-%012X", link.id, f.Uint32(), f.Uint32()), "chargers/{clientid}/session/+"
		case kind == 1:
			m.topic, m.shape = fmt.Sprintf("logs/%s/%d", link.user, f.IntN(100)), "logs/{username}/+"
		case kind == 2 && cheats:
			m.topic, m.shape, m.victim = "chargers/charger-0/status", "chargers/charger-0/status", "charger-0"
		default:
			m.topic, m.shape = "chargers/"+link.id+"/status", "chargers/{clientid}/status"
		}
		f.publish(m)
		order := trueOrder{link, at + 1000, 20 + f.Int64N(500)}
		if link.node == "n3" && f.IntN(4) == 0 {
			order.took = 5000 + f.Int64N(40_000)
		}
		message := []any{"id", messageID(order.at, len(f.rows)), "topic", "orders/" + link.id, "qos", 1}
		f.rows, f.orders = append(f.rows, link.row(order.at, delivered, message...), link.row(order.at+order.took, acked, message...)), append(f.orders, order)
	}
}
