package listing

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// Sort ranks rows by one column, with those that lack it last. The zero value leaves them in their usual order.
type Sort struct {
	Field     event.Field
	Ascending bool
}

// Compare ranks two cells of the column.
func (s Sort) Compare(a, b any) (order int) {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return 1
	case b == nil:
		return -1
	}
	switch a := a.(type) {
	case string:
		order = cmp.Compare(a, b.(string))
	case int64:
		order = cmp.Compare(a, b.(int64))
	case float64:
		order = cmp.Compare(a, b.(float64))
	case time.Time:
		order = a.Compare(b.(time.Time))
	default:
		order = cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
	}
	if s.Ascending {
		return order
	}
	return -order
}

// InSQL is Compare as a key of ORDER BY, for the column's value.
func (s Sort) InSQL(value sqlgen.Expr) sqlgen.Expr {
	if kind := s.Field.Definition().Type; kind == event.Text || kind == event.Boolean {
		value = sqlgen.Bytewise(sqlgen.AsText(value))
	}
	if s.Ascending {
		return value + " ASC NULLS LAST"
	}
	return value + " DESC NULLS LAST"
}

// Missing is the error for rows that have only these columns.
func (s Sort) Missing(columns []event.Field) error {
	return lenient.At("sortBy", fmt.Errorf("these rows have no column %s to sort by: choose one of %s", s.Field, event.ListFields(columns)))
}

// Keep cuts rows down to the limit. They are in the sort's order, or else newest first.
func Keep[T any](result *answer.Result, rows []T, sort Sort, limit int) []T {
	if sort.Field == "" {
		return answer.KeepNewest(result, rows, limit)
	}
	result.Notify(answer.Cut("Only the first %d rows by %s are shown.", limit, sort.Field).If(len(rows) > limit))
	return rows[:min(len(rows), limit)]
}

// By gives the list in another order.
func (l List) By(sort Sort) List {
	l.sort = sort
	return l
}

// sortKey is the list's sort over the columns of its statement.
func (l List) sortKey() (sqlgen.Expr, error) {
	switch place := slices.Index(l.fields, l.sort.Field); {
	case place >= 0:
		return l.sort.InSQL(l.selected()[place]), nil
	case !slices.Contains(l.Columns(), l.sort.Field):
		return "", l.sort.Missing(l.Columns())
	}
	return l.sort.InSQL(l.meaning()), nil
}

// meaning is that column, which the statement does not select.
func (l List) meaning() sqlgen.Expr {
	names := l.selected()
	name, reason := names[slices.Index(l.fields, event.Event)], names[slices.Index(l.fields, event.Reason)]
	var meanings []sqlgen.When
	for _, family := range event.Families {
		isOfFamily := sqlgen.In(name, sqlgen.Each(family.On.Names(), sqlgen.Literal))
		for _, known := range family.Reasons {
			meanings = append(meanings, sqlgen.When{If: sqlgen.And(isOfFamily, reason+" = "+sqlgen.Literal(known.Code)), Then: sqlgen.Literal(known.Meaning)})
		}
	}
	return sqlgen.Case(meanings...)
}
