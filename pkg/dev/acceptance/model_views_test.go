package acceptance

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

func labelsOf(f fact, groupBy []string) []string {
	var labels []string
	for _, field := range groupBy {
		label, ok := f[field]
		if !ok {
			label = "(none)"
		}
		labels = append(labels, label)
	}
	return labels
}

func byLabels(items []item, groupBy []string) map[string][]item {
	groups := map[string][]item{}
	for _, it := range items {
		key := joinLabels(labelsOf(it.fact, groupBy))
		groups[key] = append(groups[key], it)
	}
	return groups
}

func within(items []item, q query) []item {
	return slices.DeleteFunc(slices.Clone(items), func(it item) bool { return !q.covers(it.fact) })
}

func count(items []item, states ...string) (n float64) {
	for _, it := range items {
		if slices.Contains(states, it.state) {
			n++
		}
	}
	return n
}

func clients(items []item) float64 {
	seen := map[string]bool{}
	for _, it := range items {
		if id, ok := it.fact["clientid"]; ok && it.state == "yes" {
			seen[id] = true
		}
	}
	return float64(len(seen))
}

func divide(part, whole float64) any {
	if whole == 0 {
		return nil
	}
	return part / whole
}

// measure gives a group's number in q's range. base holds what a ratio or perClient divides by.
func measure(q query, own, base []item) any {
	own, base = within(own, q), within(base, q)
	switch q.Measure {
	case "count", "acked":
		return count(own, "yes")
	case "unacked":
		return count(own, "no")
	case "pending":
		return count(own, "pending")
	case "deliveries":
		return count(own, "yes", "no")
	case "rate":
		return divide(count(own, "yes"), float64(q.to.Sub(q.from).Milliseconds())/1000)
	case "distinctClients":
		return clients(own)
	case "distinct":
		seen := map[string]bool{}
		for _, it := range own {
			if value, ok := it.fact[q.Field]; ok && it.state == "yes" {
				seen[value] = true
			}
		}
		return float64(len(seen))
	case "bytes":
		sum := 0.0
		for _, it := range own {
			if size, err := strconv.Atoi(it.fact["payload_size"]); err == nil && it.state == "yes" {
				sum += float64(size)
			}
		}
		return sum
	case "maxBytes", "meanBytes":
		sized := keeping(own, func(it item) bool { return it.fact["payload_size"] != "" && it.state == "yes" })
		for i := range sized {
			sized[i].taken = sized[i].number("payload_size")
		}
		return summarise(map[string]string{"maxBytes": "max", "meanBytes": "avg"}[q.Measure], sized)
	case "fanOut":
		return summarise("avg", own)
	case "perClient":
		return divide(count(own, "yes"), clients(base))
	case "ratio", "deliveryRatio":
		return divide(count(own, "yes"), count(base, "yes", "no"))
	case "p50", "p95", "p99", "max", "avg":
		return summarise(q.Measure, own)
	}
	panic("the model has no measure " + q.Measure)
}

func summarise(measure string, items []item) any {
	var sorted []float64
	sum := 0.0
	for _, it := range items {
		sorted, sum = append(sorted, float64(it.taken)), sum+float64(it.taken)
	}
	if measure == "avg" || sorted == nil {
		return divide(sum, float64(len(sorted)))
	}
	slices.Sort(sorted)
	percent := map[string]int{"p50": 50, "p95": 95, "p99": 99, "max": 100}[measure]
	return sorted[(len(sorted)*percent+99)/100-1]
}

func (q query) isRatio() bool { return q.Measure == "ratio" || q.Measure == "deliveryRatio" }

func (q query) readsSizes() bool { return q.Measure == "maxBytes" || q.Measure == "meanBytes" }

type modelGroup struct {
	labels    []string
	own, base []item
	value     any
}

// groups gives the groups worst first, before any limit.
func (m model) groups(q query) (groups []modelGroup) {
	items := m.items(q)
	baseItems, baseBy := items, slices.DeleteFunc(slices.Clone(q.GroupBy), func(field string) bool { return isOutcome(q, field) })
	if q.Measure == "perClient" {
		baseItems = m.active(q)
	}
	if len(q.GroupBy) == 0 {
		return []modelGroup{{nil, items, baseItems, measure(q, items, baseItems)}}
	}
	bases := byLabels(baseItems, baseBy)
	for _, own := range byLabels(items, q.GroupBy) {
		base := bases[joinLabels(labelsOf(own[0].fact, baseBy))]
		value := measure(q, own, base)
		zeroShows := q.isRatio() && len(baseBy) == len(q.GroupBy) || q.QueryType == "latency" || q.readsSizes() || q.Measure == "fanOut"
		if value != nil && (value != 0.0 || zeroShows) && (!q.isRatio() || count(base, "yes", "no") >= float64(q.MinSamples)) {
			groups = append(groups, modelGroup{labelsOf(own[0].fact, q.GroupBy), own, base, value})
		}
	}
	slices.SortFunc(groups, func(a, b modelGroup) int {
		first, second := b.value.(float64), a.value.(float64)
		if q.QueryType == "ackRatio" && q.isRatio() {
			first, second = second, first
		}
		return cmp.Or(cmp.Compare(first, second), slices.Compare(a.labels, b.labels))
	})
	return groups
}

