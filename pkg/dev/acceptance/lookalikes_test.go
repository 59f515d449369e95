package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// These tests are about rows that look like a live message and are not: wills, replays, and rows that were sent twice.

func without(table testdb.Table, events ...string) testdb.Table {
	table.Rows = slices.DeleteFunc(slices.Clone(table.Rows), func(r testdb.Row) bool { return isAny(r, events...) })
	return table
}

// delayed moves the rows of the report's will, from its check on, later.
func delayed(r report, delay time.Duration) report {
	r.table.Rows, r.to = slices.Clone(r.table.Rows), r.to+delay.Milliseconds()
	for i, one := range r.table.Rows {
		if one["topic"] == "plant/death/edge" {
			moved := maps.Clone(one)
			moved[testdb.Time] = one[testdb.Time].(int64) + delay.Milliseconds()
			if !isAny(one, authz) {
				moved["publish_received_at"] = one["publish_received_at"].(int64) + delay.Milliseconds()
			}
			r.table.Rows[i] = moved
		}
	}
	return r
}

func TestAWillIsNoSignOfLife(t *testing.T) {
	for _, one := range []struct {
		delay   time.Duration
		leftOut []string
	}{{0, nil}, {5 * time.Minute, nil}, {3 * time.Hour, nil}, {0, []string{publish}}, {5 * time.Minute, []string{publish}}} {
		for _, reason := range []string{"keepalive_timeout", "tcp_closed"} {
			r := delayed(loadReport(t, "will-counted-as-report"), one.delay)
			r.table = without(r.table, one.leftOut...)
			for _, ended := range r.table.Rows {
				if isAny(ended, disconnected) {
					ended["reason"] = reason
				}
			}
			what, later := fmt.Sprint(one, reason), plugin.Production
			later.Now = func() time.Time { return time.UnixMilli(r.to).Add(time.Hour) }
			s, edge := openIn(t, newDatabase(t, r.table).Settings(nil), later), list("clients").where("clientid", "=", "edge").between(r.from, r.to)
			require.Equal(t, []string{"offline | " + ms(r.from+590_000)}, s.ask(t, edge).pick("state", "last_seen"), what)

			traced := s.ask(t, query{QueryType: "trace", Expect: true}.where("publisher", "=", "edge").between(r.from, r.to))
			require.Equal(t, []string{"will | offline", " | online", " | online", " | online"}, traced.pick("origin", "publisher_state"), what)
			require.Contains(t, traced.column("meaning")[0], "A will: the broker published it in the name of edge, whose connection had ended ("+reason+")")

			// Its connect may be older than the table.
			r.table.Rows = slices.DeleteFunc(r.table.Rows, func(row testdb.Row) bool {
				return row["clientid"] == "edge" && row[testdb.Time].(int64) <= r.from+10_000
			})
			require.Equal(t, []string{"offline"}, openIn(t, newDatabase(t, r.table).Settings(nil), later).ask(t, edge).column("state"), what)
		}
	}
}

func TestADeviceThatPublishesAndClosesItsSocketLeavesNoWill(t *testing.T) {
	start := at(time.Second)
	id := fmt.Sprintf("%016XF42F000000000001", (start+200)*1000)
	s := open(t, newDatabase(t, recording.FullLinkTable(
		row(start, connected, "clientid", "sensor", "peername", "192.0.2.1:1", "connected_at", start),
		row(start+200, authz, "clientid", "sensor", "peername", "192.0.2.1:1", "action", "publish", "result", "allow"),
		row(start+201, disconnected, "clientid", "sensor", "peername", "192.0.2.1:1", "connected_at", start, "reason", "tcp_closed"),
		row(start+9000, delivered, "clientid", "app", "from_clientid", "sensor", "id", id, "qos", 0),
	)), nil)
	require.Equal(t, []string{ms(start + 200)}, s.ask(t, list("clients").where("clientid", "=", "sensor")).column("last_seen"))
	require.Equal(t, []string{""}, s.ask(t, list("trace")).column("origin"))
}

// The recording's scenarios have three wills that became messages, and two replays.
func TestTheRecordingsWillsAndReplaysAreNamed(t *testing.T) {
	s := open(t, newDatabase(t, recorded.Recommended, recorded.FullLink, recorded.Lifecycle), nil)
	for _, table := range []testdb.Table{recorded.Recommended, recorded.FullLink, recorded.Lifecycle} {
		all := list("trace").on(table)
		all.Limit = 10_000
		named := slices.DeleteFunc(s.ask(t, all).rows(), func(f fact) bool { return f["origin"] == "" })
		require.ElementsMatch(t, []string{
			"will | will-crash | will-watcher | acked", "will | will-rc4 | will-watcher | acked", "will | will-unheard |  | dropped",
			"replay | retained-pub | retained-late-01 | acked", "replay | retained-pub | retained-late-02 | acked",
		}, pick(named, "origin", "publisher", "subscriber", "outcome"), table.Name)
	}
}

// unflagged is a table that does not keep the retain flag.
func unflagged(table testdb.Table) testdb.Table {
	table.Columns = slices.DeleteFunc(slices.Clone(table.Columns), func(c testdb.Column) bool { return c.Name == "retain" })
	table.Rows = slices.Clone(table.Rows)
	for i, one := range table.Rows {
		table.Rows[i] = maps.Clone(one)
		delete(table.Rows[i], "retain")
	}
	return table
}

