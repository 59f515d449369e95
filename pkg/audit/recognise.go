package audit

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// namesSampled is how many rows show whether a table's events are EMQX's.
const namesSampled = 1000

// recognise lists the catalog's audit tables, best first. One whose columns leave that in doubt must hold one of EMQX's
// event names. A table whose mapping is wrong is not read in any other way.
func (a *Auditor) recognise(ctx context.Context, catalog *db.Catalog) (tables []mapper.Table, misfits []mapping.Outcome, _ error) {
	outcomes, err := mapping.Apply(ctx, a.fetcher.DB.Query, catalog, a.settings.Mappings)
	if err != nil {
		return nil, nil, err
	}
	var mapped []mapper.Table
	rest := *catalog
	for _, outcome := range outcomes {
		rest.Tables = slices.DeleteFunc(slices.Clone(rest.Tables), func(table db.Table) bool { return table.Name == outcome.Name })
		if outcome.Problems == nil {
			mapped = append(mapped, outcome.Table)
		} else {
			misfits = append(misfits, outcome)
		}
	}
	for _, table := range mapper.Recognise(&rest, mapped...) {
		isAudit := !table.IsDoubtful
		if table.IsDoubtful {
			names := sqlgen.Format("SELECT %s AS event_name FROM %s LIMIT %s", table.EventColumn(), table.From(), sqlgen.Int(namesSampled))
			known := sqlgen.In("event_name", sqlgen.Each(event.All.Spellings(), sqlgen.Literal))
			statement := sqlgen.Format("SELECT 1 AS found FROM %s WHERE %s LIMIT 1", sqlgen.Subquery(names, "some_rows"), known)
			// Another application's table that cannot be read is no reason to fail.
			if err := a.fetcher.DB.Query(ctx, statement, func(db.Row) { isAudit = true }); err != nil && db.FaultOf(err) != db.Rejected && db.FaultOf(err) != db.Forbidden {
				return nil, nil, err
			}
		}
		if !isAudit {
			continue
		}
		if err := a.fitCompanion(ctx, table); err != nil {
			return nil, nil, err
		}
		tables = append(tables, table)
	}
	return tables, misfits, nil
}
