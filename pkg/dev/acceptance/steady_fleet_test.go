package acceptance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// settled is a client that connected five days ago.
func settled(kind string, n int) *trueConnection {
	return &trueConnection{
		id: fmt.Sprint(kind, "-", n), user: "fleet", firmware: "1.4", node: "emqx@node-a", ip: fmt.Sprintf("10.0.%d.%d", n%2, 1+n/2),
		start: at(-120*time.Hour) + int64(n), end: never, cleanStart: true,
	}
}

// again is the client's next connection.
func (c trueConnection) again(start int64) *trueConnection {
	c.start, c.end, c.reason = start, never, ""
	return &c
}

// send is a publish, and its delivery to each subscriber. At QoS 1 they ack.
func (c *trueConnection) send(millis int64, topic string, qos int, to ...*trueConnection) []testdb.Row {
	message := []any{"id", messageID(millis, 0), "topic", topic, "qos", qos, "publish_received_at", millis}
	rows := []testdb.Row{c.row(millis, publish, message...)}
	message = append(message, "from_clientid", c.id, "from_username", c.user)
	for _, subscriber := range to {
		if rows = append(rows, subscriber.row(millis+1, delivered, message...)); qos > 0 {
			rows = append(rows, subscriber.row(millis+5, acked, message...))
		}
	}
	return rows
}

func inLastHour(q query) query { return q.between(at(-time.Hour), at(0)) }

// steadyFleet has 343 clients that connected five days ago. 300 sensors report to 3 workers, one of which is idle.
// 40 displays only listen. One of those died four days ago, and its session still waits for it.
func steadyFleet() (rows []testdb.Row) {
	var workers, displays []*trueConnection
	for n := range 3 {
		c := settled("worker", n)
		workers, rows = append(workers, c), slices.Concat(rows, c.rows(), []testdb.Row{c.act(c.start+20, subscribed, "$share/ingest/data/#")})
	}
	for n := range 40 {
		c := settled("display", n)
		if c.cleanStart, c.expirySeconds = false, 30*86_400; n == 7 {
			c.end, c.reason = at(-96*time.Hour), "keepalive_timeout"
		} else {
			displays = append(displays, c)
		}
		rows = append(append(rows, c.rows()...), c.act(c.start+20, subscribed, "cmd/all"))
	}
	for n := range 300 {
		c, millis := settled("sensor", n), at(-50*time.Minute)+int64(n)*timegrid.Second
		if n < 30 {
			c.firmware = "2.0"
			rows = append(rows, c.act(millis+500, authz, "v2/"+c.id))
		}
		rows = append(append(rows, c.rows()...), c.send(millis, "data/"+c.id, 1, workers[n%2])...)
	}
	return append(rows, settled("sensor", 299).send(at(-10*time.Minute), "cmd/all", 0, displays...)...)
}

func TestAFleetThatConnectedDaysAgo(t *testing.T) {
	s := open(t, newDatabase(t, longLived(steadyFleet()...)), nil)
	ask := func(t *testing.T, q query) answer { return s.ask(t, inLastHour(q)) }

	t.Run("clients that only listen are online", func(t *testing.T) {
		require.Equal(t, 342.0, ask(t, total("sessions")).value())
		require.Equal(t, map[string]any{"online": 342.0, "offline": 1.0}, ask(t, total("clients", "state")).totals())
	})
	t.Run("a device that died days ago lowers uptime", func(t *testing.T) {
		require.InDelta(t, 342.0/343, ask(t, total("sessions").of("uptime")).value(), 1e-9)
	})
	t.Run("subscriptions are still held", func(t *testing.T) {
		require.Equal(t, 43.0, ask(t, total("subscriptions")).value())
	})
	t.Run("denials have a firmware", func(t *testing.T) {
		denials := ask(t, total("denials", "client.attr.fw"))
		require.Equal(t, map[string]any{"2.0": 30.0}, denials.totals())
		require.NotContains(t, denials.codes(), "noConnect")
		traits := ask(t, query{QueryType: "denials", View: "traits"})
		require.Equal(t, []string{"client.attr.fw | 2.0 | 30 | 30 | 0"}, traits.pick("field", "value", "affected", "clients", "rest_rate"))
	})
	t.Run("the idle member of a group is named", func(t *testing.T) {
		require.ElementsMatch(t, []string{"worker-0 | 150", "worker-1 | 150", "worker-2 | 0"}, ask(t, list("sharedGroups")).pick("clientid", "deliveries"))
	})
	t.Run("the client that a command missed is named", func(t *testing.T) {
		missed := query{QueryType: "trace", View: "rows", Expect: true}.where("topic", "=", "cmd/all").where("outcome", "=", "notSent")
		require.Equal(t, []string{"display-7 | offline"}, ask(t, missed).pick("subscriber", "subscriber_state"))
	})
}

