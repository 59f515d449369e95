package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/answer"
	"github.com/mqttaudit/emqx-audit/pkg/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// Survey is what a database offers.
type Survey struct {
	Engine tables.Engine
	// Tables are the recognised ones, in order of preference.
	Tables []scan.Table
	// Defaults are those that a query which names no table may read. If there are none, Unusable says why.
	Defaults []scan.Table
	Unusable error
}

// Survey reads the catalog afresh.
func (a *Auditor) Survey(ctx context.Context) (Survey, error) {
	fresh, err := a.readSchema(ctx)
	if err != nil {
		return Survey{}, err
	}
	survey := Survey{Engine: fresh.engine, Tables: fresh.tables}
	survey.Defaults, survey.Unusable = fresh.candidates(a.settings.Table)
	if survey.Defaults = slices.DeleteFunc(slices.Clone(survey.Defaults), func(t scan.Table) bool { return t.Holds() == 0 }); len(survey.Defaults) == 0 {
		survey.Unusable = cmp.Or(survey.Unusable, errors.New("the tables cannot apply the scope, as they lack a field that it names: have it name one that they keep, such as clientid"))
	}
	return survey, nil
}

// NewestRow is the time of a table's newest row, or nil if it has none.
func (a *Auditor) NewestRow(ctx context.Context, table scan.Table) (*time.Time, error) {
	newest, err := fetch.NewestTime(ctx, a.fetcher.DB.Query, table, slice.AllTime, sqlgen.True)
	if newest == nil {
		return nil, err
	}
	return new(answer.Instant(*newest)), err
}
