package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// Survey is what a database offers.
type Survey struct {
	Engine db.Engine
	// AllTables are the database's, recognised or not.
	AllTables []db.Table
	// Tables are the recognised ones, in order of preference.
	Tables []mapper.Table
	// Defaults are those that a query which names no table may read. If there are none, Unusable says why.
	Defaults []mapper.Table
	Unusable error
	// Misfits say what is wrong with each mapping that cannot be used.
	Misfits []error
	// Hidden names the tables that the login may not read, where the database tells.
	Hidden []string
}

// Survey reads the catalog afresh.
func (a *Auditor) Survey(ctx context.Context) (Survey, error) {
	fresh, err := a.readSchema(ctx)
	if err != nil {
		return Survey{}, err
	}
	survey := Survey{Engine: fresh.catalog.Engine, AllTables: fresh.catalog.AllTables(), Tables: fresh.tables, Hidden: fresh.catalog.Hidden}
	for _, misfit := range fresh.misfits {
		survey.Misfits = append(survey.Misfits, misfit.Failure())
	}
	survey.Defaults, survey.Unusable = fresh.candidates(a.settings.Table)
	unscopable := func(t mapper.Table) bool { return t.Holds() == 0 }
	switch survey.Defaults = slices.DeleteFunc(slices.Clone(survey.Defaults), unscopable); {
	case survey.Unusable != nil || len(survey.Defaults) > 0:
	case slices.ContainsFunc(fresh.tables, func(t mapper.Table) bool { return !unscopable(t) }):
		survey.Unusable = fmt.Errorf("the default table, %s, cannot apply the scope, as it lacks a field that the scope names: choose another Default table, or clear it", a.settings.Table)
	default:
		survey.Unusable = errors.New("the tables cannot apply the scope, as they lack a field that it names: have it name one that they keep, such as clientid")
	}
	return survey, nil //nolint:nilerr // Unusable tables are what the survey found, not its failure.
}

// UnmappedNames are some of the event names that a table's mapping leaves out.
func (a *Auditor) UnmappedNames(ctx context.Context, table mapper.Table) ([]string, error) {
	return mapping.UnmappedNames(ctx, a.fetcher.DB.Query, table)
}

// Arrivals are the times of a table's newest rows. Each is nil if there is no such row.
type Arrivals struct {
	// Newest is of the rows that the scope keeps, and NewestOfAll of every row.
	Newest, NewestOfAll *time.Time
	// NewestUnnamed is of the rows that name no event, in the day up to NewestOfAll.
	NewestUnnamed *time.Time
}

// ScopeKeepsNothing reports whether the scope, and not the broker, is why answers are empty.
func (a Arrivals) ScopeKeepsNothing() bool { return a.Newest == nil && a.NewestOfAll != nil }

// Arrivals reads past the scope, but only times.
func (a *Auditor) Arrivals(ctx context.Context, table mapper.Table) (found Arrivals, err error) {
	newest := func(of mapper.Table, where sqlgen.Expr, spans ...timegrid.Span) *time.Time {
		var at *int64
		if err == nil {
			at, err = fetch.NewestTimeOfFirst(ctx, a.fetcher.DB.Query, of, spans, where)
		}
		if at == nil {
			return nil
		}
		return new(answer.Instant(*at))
	}
	recent, whole := timegrid.Span{From: a.settings.Now().UnixMilli() - coverage.RecentWindow, To: timegrid.AllTime.To}, table.Unscoped()
	if found.NewestOfAll = newest(whole, sqlgen.True, recent, timegrid.AllTime); found.NewestOfAll == nil {
		return found, err
	}
	if found.Newest = found.NewestOfAll; table.IsScoped() {
		found.Newest = newest(table, sqlgen.True, recent, timegrid.AllTime)
	}
	end := found.NewestOfAll.UnixMilli() + 1
	found.NewestUnnamed = newest(whole, whole.NamesNoEvent(), timegrid.Span{From: end - timegrid.Day, To: end})
	return found, err
}