func TestAReplayHasARowAtItsOwnTime(t *testing.T) {
	r := loadReport(t, "retained-replay-unexplained")
	for _, table := range []testdb.Table{r.table, unflagged(r.table)} {
		traced := open(t, newDatabase(t, table), nil).ask(t, list("trace").where("client", "=", "relay").between(r.from, r.to))
		require.Equal(t, []string{ms(r.from+600_103) + " | 1 | replay | 72000.103", ms(r.from-71_399_998) + " | 1 |  | "}, traced.pick("time", "sends", "origin", "age"))
		require.Contains(t, traced.column("meaning")[0], "retained message because the client subscribed. Nobody published at this time: hub did, 20")
	}
}

func TestAReplaysAgeIsNoLatency(t *testing.T) {
	var rows []testdb.Row
	hour, made := time.Hour.Milliseconds(), 0
	send := func(client string, sent, received int64, retain bool) {
		made++
		for name, delay := range map[string]int64{delivered: 0, acked: 5} {
			rows = append(rows, row(sent+delay, name, "clientid", client, "id", fmt.Sprintf("%016XF42F%012X", received*1000, made), "qos", 1, "publish_received_at", received, "retain", retain))
		}
	}
	start := at(10 * time.Second)
	for client, cleanStart := range map[string]bool{"fresh": true, "resumed": false, "bridge": true} {
		rows = append(rows, row(start-hour, disconnected, "clientid", client), row(start, connected, "clientid", client, "clean_start", cleanStart),
			row(start+20, subscribed, "clientid", client, "topic", "#"))
		send(client, start+22, start-2*hour, true)
	}
	send("fresh", start+30, start-4000, true)
	send("fresh", start+500, start+490, false)
	send("resumed", start+25, start-hour/2, false) // It waited in the session's queue.
	send("bridge", start+9000, start+8970, true)   // A bridge asks to keep the flag on live messages.
	table := recording.RecommendedTable(rows...)
	for _, table := range []testdb.Table{table, unflagged(table)} {
		s, slowest := open(t, newDatabase(t, table), nil), total("latency", "subscriber").of("max")
		for stage, ack := range map[string]float64{"broker": 0, "total": 5} {
			slowest.Stage = stage
			got := s.ask(t, slowest)
			require.Equal(t, map[string]any{"fresh": 10 + ack, "resumed": float64(hour/2+25) + ack, "bridge": 30 + ack}, got.totals())
			require.Empty(t, got.codes())
		}
		require.Equal(t, 7.0, s.ask(t, total("ackRatio").of("acked")).value())
	}
}

func TestBothPartsOfTheDeliveryRatioCoverTheSameTime(t *testing.T) {
	var rows []testdb.Row
	for second := range 300 {
		when, id := at(time.Duration(second)*time.Second), fmt.Sprint("m", second)
		if second%5 == 0 {
			rows = append(rows, row(when, deliveryDropped, "clientid", "app", "id", id, "qos", 1, "reason", "queue_full"))
		} else {
			rows = append(rows, row(when, delivered, "clientid", "app", "id", id, "qos", 1), row(when+5, acked, "clientid", "app", "id", id, "qos", 1))
		}
	}
	now := plugin.Production
	now.Now = func() time.Time { return time.UnixMilli(at(300 * time.Second)) }
	s := openIn(t, newDatabase(t, recording.RecommendedTable(rows...)).Settings(nil), now)
	ratio := total("ackRatio").of("deliveryRatio").between(at(0), at(300*time.Second))
	require.InDelta(t, 0.8, s.ask(t, ratio).value(), 0.004)
	require.Nil(t, s.ask(t, ratio.between(at(250*time.Second), at(300*time.Second))).value())
}

func TestRowsThatWereSentTwiceMakeNothingSecond(t *testing.T) {
	twice := recorded.Recommended
	twice.Rows = slices.Concat(twice.Rows, twice.Rows)
	once, doubled := open(t, newDatabase(t, recorded.Recommended), nil), open(t, newDatabase(t, twice), nil)
	for _, q := range []query{
		list("sessions"), list("clients"), list("subscriptions"), list("sharedGroups"), list("ackRatio"), list("latency"), query{QueryType: "trace", Limit: 10_000}.where("outcome", "!=", "denied"),
		total("sessions").of("uptime"), total("ackRatio").of("deliveries"), total("ackRatio").of("deliveryRatio"), total("latency").of("avg"),
	} {
		require.Equal(t, once.ask(t, q).rows(), doubled.ask(t, q).rows(), q)
	}

	require.Equal(t, 0.0, once.ask(t, total("pipeline").of("repeats")).value())
	require.NotContains(t, once.ask(t, list("pipeline")).codes(), "repeated")
	health, written := doubled.ask(t, list("pipeline")), map[string]int{}
	require.Contains(t, health.codes(), "repeated")
	for _, one := range recorded.Recommended.Rows {
		written[one["event"].(string)]++
	}
	for _, name := range []string{connected, disconnected, publish, deliveryDropped} {
		require.Contains(t, health.pick("event", "repeats"), fmt.Sprint(name, " | ", written[name]))
	}
}
