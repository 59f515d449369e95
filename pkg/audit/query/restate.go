package query

import (
	"encoding/json"
	"maps"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// ForItsRows asks for all the rows of the same query, without what shapes its numbers.
func (r Request) ForItsRows() (Request, error) {
	return r.with(map[string]any{"view": answer.Rows, Limit.Name: r.RowLimit, "measure": nil, "groupBy": nil},
		MinSamples, Having, Beside, Baseline, against, periods, period, Messages, EmptyText, MonthsBack, UptimeTarget)
}

// with changes some keys and drops others, however they are spelt.
func (r Request) with(changes map[string]any, dropped ...Option) (_ Request, err error) {
	var saved map[string]json.RawMessage
	if err = lenient.Unmarshal(r.JSON, &saved); err != nil {
		return r, err
	}
	gone, keys := map[string]bool{}, maps.Clone(changes)
	for name := range changes {
		gone[lenient.Fold(name)] = true
	}
	for _, option := range dropped {
		gone[lenient.Fold(option.Name)] = true
	}
	for name, value := range saved {
		if !gone[lenient.Fold(name)] {
			keys[name] = value
		}
	}
	r.JSON, err = json.Marshal(keys)
	return r, err
}
