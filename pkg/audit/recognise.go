package audit

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// namesSampled is how many rows show whether a table's events are EMQX's.
const namesSampled = 1000

// recognise lists the catalog's audit tables, best first. One whose columns leave that in doubt must hold one of EMQX's
// event names.
func (a *Auditor) recognise(ctx context.Context, catalog *db.Catalog) (tables []mapper.Table, _ error) {
	for _, table := range mapper.Recognise(catalog) {
		isAudit := !table.IsDoubtful
		if table.IsDoubtful {
			names := sqlgen.Format("SELECT %s AS event_name FROM %s LIMIT %s", table.EventColumn(), table.From(), sqlgen.Int(namesSampled))
			known := sqlgen.In("event_name", sqlgen.Each(event.All.Spellings(), sqlgen.Literal))
			statement := sqlgen.Format("SELECT 1 AS found FROM %s WHERE %s LIMIT 1", sqlgen.Subquery(names, "some_rows"), known)
			// Another application's table that cannot be read is no reason to fail.
			if err := a.fetcher.DB.Query(ctx, statement, func(db.Row) { isAudit = true }); err != nil && db.FaultOf(err) != db.Rejected && db.FaultOf(err) != db.Forbidden {
				return nil, err
			}
		}
		if !isAudit {
			continue
		}
		if err := a.fitCompanion(ctx, table); err != nil {
			return nil, err
		}
		tables = append(tables, table)
	}
	return tables, nil
}
