package fetch

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// BusyMinutes gives, in order, the span from the first row to the last of each minute that has any. rows selects the
// times of those in a part of the window, as at_ms.
func BusyMinutes(ctx context.Context, send db.Sender, window timegrid.Span, rows func(timegrid.Span) sqlgen.Expr) (minutes []timegrid.Span, err error) {
	err = InHalves(ctx, send, window, func(span timegrid.Span) sqlgen.Expr {
		return sqlgen.Format("SELECT at_ms / %s AS minute_number, min(at_ms) AS first_ms, max(at_ms) AS last_ms\nFROM %s\nGROUP BY 1\nLIMIT %s",
			sqlgen.Int(timegrid.Minute), sqlgen.Subquery(rows(span), "all_rows"), sqlgen.Int(span.Length()/timegrid.Minute+2))
	}, func(row db.Row) { minutes = append(minutes, timegrid.Span{From: row.Int(1), To: row.Int(2) + 1}) }, nil)
	slices.SortFunc(minutes, func(a, b timegrid.Span) int { return cmp.Compare(a.From, b.From) })
	return minutes, err
}