func (m model) active(q query) (items []item) {
	standsIn := q.QueryType == "publishes" && !slices.ContainsFunc(m.facts, func(f fact) bool { return f.is(publish) })
	for _, f := range m.facts {
		if standsIn {
			f = maps.Clone(f)
			delete(f, "publisher")
			f.copyFrom("clientid", "publisher")
		}
		if q.covers(f) && keepsAll(q.Filters, f, func(field string) bool { return !isOutcome(q, field) }) {
			items = append(items, item{fact: f, state: "yes"})
		}
	}
	return items
}

func (m model) totals(q query) (lines []line, cut bool) {
	groups := m.groups(q)
	for _, group := range groups[:min(len(groups), cmp.Or(q.Limit, 10_000))] {
		lines = append(lines, line{joinLabels(group.labels), []any{group.value}})
	}
	return lines, len(lines) < len(groups)
}

// bucketStarts is for steps of up to a day, in UTC.
func bucketStarts(q query) (starts []int64) {
	for start := q.from.Truncate(q.step); start.Before(q.to); start = start.Add(q.step) {
		starts = append(starts, start.UnixMilli())
	}
	return starts
}

func (m model) series(q query) (lines []line, cut bool) {
	groups, limit := m.groups(q), cmp.Or(q.Limit, 20)
	if cut = len(groups) > limit; cut {
		other := modelGroup{labels: slices.Repeat([]string{"(other)"}, len(q.GroupBy))}
		for _, group := range groups[limit:] {
			other.own = append(other.own, group.own...)
		}
		if groups = groups[:limit]; !q.isRatio() && q.QueryType != "latency" && !strings.HasPrefix(q.Measure, "distinct") && q.Measure != "perClient" && q.Measure != "fanOut" && !q.readsSizes() {
			groups = append(groups, other)
		}
	}
	for _, group := range groups {
		series := line{Labels: joinLabels(group.labels)}
		for _, start := range bucketStarts(q) {
			bucket := q.between(max(start, q.from.UnixMilli()), min(start+q.step.Milliseconds(), q.to.UnixMilli()))
			series.Numbers = append(series.Numbers, measure(bucket, group.own, group.base))
		}
		lines = append(lines, series)
	}
	return lines, cut
}

// rows gives all the rows that a query could list, without the fields that are not columns, in no order.
func (m model) rows(q query) []fact {
	rows := []fact{}
	for _, it := range m.items(q) {
		if it.state == state(q.QueryType != "ackRatio") {
			listed := maps.Clone(it.fact)
			maps.DeleteFunc(listed, func(name, _ string) bool {
				return name == "subnet" || name == "topic_shape" || strings.Contains(name, ".") || it.is(authz) && strings.HasPrefix(name, "publisher")
			})
			rows = append(rows, listed)
		}
	}
	return rows
}

func (m model) values(q query) []string {
	seen := map[string]bool{}
	for _, it := range m.items(q) {
		if value, ok := it.fact[q.Field]; ok && it.state == "yes" {
			seen[value] = true
		}
	}
	values := slices.AppendSeq([]string{}, maps.Keys(seen))
	slices.Sort(values)
	if strings.HasSuffix(q.Field, "keepalive") || q.Field == "payload_size" {
		slices.SortFunc(values, func(a, b string) int {
			first, _ := strconv.Atoi(a)
			second, _ := strconv.Atoi(b)
			return first - second
		})
	}
	return values
}

func asLabels(f fact) map[string]string {
	labels := maps.Clone(f)
	delete(labels, "time")
	for _, name := range []string{"connected_at", "disconnected_at"} {
		if millis, err := strconv.ParseInt(f[name], 10, 64); err == nil {
			labels[name] = time.UnixMilli(millis).UTC().Format(time.RFC3339Nano)
		}
	}
	return labels
}