func TestACrashIsNotChargedToTheFirmwareThatCuredIt(t *testing.T) {
	var rows []testdb.Row
	for n := range 100 {
		c := settled("sensor", n)
		if n < 10 {
			c.firmware, c.end, c.reason = "2.0", at(-30*time.Minute)+int64(n)*timegrid.Minute, "tcp_closed"
			cured := c.again(c.end + 20*timegrid.Second)
			cured.firmware = "1.4"
			rows = append(rows, cured.rows()...)
		}
		rows = append(append(rows, c.rows()...), c.act(at(-50*time.Minute), publish, "data"))
	}
	s := open(t, newDatabase(t, longLived(rows...)), nil)
	require.Equal(t, map[string]any{"2.0": 10.0}, s.ask(t, inLastHour(total("disconnects", "client.attr.fw"))).totals())
	traits := s.ask(t, inLastHour(query{QueryType: "disconnects", View: "traits"}))
	require.Equal(t, []string{"client.attr.fw | 2.0 | 10 | 10"}, traits.pick("field", "value", "affected", "clients"))
	require.Equal(t, map[string]any{"1.4": 100.0}, s.ask(t, inLastHour(total("clients", "client.attr.fw"))).totals())
}

func TestSessionsByFirmwareFollowARollOut(t *testing.T) {
	from := at(-3*time.Hour) / timegrid.Hour * timegrid.Hour
	var rows []testdb.Row
	// Ten devices are upgraded in each quarter of an hour but the first.
	for n := range 40 {
		old := settled("sensor", n)
		old.end, old.reason = from+int64(1+n/10)*15*timegrid.Minute+timegrid.Minute, "normal"
		upgraded := old.again(old.end + 30*timegrid.Second)
		upgraded.firmware = "2.0"
		rows = slices.Concat(rows, old.rows(), upgraded.rows())
	}
	q := query{QueryType: "sessions", View: "series", GroupBy: []string{"client.attr.fw"}, step: 15 * time.Minute}.between(from, from+75*timegrid.Minute)
	require.ElementsMatch(t, []line{{"1.4", []any{40.0, 30.0, 20.0, 10.0, 0.0}}, {"2.0", []any{0.0, 10.0, 20.0, 30.0, 40.0}}},
		open(t, newDatabase(t, longLived(rows...)), nil).ask(t, q).seriesLines("client.attr.fw"))
}

