package acceptance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// second is a time in the recording's range, for made-up rows.
func second(offset float64) int64 { return at(time.Duration(offset * float64(time.Second))) }

func connect(offset float64, id, peer string, more ...any) testdb.Row {
	return row(second(offset), connected, append([]any{"clientid", id, "peername", peer, "keepalive", 60}, more...)...)
}

func disconnect(offset float64, id, peer, reason string, more ...any) testdb.Row {
	return row(second(offset), disconnected, append([]any{"clientid", id, "peername", peer, "reason", reason}, more...)...)
}

func check(offset float64, id, result string) testdb.Row {
	return row(second(offset), authz, "clientid", id, "action", "publish", "result", result, "topic", "t")
}

func madeUp(t *testing.T, rows ...testdb.Row) source {
	return open(t, newDatabase(t, recording.FullLinkTable(rows...)), nil)
}

func TestSessionsAgreeWithTheLedger(t *testing.T) {
	s := open(t, public, nil)
	for _, table := range []testdb.Table{recorded.FullLink, recorded.Lifecycle} {
		// A connection looks open if the broker wrote its connect and no disconnect.
		written := func(name, op string) map[string]any {
			return lessRejected(ledger(func(e testdb.Row) bool { return e["op"] == op && (op == "end" || e["connack"] == int64(0)) }), table, name)
		}
		ends := written(disconnected, "end")
		add(ends, "protocol-toolarge-v4", -1)
		var open []string
		for id, connects := range written(connected, "connect") {
			if connects != ends[id] {
				open = append(open, id)
			}
		}
		require.Subset(t, open, []string{"steady-sink", "steady-dev-01", "steady-dev-02"})
		want := map[string][]string{}
		for _, entry := range recorded.Ledger {
			if id, _ := entry["clientid"].(string); entry["op"] == "connect" && entry["connack"] == int64(0) {
				want[id] = append(want[id], fmt.Sprint(entry["addr"]))
			}
		}
		got, stillOpen := map[string][]string{}, []string{}
		for _, found := range slices.Backward(s.ask(t, list("sessions").on(table)).rows()) {
			got[found["clientid"]] = append(got[found["clientid"]], found["peername"])
			require.NotContains(t, found["duration"], "-")
			if found["end"] == "" {
				stillOpen = append(stillOpen, found["clientid"])
			}
		}
		for _, id := range []string{"takeover-twin", "discard-twin", "discard-same-host", "flap-dev", "flapban-dev", "redeliver-sub", "queuefull-sub", "o'brien", "none"} {
			require.Equal(t, want[id], got[id], id)
		}
		require.ElementsMatch(t, open, stillOpen, table.Name)
		require.ElementsMatch(t, open, s.ask(t, list("clients").on(table).where("state", "=", "online")).column("clientid"))

		reasons := func(id string) []string {
			return s.ask(t, list("sessions").on(table).where("clientid", "=", id)).column("reason")
		}
		require.Equal(t, append([]string{"normal"}, slices.Repeat([]string{"takenover"}, 6)...), reasons("takeover-twin"))
		require.Equal(t, []string{"kicked"}, reasons("kicked-dev-02"))
		require.Equal(t, []string{"keepalive_timeout"}, reasons("keepalive-silent-01"))
		require.Equal(t, []string{"takeover-twin | 7 | 7 | 6 | 2", "discard-twin | 5 | 5 | 4 | 2", "discard-same-host | 2 | 2 | 1 | 1"},
			s.ask(t, query{QueryType: "clients", SortBy: "takeovers"}.on(table).where("takeovers", ">", "0")).pick("clientid", "connects", "disconnects", "takeovers", "addresses"))
	}
	s.ask(t, list("sessions").on(recorded.Audit)).requireNotRecorded("full-link")
	s.ask(t, total("clients").on(recorded.Traces)).requireNotRecorded("full-link")
}

