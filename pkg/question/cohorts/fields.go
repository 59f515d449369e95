package cohorts

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// mostAttributes bounds the work, as each is looked for in every client's JSON.
const mostAttributes = 50

// fieldsToTry puts in the place of event.Attribute each attribute that any client has, the most common first.
func (c *census) fieldsToTry(r *query.Run, bases []event.Field) []event.Field {
	place := slices.Index(bases, event.Attribute)
	if place < 0 {
		return bases
	}
	texts, uses := c.count(state.AllAttributes), map[string]int64{}
	for number, having := range texts.byValue {
		var members map[string]any
		_ = json.Unmarshal(texts.values.Text(uint32(number)), &members) // Broken JSON names no attribute.
		for name, value := range members {
			if _, isText := value.(string); isText && name != "" && !strings.ContainsRune(name, 0) {
				uses[name] += having.clients
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(cmp.Compare(uses[b], uses[a]), cmp.Compare(a, b)) })
	r.Notify(answer.Warn(answer.Truncated, "Only the most common attributes are tried, %d at most. Group the totals by any other.", mostAttributes).If(len(names) > mostAttributes))
	fields := slices.Delete(slices.Clone(bases), place, place+1)
	for _, name := range names[:min(len(names), mostAttributes)] {
		fields = append(fields, event.AttributeNamed(name))
	}
	return fields
}
