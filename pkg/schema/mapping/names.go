package mapping

import (
	"context"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	// searchedForNames is how many rows are searched for event names, and mostNames how many of those are given.
	searchedForNames, mostNames = 100_000, 40
	// longestValue is the most that is read of any value.
	longestValue = 64
)

// EventNames lists the commonest names in a table's event column, within its scope. The first rows may all be of one
// event, as GreptimeDB sorts them by their key, so a second search finds what is left to map.
func EventNames(ctx context.Context, send db.Sender, table mapper.Table) ([]string, error) {
	return namesAmong(ctx, send, table, event.All, table.Layout.OtherKind())
}

// UnmappedNames are those that stand for no event, of the names in some of a table's rows.
func UnmappedNames(ctx context.Context, send db.Sender, table mapper.Table) ([]string, error) {
	names, err := namesAmong(ctx, send, table, event.All)
	return slices.DeleteFunc(names, func(name string) bool { return table.Layout.KindOf(name) != event.Unknown }), err
}

// namesAmong searches the rows of each set of events. It reads no column of payloads.
func namesAmong(ctx context.Context, send db.Sender, table mapper.Table, sets ...event.Kinds) ([]string, error) {
	column, _ := table.EventRole()
	isPayload := slices.ContainsFunc(table.Sources(event.Payload), func(s layout.Source) bool { return s.Column == column })
	if len(table.Sources(event.Event)) == 0 || isPayload || mayBePayload(column) {
		return nil, nil
	}
	names := map[string]bool{}
	for _, kinds := range sets {
		rows := sqlgen.Format("SELECT %s AS event_name FROM %s WHERE %s LIMIT %s", table.StoredName(), table.From(), table.Is(kinds), sqlgen.Int(searchedForNames))
		statement := sqlgen.Format("SELECT event_name FROM %s WHERE char_length(event_name) <= %s GROUP BY 1 ORDER BY count(event_name) DESC, 1 LIMIT %s",
			sqlgen.Subquery(rows, "some_rows"), sqlgen.Int(longestValue), sqlgen.Int(mostNames))
		if err := send(ctx, statement, func(row db.Row) { names[string(row[0])] = true }); err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}