func TestALateDisconnectOfTheOldConnectionLeavesTheClientOnline(t *testing.T) {
	s := madeUp(t,
		connect(1, "taken-over", "10.0.0.1:1"), connect(10, "taken-over", "10.0.0.1:2"), disconnect(10.002, "taken-over", "10.0.0.1:1", "takenover"),
		connect(1, "discarded", "10.0.0.1:1"), disconnect(9.999, "discarded", "10.0.0.1:1", "discarded"), connect(10, "discarded", "10.0.0.1:2"),
		connect(1, "half-open", "10.0.0.1:1"), connect(10, "half-open", "10.0.0.1:2"), disconnect(40, "half-open", "10.0.0.1:1", "tcp_closed"),
		connect(10, "same-instant", "10.0.0.1:2"), connect(10, "same-instant", "10.0.0.1:3"), disconnect(10, "same-instant", "10.0.0.1:3", "takenover"),
		connect(10, "old-connect-unseen", "10.0.0.1:2"), disconnect(10.002, "old-connect-unseen", "10.0.0.1:1", "takenover"),
	)
	require.Equal(t, map[string]any{"online": 5.0}, s.ask(t, total("clients", "state")).totals())
	require.Equal(t, 5.0, s.ask(t, total("sessions")).value())
	require.Equal(t, []string{"10.0.0.1:2 |  | ", "10.0.0.1:1 | 9.002 | replaced"}, s.ask(t, list("sessions").where("client", "=", "taken-over")).pick("peername", "duration", "class"))
	require.Equal(t, map[string][]string{"taken-over": {ms(second(0)) + " unknown", ms(second(1)) + " online"}},
		s.ask(t, query{QueryType: "sessions", View: "timeline"}.where("clientid", "=", "taken-over")).lanes())
}

func TestSessionsWithRowsMissing(t *testing.T) {
	s := madeUp(t,
		connect(1, "no-end", "10.0.0.1:1"), connect(11, "no-end", "10.0.0.1:2"),
		disconnect(20, "no-start", "10.0.0.2:1", "tcp_closed", "connected_at", second(-200_000)),
		disconnect(20, "clock-ahead", "10.0.0.3:1", "takenover", "connected_at", second(21)),
		check(5, "long-lived", "allow"), check(30, "long-lived", "allow"),
		check(5, "active-then-gone", "allow"), disconnect(9, "active-then-gone", "10.0.0.4:1", "tcp_closed"),
		connect(1, "port-reused", "10.0.0.5:1"), disconnect(2, "port-reused", "10.0.0.5:1", "normal"),
		connect(3, "port-reused", "10.0.0.5:1"), disconnect(7, "port-reused", "10.0.0.5:1", "kicked"), disconnect(7, "port-reused", "10.0.0.5:1", "kicked"),
		row(second(3), connack, "clientid", "refused", "reason_code", "banned"),
	)
	sessions := s.ask(t, list("sessions"))
	require.ElementsMatch(t, []string{
		"no-end |  | unknown", "no-end |  | ", "no-start | 200020 | tcp_closed", "clock-ahead | 0 | takenover", "long-lived |  | ",
		"active-then-gone |  | tcp_closed", "port-reused | 1 | normal", "port-reused | 4 | kicked",
	}, sessions.pick("clientid", "duration", "reason"))
	require.Equal(t, []string{"noConnect"}, sessions.codes())
	require.Equal(t, []string{
		"active-then-gone | offline", "clock-ahead | offline", "long-lived | online", "no-end | online", "no-start | offline", "port-reused | offline",
	}, s.ask(t, query{QueryType: "clients", SortBy: " ClientID "}).pick("clientid", "state"))
	require.Equal(t, []string{"refused | unknown"}, s.ask(t, list("clients").where("clientid", "=", "refused")).pick("clientid", "state"))
}

func TestActivityBetweenTwoDisconnectsIsEndedByTheSecond(t *testing.T) {
	s := madeUp(t, disconnect(-35, "a", "10.0.0.1:1", "tcp_closed"), check(-23, "a", "allow"), check(61, "a", "allow"), disconnect(63, "a", "10.0.0.1:2", "normal"), laterConnect())
	q := total("sessions").between(second(0), second(100))
	require.Equal(t, 0.63, s.ask(t, q.of("availability")).value())
	require.Equal(t, 0.63, s.ask(t, q.of("availability").where("clientid", "=", "a")).value())
	require.Equal(t, 1.0, s.ask(t, q.of("uptime")).value())
}

