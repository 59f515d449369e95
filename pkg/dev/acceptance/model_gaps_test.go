package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type modelGap struct {
	before fact
	end    string
	dues   []int64
}

// gaps steps through the periods after each publish.
func (m model) gaps(q query) (gaps []modelGap) {
	period, to := int64(cmp.Or(q.Every, 60))*1000, min(q.to.UnixMilli(), m.now.UnixMilli())
	reports := q.between(1, to)
	if q.Lookback > 0 {
		reports.from = q.from.Add(-time.Duration(q.Lookback) * time.Second)
	}
	reports.QueryType, reports.Filters = "publishes", slices.DeleteFunc(slices.Clone(q.Filters), func(w where) bool { return w.Field == "missed" })
	for _, own := range byLabels(slices.DeleteFunc(m.items(reports), func(one item) bool { return isWill(one.fact) }), []string{"clientid"}) {
		slices.SortFunc(own, func(a, b item) int {
			return cmp.Or(cmp.Compare(a.millis(), b.millis()), slices.Compare(labelsOf(a.fact, q.GroupBy), labelsOf(b.fact, q.GroupBy)))
		})
		for i, report := range own {
			gap, until := modelGap{before: report.fact}, to-1
			if i+1 < len(own) {
				gap.end, until = own[i+1].fact["time"], own[i+1].millis()
			}
			for due := report.millis() + period*3/2; due <= until; due += period {
				gap.dues = append(gap.dues, due)
			}
			if gap.dues != nil && until >= q.from.UnixMilli() && keepsAll(q.Filters, fact{"missed": fmt.Sprint(len(gap.dues))}, func(field string) bool { return field == "missed" }) {
				gaps = append(gaps, gap)
			}
		}
	}
	return gaps
}

func compareGaps(t *testing.T, got answer, m model, q query, context string) bool {
	t.Helper()
	counted := q
	if counted.QueryType, counted.Measure, counted.Filters = "publishes", "count", nil; m.unrecorded(counted) {
		got.requireNotRecorded()
		return false
	}
	gaps := m.gaps(q)
	if q.View == "rows" {
		slices.SortFunc(gaps, func(b, a modelGap) int {
			return cmp.Or(cmp.Compare(a.before.millis(), b.before.millis()), cmp.Compare(a.before["clientid"], b.before["clientid"]))
		})
		want := []string{}
		for _, gap := range gaps[:min(len(gaps), cmp.Or(q.Limit, 1000))] {
			want = append(want, joinLabels([]string{gap.before["time"], gap.end, gap.before["clientid"], fmt.Sprint(len(gap.dues))}))
		}
		require.Equal(t, want, got.pick("time", "end", "clientid", "missed"), context)
		require.Equal(t, len(want) < len(gaps), slices.Contains(got.codes(), "truncated"), context)
		return len(want) > 0
	}
	// Each missed report is an event at the time when it fell due.
	var missed model
	for _, gap := range gaps {
		for _, due := range gap.dues {
			one := maps.Clone(gap.before)
			one["time"], one["event"] = ms(due), publish
			missed.facts = append(missed.facts, one)
		}
	}
	if q.View == "totals" {
		want, _ := missed.totals(counted)
		require.Equal(t, want, got.totalLines(), context)
	} else {
		want, _ := missed.series(counted)
		require.Equal(t, want, got.seriesLines(q.GroupBy...), context)
	}
	return len(missed.facts) > 0
}
