package acceptance

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// messageID is an id that the broker could have made at a time.
func messageID(millis int64, n int) string { return fmt.Sprintf("%016X%016X", millis*1000, n) }

type dice struct{ *rand.Rand }

func roll(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// tick is a time on a coarse clock, so that ties and exact window edges are common.
func (d dice) tick(most int) int64 { return int64(d.IntN(most)) * 500 }

// history is 150 seconds of few clients and messages. A tenth of its rows are missing.
func (d dice) history() (rows []testdb.Row) {
	for range 500 {
		millis, id, n := at(0)+d.tick(300), d.pick("a", "b", "c"), d.IntN(40)
		message := []any{"clientid", id, "id", messageID(at(0), n), "qos", d.IntN(3), "from_clientid", fmt.Sprint("p", n%3), "publish_received_at", at(0) - int64(n)}
		switch name := d.pick(delivered, delivered, delivered, acked, acked, deliveryDropped, authn, authz, "rare"); name {
		case authn:
			rows = append(rows, row(millis, name, "clientid", id, "reason_code", d.pick("success", "not_authorized")))
		case authz:
			rows = append(rows, row(millis, name, "clientid", d.pick("a", "e", "f"), "action", d.pick("publish", "subscribe"), "result", d.pick("allow", "deny")))
		case "rare":
			if d.IntN(4) == 0 {
				rows = append(rows, row(millis, connack, "clientid", id, "reason_code", d.pick("success", "banned")))
			}
		case deliveryDropped:
			rows = append(rows, row(millis, name, append(message, "reason", d.pick("queue_full", "no_local"))...))
		default:
			rows = append(rows, row(millis, name, message...))
		}
	}
	for _, id := range []string{"a", "b", "d", "e"} {
		for start, port := at(0)+d.tick(40), 1; start < at(150*time.Second); port++ {
			peer, end := fmt.Sprintf("10.0.0.%d:%d", d.IntN(3), port), start+500+d.tick(40)
			reason := d.pick("normal", "tcp_closed", "keepalive_timeout", "takenover", "discarded")
			rows = append(rows, row(start, connected, "clientid", id, "peername", peer, "keepalive", 60))
			next := end + d.tick(20)
			if reason == "takenover" {
				next, end = end, end+d.tick(2)
			}
			rows = append(rows, row(end, disconnected, "clientid", id, "peername", peer, "reason", reason, "connected_at", start))
			start = next
		}
	}
	d.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows[len(rows)/10:]
}

func (d dice) slicing() timegrid.Policy {
	return timegrid.Policy{Widest: []int64{250, 1000, 3000, 60_000}[d.IntN(4)], PerStatement: 20 + d.Int64N(200), MostRows: 40 + d.IntN(200)}
}

// questions are about the range, with a random ack window, and a look-back that retires some clients.
func (d dice) questions(from, to int64) (queries []query) {
	for question, measures := range map[string][]string{
		"ackRatio": {"ratio", "unacked", "pending", "deliveryRatio"}, "loginFailures": {"ratio", "distinctClients"}, "drops": {"ratio", "perClient"},
		"latency": {"p50", "max", "avg"},
	} {
		for _, name := range measures {
			queries = append(queries, query{QueryType: question, View: "series", Measure: name, GroupBy: []string{"clientid"}})
		}
	}
	queries = append(queries,
		query{QueryType: "latency", View: "totals", Measure: "p95", Stage: "total"}, query{QueryType: "latency", View: "rows", Stage: "broker", Limit: 5},
		total("ackRatio", "qos", "publisher").of("deliveryRatio"), total("ackRatio").of("acked").where("qos", "=", "2"),
		query{QueryType: "latency", View: "totals", Measure: "avg", Stage: "broker", GroupBy: []string{"qos"}},
		total("drops", "class").of("ratio"), total("denials", "action").of("ratio"), total("events", "event").of("count"), total("ackRatio").of("ratio"),
		list("trace"), list("trace").where("subscriber", "=", "a"), list("sessions"), list("clients"), query{QueryType: "sessions", View: "timeline"},
		query{QueryType: "sessions", View: "series", Measure: "online"}, total("sessions", "clientid").of("availability"), total("sessions").of("uptime"))
	window, lookback := 1+d.IntN(5), 1+d.IntN(40)
	for i, q := range queries {
		q.AckWindow, q.Lookback, q.step = window, lookback, 5*time.Second
		queries[i] = q.between(from, to)
	}
	return queries
}

func TestRandomHistoriesAgreeWithTheModelHoweverTheyAreSliced(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := roll(seed)
			table := recording.FullLinkTable(random.history()...)
			database, now := newDatabase(t, table), at(140*time.Second)
			m := model{facts: factsOf(table), now: time.UnixMilli(now)}
			for range 4 {
				s := openIn(t, database.Settings(map[string]any{"lateSeconds": 10}), clockAt(now, random.slicing()))
				from := at(0) + random.tick(78) + 250*random.Int64N(2)
				for _, q := range random.questions(from, from+100_250) {
					compare(t, s, m, q)
				}
			}
		})
	}
}
