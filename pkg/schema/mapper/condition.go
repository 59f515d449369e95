package mapper

import (
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Where holds for the rows that every condition keeps.
func (r Reader) Where(conditions ...filter.Condition) sqlgen.Expr {
	return sqlgen.And(sqlgen.Each(conditions, r.where)...)
}

// namesClient holds for the fields that a table keeps in one column for a publisher, and in another for a subscriber.
var namesClient = event.OneOf(event.Client, event.ClientID, event.Publisher, event.User, event.PublisherUsername)

func (r Reader) where(condition filter.Condition) sqlgen.Expr {
	places := r.places(condition)
	switch {
	case condition.Negated:
		return sqlgen.And(sqlgen.Each(places, sqlgen.Unless)...)
	case !namesClient(condition.Field) || condition.Others != nil:
		return sqlgen.Or(places...)
	}
	// A client may be both ends of one message.
	apart := make([]sqlgen.Expr, len(places))
	for i, place := range places {
		apart[i] = sqlgen.And(place, sqlgen.And(sqlgen.Each(places[:i], sqlgen.Unless)...))
	}
	return sqlgen.Alternatives(apart...)
}

// places tests each place that holds the field by itself, rather than one CASE over them, so that indexes apply.
func (r Reader) places(condition filter.Condition) []sqlgen.Expr {
	if condition.Field == event.Event {
		return []sqlgen.Expr{r.passesEvent(condition)}
	}
	var values []sqlgen.Expr
	heldIf := map[sqlgen.Expr][]sqlgen.Expr{}
	for _, branch := range r.branches(condition.Field) {
		if heldIf[branch.Then] == nil {
			values = append(values, branch.Then)
		}
		heldIf[branch.Then] = append(heldIf[branch.Then], branch.If)
	}
	return sqlgen.Each(values, func(value sqlgen.Expr) sqlgen.Expr {
		return sqlgen.And(sqlgen.Or(heldIf[value]...), r.test(condition, value))
	})
}

// passesEvent settles the known kinds here, whatever the table calls them, and leaves only unknown names to the database.
func (r Reader) passesEvent(condition filter.Condition) sqlgen.Expr {
	passing := KindsKept(condition)
	if condition.Negated {
		passing = event.All &^ event.Unknown &^ passing
	}
	known := r.only(passing)
	if !r.Events.Has(event.Unknown) || onlyNamesKinds(condition) {
		return known
	}
	return sqlgen.Or(known, sqlgen.And(r.Is(event.Unknown), r.test(condition, r.EventColumn())))
}

func onlyNamesKinds(condition filter.Condition) bool {
	for _, name := range condition.Texts {
		if event.KindOf(name) == event.Unknown {
			return false
		}
	}
	return condition.Pattern == nil && condition.Parts == nil
}

// KindsKept gives the known kinds that a condition on the event's name keeps.
func KindsKept(condition filter.Condition) event.Kinds {
	var kept event.Kinds
	for kind := range event.All.Each() {
		if condition.Keeps(kind.String()) {
			kept |= kind
		}
	}
	return kept
}

func asText(field event.Field, value sqlgen.Expr) sqlgen.Expr {
	if field.Definition().Type == event.Number {
		return sqlgen.AsText(value)
	}
	return value
}

func (r Reader) test(condition filter.Condition, value sqlgen.Expr) sqlgen.Expr {
	if condition.Numbers != nil {
		return compare(condition, value)
	}
	if value = asText(condition.Field, value); condition.Others != nil {
		return r.isAnyOf(value, condition.Others)
	}
	tests := sqlgen.Each(condition.Parts, func(part string) sqlgen.Expr { return sqlgen.Contains(value, part) })
	tests = append(tests, sqlgen.In(value, sqlgen.Each(condition.Texts, sqlgen.Bind)))
	if condition.OnAddress {
		if condition.Field.Base() != event.IP {
			value = withoutPort(value)
		}
		value = withAllGroups(value)
	}
	if condition.Pattern != nil {
		tests = append(tests, sqlgen.Matches(value, condition.Pattern))
	}
	return sqlgen.Or(tests...)
}

func (r Reader) isAnyOf(text sqlgen.Expr, fields []event.Field) sqlgen.Expr {
	var tests []sqlgen.Expr
	for _, field := range fields {
		for _, branch := range r.branches(field) {
			tests = append(tests, sqlgen.And(branch.If, text+" = "+asText(field, branch.Then)))
		}
	}
	return sqlgen.Or(tests...)
}

// Passes holds where a number that is not NULL passes a filter.Threshold.
func Passes(threshold filter.Condition, number sqlgen.Expr) sqlgen.Expr {
	if threshold.Negated {
		return "NOT " + compare(threshold, number)
	}
	return compare(threshold, number)
}

var comparisons = map[filter.Order]sqlgen.Expr{
	filter.Below: "<", filter.At: "=", filter.Above: ">", filter.Below | filter.At: "<=", filter.Above | filter.At: ">=", filter.Below | filter.Above: "<>",
}

func compare(condition filter.Condition, value sqlgen.Expr) sqlgen.Expr {
	if condition.Order == filter.At {
		return sqlgen.In(value, sqlgen.Each(condition.Numbers, sqlgen.Float))
	}
	return sqlgen.Or(sqlgen.Each(condition.Numbers, func(number float64) sqlgen.Expr {
		return sqlgen.Format("%s %s %s", value, comparisons[condition.Order], sqlgen.Float(number))
	})...)
}
