package presence

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Clients lists and counts clients.
var Clients = &query.Question{
	Name: "clients", Title: "Clients", Events: event.Connected,
	Meaning: "Every client that was seen, with its state and how long it has been silent. Filter by silent to find those that went quiet.",
	Offer: query.Offer{
		Views:    []answer.View{answer.Rows, answer.Totals},
		Measures: []rollup.Measure{{Name: "count", Title: "Clients", Meaning: "How many clients there are."}},
		Options:  []query.Option{query.SortBy, query.Order, query.Limit, query.Lookback},
	},
	Vocabulary: query.Vocabulary{
		Own:        []event.Field{event.State, event.LastSeen, event.Silent, event.Connects, event.Disconnects, event.Takeovers, event.Addresses},
		Filterable: connectFields,
		Groupable: func(field event.Field) bool {
			return field == event.State || field == event.ClientID || field.Owner() == event.ClientID
		},
		Aliases: Sessions.Aliases,
	},
	Requirements: query.Requirements{
		Needs:             Sessions.Needs,
		Joins:             Sessions.Joins,
		Prefers:           Sessions.Prefers,
		Lacks:             lacksOwnFields,
		CountsUnconnected: true,
	},
	Method: query.Method{
		Answer: func(ctx context.Context, r *query.Run) error {
			return run{r}.answer(ctx, ways{statements.answerClients, run.clientsFrom})
		},
	},
}

var clientColumns = []event.Field{
	event.ClientID, event.State, event.LastSeen, event.Silent, event.Connects, event.Disconnects, event.Takeovers, event.Addresses, event.Keepalive, event.Meaning,
}

func (r run) clientsFrom(_ context.Context, found Histories) error {
	table := &answer.Table{Columns: clientColumns}
	for _, client := range found {
		if one, wanted := r.summaryOf(client); wanted {
			if row := r.clientCells(one); table.Keeps(r.withLeastSilence(row), r.OnResult) {
				table.Rows = append(table.Rows, row)
			}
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
	r.showClients(table, len(table.Rows))
	return nil
}

func (r run) showClients(table *answer.Table, count int) {
	table.Rows = answer.KeepFirstOf(r.Result, table.Rows, count, r.Limit, "first", "clients")
	r.Result.Table = table
}

func (r run) longestSilence() int64 { return r.Past().To - r.rangeWithLookback().From }

// withLeastSilence has a filter take a client that did nothing in sight as silent since the look-back began.
func (r run) withLeastSilence(row []any) []any {
	if silent := slices.Index(clientColumns, event.Silent); row[silent] == nil {
		row = slices.Clone(row)
		row[silent] = answer.Seconds(r.longestSilence())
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

// summary is all that a client's row is made from.
type summary struct {
	client                                     string
	lastSeen, connects, disconnects, takeovers int64
	// addresses is nil where they are not known, and newest if the client has no session.
	addresses any
	newest    *Session
}

// summaryOf also reports whether the filters keep the client's newest session or one in the range or, if it has none,
// one of its logins.
func (r run) summaryOf(client *History) (found summary, wanted bool) {
	found = summary{client: client.Client, lastSeen: client.lastSeen}
	for _, row := range client.Rows {
		switch {
		case !r.Span.Holds(row.At):
		case row.IsConnect:
			found.connects++
		case row.Class() == event.Replaced:
			found.takeovers++
			fallthrough
		default:
			found.disconnects++
		}
	}
	addresses, unaddressed := map[string]bool{}, false
	for _, one := range client.Sessions() {
		found.newest, wanted = &one, wanted || one.Opened.Wanted && (one.next == never || one.overlaps(r.Span))
		switch {
		case !one.overlaps(r.Span):
		case one.Opened.peer == "":
			unaddressed = true
		default:
			addresses[one.Opened.IP()] = true
		}
	}
	found.addresses = answer.CellIf(len(addresses) > 0 || !unaddressed, int64(len(addresses)))
	return found, wanted || found.newest == nil && client.hasWantedLogin
}

func (r run) clientCells(one summary) []any {
	state, keepalive, meaning := stateOf(one.newest)
	seen := one.lastSeen != 0
	return []any{
		one.client, state, answer.CellIf(seen, answer.Instant(one.lastSeen)), answer.CellIf(seen, answer.Seconds(max(r.Past().To-one.lastSeen, 0))),
		one.connects, one.disconnects, answer.CellIf(r.records(event.Reason), one.takeovers), one.addresses, keepalive, meaning,
	}
}

func stateOf(newest *Session) (state string, keepalive, meaning any) {
	if newest == nil {
		return event.NotKnown, nil, "It tried to log in, and no connect is recorded. See whether its logins were refused."
	}
	keepalive = answer.CellIf(newest.Opened.Keepalive >= 0, int64(newest.Opened.Keepalive))
	switch {
	case newest.Closed != nil:
		return event.Offline, keepalive, answer.MeaningOf(event.Disconnected, newest.Closed.Reason)
	case newest.Opened.Keepalive == 0:
		meaning = "Its keepalive is 0, so the broker would not notice if it were switched off. Go by how long it has been silent."
	case !newest.Began():
		meaning = "It is active, and its connect is not in sight."
	}
	return event.Online, keepalive, meaning
}
