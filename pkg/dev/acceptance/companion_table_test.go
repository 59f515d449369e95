package acceptance

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// companioned is a simulation whose table and companion each start at a time of their own.
type companioned struct {
	truth
	database testdb.Database
	// kept are the rows that either table has, each as often as the broker wrote it.
	kept []testdb.Row
}

func withCompanion(t *testing.T, tableStart, companionStart int64) companioned {
	// The node dies while the table still has its messages.
	s := simulate(3, simulatedDay(4.5))
	rows := s.written()
	inTable := func(r testdb.Row) bool { return stampOf(r) >= tableStart }
	inCompanion := func(r testdb.Row) bool { return stampOf(r) >= companionStart && isConnectionEvent(r) }
	companion := longLived(keeping(rows, inCompanion)...)
	companion.Name += "_connections"
	s.acts = keeping(s.acts, func(a trueAct) bool { return a.time >= tableStart })
	return companioned{
		truth: s.truth, database: newDatabase(t, companion, longLived(keeping(rows, inTable)...)),
		kept: keeping(rows, func(r testdb.Row) bool { return inTable(r) || inCompanion(r) }),
	}
}

// checkEvents counts and lists rows of all kinds, which come from both tables at once.
func (c trial) checkEvents(rows []testdb.Row) {
	count := func(from, to int64) map[string]float64 {
		counts := map[string]float64{}
		for _, r := range rows {
			if from <= stampOf(r) && stampOf(r) < to {
				counts[r["event"].(string)]++
			}
		}
		return counts
	}
	c.wantTotals(count(c.from, c.to), total("events", "event"))
	c.wantSeries(count, total("events", "event"))

	var want []string
	for _, r := range rows {
		if r["clientid"] == "sleeper-1" && c.from <= stampOf(r) && stampOf(r) < c.to {
			want = append(want, joinLabels([]string{ms(stampOf(r)), r["event"].(string)}))
		}
	}
	require.NotEmpty(c.t, want)
	q := list("events").where("clientid", "=", "sleeper-1")
	c.wantLines(want, c.ask(q).pick("time", "event"), q)
}

func TestTheCompanionRemembersWhatTheTableHasLost(t *testing.T) {
	c, end := withCompanion(t, simulatedDay(4), simulatedDay(0)), simulatedDay(6)
	s, before, across := open(t, c.database, nil), daysBetween(1.3, 2.2), daysBetween(2.7, 5.6)
	c.judge(t, s, []period{hoursBefore(end), across})
	t.Run("before the table", func(t *testing.T) { c.judge(t, s, []period{before}, "sessions", "subscriptions", "counts") })
	t.Run("few rows", func(t *testing.T) {
		c.judge(t, openIn(t, c.database.Settings(nil), clockAt(end, fewRows())), []period{across}, "sessions", "subscriptions", "counts")
	})
	t.Run("events", func(t *testing.T) {
		trial{c.truth, before, t, s}.checkEvents(c.kept)
		trial{c.truth, across, t, s}.checkEvents(c.kept)
	})

	t.Run("it is never the table", func(t *testing.T) {
		for _, q := range []query{total("sessions"), total("clients"), total("subscriptions"), total("disconnects"), list("lifecycle"), total("events")} {
			require.Equal(t, longLived().Name, trial{c.truth, before, t, s}.ask(q).custom().Table, q)
		}
	})

	t.Run("a scope applies to it", func(t *testing.T) {
		scoped, own := open(t, c.database, map[string]any{"scope": filters("user", "=", "sleeper")}), c.ofUser("sleeper")
		own.judge(t, scoped, []period{across}, "sessions", "clients", "subscriptions", "counts")
		trial{own, across, t, scoped}.checkEvents(keeping(c.kept, func(r testdb.Row) bool { return r["username"] == "sleeper" }))
	})

	t.Run("messages reach only as far as the table", func(t *testing.T) {
		for _, q := range []query{total("denials"), total("publishes"), total("denials", "client.attr.fw"), list("publishes")} {
			require.Contains(t, trial{c.truth, before, t, s}.ask(q).codes(), "noRows", q)
		}
		require.Contains(t, trial{c.truth, across, t, s}.ask(query{QueryType: "publishes"}).codes(), "noRows")
	})

	t.Run("connection events reach as far as the companion", func(t *testing.T) {
		for _, q := range []query{total("disconnects").where("reason", "=", "kicked"), {QueryType: "disconnects"}, {QueryType: "sessions", View: "series"}} {
			require.NotContains(t, trial{c.truth, before, t, s}.ask(q).codes(), "noRows", q)
		}
		require.Contains(t, trial{c.truth, daysBetween(-0.5, -0.1), t, s}.ask(total("disconnects")).codes(), "noRows")
	})
}

