package acceptance

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// ledger counts the clients' own entries by client id.
func ledger(test func(entry testdb.Row) bool) map[string]any {
	counts := map[string]any{}
	for _, entry := range recorded.Ledger {
		if id, isText := entry["clientid"].(string); isText && test(entry) {
			add(counts, id, 1)
		}
	}
	return counts
}

func add(counts map[string]any, id string, n float64) {
	before, _ := counts[id].(float64)
	if counts[id] = before + n; before+n == 0 {
		delete(counts, id)
	}
}

// lessRejected takes away the events for which the broker wrote no row.
func lessRejected(counts map[string]any, table testdb.Table, name string) map[string]any {
	counts = maps.Clone(counts)
	for _, rejected := range recorded.Rejected {
		source := rejected["source_event"].(map[string]any)
		if id, isText := source["clientid"].(string); isText && rejected["table"] == table.Name && source["event"] == name {
			add(counts, id, -1)
		}
	}
	return counts
}

// inLedger leaves out the three command-line clients, and the two that the broker named.
func inLedger(counts map[string]any) map[string]any {
	known := ledger(func(testdb.Row) bool { return true })
	maps.DeleteFunc(counts, func(id string, _ any) bool { return known[id] == nil || id == "" })
	return counts
}

func op(name string) func(testdb.Row) bool {
	return func(entry testdb.Row) bool { return entry["op"] == name }
}

func TestConnectionsAgreeWithTheLedger(t *testing.T) {
	s := open(t, public, nil)
	accepted := ledger(func(e testdb.Row) bool { return e["op"] == "connect" && e["connack"] == int64(0) })
	refused := ledger(func(e testdb.Row) bool { return e["op"] == "connect" && e["connack"] != int64(0) })
	ended := ledger(func(e testdb.Row) bool { return e["op"] == "end" && e["how"] != "still connected" })
	add(ended, "protocol-toolarge-v4", -1) // The broker raises no event for an oversized 3.1.1 packet.

	for _, table := range []testdb.Table{recorded.FullLink, recorded.Lifecycle} {
		byClient := func(q query) map[string]any { return s.ask(t, q.on(table)).totals() }
		require.Equal(t, inLedger(lessRejected(accepted, table, connected)), inLedger(byClient(total("lifecycle", "clientid").where("event", "=", connected))))
		require.Equal(t, inLedger(lessRejected(ended, table, disconnected)), inLedger(byClient(total("disconnects", "clientid"))))
		require.Equal(t, refused, byClient(total("loginFailures", "clientid")))
		require.Equal(t, 38.0, s.ask(t, total("loginFailures").on(table)).value())
		require.Equal(t, map[string]any{"203.0.113.66": 12.0}, byClient(total("loginFailures", "ip").where("clientid", "prefix", "authn-guess")))
		require.Equal(t, map[string]any{"admin": 8.0, "protocol": 3.0, "credentials": 27.0}, byClient(total("loginFailures", "class")))
		require.Equal(t, map[string]any{"takeover-twin": 6.0, "discard-twin": 4.0, "discard-same-host": 1.0},
			byClient(total("disconnects", "clientid").where("class", "=", "replaced")))
	}
}

func TestDenialsAgreeWithTheLedger(t *testing.T) {
	s := open(t, public, nil)
	want := ledger(func(e testdb.Row) bool {
		code, _ := e["ack_code"].(int64)
		return e["op"] == "publish" && e["refused"] == "acl" || e["op"] == "subscribe" && e["scenario"] == "acl" && code >= 0x80
	})
	add(want, "will-denied", 1) // A will is published by the broker, so no client saw it refused.
	for _, table := range []testdb.Table{recorded.FullLink, recorded.Lifecycle} {
		require.Equal(t, want, s.ask(t, total("denials", "clientid").on(table)).totals())
		require.Equal(t, map[string]any{"publish": 20.0, "subscribe": 6.0}, s.ask(t, total("denials", "action").on(table)).totals())
	}
}

