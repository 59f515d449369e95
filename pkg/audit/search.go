package audit

import (
	"context"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/layout"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// isWritten checks a column that a rule may leave empty. Any other is taken to be written.
func (r *run) isWritten(ctx context.Context, table scan.Table, field event.Field) (bool, error) {
	sources := table.Sources(field)
	if optional := slices.IndexFunc(sources, func(s layout.Source) bool { return s.Optional }); optional >= 0 {
		return r.hasRow(ctx, table, sqlgen.Identifier(sources[optional].Column)+" IS NOT NULL")
	}
	return true, nil
}

// A fruitless search reads the whole table. One that was slow is not repeated for a while.
const (
	slowSearch  = time.Second
	absenceLife = 10 * time.Minute
)

// hasRow reports whether any row of the table meets the condition. The query's own range is always searched, so a
// remembered absence never hides a row that would count.
func (r *run) hasRow(ctx context.Context, table scan.Table, condition sqlgen.Expr) (bool, error) {
	search := func(where sqlgen.Expr) (found bool, err error) {
		statement := sqlgen.Format("SELECT 1 AS found FROM %s WHERE %s LIMIT 1", table.From(), where).Render()
		r.trail.searches = append(r.trail.searches, statement)
		err = r.auditor.fetch(ctx, statement, 1, func(tables.Row) { found = true })
		return found, err
	}
	key := table.Identity + string(table.From()+condition)
	found, err := search(sqlgen.And(table.During(r.span), condition))
	if found {
		r.auditor.absent.forget(key)
	}
	if found || err != nil || r.auditor.absent.since(key, r.now-absenceLife.Milliseconds()) {
		return found, err
	}
	clock := r.auditor.settings.Now
	began := clock()
	if found, err = search(condition); err == nil && !found && clock().Sub(began) >= slowSearch {
		r.auditor.absent.note(key, r.now)
	}
	return found, err
}
