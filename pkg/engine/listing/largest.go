package listing

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Largest gives the rows of a Measured list with the largest samples, or the first by its Sort, and one more if there are more than the limit.
func (l List) Largest(ctx context.Context, session *fetch.Session, span timegrid.Span, limit int, result *answer.Result) (table *answer.Table, err error) {
	if l, err = l.Sifted(ctx, span); err != nil {
		return nil, err
	}
	order, sort := []sqlgen.Expr{rollup.Sample + " DESC", "at_ms DESC"}, cmp.Or(l.sort, Sort{Field: l.sample})
	if l.sort.Field != "" {
		if order[0], err = l.sortKey(); err != nil {
			return nil, err
		}
	}
	if sort.Field == event.Time {
		order = order[:1]
	}
	for i, field := range l.fields {
		if field == event.MessageID || field == event.Subscriber {
			order = append(order, sqlgen.Bytewise(l.selected()[i]))
		}
	}
	table = &answer.Table{Columns: l.Columns()}
	column := slices.Index(table.Columns, sort.Field)
	var all marks
	err = fetch.InHalves(ctx, l.sieve.First(session, func() int { return limit + 1 }), span, func(span timegrid.Span) sqlgen.Expr {
		return l.statement(span) + "\nORDER BY " + sqlgen.List(order...)
	}, func(row db.Row) {
		table.Rows = append(table.Rows, l.decode(row, &all))
	}, func() bool {
		// Newer halves come first, so rows that are tied are in order already.
		slices.SortStableFunc(table.Rows, func(a, b []any) int { return sort.Compare(a[column], b[column]) })
		table.Rows = table.Rows[:min(len(table.Rows), limit+1)]
		return false
	})
	l.notifyOfCells(result, all)
	return table, err
}
