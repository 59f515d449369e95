package audit

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/question/diagnose"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// Catalog reads all the database's tables afresh, recognised or not.
func (a *Auditor) Catalog(ctx context.Context) (*db.Catalog, error) { return a.fetcher.DB.Catalog(ctx) }

// Propose suggests a mapping for one of the catalog's tables.
func (a *Auditor) Propose(ctx context.Context, catalog *db.Catalog, table db.Table) (mapping.Mapping, error) {
	return mapping.Propose(ctx, a.fetcher.DB.Query, table, catalog.Engine, a.settings.Scope)
}

// Trial tries out a mapping that need not be saved. It shares nothing with the data source's answers but the pool, and is not
// safe for concurrent use.
type Trial struct {
	// Table has no layout if it does not exist. Problems is nil if it can be read.
	Table    mapper.Table
	Problems error
	auditor  *Auditor
	// parsed are the queries so far, by their text. Each is foreseen for many tables.
	parsed map[string]query.Query
}

// Try fits a mapping to its table, and to that table's companion.
func (a *Auditor) Try(ctx context.Context, m mapping.Mapping) (*Trial, error) {
	catalog, err := a.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	table, _ := mapping.FindTable(catalog, m.Table) // The mapping's outcome tells of that.
	settings, now := a.settings, a.settings.Now()
	settings.CacheBytes, settings.Now, settings.Mappings = 0, func() time.Time { return now }, []mapping.Mapping{m}
	t := &Trial{auditor: New(&answeredOnce{Database: a.fetcher.DB}, settings), parsed: map[string]query.Query{}}
	if table.Name != "" {
		catalog.Tables = slices.DeleteFunc(catalog.Tables, func(other db.Table) bool {
			return other.Name != table.Name && other.Name != table.Name+mapper.CompanionSuffix
		})
	}
	tables, misfits, err := t.auditor.recognise(ctx, catalog)
	switch {
	case err != nil:
		return nil, err
	case misfits != nil:
		t.Table, t.Problems = misfits[0].Table, misfits[0].Problems
	default:
		t.Table = tables[slices.IndexFunc(tables, func(found mapper.Table) bool { return found.Name == table.Name })]
	}
	return t, nil
}

// EventNames are those that the table holds within the data source's scope.
func (t *Trial) EventNames(ctx context.Context) ([]string, error) {
	return mapping.EventNames(ctx, t.auditor.fetcher.DB.Query, t.Table.Scoped(t.auditor.settings.Scope))
}

// Foresee gives what a query's answer from a table would say of what is recorded, without answering it.
func (t *Trial) Foresee(ctx context.Context, table mapper.Table, saved string) (_ answer.Result, err error) {
	defer fetch.CatchPanic(&err)
	a := t.auditor
	now := a.settings.Now()
	q, isParsed := t.parsed[saved]
	if !isParsed {
		if q, err = a.parse(query.Request{JSON: []byte(saved), From: now.Add(-time.Second), To: now, RowLimit: 1}); err != nil {
			return answer.Result{}, err
		}
		t.parsed[saved] = q
	}
	run := attempt{Settings: a.settings, stores: a.stores}.run(q, a.fetcher.Open())
	run.Reader.Table = table.Scoped(a.settings.Scope)
	covered, err := coverage.Of(ctx, run)
	run.Notify(covered.Notices...)
	if run.Result.Unrecorded = covered.Unrecorded; err != nil || covered.Unrecorded {
		return *run.Result, err
	}
	coverage.AddStandingCaveats(covered.Run)
	if q.Question.Name == diagnose.Question.Name {
		err = diagnose.Foresee(ctx, covered.Run)
	}
	return *run.Result, err
}

// answeredOnce remembers each statement's rows. A trial's many queries all ask the same few things of a table.
type answeredOnce struct {
	fetch.Database
	answers sync.Map
}

func (once *answeredOnce) Query(ctx context.Context, statement sqlgen.Expr, read func(db.Row)) error {
	known, isKnown := once.answers.Load(statement)
	rows, _ := known.([]db.Row)
	if !isKnown {
		if err := once.Database.Query(ctx, statement, func(row db.Row) { rows = append(rows, row.Clone()) }); err != nil {
			return err
		}
		once.answers.Store(statement, rows)
	}
	for _, row := range rows {
		read(row)
	}
	return nil
}
