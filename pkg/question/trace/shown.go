package trace

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/counting"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// A fate's further columns are those of its first row. One that has no row shows what all rows of its message share.

func (r tracer) storedFields() []event.Field {
	return slices.DeleteFunc(slices.Clone(r.Show), event.Field.IsProperty)
}

// storedValues are texts. The client of a denied publish is its publisher.
func (r tracer) storedValues(reader mapper.Reader) []sqlgen.Expr {
	return sqlgen.Each(r.storedFields(), func(field event.Field) sqlgen.Expr {
		if reader.Events == event.Authorized {
			field = counting.Publishes.StandIn.Aliases.Of(field)
		}
		return sqlgen.AsText(reader.Value(field))
	})
}

var isOfMessage = event.OneOf(event.TopicLevel, event.TopicShape, event.PublisherUsername, event.Payload, event.PayloadSize)

// storedOfMessage are aggregates.
func (r tracer) storedOfMessage(reader mapper.Reader) []sqlgen.Expr {
	values := r.storedValues(reader)
	for i, field := range r.storedFields() {
		if !isOfMessage(field) {
			values[i] = sqlgen.AsText("NULL")
		}
	}
	return ofFirstRow(reader.Millis(), values)
}

// ofFirstRow are aggregates that give some texts of a group's oldest row.
func ofFirstRow(millis sqlgen.Expr, texts []sqlgen.Expr) (aggregates []sqlgen.Expr) {
	oldest := mapper.Newest("(0 - "+millis+")", texts)
	for i := range texts {
		aggregates = append(aggregates, mapper.OfNewest(oldest, i))
	}
	return aggregates
}

func (f fate) owner(field event.Field) []byte {
	client := f.subscriber
	if field == event.Publisher || field == event.ClientID && client == nil {
		client = f.publisher
	}
	if client == nil {
		return nil
	}
	return []byte(*client)
}

// withShown widens the table of some fates, which are newest first.
func (r tracer) withShown(ctx context.Context, table *answer.Table, found []fate) (_ *answer.Table, err error) {
	table.Widen(r.storedFields(), func(i int) db.Row { return found[i].stored })
	properties := slices.DeleteFunc(slices.Clone(r.Show), func(field event.Field) bool { return !field.IsProperty() })
	var resolver *state.Resolver
	if len(properties) > 0 && len(found) > 0 {
		span := timegrid.Span{From: found[len(found)-1].at, To: found[0].at + 1}
		if resolver, err = (state.Join{Source: r.State()}).For(event.Messages, properties...).Open(ctx, span); err != nil {
			return nil, err
		}
	}
	var unconnected state.Unconnected
	table.Widen(properties, func(i int) db.Row {
		resolved := resolver.Of(found[i].at, found[i].owner)
		unconnected.Add(resolved)
		return resolved.Values
	})
	if len(r.OnProperties) == 0 {
		r.Notify(unconnected.Notices("rows")...)
	}
	return table, nil
}