func TestAvailabilityCountsOnlyKnownTime(t *testing.T) {
	database := newDatabase(t, recording.FullLinkTable(
		connect(-50, "half", "10.0.0.1:1", "username", "u"), disconnect(25, "half", "10.0.0.1:1", "tcp_closed"), connect(75, "half", "10.0.0.1:2", "username", "u"),
		connect(60, "new", "10.0.0.2:1", "username", "u"), disconnect(90, "new", "10.0.0.2:1", "normal"),
		connect(0, "gap", "10.0.0.3:1"), connect(80, "gap", "10.0.0.3:2"),
		connect(-50, "gone", "10.0.0.4:1"), disconnect(-40, "gone", "10.0.0.4:1", "normal"),
	))
	s := open(t, database, nil)
	q := total("sessions", "clientid").of("availability").between(second(0), second(100))
	require.Equal(t, []line{{"gone", []any{0.0}}, {"half", []any{0.5}}, {"new", []any{0.75}}, {"gap", []any{1.0}}}, s.ask(t, q).totalLines())
	q.GroupBy = []string{"username"}
	require.Equal(t, map[string]any{"u": 80.0 / 140, "(none)": 20.0 / 120}, s.ask(t, q).totals())

	// Nothing is known of the future.
	early := openIn(t, database.Settings(nil), clockAt(second(95), timegrid.DefaultPolicy))
	online := query{QueryType: "sessions", View: "series", GroupBy: []string{"clientid"}, Limit: 1, step: 5 * time.Second}.between(second(85), second(105))
	require.Equal(t, []line{{"gap", []any{1.0, 1.0, nil, nil}}, {"(other)", []any{2.0, 1.0, nil, nil}}}, early.ask(t, online).seriesLines("clientid"))
}

func TestWhoWentSilent(t *testing.T) {
	s := madeUp(t,
		connect(-7000, "quiet", "10.0.0.1:1", "keepalive", 0), check(-4000, "quiet", "allow"),
		row(second(90), delivered, "clientid", "quiet", "id", "M", "qos", 0), row(second(91), deliveryDropped, "clientid", "quiet", "reason", "queue_full"),
		connect(-7000, "busy", "10.0.0.2:1"), check(99, "busy", "deny"),
		// The broker writes a will's rows in the client's name.
		connect(-7000, "timed-out", "10.0.0.3:1"), check(-3600, "timed-out", "allow"), check(-3400.002, "timed-out", "allow"),
		disconnect(-3400, "timed-out", "10.0.0.3:1", "keepalive_timeout"),
		connect(-100_000, "listener", "10.0.0.4:1"),
	)
	silent := query{QueryType: "clients", SortBy: "silent"}.where("silent", ">", "3600").between(second(0), second(100))
	found := s.ask(t, silent)
	require.Equal(t, []string{"listener | online | 100100 | 60", "quiet | online | 4100 | 0", "timed-out | offline | 3700 | 60"}, found.pick("clientid", "state", "silent", "keepalive"))
	require.Contains(t, found.rows()[1]["meaning"], "keepalive is 0")
	require.Empty(t, found.codes())

	silent.View = "totals"
	require.Equal(t, 3.0, s.ask(t, silent).value())
	// A look-back retires only a client that has been offline for longer.
	silent.Lookback = 3400
	require.Equal(t, 3.0, s.ask(t, silent).value())
	silent.Lookback = 3399
	require.Equal(t, 2.0, s.ask(t, silent).value())
	require.Equal(t, 0.0, s.ask(t, silent.where("ip", "cidr", "10.0.1.0/24")).value())
	require.Equal(t, 1.0, s.ask(t, silent.where("keepalive", "=", "0")).value())
}

func TestAWillIsNoSignOfLifeHoweverManyTimeOut(t *testing.T) {
	for _, clients := range []int{3, 2001} {
		s := madeUp(t, append(times(clients, func(i float64) []testdb.Row {
			id := fmt.Sprint(i)
			return []testdb.Row{check(10, id, "allow"), check(99.5, id, "allow"), disconnect(100.2, id, "10.0.0.1:1", "keepalive_timeout")}
		}), laterConnect())...)
		// The disconnects come just after the range.
		silent := total("clients").where("silent", "=", "90").where("state", "=", "online").between(second(0), second(100))
		require.Equal(t, float64(clients), s.ask(t, silent).value())
	}
}

