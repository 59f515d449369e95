package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// parseScope reads a list of filters.
func parseScope(saved json.RawMessage) ([]filter.Condition, error) {
	if saved = lenient.Unwrapped(saved); len(saved) == 0 {
		return nil, nil
	}
	var filters lenient.List[filter.Filter]
	if err := json.Unmarshal(saved, &filters); err != nil {
		return nil, fmt.Errorf(`cannot read the scope (%w): give a list of filters, such as [{"field": "username", "op": "=", "values": ["tenant-a"]}]`, err)
	}
	for _, one := range filters {
		// In a query such a filter is off. Here that would show every tenant.
		if len(one.Values) == 0 {
			return nil, fmt.Errorf("the scope's filter on %q has no values: give it some, or remove it", one.Field)
		}
	}
	conditions, err := filter.Parse(filters, event.All)
	if err != nil {
		return nil, fmt.Errorf("scope %w", err)
	}
	fields := filter.FieldsOf(conditions)
	if slices.Contains(fields, event.Payload) {
		return nil, errors.New("a scope cannot read payloads: have it name another field, such as username")
	}
	if i := slices.IndexFunc(fields, event.Field.IsProperty); i >= 0 {
		return nil, fmt.Errorf("a scope cannot read the property %s, which changes over time: have it name a field of the rows, such as user", fields[i])
	}
	return conditions, nil
}