func TestDropsAgreeWithTheBrokersCounters(t *testing.T) {
	s := open(t, public, nil)
	want := map[string]any{
		"no_subscribers": 35.0, "queue_full": 25.0, "qos0_msg": 9.0, "expired": 7.0, "no_local": 5.0,
		"packet_identifier_inuse": 1.0, "receive_maximum_exceeded": 1.0,
	}
	require.Equal(t, want, s.ask(t, total("drops", "reason").on(recorded.Lifecycle)).totals())
	add(want, "no_subscribers", -1) // The row of a binary payload is lost in this layout.
	require.Equal(t, want, s.ask(t, total("drops", "reason").on(recorded.FullLink)).totals())

	for _, table := range []testdb.Table{recorded.FullLink, recorded.Lifecycle} {
		require.Equal(t, map[string]any{"queuefull-pub | queuefull-sub": 18.0, "slow-pub | slow-sub": 7.0},
			s.ask(t, total("drops", "publisher", "subscriber").on(table).where("reason", "=", "queue_full")).totals())
	}
}

func TestMessagesAgreeWithTheLedger(t *testing.T) {
	s := open(t, public, nil)
	for _, table := range recorded.Layouts() {
		t.Run(table.Name, func(t *testing.T) {
			// The audit layout's rules pass over topics that begin with $, and nobody records $SYS.
			seen := func(e testdb.Row) bool {
				topic, _ := e["topic"].(string)
				return !strings.HasPrefix(topic, "$SYS") && (table.Name != recorded.Audit.Name || !strings.HasPrefix(topic, "$"))
			}
			// The ledger knows a message by its payload, so counting each once takes out resends and overlaps.
			once := func(name string) map[string]any {
				counted := map[any]bool{}
				return ledger(func(e testdb.Row) bool {
					key := [3]any{e["clientid"], e["topic"], fmt.Sprint(e["payload"])}
					first := op(name)(e) && e["qos"] != int64(0) && seen(e) && !counted[key]
					counted[key] = counted[key] || first
					return first
				})
			}
			bySubscriber := func(q query) map[string]any { return inLedger(s.ask(t, q.on(table)).totals()) }

			received := ledger(func(e testdb.Row) bool { return op("receive")(e) && seen(e) })
			require.Equal(t, lessRejected(received, table, delivered), bySubscriber(total("events", "subscriber").where("event", "=", delivered)))
			require.Equal(t, lessRejected(once("receive"), table, delivered), bySubscriber(total("ackRatio", "subscriber").of("deliveries")))
			require.Equal(t, lessRejected(once("ack"), table, acked), bySubscriber(total("ackRatio", "subscriber").of("acked")))
			require.Equal(t, map[string]any{"noack-never": 12.0, "noack-half": 5.0, "redispatch-stuck": 3.0}, bySubscriber(total("ackRatio", "subscriber").of("unacked")))

			ratios := bySubscriber(total("ackRatio", "subscriber"))
			for _, healthy := range []string{"redeliver-sub", "retry-sub", "overlap-sub", "downgrade-sub-qos1"} {
				require.Equal(t, 1.0, ratios[healthy], healthy)
			}
			require.Equal(t, 0.5, ratios["noack-half"])
			require.NotContains(t, ratios, "downgrade-sub-qos0")
		})
	}
}

func TestPublishesAgreeWithTheLedger(t *testing.T) {
	s := open(t, public, nil)
	scenarios := `(normal|v311|downgrade|fanout|shared|nosubs|queuefull|slow|noack|acl)-pub|steady-dev-.*|o'brien|none`
	want := ledger(func(e testdb.Row) bool {
		return e["op"] == "publish" && e["refused"] == nil && where{Op: "=~"}.matches(e["clientid"].(string), scenarios)
	})
	require.Len(t, want, 17)
	for _, table := range recorded.Layouts() {
		require.Equal(t, want, s.ask(t, total("publishes", "publisher").on(table).where("publisher", "=~", scenarios)).totals(), table.Name)
	}
}
