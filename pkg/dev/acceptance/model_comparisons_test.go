package acceptance

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// observed is a group's number in some time, and how many samples it rests on or is divided by.
type observed struct {
	value   any
	samples float64
}

// asked is the groups of a plain query.
type asked struct {
	q             query
	items, divide []item
	listed        map[string][]string
}

func (m model) asked(q query) asked {
	m = m.withProperties(q)
	a := asked{q: q, items: m.items(q), listed: map[string][]string{}}
	if a.divide = a.items; q.Measure == "perClient" {
		a.divide = m.active(q)
	}
	for _, group := range m.groups(q) {
		a.listed[joinLabels(group.labels)] = group.labels
	}
	return a
}

func (a asked) parts(labels []string) (own, base []item) {
	agree := func(items []item, onOutcomes bool) []item {
		return slices.DeleteFunc(slices.Clone(items), func(it item) bool {
			for i, label := range labelsOf(it.fact, a.q.GroupBy) {
				if label != labels[i] && (onOutcomes || !isOutcome(a.q, a.q.GroupBy[i])) {
					return true
				}
			}
			return false
		})
	}
	return agree(a.items, true), agree(a.divide, false)
}

func (a asked) observe(labels []string, part query) observed {
	own, base := a.parts(labels)
	if a.q.isRatio() && count(base, "yes", "no") < float64(a.q.MinSamples) {
		return observed{}
	}
	seen := observed{value: measure(part, own, base), samples: 1}
	switch own, base = within(own, part), within(base, part); {
	case a.q.isRatio():
		seen.samples = count(base, "yes", "no")
	case a.q.QueryType == "latency":
		seen.samples = count(own, "yes")
	case a.q.Measure == "rate":
		seen.samples = part.to.Sub(part.from).Seconds()
	case a.q.Measure == "perClient":
		seen.samples = clients(base)
	case a.q.Measure == "bytes":
		seen.samples = min(count(own, "yes")/seen.value.(float64), 1) // NaN without rows.
	}
	return seen
}

func middleOf(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	if len(sorted)%2 == 1 {
		return sorted[len(sorted)/2]
	}
	return (sorted[len(sorted)/2-1] + sorted[len(sorted)/2]) / 2
}

func judged(q query, own observed, others []observed) any {
	var values, distances []float64
	fewest := 1.0
	for _, other := range others {
		if other.value != nil {
			if values = append(values, other.value.(float64)); other.samples < fewest {
				fewest = other.samples
			}
		}
	}
	if len(values) < 3 {
		return nil
	}
	usual := middleOf(values)
	switch {
	case q.Baseline == "expected":
		return usual
	case own.value == nil:
		return nil
	case q.Baseline == "change":
		return divide(own.value.(float64), usual)
	case math.IsNaN(own.samples):
		own.samples = fewest
	}
	for _, value := range values {
		distances = append(distances, math.Abs(value-usual))
	}
	noise := math.Sqrt(max(usual*own.samples, 1)) / own.samples
	if q.isRatio() {
		noise = math.Sqrt(max(usual*(1-usual)*own.samples, 1)) / own.samples
	} else if q.QueryType == "latency" {
		noise = max(math.Abs(usual)/math.Sqrt(own.samples), 1)
	}
	return (own.value.(float64) - usual) / max(1.4826*middleOf(distances), noise)
}

// movedBack is for ranges that no clock change touches.
func (q query) movedBack(periods int) query {
	period := time.Duration(cmp.Or(q.Period, 86_400)) * time.Second
	apart := period
	for apart < q.to.Sub(q.from) {
		apart += period
	}
	return q.movedBy(time.Duration(periods) * apart)
}

func (q query) movedBy(back time.Duration) query {
	q.from, q.to = q.from.Add(-back), q.to.Add(-back)
	return q
}

// baseline gives every group's line, with its total first. The range must end before the last ack window.
func (m model) baseline(q query) (lines []line, exists bool) {
	now, earlier := m.asked(q), map[int]asked{}
	groups := maps.Clone(now.listed)
	for back := 1; back <= cmp.Or(q.Periods, 6) && q.Against == ""; back++ {
		if slices.ContainsFunc(m.facts, q.movedBack(back).covers) {
			if earlier[back] = m.asked(q.movedBack(back)); !q.isRatio() || q.MinSamples == 0 {
				maps.Copy(groups, earlier[back].listed)
			}
		}
	}
	if len(earlier) < 3 && (q.Against == "" || len(groups) < 3) {
		return nil, false
	}
	parts := []query{q}
	if q.View == "series" {
		for _, start := range bucketStarts(q) {
			parts = append(parts, q.between(max(start, q.from.UnixMilli()), min(start+q.step.Milliseconds(), q.to.UnixMilli())))
		}
	}
	peers := make([][]observed, len(parts))
	for i := 0; i < len(parts) && q.Against == "peers"; i++ {
		for _, labels := range groups {
			peers[i] = append(peers[i], now.observe(labels, parts[i]))
		}
	}
	for key, labels := range groups {
		one := line{Labels: key}
		for i, part := range parts {
			others := peers[i]
			for _, then := range earlier {
				if then.listed[key] != nil || m.anyoneHad(then.q, labels) {
					others = append(others, then.observe(labels, part.movedBy(q.from.Sub(then.q.from))))
				}
			}
			one.Numbers = append(one.Numbers, judged(q, now.observe(labels, part), others))
		}
		lines = append(lines, one)
	}
	return lines, true
}

