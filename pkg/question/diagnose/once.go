package diagnose

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// once takes the rows of one millisecond that agree in their client and some fields as one, which the broker sent twice.
func once(all rollup.Population, identity ...event.Field) rollup.Population {
	rows := all.Rows
	all.Rows = func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
		columns = slices.Concat(columns, sqlgen.Each(identity, all.Reader.Value))
		return distinct(rows(window, columns), append(sqlgen.Columns(len(columns)), "at_ms", rollup.InNumerator, rollup.InRemainder, rollup.InNotice))
	}
	return all
}

// distinct selects the different values of some of a statement's columns.
func distinct(statement sqlgen.Expr, columns []sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("SELECT %s\nFROM %s\nGROUP BY %s", sqlgen.List(columns...), sqlgen.Subquery(statement, "repeated"), sqlgen.List(columns...))
}
