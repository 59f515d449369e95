package acceptance

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

func reportsAt(id string, offsets ...float64) (rows []testdb.Row) {
	for _, offset := range offsets {
		rows = append(rows, row(second(offset), publish, "clientid", id, "peername", "10.0.0.1:1", "topic", "t/"+id))
	}
	return rows
}

func TestAGapHasTheReasonOfItsFirstDisconnect(t *testing.T) {
	const peer, next = "10.0.0.1:1", "10.0.0.1:2"
	rows := slices.Concat(
		reportsAt("left", 10, 70), []testdb.Row{connect(0, "left", peer), disconnect(75, "left", peer, "normal")},
		reportsAt("cut", 11, 400, 460, 520, 580), []testdb.Row{
			connect(0, "cut", peer), disconnect(100, "cut", peer, "keepalive_timeout"), connect(200, "cut", next), disconnect(210, "cut", next, "normal"), connect(399, "cut", "10.0.0.1:3"),
		},
		// The connection that it replaced ends just after its report, and its own only after the gap.
		reportsAt("hung", 12, 550), []testdb.Row{
			connect(0, "hung", next), connect(11.5, "hung", peer), disconnect(12.5, "hung", next, "takenover"), disconnect(560, "hung", peer, "kicked"),
		})
	// The broker may send a batch twice.
	for _, sent := range [][]testdb.Row{rows, slices.Concat(rows, rows)} {
		s := open(t, newDatabase(t, sized(sent...)), nil)
		for _, from := range []float64{0, 300} {
			require.Equal(t, []string{"left | 8 | " + ms(second(75)) + " | normal | clean", "hung | 8 |  |  | ", "cut | 5 | " + ms(second(100)) + " | keepalive_timeout | network"},
				s.ask(t, list("gaps").between(second(from), second(600))).pick("clientid", "missed", "disconnected_at", "reason", "class"))
		}
		q := total("gaps", "class").between(second(0), second(600))
		require.Equal(t, map[string]any{"clean": 8.0, "(none)": 8.0, "network": 5.0}, s.ask(t, q).totals())
		q.GroupBy, q.from = []string{"clientid"}, time.UnixMilli(second(300))
		require.Equal(t, map[string]any{"hung": 4.0, "cut": 1.0}, s.ask(t, q.where("class", "!=", "clean")).totals())
	}
	open(t, public, nil).ask(t, list("gaps").on(recorded.Traces).where("class", "=", "clean")).requireNotRecorded("reason")
}

func TestASilenceOfWeeksIsAGapAndIsNotReadAgainEachMinute(t *testing.T) {
	const day = 86_400
	rows := slices.Concat(reportsAt("dead", -20*day-60, -20*day), reportsAt("retired", -30*day), reportsAt("back", -3*day, 200))
	rows = append(rows, connect(-21*day, "dead", "10.0.0.1:1", "username", "old"), disconnect(-20*day+90, "dead", "10.0.0.1:1", "keepalive_timeout"), connect(-day, "dead", "10.0.0.1:2", "username", "new"))
	for minute := range 20 {
		rows = append(rows, reportsAt("steady", float64(minute*60-600))...)
	}
	now := second(240)
	s := openIn(t, newDatabase(t, sized(rows...)).Settings(nil), plugin.Environment{Now: func() time.Time { return time.UnixMilli(now) }, Slicing: timegrid.DefaultPolicy})
	ask := func(q query) answer { return s.ask(t, q.between(now-5*timegrid.Minute, now)) }
	require.Equal(t, []string{
		joinLabels([]string{"back", ms(second(-3 * day)), ms(second(200)), ms(3*1440 + 2), ""}),
		joinLabels([]string{"dead", ms(second(-20 * day)), "", ms(20*1440 + 3), "keepalive_timeout"}),
		joinLabels([]string{"retired", ms(second(-30 * day)), "", ms(30*1440 + 3), ""}),
	}, ask(list("gaps")).pick("clientid", "time", "end", "missed", "reason"))
	require.Equal(t, map[string]any{"t/dead | old": 5.0}, ask(total("gaps", "topic", "client.username").where("topic", "=", "t/dead")).totals())
	recent := total("gaps", "clientid")
	recent.Lookback = 25 * day
	require.Equal(t, map[string]any{"dead": 5.0, "back": 4.0}, ask(recent).totals())

	now += timegrid.Minute
	later := ask(total("gaps", "clientid"))
	require.Equal(t, map[string]any{"dead": 5.0, "retired": 5.0, "back": 4.0}, later.totals())
	require.NotContains(t, later.sql(), time.UnixMilli(second(-20*day)).UTC().Format(time.DateOnly))
}

func TestAWillIsNoReport(t *testing.T) {
	q := list("gaps").where("clientid", "=", "edge")
	report := loadReport(t, "will-counted-as-report")
	want := []string{joinLabels([]string{ms(report.from + 590_000), "", "keepalive_timeout"})}
	withChecks := report.table
	withChecks.Rows = slices.DeleteFunc(slices.Clone(withChecks.Rows), func(one testdb.Row) bool { return one["event"] == publish })
	for _, table := range []testdb.Table{report.table, withChecks} {
		s := open(t, newDatabase(t, table), nil)
		// The will is in the range, or is the last row before it.
		for _, from := range []int64{0, 800_000} {
			require.Equal(t, want, s.ask(t, q.between(report.from+from, report.to)).pick("time", "end", "reason"))
		}
	}
}

func TestADelayedWillIsNoReport(t *testing.T) {
	check := func(offset float64) testdb.Row {
		return row(second(offset), authz, "clientid", "a", "peername", "10.0.0.1:1", "action", "publish", "result", "allow", "topic", "t")
	}
	session := []testdb.Row{connect(0, "a", "10.0.0.1:1"), disconnect(100, "a", "10.0.0.1:1", "tcp_closed", "connected_at", second(0)), check(10), check(70), check(400)}
	published := append(reportsAt("a", 10, 70), row(second(400), publish, "clientid", "a", "topic", "t", "id", messageID(second(0), 0)))
	for _, table := range []testdb.Table{recording.FullLinkTable(session...), sized(append(published, session...)...)} {
		require.Equal(t, []string{ms(second(70)) + " | "}, open(t, newDatabase(t, table), nil).ask(t, list("gaps").between(second(0), second(600))).pick("time", "end"))
	}
}
