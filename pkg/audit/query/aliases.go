package query

import (
	"cmp"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Aliases put one field in another's place.
type Aliases map[event.Field]event.Field

// Of is the field itself if it has no alias. A property follows its owner.
func (a Aliases) Of(field event.Field) event.Field {
	if owner := a[field.Owner()]; slices.Contains(event.Owners, owner) {
		return event.PropertyOf(owner, field.Base())
	}
	return cmp.Or(a[field], field)
}

// Apply restates conditions.
func (a Aliases) Apply(conditions []filter.Condition) []filter.Condition {
	conditions = slices.Clone(conditions)
	for i := range conditions {
		conditions[i].Field, conditions[i].Others = a.Of(conditions[i].Field), a.each(conditions[i].Others)
	}
	return conditions
}

func (a Aliases) each(fields []event.Field) []event.Field {
	fields = slices.Clone(fields)
	for i, field := range fields {
		fields[i] = a.Of(field)
	}
	return fields
}
