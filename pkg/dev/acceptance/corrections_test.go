package acceptance

import (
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
	var saved struct{ QueryType, View string }
	require.NoError(t, json.Unmarshal(want.Query, &saved))
	dropNotice := func(wrong string) {
		want.Notices = slices.DeleteFunc(want.Notices, func(code string) bool { return code == wrong })
	}
	askTheModel := func() {
		var q query
		require.NoError(t, json.Unmarshal(want.Query, &q))
		q.EmptyText, q.View = "", cmp.Or(q.View, "rows")
		require.True(t, compare(t, s, model{facts: factsOf(recorded.FullLink), now: time.Now()}, q), q)
	}
	// State is read from the whole table, so no look-back hides anything.
	if slices.Contains([]string{"sessions", "clients", "subscriptions", "sharedGroups", "trace", "gaps"}, saved.QueryType) {
		dropNotice("lookback")
	}
	switch {
	case maps.Equal(want.Columns, got.Columns):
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
