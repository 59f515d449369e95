package audit

import (
	"context"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/layout"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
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

const (
	// slowSearch is how long a fruitless search of a whole table may take and still be repeated.
	slowSearch = time.Second
	// sampleRows is how many rows show well enough whether a large table's rules write an event.
	sampleRows = 200_000
	sampleLife = 10 * slice.Minute
)

func (r *run) search(ctx context.Context, statement sqlgen.Expr, read func(tables.Row)) error {
	r.trail.searches = append(r.trail.searches, statement)
	return r.auditor.fetch(ctx, statement, 1, read)
}

func (r *run) exists(ctx context.Context, table scan.Table, within slice.Span, condition sqlgen.Expr) (found bool, err error) {
	err = inHalves(within, func(span slice.Span) (bool, error) {
		statement := sqlgen.Format("SELECT 1 AS found FROM %s WHERE %s LIMIT 1", table.From(), sqlgen.And(table.During(span), condition))
		err := r.search(ctx, statement, func(tables.Row) { found = true })
		return found, err
	})
	return found, err
}

func searchKey(table scan.Table, condition sqlgen.Expr) string {
	return table.Identity + string(table.From()+condition)
}

// hasRow reports whether any row of the table meets the condition. A fruitless search reads the whole table, so after
// a slow one only the time since is searched.
func (r *run) hasRow(ctx context.Context, table scan.Table, condition sqlgen.Expr) (found bool, err error) {
	key, closed := searchKey(table, condition), slice.RoundDown(r.now-r.auditor.settings.Late.Milliseconds(), slice.Minute)
	searchedUntil, wasSlow := r.auditor.absent.when(key)
	if wasSlow {
		found, err = r.exists(ctx, table, slice.Span{From: searchedUntil, To: slice.RoundUp(r.now, slice.Day) + slice.Day}, condition)
	} else if found, err = r.exists(ctx, table, r.span, condition); !found && err == nil {
		clock := r.auditor.settings.Now
		began := clock()
		found, err = r.exists(ctx, table, slice.AllTime, condition)
		wasSlow = clock().Sub(began) >= slowSearch
	}
	if found {
		r.auditor.absent.forget(key)
	} else if wasSlow && err == nil {
		r.auditor.absent.note(key, closed)
	}
	return found, err
}

// seemsToHaveRow is hasRow for where no number depends on the verdict. Of a large table it searches only the range's
// last minutes and a sample.
func (r *run) seemsToHaveRow(ctx context.Context, table scan.Table, kind event.Kinds) (found bool, err error) {
	condition := table.Is(kind)
	key := searchKey(table, condition)
	if found = r.auditor.inSample.since(key, r.now-sampleLife); found || r.auditor.notInSample.since(key, r.now-sampleLife) {
		return found, nil
	}
	var rows int64
	sample := sqlgen.Format("SELECT %s AS hit FROM %s LIMIT %s", sqlgen.OneIf(condition), table.From(), sqlgen.Int(sampleRows))
	err = r.search(ctx, sqlgen.Format("SELECT %s, %s FROM %s LIMIT 1", named(sqlgen.AsInteger("count(hit)"), "sampled"), named(sqlgen.AsInteger("max(hit)"), "found"), subquery(sample, "some_rows")),
		func(row tables.Row) { rows, found = row.Int(0), row.Int(1) == 1 })
	if !isOutOfMemory(err) && (err != nil || rows < sampleRows) {
		return found, err
	}
	if !found {
		found, err = r.exists(ctx, table, slice.Span{From: r.end() - lately, To: r.span.To}, condition)
	}
	if found {
		r.auditor.inSample.note(key, r.now)
	} else if err == nil {
		r.auditor.notInSample.note(key, r.now)
	}
	return found, err
}
