package trace

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/listing"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/delivery"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// listEvidence answers with the broker's rows behind the fates, wherever in time they lie: those of the messages, the
// refusals, and the disconnects that followed an unacked delivery.
func (r tracer) listEvidence(ctx context.Context, found []fate) error {
	reader := r.Reader.Of(event.Messages | event.Authorized | event.Disconnected)
	var ids, subscribers, gone, refused []string
	var lives, refusals, endings []timegrid.Span
	for _, one := range found {
		if one.outcome == event.OutcomeDenied {
			refusals, refused = append(refusals, timegrid.Span{From: one.at, To: one.at + 1}), append(refused, text(one.publisher))
			continue
		}
		ids, lives = append(ids, one.message), append(lives, one.life().Widened(delivery.ClockSkew, r.AckWindow))
		if one.subscriber != nil {
			subscribers = append(subscribers, *one.subscriber)
		}
		if one.disconnected != 0 {
			gone, endings = append(gone, text(one.subscriber)), append(endings, timegrid.Span{From: one.disconnected, To: one.disconnected + 1})
		}
	}
	parts, whole := []sqlgen.Expr{sqlgen.False}, timegrid.Span{}
	add := func(kinds event.Kinds, spans []timegrid.Span, where ...sqlgen.Expr) {
		if spans = timegrid.Few(spans); len(spans) == 0 {
			return
		}
		if whole.Empty() {
			whole = spans[0]
		}
		whole = timegrid.Span{From: min(whole.From, spans[0].From), To: max(whole.To, spans[len(spans)-1].To)}
		parts = append(parts, sqlgen.And(reader.Is(kinds), reader.DuringAny(spans), sqlgen.And(where...)))
	}
	add(event.Messages, lives, reader.Where(isOneOf(event.MessageID, ids)), sqlgen.Or(reader.Is(event.AboutPublisher), reader.Where(isOneOf(event.Subscriber, subscribers))))
	add(event.Authorized, refusals, r.isDeniedPublish(), reader.Where(isOneOf(event.ClientID, refused)))
	add(event.Disconnected, endings, reader.Where(isOneOf(event.ClientID, gone)))
	if whole.Empty() {
		return nil
	}
	table, err := listing.Newest(ctx, r.Session, rollup.Selection(reader, sqlgen.Alternatives(parts...), sqlgen.True), whole, r.RowLimit, r.Result)
	if err == nil {
		r.Result.SetTable(table, r.Ascending)
	}
	return err
}

// life runs from a message's publish to its last event for the subscriber.
func (f fate) life() timegrid.Span {
	return timegrid.Span{From: min(cmp.Or(f.received, f.at), f.at), To: max(f.at, f.lastSend, f.acked, f.dropped) + 1}
}

func isOneOf(field event.Field, values []string) filter.Condition {
	return filter.Is(field, slices.Compact(slices.Sorted(slices.Values(values)))...)
}
