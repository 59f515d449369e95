package rollup

import (
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Editable is the spec as one raw SQL statement, whose range and step follow the dashboard's. The ranking must stand alone.
func (s Spec) Editable(r Ranking) sqlgen.Expr {
	var items []sqlgen.Expr
	cut, millis := mapper.Slices{Window: mapper.Symbolic, Origin: mapper.Symbolic.Start()}, sqlgen.Format("(CASE WHEN %s < $__to THEN %s ELSE $__to END - $__from)", sqlgen.NowMillis, sqlgen.NowMillis)
	if s.Step > 0 {
		cut.Step, millis = "at_ms / $__interval_ms * $__interval_ms", "$__interval_ms"
		items = append(items, sqlgen.As(sqlgen.FromMillis("slice_ms"), `"time"`))
	}
	for i, column := range sqlgen.Columns(len(s.GroupBy)) {
		// In a series, a column of numbers would be taken for a value.
		items = append(items, sqlgen.As(sqlgen.AsText(column), mapper.ColumnName(s.GroupBy[i])))
	}
	value, defined := r.Measure.inSQL()
	if r.Measure.Per == PerSecond {
		value = sqlgen.Format("CAST(%s AS DOUBLE PRECISION) * 1000 / %s", value, millis)
	}
	if !r.Measure.IsRatio() && !r.Measure.Statistic.readsSamples() {
		value = sqlgen.Format("COALESCE(%s, 0)", value)
	}
	items = append(items, sqlgen.As(value, sqlgen.Identifier(r.Measure.Name)))
	statement := sqlgen.Format("SELECT %s\nFROM %s", sqlgen.List(items...), sqlgen.Subquery(s.statement(cut), "tallies"))
	if len(s.GroupBy) > 0 {
		statement += "\nWHERE " + sqlgen.And(defined, r.hasEnoughSamples(), r.KeepsInSQL(value))
	}
	if s.Step > 0 {
		return statement + "\nORDER BY 1"
	}
	return statement + "\nORDER BY " + r.worstFirst(sqlgen.Int(len(items)), len(s.GroupBy))
}
