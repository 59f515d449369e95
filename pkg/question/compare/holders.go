package compare

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Where no client had a firmware yet, its having no rows says nothing of how many are usual.

// holders say in which earlier spans some client had the properties that a query filters and groups by. A nil one says
// that it did in all.
type holders struct {
	spans  []*span
	owners []*holder
}

// holder is about one of a row's clients.
type holder struct {
	*state.Projection
	// grouped are the places of its labels among a group's.
	grouped []int
	values  intern.Table
	// had is by span, and then by the number of some labels. It is empty where no client passed the filters.
	had [][]bool
}

// asProperty gives the property that a field is or, for a row's attribute, stands for. It is blank for any other.
func asProperty(r *query.Run, field event.Field) event.Field {
	if property := event.PropertyOf(event.ClientID, field); field.Pattern() == event.Attribute && r.Reader.StoredOn(property) != 0 {
		return property
	} else if field.IsProperty() {
		return field
	}
	return ""
}

func (c *comparison) holderOf(owner event.Field) *holder {
	found := &holder{had: make([][]bool, len(c.spans))}
	var conditions []filter.Condition
	var fields []event.Field
	for _, condition := range slices.Concat(c.Conditions, c.OnProperties) {
		if condition.Field = asProperty(c.Run, condition.Field); condition.Field.Owner() == owner && condition.Others == nil {
			conditions = append(conditions, condition)
		}
	}
	for place, field := range c.GroupBy {
		if property := asProperty(c.Run, field); property.Owner() == owner {
			found.grouped, fields = append(found.grouped, place), append(fields, property)
		}
	}
	if conditions == nil && fields == nil {
		return nil
	}
	found.Projection = state.Project(conditions, fields, nil)
	return found
}

// readHolders follows the fleet through the earlier spans, unless their rows already show that there were such clients.
func (c *comparison) readHolders(ctx context.Context, areMany bool) (*holders, error) {
	found, reach, isGrouped := &holders{spans: c.spans}, timegrid.Span{From: state.Never}, false
	for _, owner := range event.Owners {
		if one := c.holderOf(owner); one != nil {
			found.owners, isGrouped = append(found.owners, one), isGrouped || one.grouped != nil
		}
	}
	for _, one := range c.spans[1:] {
		if isGrouped || areMany || !one.matched {
			reach = timegrid.Span{From: min(reach.From, one.From), To: max(reach.To, one.To)}
		}
	}
	if found.owners == nil || reach.Empty() {
		return nil, nil
	}
	fleet, err := c.State().Open(ctx, state.Request{Span: reach, InParts: true})
	if err != nil {
		return nil, err
	}
	key := []byte{}
	return found, fleet.Each(ctx, func(client *state.History) {
		for i := range client.Sessions {
			one := &client.Sessions[i]
			for _, owner := range found.owners {
				if subject := (state.Subject{Connect: one.Connect()}); owner.Keeps(subject) {
					key = rollup.AppendKey(key[:0], owner.Labels(subject))
					owner.note(owner.values.Number(key), one.Tenure(), c.spans)
				}
			}
		}
	})
}

func (h *holder) note(value uint32, during timegrid.Span, spans []*span) {
	for place, one := range spans {
		if place > 0 && !during.Within(one.Span).Empty() {
			h.had[place] = append(h.had[place], make([]bool, max(int(value)+1-len(h.had[place]), 0))...)
			h.had[place][value] = true
		}
	}
}

// passIn reports whether any client passed the filters in a span.
func (h *holders) passIn(place int) bool {
	return h == nil || h.spans[place].matched || !slices.ContainsFunc(h.owners, func(one *holder) bool { return one.had[place] == nil })
}

// blank takes away a group's totals of the spans in which no client had its properties, and reports whether it did.
func (h *holders) blank(key []byte, totals []rollup.Reading) (isBlanked bool) {
	if h == nil {
		return false
	}
	labels := rollup.LabelsOf(key)
	for _, owner := range h.owners {
		own := make([]string, len(owner.grouped))
		for i, place := range owner.grouped {
			own[i] = labels[place]
		}
		// Lacking a property is nothing new.
		isValue, value := slices.ContainsFunc(own, func(label string) bool { return label != answer.NoValue }), int(owner.values.Find([]byte(rollup.KeyOf(own))))
		for place := 1; place < len(totals); place++ {
			isHeld := h.passIn(place) && (!isValue || value < len(owner.had[place]) && owner.had[place][value])
			if !isHeld && !totals[place].HasRows && !totals[place].Listed {
				totals[place], isBlanked = rollup.Reading{}, true
			}
		}
	}
	return isBlanked
}
