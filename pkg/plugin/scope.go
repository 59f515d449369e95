package plugin

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// parseScope reads a list of filters. An error in one of them is marked filters[0], filters[1] and so on, as in a query.
func parseScope(saved json.RawMessage) ([]filter.Condition, error) {
	if saved = lenient.Unwrapped(saved); len(saved) == 0 {
		return nil, nil
	}
	var filters lenient.List[filter.Filter]
	if err := json.Unmarshal(saved, &filters); err != nil {
		return nil, lenient.At("scope", fmt.Errorf(`cannot read the scope (%w): give a list of filters, such as [{"field": "username", "op": "=", "values": ["tenant-a"]}]`, err))
	}
	conditions, err := filter.Parse(filters, event.All)
	if err != nil {
		if err = fmt.Errorf("scope %w", err); len(lenient.Problems(err)) == 0 {
			return nil, lenient.At("scope", err)
		}
	}
	for i, one := range filters {
		// In a query such a filter is off. Here that would show every tenant.
		if len(one.Values) == 0 {
			err = errors.Join(err, lenient.At(fmt.Sprintf("filters[%d]", i), fmt.Errorf("the scope's filter on %q has no values: give it some, or remove it", one.Field)))
		}
	}
	for _, condition := range conditions {
		for _, field := range condition.Fields() {
			err = errors.Join(err, lenient.At(condition.Key, refuseInScope(field)))
		}
	}
	if err != nil {
		return nil, err
	}
	return conditions, nil
}

// refuseInScope is nil for a field that a scope may name.
func refuseInScope(field event.Field) error {
	switch {
	case field == event.Payload:
		return errors.New("a scope cannot read payloads: have it name another field, such as username")
	case field.IsProperty():
		return fmt.Errorf("a scope cannot read the property %s, which changes over time: have it name a field of the rows, such as user", field)
	}
	return nil
}