func TestTheTableServesUntilAYoungerCompanionStarts(t *testing.T) {
	c := withCompanion(t, simulatedDay(0), simulatedDay(3.4))
	s, across := open(t, c.database, nil), daysBetween(2.7, 5.6)
	c.judge(t, s, []period{across, daysBetween(1.3, 1.6)}, "sessions", "subscriptions", "counts")
	t.Run("events", func(t *testing.T) { trial{c.truth, across, t, s}.checkEvents(c.kept) })
}

// companionOf has the connection events among some rows.
func companionOf(rows ...testdb.Row) testdb.Table {
	table := longLived(keeping(rows, isConnectionEvent)...)
	table.Name += "_connections"
	return table
}

func TestARowThatReachesTheCompanionLateIsCountedOnce(t *testing.T) {
	c := settled("sensor", 0)
	rows := append(c.rows(), settled("sensor", 1).act(at(-time.Minute), publish, "data"))
	c.end, c.reason = at(-20*time.Minute), "tcp_closed"
	for _, inTable := range [][]testdb.Row{nil, c.rows()[1:]} {
		database, now := newDatabase(t, companionOf(rows...), longLived(append(rows, inTable...)...)), at(0)
		s := openIn(t, database.Settings(nil), plugin.Environment{Now: func() time.Time { return time.UnixMilli(now) }, Slicing: timegrid.DefaultPolicy})
		require.Equal(t, float64(len(inTable)), s.ask(t, inLastHour(total("disconnects"))).value())

		require.NoError(t, database.Insert(t.Context(), companionOf(c.rows()[1])))
		now += 2 * timegrid.Minute
		require.Equal(t, 1.0, s.ask(t, inLastHour(total("disconnects"))).value())
	}
}

func TestWhatTheCompanionMissedIsReadFromTheTable(t *testing.T) {
	// A device connects every 20 seconds for an hour. The companion misses minutes 10 to 20, and 40 to 50.
	rows := times(180, func(i float64) []testdb.Row { return []testdb.Row{connect(20*i-3600, ms(int64(i)), "10.0.0.1:1")} })
	between := func(from, to int) (all, copied testdb.Table) {
		all = longLived(rows[3*from : 3*to]...)
		return all, companionOf(keeping(all.Rows, func(r testdb.Row) bool {
			minute := (stampOf(r) - second(-3600)) / timegrid.Minute
			return minute/10 != 1 && minute/10 != 4
		})...)
	}
	table, companion := between(0, 30)
	database, now := newDatabase(t, table, companion), second(-1800)
	environment := plugin.Environment{Now: func() time.Time { return time.UnixMilli(now) }, Slicing: timegrid.DefaultPolicy}
	s := openIn(t, database.Settings(nil), environment)
	for minute := 30; minute <= 60; minute += 5 {
		for _, asked := range []source{s, openIn(t, database.Settings(nil), environment)} {
			require.Equal(t, float64(3*minute), asked.ask(t, total("sessions").between(second(-3600), now)).value(), minute)
			require.Equal(t, float64(3*minute), asked.ask(t, total("lifecycle").between(second(-3600), now)).value(), minute)
		}
		if minute < 60 {
			table, companion = between(minute, minute+5)
			require.NoError(t, errors.Join(database.Insert(t.Context(), table), database.Insert(t.Context(), companion)))
			now += 5 * timegrid.Minute
		}
	}
}

func TestASubscribeThatOnlyTheCompanionHoldsIsASignOfLife(t *testing.T) {
	c, subscribedAt := settled("sensor", 0), at(-48*time.Hour)
	database := newDatabase(t, companionOf(append(c.rows(), c.act(subscribedAt, subscribed, "a"))...), longLived(settled("other", 1).act(at(-time.Minute), publish, "data")))
	require.Equal(t, []string{ms(subscribedAt)}, open(t, database, nil).ask(t, inLastHour(list("clients").where("clientid", "=", c.id))).column("last_seen"))
}
