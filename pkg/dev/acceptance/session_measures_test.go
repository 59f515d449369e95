package acceptance

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// stay is a session that is open until its end or the next one. One that is lost has no disconnect.
type stay struct {
	user             string
	start, end, next int64
	isLost           bool
}

func (d dice) stays() (stays []stay, rows []testdb.Row) {
	for n := range 12 {
		for start := at(0) + d.tick(30); start < second(100); {
			one := stay{user: d.pick("u", "v", "w"), start: start, end: start + 500 + d.tick(30), isLost: d.IntN(10) == 0}
			own := []any{"clientid", fmt.Sprint("c", n), "username", one.user, "peername", fmt.Sprint("10.0.0.1:", len(rows)), "connected_at", start}
			// A takeover's disconnect may follow the connect that caused it.
			if one.next = max(one.end+d.tick(12)-1000, start+500); one.next >= second(100) {
				one.next, one.isLost = never, false
			}
			if rows = append(rows, row(start, connected, own...)); one.isLost {
				one.end = never
			} else {
				rows = append(rows, row(one.end, disconnected, append(own, "reason", "takenover")...))
			}
			stays, start = append(stays, one), one.next
		}
	}
	return stays, rows
}

func measureOfStays(measure string, stays []stay, from, to int64) any {
	number, lengths := 0.0, []item(nil)
	for _, one := range stays {
		switch instant := max(one.start, from); {
		case measure == "count" && from <= one.start && one.start < to:
			number++
		case measure == "connected" && !one.isLost:
			number += float64(max(min(one.end, one.next, to)-instant, 0)) / 1000
		case measure == "peak" && instant < to:
			number = max(number, howMany(keeping(stays, func(other stay) bool { return other.start <= instant && instant < min(other.end, other.next) })))
		case from <= one.end && one.end < to:
			lengths = append(lengths, item{taken: one.end - one.start})
		}
	}
	if measure != "p50" && measure != "p95" {
		return number
	} else if lengths == nil {
		return nil
	}
	return summarise(measure, lengths).(float64) / 1000
}

func TestTheMeasuresOfSessionsAgreeWithRandomHistories(t *testing.T) {
	random := roll(1)
	stays, rows := random.stays()
	s := openIn(t, newDatabase(t, sized(rows...)).Settings(nil), clockAt(second(3600), timegrid.DefaultPolicy))
	for range 4 {
		from := at(0) + random.tick(100)
		for _, measure := range []string{"count", "connected", "peak", "p50", "p95"} {
			q := total("sessions", "username").of(measure).between(from, from+20_000+random.tick(40))
			q.step = time.Second
			of := func(user string, from, to int64) any {
				own := keeping(stays, func(one stay) bool { return user == "" || one.user == user })
				for i := range own {
					own[i].isLost = own[i].isLost && own[i].next < q.to.UnixMilli() // Until its client is back, it looks open.
				}
				return measureOfStays(measure, own, max(from, q.from.UnixMilli()), min(to, q.to.UnixMilli()))
			}
			for _, groupBy := range [][]string{nil, q.GroupBy} {
				q.GroupBy, q.View = groupBy, "totals"
				totals := s.ask(t, q).totalLines()
				q.View = "series"
				series := s.ask(t, q).seriesLines(groupBy...)
				require.Len(t, totals, 1+2*len(groupBy), q)
				require.Len(t, series, len(totals), q)
				for i, one := range totals {
					require.Equal(t, []any{of(one.Labels, 0, never)}, one.Numbers, q)
					require.Equal(t, line{one.Labels, each(bucketStarts(q), func(start int64) any { return of(one.Labels, start, start+1000) })}, series[i], q)
				}
			}
		}
	}
}
