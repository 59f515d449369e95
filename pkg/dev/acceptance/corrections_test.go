package acceptance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// correct takes out of a released answer what has since been found wrong. The model checks what takes its place.
func (want *frozenAnswer) correct(t *testing.T, s source, got frozenAnswer) {
	var saved struct{ QueryType, View, Stage, Retained, Baseline string }
	require.NoError(t, json.Unmarshal(want.Query, &saved))
	dropNotice := func(wrong string) {
		want.Notices = slices.DeleteFunc(want.Notices, func(code string) bool { return code == wrong })
	}
	askTheModel := func() {
		var q query
		require.NoError(t, json.Unmarshal(bytes.ReplaceAll(want.Query, []byte(`"everySeconds":"60"`), []byte(`"everySeconds":60`)), &q))
		q.EmptyText, q.View = "", cmp.Or(q.View, "rows")
		require.True(t, compare(t, s, model{facts: factsOf(recorded.FullLink), now: time.Now()}, q), q)
	}
	// State is read from the whole table, so no look-back hides anything.
	if slices.Contains([]string{"sessions", "clients", "subscriptions", "sharedGroups", "trace", "gaps"}, saved.QueryType) {
		dropNotice("lookback")
	}
	// A replay is told apart without the retain column.
	if saved.Retained != "" {
		dropNotice("partlyRecorded")
	}
	switch {
	case maps.Equal(want.Columns, got.Columns):
	// These periods were shorter than the range, and overlapped it. The recording has nothing before the range.
	case saved.Baseline != "" && strings.Contains(string(want.Query), `"periodSeconds"`):
		want.Columns, want.Notices = map[string]string{}, []string{"noBaseline"}
		require.Empty(t, got.Columns, "%s", want.Query)
	// A will is no report, so the clients that published nothing else have no gap.
	case saved.QueryType == "gaps":
		want.Columns = map[string]string{}
		askTheModel()
	// A trace names a replay.
	case saved.View == "trace" && strings.Contains(string(want.Query), `["retained"]`):
		want.Columns["operationName"] = strings.ReplaceAll(want.Columns["operationName"], "| acked", "| replay, acked")
	// The age of a retained message that was replayed is no latency.
	case saved.QueryType == "latency" && (saved.Stage == "broker" || saved.Stage == "total" || saved.Retained != ""):
		want.Columns = map[string]string{}
		askTheModel()
	// Ids that were only ever refused are no longer listed. They came last, so only the number of rows changes.
	case saved.QueryType == "clients" && strings.Contains(string(want.Query), `"sortBy":"connects"`):
		const released, refusedOnly = 158, 18
		for name, cells := range want.Columns {
			want.Columns[name] = strings.Replace(cells, " | "+ms(released), " | "+ms(released-refusedOnly), 1)
		}
		askTheModel()
	// A refused login has the properties of its own row, where it had none.
	case saved.View == "traits" && saved.QueryType == "loginFailures":
		dropNotice("noConnect")
		dropNotice("nothingStandsOut")
		want.Columns = map[string]string{}
		askTheModel()
	// Those ids are not among the rest of the fleet either, and a client counts under each value that it had.
	case saved.View == "traits" && want.Columns["rest_rate"] != "":
		for _, name := range []string{"clients", "rate", "rest_rate"} {
			delete(want.Columns, name)
		}
		askTheModel()
	}
}