func TestARefusedLoginHasThePropertiesOfItsOwnRow(t *testing.T) {
	owner := settled("sensor", 0)
	owner.start = at(-2 * time.Hour)
	rows := owner.rows()
	for i, attempt := range [][3]string{{owner.id, "admin", "203.0.113.9"}, {owner.id, "admin", "203.0.113.9"}, {"stranger", "guest", "198.51.100.4"}} {
		millis := at(-30*time.Minute) + int64(i)*timegrid.Minute
		own := []any{"clientid", attempt[0], "username", attempt[1], "peername", fmt.Sprint(attempt[2], ":", 4000+i), "reason_code", "bad_username_or_password"}
		rows = append(rows, row(millis, authn, own...), row(millis+1, connack, own...))
	}
	// Nor does a later success lend it any.
	stranger := settled("stranger", 1).again(at(-5 * time.Minute))
	stranger.id = "stranger"
	s := open(t, newDatabase(t, longLived(append(rows, stranger.rows()...)...)), nil)

	refused := s.ask(t, inLastHour(total("loginFailures", "client.username", "client.ip")))
	require.Equal(t, map[string]any{"admin | 203.0.113.9": 2.0, "guest | 198.51.100.4": 1.0}, refused.totals())
	require.NotContains(t, refused.codes(), "noConnect")
	require.Equal(t, []string{"stranger"}, s.ask(t, inLastHour(list("loginFailures").where("client.ip", "cidr", "198.51.100.0/24"))).column("clientid"))
	require.Equal(t, 0.0, s.ask(t, inLastHour(total("loginFailures").where("client.username", "=", owner.user))).value())
}

func TestADisconnectHasThePropertiesOfTheConnectThatBeganItsSession(t *testing.T) {
	for _, lacking := range []string{"nothing", "connected_at"} {
		t.Run("lacking "+lacking, func(t *testing.T) {
			var rows []testdb.Row
			want, back := map[string]any{}, at(-30*time.Minute)
			// The old connection's end comes this long after the new connect.
			for reason, delay := range map[string]int64{"takenover": 2, "discarded": 0, "tcp_closed": 40_000, "normal": -5000} {
				old := settled(reason, 0)
				old.start, old.end, old.reason = at(-3*time.Hour), back+delay, reason
				next := old.again(back)
				next.firmware, next.node, next.ip, next.end, next.reason = "2.0", "emqx@node-b", "10.9.9.9", at(-time.Minute), "kicked"
				rows = slices.Concat(rows, old.rows(), next.rows())
				want[reason+" | 1.4 | emqx@node-a | 10.0.0.1"] = 1.0
			}
			want["kicked | 2.0 | emqx@node-b | 10.9.9.9"] = 4.0
			for _, r := range rows {
				if delete(r, lacking); r["event"] == disconnected {
					delete(r, "client_attrs")
				}
			}
			s := open(t, newDatabase(t, longLived(rows...)), nil)
			require.Equal(t, want, s.ask(t, inLastHour(total("disconnects", "reason", "client.attr.fw", "client.node", "client.ip"))).totals())
			require.ElementsMatch(t, []string{"takenover", "discarded", "tcp_closed", "normal"},
				s.ask(t, inLastHour(list("disconnects").where("client.attr.fw", "=", "1.4"))).column("reason"))
		})
	}
}

func TestAFleetTooLargeToRememberNamesTheSetting(t *testing.T) {
	const fleet = 40_000
	table := longLived()
	table.Columns = keeping(table.Columns, func(column testdb.Column) bool {
		return slices.Contains([]string{"event", "clientid", "username", "peername", "node", "topic", "id", "from_clientid", "reason"}, column.Name)
	})
	database, batch, cells := newDatabase(t, table), testdb.NewBatch(table), make([]string, len(table.Columns))
	for n := range fleet {
		own := map[string]string{"event": connected, "clientid": fmt.Sprintf("device-%08d", n), "peername": fmt.Sprintf("10.1.%d.%d:1883", n/250, n%250)}
		for i, column := range table.Columns {
			cells[i] = own[column.Name]
		}
		batch.Add(at(-50*time.Minute)+int64(n)*50, cells)
	}
	require.NoError(t, database.BulkLoad(t.Context(), batch))

	s := open(t, database, map[string]any{"stateMegabytes": 1})
	for _, q := range []query{total("sessions"), total("clients", "state")} {
		require.ErrorContains(t, s.send(t, inLastHour(q).dataQuery(), nil).Error, "stateMegabytes", q)
	}
	require.Equal(t, float64(fleet), s.ask(t, inLastHour(total("events"))).value())
	require.Equal(t, float64(fleet), open(t, database, nil).ask(t, inLastHour(total("sessions"))).value())
}
