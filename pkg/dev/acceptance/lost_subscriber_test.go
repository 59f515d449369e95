package acceptance

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// scene writes a broker's rows. Its times are seconds, as second takes them.
type scene struct {
	rows        []testdb.Row
	ports, sent int
	peers       map[string]string
	keepalive   int
}

func newScene() *scene { return &scene{peers: map[string]string{}, keepalive: 60} }

func (s *scene) write(at float64, name, id string, more ...any) {
	s.rows = append(s.rows, row(second(at), name, append([]any{"clientid", id, "username", id, "peername", s.peers[id], "node", "n1"}, more...)...))
}

// join connects a client, whose session lasts for the expiry, and subscribes it.
func (s *scene) join(at float64, id string, expiry int, filters ...string) {
	s.ports++
	s.peers[id] = fmt.Sprint("10.0.0.1:", s.ports)
	s.write(at, connected, id, "clean_start", expiry == 0, "expiry_interval", expiry, "keepalive", s.keepalive)
	s.write(at, connack, id, "reason_code", "success")
	for _, filter := range filters {
		s.write(at+0.01, "session.subscribed", id, "topic", filter, "qos", 1)
	}
}

func (s *scene) leave(at float64, id, reason string) { s.write(at, disconnected, id, "reason", reason) }

// The fates of a message that is not delivered.
const (
	noSubscriber = "(dropped)"
	queued       = "(queued)"
)

// send publishes a message, which has one of those fates or else goes to a client that acks it.
func (s *scene) send(at float64, from, topic, to string) []any {
	s.sent++
	message := []any{"id", messageID(second(at), s.sent), "topic", topic, "qos", 1}
	s.write(at, authz, from, "action", "publish", "result", "allow", "topic", topic)
	switch s.write(at, publish, from, message...); to {
	case noSubscriber:
		s.write(at, messageDropped, from, append(message, "reason", "no_subscribers")...)
	case queued:
	default:
		s.write(at+0.002, delivered, to, append(message, "from_clientid", from)...)
		s.write(at+0.004, acked, to, append(message, "from_clientid", from)...)
	}
	return message
}

// stream sends so many messages at even intervals.
func (s *scene) stream(from, every float64, count int, topic, to string) {
	for i := range count {
		s.send(from+every*float64(i), "sensor", topic, to)
	}
}

func (s *scene) table() testdb.Table {
	table := recorded.Recommended
	table.Rows = s.rows
	return table
}

// asks are over a table with publish rows and one without, and one whose every row came twice. The last has a state that
// is folded, and slices that are cached.
func (s *scene) asks(t *testing.T, now float64) map[string]func(query) answer {
	twice, checksOnly := s.table(), s.table()
	twice.Rows = slices.Concat(s.rows, s.rows)
	checksOnly.Rows = slices.DeleteFunc(slices.Clone(s.rows), func(r testdb.Row) bool { return r["event"] == publish })
	asks := map[string]func(query) answer{}
	for name, table := range map[string]testdb.Table{"checks only": checksOnly, "sent twice": twice, "folded": s.table()} {
		policy := timegrid.DefaultPolicy
		if name == "folded" {
			policy = thousandth
		}
		opened := openIn(t, newDatabase(t, table).Settings(nil), clockAt(second(now), policy))
		asks[name] = func(q query) answer { return opened.ask(t, q) }
	}
	return asks
}

func findingsOf(codes ...string) query { return list("diagnose").where("finding", "=", codes...) }

func (q query) during(from, to float64) query { return q.between(second(from), second(to)) }

const aDay = 24 * hour

