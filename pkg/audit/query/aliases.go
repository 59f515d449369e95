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
		conditions[i].Field = a.Of(conditions[i].Field)
	}
	return conditions
}
