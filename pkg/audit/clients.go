package audit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/event"
)

var clientSortKeys = []event.Field{
	event.LastSeen, event.ClientID, event.State, event.Silent, event.Connects, event.Disconnects, event.Takeovers, event.Addresses,
}

var sortByOption = Option{
	Name: "sortBy", Title: "Sort by", Kind: ChoiceOption, Default: string(event.LastSeen), Choices: texts(clientSortKeys), Views: []View{Rows},
	Meaning: "The column that orders the clients: the largest or newest first, and text from A to Z. A limit keeps the first.",
}

var clients = Question{
	Name: "clients", Title: "Clients", Events: event.Connected,
	Meaning:  "Every client that was seen, with its state and how long it has been silent. Filter by silent to find those that went quiet.",
	Views:    []View{Rows, Totals},
	Measures: []Measure{{Name: "count", Title: "Clients", Meaning: "How many clients there are.", numerator: ofCounted}},
	Options:  []Option{sortByOption, orderOption, limitOption, lookbackOption},
	Own:      []event.Field{event.State, event.LastSeen, event.Silent, event.Connects, event.Disconnects, event.Takeovers, event.Addresses},
	groupsBy: anyOf(event.State, event.ClientID), filtersBy: connectFields,
	aliases: sessions.aliases, needs: sessions.needs, joins: sessions.joins, joinsNeed: sessions.joinsNeed,
	answer: (*run).answerClients,
}

var clientColumns = []event.Field{
	event.ClientID, event.State, event.LastSeen, event.Silent, event.Connects, event.Disconnects, event.Takeovers, event.Addresses, event.Keepalive, event.Meaning,
}

func (r *run) answerClients(ctx context.Context) error {
	found, err := r.readHistories(ctx)
	if err != nil {
		return err
	}
	table := &Table{Columns: clientColumns}
	for _, client := range found {
		if row := r.clientRow(client); row != nil && table.keeps(r.withLeastSilence(row), r.onResult) {
			table.Rows = append(table.Rows, row)
		}
	}
	if r.view == Totals {
		return countRows(r, table.Rows, func(row []any, field event.Field) string { return label(table.cell(row, field).(string)) })
	}
	key := slices.Index(clientColumns, r.sortBy)
	slices.SortFunc(table.Rows, func(a, b []any) int {
		if !r.ascending {
			return cmp.Or(compareBools(a[key] == nil, b[key] == nil), compareCells(b[key], a[key]), compareCells(a[0], b[0]))
		}
		return cmp.Or(compareBools(a[key] == nil, b[key] == nil), compareCells(a[key], b[key]), compareCells(a[0], b[0]))
	})
	table.Rows = keepFirst(r, table.Rows, "first", "clients")
	r.result.Table = table
	return nil
}

// withLeastSilence has a filter take a client that did nothing in sight as silent since the look-back began.
func (r *run) withLeastSilence(row []any) []any {
	if silent := slices.Index(clientColumns, event.Silent); row[silent] == nil {
		row = slices.Clone(row)
		row[silent] = seconds(r.end() - r.sighted().From)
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
func (r *run) clientRow(client *history) []any {
	all := client.sessions()
	if !slices.ContainsFunc(all, func(s session) bool { return s.opened.wanted && (s.next == never || s.overlaps(r.span)) }) && (len(all) > 0 || !client.wanted) {
		return nil
	}
	var connects, disconnects, takeovers int64
	for _, row := range client.rows {
		switch {
		case !r.span.Holds(row.at):
		case row.isConnect:
			connects++
		case row.class() == event.Replaced:
			takeovers++
			fallthrough
		default:
			disconnects++
		}
	}
	addresses, unaddressed := map[string]bool{}, false
	for _, one := range all {
		switch {
		case !one.overlaps(r.span):
		case one.opened.peer == "":
			unaddressed = true
		default:
			addresses[one.opened.ip()] = true
		}
	}
	state, keepalive, meaning := stateOf(all)
	seen := client.lastSeen != 0
	return []any{
		client.client, state, cellIf(seen, instant(client.lastSeen)), cellIf(seen, seconds(max(r.end()-client.lastSeen, 0))),
		connects, disconnects, takeovers, cellIf(len(addresses) > 0 || !unaddressed, int64(len(addresses))), keepalive, meaning,
	}
}

func stateOf(all []session) (state string, keepalive, meaning any) {
	if len(all) == 0 {
		return event.NotKnown, nil, "It tried to log in, and no connect is recorded. See whether its logins were refused."
	}
	newest := all[len(all)-1]
	keepalive = cellIf(newest.opened.keepalive >= 0, int64(newest.opened.keepalive))
	switch {
	case newest.closed != nil:
		return event.Offline, keepalive, meaningOf(event.Disconnected, newest.closed.reason)
	case newest.opened.keepalive == 0:
		meaning = "Its keepalive is 0, so the broker would not notice if it were switched off. Go by how long it has been silent."
	case !newest.began:
		meaning = "It is active, and its connect is not in sight."
	}
	return event.Online, keepalive, meaning
}