func TestASubscriberThatIsGoneIsNamed(t *testing.T) {
	s, began, died := newScene(), -2.0*aDay, -1000.5
	s.join(began, "sensor", 0)
	// Each client has a topic of its own, with messages before and after it leaves.
	story := func(id string, expiry int, filter, fate string, count int) {
		s.join(began, id, expiry, filter)
		s.stream(died-20, 2, 10, id+"/t", id)
		s.leave(died, id, "tcp_closed")
		s.stream(died+0.1, 2, count, id+"/t", fate)
	}
	story("ingest", 0, "ingest/#", noSubscriber, 42)
	story("four", 0, "four/#", noSubscriber, 4)
	story("durable", 7200, "durable/+", queued, 7)
	story("expired", 100, "expired/t", queued, 6)
	story("overflowing", 7200, "overflowing/t", queued, 5)
	s.write(died+50, deliveryDropped, "overflowing", append(s.send(died+30, "sensor", "overflowing/t", queued), "reason", "queue_full")...)
	story("back", 0, "back/t", noSubscriber, 9)
	s.join(died+100, "back", 0, "back/t")
	story("replaced", 0, "replaced/t", noSubscriber, 9)
	s.join(died+100, "heir", 0, "$share/g/replaced/#")
	story("retired", 0, "retired/t", noSubscriber, 9)
	s.write(died-1, "session.unsubscribed", "retired", "topic", "retired/t")
	story("worker", 0, "$share/g/worker/t", "colleague", 9)
	s.join(began, "colleague", 0, "$share/g/worker/t")
	story("copy", 7200, "copy/t", "partial", 9)
	s.join(began, "partial", 0, "+/t/only", "copy/t")
	story("pair", 0, "$share/g/pair/t", noSubscriber, 8)
	s.join(began, "pair-2", 0, "$share/g/pair/t")
	s.leave(died-30, "pair-2", "normal")
	// It crashes at each start, and someone has a look at its topic.
	story("looping", 0, "looping/t", noSubscriber, 11)
	s.join(died+200, "looping", 0, "looping/t")
	s.leave(died+201, "looping", "tcp_closed")
	s.join(died+400, "operator", 0, "looping/t")
	s.leave(died+430, "operator", "normal")
	// Its id changes with each release.
	s.join(began, "pod-old", 0, "pods/t")
	s.join(-3*hour, "pod-new", 0, "pods/t")
	s.leave(-3*hour+5, "pod-old", "normal")
	s.leave(died, "pod-new", "tcp_closed")
	s.stream(died+1, 2, 12, "pods/t", noSubscriber)
	// It was there for 89% of the day before, and had lost messages in the same minute.
	s.join(died-0.89*aDay, "part-time", 0, "part-time/t")
	s.leave(died, "part-time", "tcp_closed")
	s.stream(died+1, 2, 9, "part-time/t", noSubscriber)
	s.join(began, "twice", 0, "twice/t")
	s.leave(died-9, "twice", "tcp_closed")
	s.stream(died-8, 0.5, 6, "twice/t", noSubscriber)
	s.join(died-3, "twice", 0, "twice/t")
	s.leave(died, "twice", "tcp_closed")
	s.stream(died+1, 1, 5, "twice/t", noSubscriber)
	s.stream(died, 2, 9, "never/t", noSubscriber)

	for name, ask := range s.asks(t, 2000) {
		lost := ask(findingsOf("subscriberLost").during(-60, 0))
		require.Equal(t, []string{
			"critical | ingest", "critical | pod-new", "critical | looping", "critical | pair", "critical | pair-2", "critical | expired", "critical | overflowing",
			"critical | twice", "warning | durable",
		}, lost.pick("severity", "clientid"), name)
		require.Regexp(t, `ingest/# .* 42 messages .*: 42 dropped\.`, lost.rows()[0]["evidence"], name)
		require.Contains(t, lost.rows()[6]["evidence"], "1 dropped, 5 waiting", name)
		require.Equal(t, map[string]any{
			"ingest": 42.0, "pod-new": 12.0, "looping": 11.0, "pair": 8.0, "pair-2": 8.0, "expired": 6.0, "overflowing": 6.0, "twice": 5.0, "durable": 7.0,
		}, ask(total("diagnose", "clientid").of("events").where("finding", "=", "subscriberLost").during(-60, 0)).totals(), name)

		count := func(q query) any { return ask(q.where("finding", "=", "subscriberLost").during(-60, 0)).totals() }
		require.Equal(t, map[string]any{"critical": 8.0, "warning": 1.0}, count(total("diagnose", "severity")), name)
		require.Equal(t, map[string]any{"n1": 1.0}, count(total("diagnose", "client.node").where("severity", "=", "warning")), name)
		require.Equal(t, map[string]any{"ingest": 1.0}, count(total("diagnose", "subscriber").where("topic", "topic", "ingest/+")), name)
		require.Equal(t, map[string]any{"pod-new": 1.0}, count(total("diagnose", "clientid").where("clientid", "prefix", "pod")), name)
		require.Equal(t, map[string]any{"durable": 1.0}, count(total("diagnose", "username").where("client.username", "=", "durable")), name)
		require.Empty(t, ask(findingsOf("subscriberLost").during(-2000, died-1)).rows(), name)

		for topic, isLoss := range map[string]bool{"ingest/t": true, "back/t": true, "never/t": false} {
			advice := ask(findingsOf("unheard").where("topic", "=", topic).during(-2000, 0)).rows()[0]["advice"]
			if isLoss {
				require.NotContains(t, advice, "normal", topic)
				require.Contains(t, advice, "were lost: its subscriber "+topic[:len(topic)-2], topic)
			} else {
				require.Contains(t, advice, "normal where a rule", topic)
			}
		}
	}
}

