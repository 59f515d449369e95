package query

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// shapingKeys, folded, say how a panel shows its rows.
var shapingKeys = []string{
	"view", "limit", "measure", "groupby", "minsamples", "having", "baseline", "against", "periods", "periodseconds", "messages", "emptytext", "monthsback", "uptimetarget",
}

// ForItsRows asks for all the rows of the same query, without what shapes its numbers.
func (r Request) ForItsRows() (Request, error) {
	var keys map[string]json.RawMessage
	if err := lenient.Unmarshal(r.JSON, &keys); err != nil {
		return r, err
	}
	maps.DeleteFunc(keys, func(key string, _ json.RawMessage) bool { return slices.Contains(shapingKeys, lenient.Fold(key)) })
	keys["view"], keys[Limit.Name] = json.RawMessage(strconv.Quote(string(answer.Rows))), json.RawMessage(strconv.Itoa(r.RowLimit))
	var err error
	r.JSON, err = json.Marshal(keys)
	return r, err
}