// anyoneHad knows only of groups by client.ip. A client has the address of a connect until its next connection begins.
func (m model) anyoneHad(q query, labels []string) bool {
	if !slices.Equal(q.GroupBy, []string{"client.ip"}) || labels[0] == "(none)" {
		return true
	}
	return slices.ContainsFunc(m.facts, func(one fact) bool {
		return one.is(connected) && one["ip"] == labels[0] && one.millis() < q.to.UnixMilli() && !slices.ContainsFunc(m.facts, func(next fact) bool {
			began := next.millis()
			if next.is(disconnected) {
				began, _ = strconv.ParseInt(next["connected_at"], 10, 64)
			}
			return next.is(connected, disconnected) && next["clientid"] == one["clientid"] && began > one.millis() && began <= q.from.UnixMilli()
		})
	})
}

func (m model) turnover(q query) (lines []line) {
	before := q
	before.from, before.to = q.from.Add(-time.Duration(cmp.Or(q.Lookback, 86_400))*time.Second), q.from
	here, there := m.asked(q), m.asked(before)
	if q.Only == "missing" {
		here, there = there, here
	}
	for key, items := range byLabels(here.items, q.GroupBy) {
		labels := labelsOf(items[0].fact, q.GroupBy)
		elsewhere, _ := there.parts(labels)
		if number := here.observe(labels, here.q).value; count(items, "yes") > 0 && count(elsewhere, "yes") == 0 && number != nil {
			lines = append(lines, line{key, []any{number}})
		}
	}
	return lines
}

func (q query) harmOf(number any) float64 {
	switch {
	case number == nil:
		return -math.MaxFloat64
	case q.Order == "asc":
		q.Order = ""
		return -q.harmOf(number)
	case q.Baseline == "score":
		return math.Abs(number.(float64))
	case q.QueryType == "ackRatio" && q.isRatio():
		return -number.(float64)
	}
	return number.(float64)
}

func compareComparison(t *testing.T, got answer, m model, q query, context string) bool {
	t.Helper()
	if m.withProperties(q).unrecorded(q) {
		got.requireNotRecorded()
		return false
	}
	want, exists := []line(nil), true
	if q.Only != "" {
		want = m.turnover(q)
	} else {
		want, exists = m.baseline(q)
	}
	someAreNew := len(q.properties()) > 0 && q.Only == "" && q.Against == "" && slices.ContainsFunc(want, func(l line) bool {
		periods := 0
		for back := 1; back <= cmp.Or(q.Periods, 6); back++ {
			if then := q.movedBack(back); slices.ContainsFunc(m.facts, then.covers) && (m.asked(then).listed[l.Labels] != nil || m.anyoneHad(then, []string{l.Labels})) {
				periods++
			}
		}
		return periods < 3
	})
	require.Equal(t, !exists || someAreNew, slices.Contains(got.codes(), "noBaseline"), context)
	slices.SortFunc(want, func(a, b line) int {
		return cmp.Or(cmp.Compare(q.harmOf(b.Numbers[0]), q.harmOf(a.Numbers[0])), slices.Compare(strings.Split(a.Labels, " | "), strings.Split(b.Labels, " | ")))
	})
	lines, limit, skipped := []line(nil), cmp.Or(q.Limit, 10_000), 0
	if q.View == "series" {
		lines, limit, skipped = got.seriesLines(q.GroupBy...), cmp.Or(q.Limit, 20), 1
	} else {
		lines = got.totalLines()
	}
	require.Len(t, lines, min(len(want), limit), context)
	require.Equal(t, len(want) > limit, slices.Contains(got.codes(), "truncated"), context)
	for place, one := range lines {
		// Scores that are equal but for rounding may come in either order.
		found := slices.IndexFunc(want, func(l line) bool { return l.Labels == one.Labels })
		require.GreaterOrEqual(t, found, 0, context)
		if require.InDelta(t, q.harmOf(want[place].Numbers[0]), q.harmOf(want[found].Numbers[0]), 1e-9, context); q.Baseline != "score" {
			require.Equal(t, place, found, context)
		}
		require.Len(t, one.Numbers, len(want[found].Numbers)-skipped, context)
		for i, number := range want[found].Numbers[skipped:] {
			if require.Equal(t, number == nil, one.Numbers[i] == nil, "%s, point %d of %s", one.Labels, i, context); number != nil {
				require.InDelta(t, number, one.Numbers[i], 1e-9, "%s, point %d of %s", one.Labels, i, context)
			}
		}
	}
	return slices.ContainsFunc(want, func(l line) bool { return l.Numbers[0] != nil && l.Numbers[0] != 0.0 })
}
