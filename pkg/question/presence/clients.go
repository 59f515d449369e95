package presence

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/answer"
	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/query"
	"github.com/mqttaudit/emqx-audit/pkg/rollup"
)

// Clients lists and counts clients.
var Clients = &query.Question{
	Name: "clients", Title: "Clients", Events: event.Connected,
	Meaning:   "Every client that was seen, with its state and how long it has been silent. Filter by silent to find those that went quiet.",
	Views:     []answer.View{answer.Rows, answer.Totals},
	Measures:  []rollup.Measure{{Name: "count", Title: "Clients", Meaning: "How many clients there are."}},
	Options:   []query.Option{query.SortBy, query.Order, query.Limit, query.Lookback},
	Own:       []event.Field{event.State, event.LastSeen, event.Silent, event.Connects, event.Disconnects, event.Takeovers, event.Addresses},
	Groupable: event.OneOf(event.State, event.ClientID), Filterable: connectFields,
	Aliases: Sessions.Aliases, Needs: Sessions.Needs, Joins: Sessions.Joins, Prefers: Sessions.Prefers, Lacks: lacksOwnFields,
	Answer: func(ctx context.Context, r *query.Run) error { return run{r}.answerClients(ctx) },
}

var clientColumns = []event.Field{
	event.ClientID, event.State, event.LastSeen, event.Silent, event.Connects, event.Disconnects, event.Takeovers, event.Addresses, event.Keepalive, event.Meaning,
}

func (r run) answerClients(ctx context.Context) error {
	found, err := r.readHistories(ctx)
	if err != nil {
		return err
	}
	table, hasReasons := &answer.Table{Columns: clientColumns}, r.records(event.Reason)
	for _, client := range found {
		if row := r.clientRow(client, hasReasons); row != nil && table.Keeps(r.withLeastSilence(row), r.OnResult) {
			table.Rows = append(table.Rows, row)
		}
	}
	if r.View == answer.Totals {
		return r.CountRows(table)
	}
	key := slices.Index(clientColumns, r.SortBy)
	slices.SortFunc(table.Rows, func(a, b []any) int {
		if !r.Ascending {
			return cmp.Or(compareBools(a[key] == nil, b[key] == nil), compareCells(b[key], a[key]), compareCells(a[0], b[0]))
		}
		return cmp.Or(compareBools(a[key] == nil, b[key] == nil), compareCells(a[key], b[key]), compareCells(a[0], b[0]))
	})
	table.Rows = answer.KeepFirst(r.Result, table.Rows, r.Limit, "first", "clients")
	r.Result.Table = table
	return nil
}

// withLeastSilence has a filter take a client that did nothing in sight as silent since the look-back began.
func (r run) withLeastSilence(row []any) []any {
	if silent := slices.Index(clientColumns, event.Silent); row[silent] == nil {
		row = slices.Clone(row)
		row[silent] = answer.Seconds(r.Past().To - r.rangeWithLookback().From)
	}
	return row
}

// compareCells orders two cells of one column, which are both nil or both not.
func compareCells(a, b any) int {
	switch a := a.(type) {
	case string:
		return compareAs(a, b, cmp.Compare)
	case int64:
		return compareAs(a, b, cmp.Compare)
	case float64:
		return compareAs(a, b, cmp.Compare)
	case time.Time:
		return compareAs(a, b, time.Time.Compare)
	}
	return 0
}

func compareAs[T any](a T, b any, compare func(T, T) int) int {
	other, _ := b.(T)
	return compare(a, other)
}

// clientRow is nil unless the filters keep the client's newest session or one in the range or, if it has none, one of
// its logins.
func (r run) clientRow(client *History, hasReasons bool) []any {
	all := client.Sessions()
	if !slices.ContainsFunc(all, func(s Session) bool { return s.Opened.Wanted && (s.next == never || s.overlaps(r.Span)) }) && (len(all) > 0 || !client.Wanted) {
		return nil
	}
	var connects, disconnects, takeovers int64
	for _, row := range client.Rows {
		switch {
		case !r.Span.Holds(row.At):
		case row.IsConnect:
			connects++
		case row.Class() == event.Replaced:
			takeovers++
			fallthrough
		default:
			disconnects++
		}
	}
	addresses, unaddressed := map[string]bool{}, false
	for _, one := range all {
		switch {
		case !one.overlaps(r.Span):
		case one.Opened.peer == "":
			unaddressed = true
		default:
			addresses[one.Opened.IP()] = true
		}
	}
	state, keepalive, meaning := stateOf(all)
	seen := client.lastSeen != 0
	return []any{
		client.Client, state, answer.CellIf(seen, answer.Instant(client.lastSeen)), answer.CellIf(seen, answer.Seconds(max(r.Past().To-client.lastSeen, 0))),
		connects, disconnects, answer.CellIf(hasReasons, takeovers), answer.CellIf(len(addresses) > 0 || !unaddressed, int64(len(addresses))), keepalive, meaning,
	}
}

func stateOf(all []Session) (state string, keepalive, meaning any) {
	if len(all) == 0 {
		return event.NotKnown, nil, "It tried to log in, and no connect is recorded. See whether its logins were refused."
	}
	newest := all[len(all)-1]
	keepalive = answer.CellIf(newest.Opened.Keepalive >= 0, int64(newest.Opened.Keepalive))
	switch {
	case newest.Closed != nil:
		return event.Offline, keepalive, answer.MeaningOf(event.Disconnected, newest.Closed.Reason)
	case newest.Opened.Keepalive == 0:
		meaning = "Its keepalive is 0, so the broker would not notice if it were switched off. Go by how long it has been silent."
	case !newest.Began:
		meaning = "It is active, and its connect is not in sight."
	}
	return event.Online, keepalive, meaning
}