func TestFiltersOnASessionWithNoConnect(t *testing.T) {
	database := newDatabase(t, recording.FullLinkTable(
		row(second(1), acked, "clientid", "old", "peername", "10.0.0.1:1"), row(second(90), acked, "clientid", "old", "peername", "10.0.0.1:1"),
		row(second(2), authz, "clientid", "old", "peername", "10.0.0.1:1", "client_attrs", `{"site":"berlin"}`),
		connect(-90, "moved", "10.0.0.2:1", "node", "n1"), disconnect(-80, "moved", "10.0.0.2:1", "normal", "node", "n1"), connect(-70, "moved", "10.0.0.2:2", "node", "n2"),
		disconnect(5, "timed-out", "10.0.0.3:1", "keepalive_timeout"),
	))
	s, old := open(t, database, nil), total("sessions").where("clientid", "=", "old")
	require.Equal(t, 1.0, s.ask(t, old.where("attr.site", "=", "berlin")).value())
	require.Equal(t, 0.0, s.ask(t, old.where("attr.site", "!=", "berlin")).value())
	untold := s.ask(t, old.where("keepalive", "!=", "60"))
	require.Equal(t, 0.0, untold.value())
	require.Contains(t, untold.noticeText(), "Some sessions (1) have no connect in the table")

	require.Equal(t, []string{"online | "}, s.ask(t, list("clients").where("clientid", "=", "old")).pick("state", "addresses"))
	require.Empty(t, s.ask(t, list("clients").where("node", "=", "n1")).rows())
	require.Equal(t, []string{"timed-out"}, s.ask(t, list("clients").where("silent", ">", "3600")).column("clientid"))

	scoped := open(t, database, map[string]any{"scope": filters("attr.site", "=", "berlin")})
	require.Contains(t, scoped.ask(t, list("clients")).noticeText(), "may have been active later")
}

func TestSessionsOfATimeThatCannotBeShown(t *testing.T) {
	s := madeUp(t, times(100, func(i float64) []testdb.Row { return []testdb.Row{connect(-70_000, fmt.Sprint(i), "10.0.0.1:1")} })...)
	tomorrow := time.Now().Add(24 * time.Hour).UnixMilli()
	require.Nil(t, s.ask(t, total("sessions").between(tomorrow, tomorrow+1000)).value())
	require.Nil(t, s.ask(t, total("sessions").between(second(1), second(1))).value())
	tooFine := query{QueryType: "sessions", View: "series", GroupBy: []string{"clientid"}, Limit: 100, step: time.Second}.between(second(-60_000), second(0))
	require.ErrorContains(t, s.send(t, tooFine.dataQuery(), nil).Error, "raise the interval")
}

// The connections are made up first, and the rows from them, so the right sessions owe nothing to any way of pairing.
func TestConnectionsThatShareAnAddressArePairedRightly(t *testing.T) {
	random := roll(14)
	var full, lifecycle []testdb.Row
	var want []string
	for client := range 40 {
		id, start := fmt.Sprint("c", client), second(0)+random.Int64N(1000)
		for left := 1 + random.IntN(6); left > 0; left-- {
			next, reason := start+20+random.Int64N(3000), random.pick("takenover", "discarded", "tcp_closed", "normal")
			// A takeover's disconnect follows the new connect at once, and a half-open socket's much later.
			end := next + map[string]int64{"takenover": 2, "discarded": 0, "tcp_closed": 5000, "normal": -10}[reason]
			stamp := start + random.Int64N(3)
			full = append(full, row(stamp, connected, "clientid", id, "peername", "10.0.0.1:443", "connected_at", start))
			lifecycle = append(lifecycle, row(stamp, "", "event_type", "client_connected", "clientid", id, "peerhost", "10.0.0.1:443", "raw_event", `{"keepalive":60}`))
			if left == 1 && client%2 == 0 {
				want = append(want, joinLabels([]string{id, ms(stamp), "", ""}))
				break
			}
			full = append(full, row(end, disconnected, "clientid", id, "peername", "10.0.0.1:443", "connected_at", start, "reason", reason))
			lifecycle = append(lifecycle, row(end, "", "event_type", "client_disconnected", "clientid", id, "peerhost", "10.0.0.1:443",
				"raw_event", fmt.Sprintf(`{"reason":%q,"connected_at":%d}`, reason, start)))
			want, start = append(want, joinLabels([]string{id, ms(stamp), ms(end), reason})), next
		}
	}
	for _, table := range []testdb.Table{recording.FullLinkTable(full...), recording.LifecycleTable(lifecycle...)} {
		require.ElementsMatch(t, want, open(t, newDatabase(t, table), nil).ask(t, list("sessions")).pick("clientid", "time", "end", "reason"), table.Name)
	}
}
