package acceptance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// received has the reports that were due: the first of a run, and the first of each period once the run has lasted one.
func received(reports []int64, period int64) (due []int64) {
	var run int64
	for i, at := range reports {
		if i == 0 || at-reports[i-1] >= period/2 {
			run, due = at, append(due, at)
		} else if at-run >= period && at/period > reports[i-1]/period {
			due = append(due, at)
		}
	}
	return due
}

func TestTheShareOfReportsReceivedIsTheSameHoweverItIsRead(t *testing.T) {
	const period = 4000
	random := roll(1)
	var rows []testdb.Row
	// An item that counts is a report that was received, and any other one that was missed.
	var due []item
	for n := range 6 {
		id, reports := fmt.Sprint("c", n), []int64{}
		rows = append(rows, connect(-1, id, "10.0.0.1:1", "username", fmt.Sprint("u", n%2)))
		// The first client never pauses for half a period.
		for millis := at(0) + random.tick(8); millis < second(float64(150-10*n)); millis += random.tick([]int{4, 9, 30}[min(n, random.IntN(3))]) {
			report := []any{"clientid", id, "peername", "10.0.0.1:1", "topic", "t"}
			reports, rows = append(reports, millis), append(rows, row(millis, publish, report...), row(millis, authz, append(report, "action", "publish", "result", "allow")...))
		}
		note := func(at int64, state string) {
			due = append(due, item{fact: fact{"time": ms(at), "clientid": id, "client.username": fmt.Sprint("u", n%2)}, state: state})
		}
		for _, at := range received(reports, period) {
			note(at, "yes")
		}
		for i, next := range append(reports[1:], second(200)) {
			for at := reports[i] + period*3/2; at <= next; at += period {
				note(at, "no")
			}
		}
	}
	// In the second, the allowed checks stand in for the publishes.
	databases := []testdb.Database{newDatabase(t, sized(rows...)), newDatabase(t, without(sized(rows...), publish))}
	for i, groupBy := range [][]string{nil, {"clientid"}, {"client.username"}, {"clientid"}, {"client.username"}} {
		s := openIn(t, databases[i/4].Settings(map[string]any{"cacheMegabytes": []int{16, 16, 16, 0, 16}[i]}), clockAt(second(3600), random.slicing()))
		// The second range finds a part of its slices in the cache.
		for range 2 {
			from := at(0) + random.tick(80) + 250*random.Int64N(2)
			q := total("gaps", groupBy...).of("ratio").between(from, from+100_000)
			q.Every, q.step = period/1000, 5*time.Second
			groups, totals := byLabels(due, groupBy), s.ask(t, q).totalLines()
			q.View = "series"
			series := s.ask(t, q).seriesLines(groupBy...)
			require.Len(t, totals, len(groups), q)
			require.True(t, slices.IsSortedFunc(totals, func(a, b line) int { return int(1e9 * (a.Numbers[0].(float64) - b.Numbers[0].(float64))) }), q)
			for i, one := range totals {
				own := groups[one.Labels]
				require.Equal(t, []any{measure(q, own, own)}, one.Numbers, q)
				require.Equal(t, line{one.Labels, each(bucketStarts(q), func(start int64) any {
					return measure(q.between(max(start, from), min(start+5000, from+100_000)), own, own)
				})}, series[i], q)
			}
		}
	}
}
