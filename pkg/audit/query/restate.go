package query

import (
	"encoding/json"
	"maps"

	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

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