func TestALostSubscriberOrSessionIsRememberedForDays(t *testing.T) {
	s, began, died := newScene(), -9.0*aDay, -5.0*aDay
	s.join(began, "sensor", 0)
	s.join(began, "steady", 0, "steady/#")
	s.send(began+1, "sensor", "steady/t", "steady")
	// Neither the newest connection of the one, nor the only one of the other, tells whether its subscription was standing.
	for hours := began; hours < died; hours += 6 * hour {
		s.join(hours+1, "restless", 0, "restless/#")
		s.leave(hours+6*hour, "restless", "tcp_closed")
	}
	s.join(died-22*hour, "visitor", 0, "visitor/#")
	s.join(died-2*hour, "tab", 0, "tab/#")
	s.join(began, "amnesiac", 60, "amnesiac/#")
	for _, id := range []string{"steady", "visitor", "tab", "amnesiac"} {
		s.leave(died, id, "tcp_closed")
	}
	s.join(died+100, "amnesiac", 60)
	for _, id := range []string{"steady", "restless", "visitor", "tab"} {
		s.stream(died+hour, 12*hour, 10, id+"/t", noSubscriber)
	}
	// These rows make the state fold, several times.
	for at := began; at < 0; at += 1200 {
		s.join(at, "churn", 0)
		s.leave(at+600, "churn", "normal")
	}
	for name, ask := range s.asks(t, 60) {
		found := ask(findingsOf("subscriberLost", "sessionLost").during(-300, 0))
		require.Equal(t, []string{"subscriberLost | restless", "subscriberLost | steady", "subscriberLost | visitor", "sessionLost | amnesiac"}, found.pick("finding", "clientid"), name)
		require.Contains(t, found.rows()[0]["evidence"], "10 messages", name)
	}
}

func TestEachDevicesOwnTopicIsCountedApart(t *testing.T) {
	s, want := newScene(), map[string]any{}
	s.join(-aDay, "sensor", 0)
	s.send(-aDay, "sensor", "t", "sensor")
	for i := range 24 {
		id, topic, fate := fmt.Sprint("d", i), fmt.Sprint("cmd/d", i), []string{noSubscriber, queued}[i%2]
		if i >= 12 {
			topic = "home/" + string(rune('a'+i)) // Nothing marks this level as one that varies.
		}
		s.join(-aDay, id, 7200*(i%2), topic)
		s.leave(-4000+100*float64(i), id, "tcp_closed")
		if s.stream(-3990+100*float64(i), 30, i, topic, fate); i >= 5 {
			want[id] = float64(i)
		}
	}
	for name, ask := range s.asks(t, 2000) {
		require.Equal(t, want, ask(total("diagnose", "clientid").of("events").where("finding", "=", "subscriberLost").during(-60, 0)).totals(), name)
	}
}

func TestASessionThatExpiredUnnoticedIsAFinding(t *testing.T) {
	s := newScene()
	away := func(id string, expiry int, back float64, filters ...string) {
		s.join(0, id, expiry, id+"/a", id+"/b")
		s.leave(100, id, "tcp_closed")
		if back > 0 {
			s.join(back, id, expiry, filters...)
		}
	}
	away("forgot", 60, 161)
	away("in-time", 60, 159)
	away("noticed", 60, 161, "noticed/a")
	away("still-away", 60, 0)
	away("clean", 0, 161)
	away("just-back", 60, 995)
	away("no-expiry", 0, 0)
	s.write(110, connected, "no-expiry", "clean_start", false, "expiry_interval", 0, "peername", "10.0.0.2:1")
	s.join(0, "publisher", 60)
	s.leave(100, "publisher", "tcp_closed")
	s.join(161, "publisher", 60)
	found := open(t, newDatabase(t, recording.FullLinkTable(s.rows...)), nil).ask(t, findingsOf("sessionLost").during(900, 1000))
	require.Equal(t, []string{"forgot", "no-expiry"}, found.column("clientid"))
	require.Regexp(t, "expired 1 minute later.* forgot/a, forgot/b", found.rows()[0]["evidence"])
}

func TestAStalledConsumerIsFoundLongAfterItsLastDelivery(t *testing.T) {
	s, stalled := newScene(), -3.0*aDay
	s.join(stalled-hour, "sensor", 0)
	unacked := func(id string, from float64, count int) {
		for i := range count {
			s.write(from+float64(i), delivered, id, "id", fmt.Sprint(id, from, i), "topic", "t", "qos", 1)
		}
	}
	for _, id := range []string{"stuck", "recovered", "gone", "restarted", "one-more"} {
		s.join(stalled-hour, id, 0, id)
		s.stream(stalled-200, 1, 100, id, id)
		unacked(id, stalled, 8)
	}
	s.send(stalled+aDay, "sensor", "recovered", "recovered")
	for _, id := range []string{"gone", "restarted", "one-more"} {
		s.leave(stalled+hour, id, "tcp_closed")
	}
	s.join(stalled+2*hour, "restarted", 0, "restarted")
	s.join(stalled+2*hour, "one-more", 0, "one-more")
	unacked("one-more", stalled+3*hour, 1)
	s.send(-1, "sensor", "t", noSubscriber)
	for name, ask := range s.asks(t, 0) {
		stalls := total("diagnose", "subscriber").of("events").where("finding", "=", "notAcking").during(-300, 0)
		require.Equal(t, map[string]any{"stuck": 8.0}, ask(stalls.where("clientid", "=", "stuck", "gone")).totals(), name)
		stalls.Lookback = 30 * aDay
		require.Equal(t, map[string]any{"stuck": 8.0}, ask(stalls).totals(), name)
		// Its ratio is 93%.
		require.Equal(t, []string{"gone", "one-more", "recovered", "restarted", "stuck"}, ask(findingsOf("notAcking").during(stalled-300, stalled+300)).column("clientid"), name)
	}
}
