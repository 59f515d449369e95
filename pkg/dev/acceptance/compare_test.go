package acceptance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// compare asks the plugin and the model, and requires the same answer. It reports whether there was anything in it.
func compare(t *testing.T, s source, m model, q query) (substantial bool) {
	t.Helper()
	q = q.withDefaults()
	got := s.ask(t, q)
	context := fmt.Sprintf("%s from %d to %d\n%s\n%s", q, q.from.UnixMilli(), q.to.UnixMilli(), got.noticeText(), got.sql())
	if q.Baseline != "" || q.Only != "" {
		return compareComparison(t, got, m, q, context)
	}
	if m = m.withProperties(q); m.lacksProperty(q) {
		got.requireNotRecorded()
		return false
	}
	if q.View == "traits" {
		return compareTraits(t, got, m, q, context)
	}
	if own := ownModels[q.QueryType]; own != nil {
		return own(t, got, m, q, context)
	}
	unrecorded := m.unrecorded(q)
	require.Equal(t, unrecorded, slices.Contains(got.codes(), "notRecorded"), context)
	if unrecorded {
		got.requireNotRecorded()
		return false
	}

	var want []line
	var cut bool
	switch {
	case q.QueryType == "values":
		require.Equal(t, m.values(q), got.column("value"), context)
		require.Equal(t, m.values(q), got.column("text"), context)
		return len(m.values(q)) > 0
	case q.View == "totals":
		want, cut = m.totals(q)
		require.Equal(t, want, got.totalLines(), context)
	case q.View == "series":
		want, cut = m.series(q)
		require.Equal(t, want, got.seriesLines(q.GroupBy...), context)
		if want != nil {
			require.Equal(t, bucketStarts(q), got.times(), context)
		}
	case q.QueryType == "latency":
		return compareSlowest(t, got, m.items(q), q, context)
	default:
		return compareRows(t, got, m.rows(q), q, context)
	}
	if readsPayload := slices.Contains(q.GroupBy, "payload") || slices.ContainsFunc(q.Filters, func(w where) bool { return w.Field == "payload" }); !readsPayload {
		require.Equal(t, cut, slices.Contains(got.codes(), "truncated"), context)
	}
	return slices.ContainsFunc(want, func(l line) bool {
		return slices.ContainsFunc(l.Numbers, func(n any) bool { return n != nil && n != 0.0 })
	})
}

// ownModels compare the questions that count no items.
var ownModels = map[string]func(t *testing.T, got answer, m model, q query, context string) (substantial bool){
	"trace": compareTrace, "sessions": compareSessions, "clients": compareClients,
	"subscriptions": compareSubscriptions, "sharedGroups": compareSharedGroups, "gaps": compareGaps,
}

func compareSlowest(t *testing.T, got answer, all []item, q query, context string) bool {
	t.Helper()
	slices.SortFunc(all, func(a, b item) int {
		return cmp.Or(cmp.Compare(b.taken, a.taken), cmp.Compare(b.millis(), a.millis()), cmp.Compare(a.fact["msg_id"], b.fact["msg_id"]), cmp.Compare(a.fact["subscriber"], b.fact["subscriber"]))
	})
	want := []string{}
	for _, it := range all[:min(len(all), cmp.Or(q.Limit, 1000))] {
		want = append(want, joinLabels([]string{ms(it.taken), it.fact["time"], it.fact["msg_id"], it.fact["subscriber"]}))
	}
	if q.Order == "asc" {
		slices.Reverse(want)
	}
	require.Equal(t, want, got.pick("latency_ms", "time", "msg_id", "subscriber"), context)
	return len(want) > 0
}

func compareRows(t *testing.T, got answer, all []fact, q query, context string) bool {
	t.Helper()
	slices.SortFunc(all, func(a, b fact) int { return cmp.Compare(b.millis(), a.millis()) })
	var times []int64
	for _, f := range all[:min(len(all), cmp.Or(q.Limit, 1000))] {
		times = append(times, f.millis())
	}
	if q.Order == "asc" || q.Order == "" && q.QueryType == "lifecycle" {
		slices.Reverse(times)
	}
	require.Equal(t, times, got.times(), context)
	if len(times) < len(all) {
		require.Contains(t, got.codes(), "truncated", context)
	}

	unused := map[string]int{}
	for _, f := range all {
		f = maps.Clone(f)
		if delete(f, "severity"); q.View == "logs" {
			unused[fmt.Sprint(f["time"], asLabels(f))]++
		} else {
			unused[fmt.Sprint(f)]++
		}
	}
	ids := map[string]bool{}
	for _, listed := range got.rows() {
		_, explained := listed["meaning"]
		delete(listed, "meaning")
		key := fmt.Sprint(listed)
		if q.View == "logs" {
			var labels map[string]string
			require.NoError(t, json.Unmarshal([]byte(listed["labels"]), &labels))
			key, ids[listed["id"]] = fmt.Sprint(listed["timestamp"], labels), true
		} else {
			require.Equal(t, listed["reason"] != "", explained, "every reason in the recording has a meaning: %s", key)
		}
		unused[key]--
		require.GreaterOrEqual(t, unused[key], 0, "unexpected row %s\n%s", key, context)
	}
	if q.View == "logs" {
		require.Len(t, ids, len(times), "log ids are unique")
	}
	return len(times) > 0
}
