package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// trueOutage is the time after a connection that broke.
type trueOutage struct {
	*trueConnection
	back int64
}

func (w truth) outages(least, from, to int64) (found []trueOutage) {
	for i, c := range w.connections {
		back := w.leavesFleet(c.id)
		if i+1 < len(w.connections) && w.connections[i+1].id == c.id {
			back = w.connections[i+1].start
		}
		if c.reason != "normal" && c.end < min(back, to) && back > from && back-c.end >= least {
			found = append(found, trueOutage{c, back})
		}
	}
	return found
}

func (c trial) checkOutages() {
	// The simulated clock may stand at the range's end, where an outage of the last minute is not yet long enough.
	c.to -= timegrid.Minute
	var lines []string
	for _, one := range c.outages(timegrid.Minute, c.from, c.to) {
		lines = append(lines, joinLabels([]string{one.id, ms(one.end), endBefore(c.to, one.back, "")[0], fmt.Sprint(float64(min(one.back, c.to)-one.end) / 1000), one.reason}))
	}
	c.wantLines(lines, c.ask(everyRow("outages")).pick("clientid", "time", "end", "duration", "reason"), everyRow("outages"))

	for group, least := range map[string]int64{"client.attr.fw": 0, "reason": 60, "": 30} {
		count, downtime, longest, mean := map[string]float64{}, map[string]float64{}, map[string]float64{}, map[string]float64{}
		for _, one := range c.outages(least*timegrid.Second, c.from, c.to) {
			label, seconds := cmp.Or(one.property(group), map[string]string{"reason": one.reason}[group]), float64(min(one.back, c.to)-max(one.end, c.from))/1000
			count[label], downtime[label], longest[label] = count[label]+1, downtime[label]+seconds, max(longest[label], seconds)
			mean[label] = downtime[label] / count[label]
		}
		for measure, want := range map[string]map[string]float64{"count": count, "downtime": downtime, "longest": longest, "mean": mean} {
			q := total("outages", group).of(measure)
			q.MinLength = fmt.Sprint(least)
			got := c.ask(q).totals()
			maps.DeleteFunc(got, func(_ string, value any) bool { return value == nil || value == 0.0 })
			assert.InDeltaMapValues(c.t, want, got, 1e-6, c.about(q))
		}
	}
}

func TestAnOutageCountsByItsWholeLength(t *testing.T) {
	s := madeUp(t, connect(1, "early", "10.0.0.1:1"), disconnect(5, "early", "10.0.0.1:1", "tcp_closed"), connect(75, "early", "10.0.0.1:2"),
		connect(1, "late", "10.0.0.2:1"), disconnect(95, "late", "10.0.0.2:1", "keepalive_timeout"), connect(160, "late", "10.0.0.2:2"),
		connect(1, "brief", "10.0.0.3:1"), disconnect(90, "brief", "10.0.0.3:1", "tcp_closed"), connect(149, "brief", "10.0.0.3:2"),
		connect(1, "asleep", "10.0.0.4:1"), disconnect(2, "asleep", "10.0.0.4:1", "normal"))
	got := s.ask(t, total("outages", "clientid").of("downtime").between(second(70), second(100)))
	require.Equal(t, map[string]any{"early": 5.0, "late": 5.0}, got.totals())
}

func TestWithoutReasonsOutagesAreNotRecorded(t *testing.T) {
	open(t, public, nil).ask(t, total("outages").on(recorded.Audit)).requireNotRecorded(connected)
	table := recording.FullLinkTable(connect(1, "a", "10.0.0.1:1"), disconnect(5, "a", "10.0.0.1:1", "normal"))
	table.Columns = keeping(table.Columns, func(column testdb.Column) bool { return column.Name != "reason" })
	open(t, newDatabase(t, table), nil).ask(t, total("outages")).requireNotRecorded("reason")
}

// Berlin's clocks go forward on 30 March 2025, so that month has an hour less than 31 days.
func TestAMonthsAllowanceAndTheMonthBefore(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	day := func(month time.Month, day int) int64 {
		return time.Date(2025, month, day, 0, 0, 0, 0, berlin).UnixMilli()
	}
	var rows []testdb.Row
	for site, down := range map[string]timegrid.Span{
		"north": {From: day(time.April, 1) - timegrid.Hour, To: day(time.April, 1) + 10*timegrid.Minute}, "south": {From: day(time.April, 5), To: day(time.April, 5) + timegrid.Hour},
	} {
		c := &trueConnection{id: site, firmware: site, start: day(time.February, 20), end: down.From, reason: "tcp_closed"}
		rows = append(append(rows, c.rows()...), (&trueConnection{id: site, firmware: site, start: down.To, end: never}).rows()...)
	}
	s := openIn(t, newDatabase(t, longLived(rows...)).Settings(nil), clockAt(day(time.April, 11), timegrid.DefaultPolicy))
	april := total("sessions", "client.attr.fw").of("allowance").between(day(time.April, 1), day(time.May, 1))
	april.Timezone = berlin.String()
	// A thousandth of 30 days is 2,592 seconds.
	require.Equal(t, []line{{"south", []any{2592.0 - 3600}}, {"north", []any{2592.0 - 600}}}, s.ask(t, april).totalLines())
	for _, april.Target = range []string{"99", " 99 % ", "0.99", "99,0"} {
		require.Equal(t, 25_920.0-600, s.ask(t, april).totals()["north"], april.Target)
	}
	march := april
	march.MonthsBack = "1"
	require.Equal(t, map[string]any{"north": 26_748.0 - 3600, "south": 26_748.0}, s.ask(t, march).totals())
	march.QueryType, march.Measure, march.Target = "outages", "downtime", ""
	require.Equal(t, map[string]any{"north": 3600.0}, s.ask(t, march).totals())
	exported := s.export(t, march, "ndjson")
	require.Equal(t, []string{"north"}, pick(exported.rows(), "clientid"))
	require.Equal(t, day(time.March, 1), exported.manifest().Range.From.UnixMilli())

	// The table began in February, and says so beside that month's number.
	earlier := total("outages").between(day(time.April, 1), day(time.May, 1))
	earlier.Timezone, earlier.EmptyText = berlin.String(), "None"
	for back, shown := range map[string][][]fact{
		"1": {{{"count": "1"}}}, "2": {{{"count": "0"}}, {{"caption": "only since 20 Feb 00:00"}}}, "3": {{{"caption": "Not recorded"}}},
	} {
		earlier.MonthsBack = back
		require.Equal(t, shown, s.ask(t, earlier).shown(), back)
	}

	for _, april.Target = range []string{"101", "0", "most", "NaN"} {
		require.Contains(t, lenient.Problems(s.send(t, april.dataQuery(), nil).Error), "uptimeTarget", april.Target)
	}
}
