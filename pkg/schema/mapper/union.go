package mapper

import (
	"maps"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// scans gives a source of rows, and what is left of the conditions to be tested on it.
//
// GreptimeDB skips no file for spans of time that are joined by OR, and uses no index for an OR across columns. So
// each alternative gets a scan of its own. GreptimeDB plans the arms of a union apart, and hands them neither the
// filters nor the list of columns from above, so each arm has both.
func (r Reader) scans(arms []arm, bounds, where, selected sqlgen.Expr) (rows, left sqlgen.Expr) {
	cases := sqlgen.Cases(sqlgen.And(bounds, where))
	if len(cases) == 1 && len(arms) == 1 {
		return arms[0].source, sqlgen.And(bounds, where)
	}
	columns := sqlgen.List(r.columnsIn(sqlgen.List(r.Time(), selected))...)
	var scans []sqlgen.Expr
	for _, from := range arms {
		for _, one := range cases {
			scans = append(scans, sqlgen.Format("SELECT %s FROM %s WHERE %s", columns, from.source, sqlgen.And(one, from.where)))
		}
	}
	return sqlgen.Subquery(sqlgen.Join(scans, "\nUNION ALL\n"), "scans"), sqlgen.True
}

// columnsIn lists the table's columns that an expression reads.
func (t Table) columnsIn(read sqlgen.Expr) (columns []sqlgen.Expr) {
	for _, name := range slices.Sorted(maps.Keys(t.Columns)) {
		if sqlgen.Quotable(name) && strings.Contains(string(read), string(sqlgen.Identifier(name))) {
			columns = append(columns, sqlgen.Identifier(name))
		}
	}
	return columns
}
