package mapper

import (
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// WhereColumns is Reader.Where for fields that a statement has worked out.
func WhereColumns(conditions []filter.Condition, values map[event.Field]sqlgen.Expr) sqlgen.Expr {
	return sqlgen.And(sqlgen.Each(conditions, func(condition filter.Condition) sqlgen.Expr {
		value := "(" + values[condition.Field] + ")"
		if condition.Numbers == nil && condition.Field.Definition().Decimal {
			value = sqlgen.AsNumeral(value)
		}
		if condition.Negated {
			return sqlgen.Unless(Reader{}.test(condition, value))
		}
		return Reader{}.test(condition, value)
	})...)
}
