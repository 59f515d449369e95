package audit

import (
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

const defaultAckWindowSeconds = 60

var ackWindowOption = Option{
	Name: "ackWindowSeconds", Title: "Ack window", Kind: NumberOption, Default: strconv.Itoa(defaultAckWindowSeconds), Views: []View{Series, Totals, Rows, Trace},
	Meaning: "The seconds that a subscriber has to acknowledge a delivery. A resend within this time is not a new delivery.",
}

var deliveryFields = []event.Field{event.MessageID, event.Subscriber, event.QoS}

// deliverySource selects a row for each delivery that starts in a span: at_time, at_ms, the columns, message, subscriber
// and, if asked for, first_ack_ms, which is NULL unless an ack came within the window. It reads one window past each
// end of the span, which makes a span's rows independent of its neighbours.
type deliverySource func(span slice.Span, columns []sqlgen.Expr, withAcks bool) sqlgen.Expr

// deliveries follows the definition. It reads only the given pairs of message and subscriber, if there are any.
func (r *run) deliveries(pairs []string) deliverySource {
	return func(span slice.Span, columns []sqlgen.Expr, withAcks bool) sqlgen.Expr {
		return r.deliveriesOf(pairs, span, columns, withAcks)
	}
}

func (r *run) deliveriesOf(pairs []string, span slice.Span, columns []sqlgen.Expr, withAcks bool) sqlgen.Expr {
	sent, acks := r.reader.Of(event.Delivered), r.reader.Of(event.Acked)
	message, subscriber := sent.Value(event.MessageID), sent.Value(event.Subscriber)
	// Filters read the starting row, so they wait until it is found. Those on the pair itself cannot change which
	// row that is, and narrow both scans.
	onPair, onStart := r.conditionsOn(event.MessageID, event.Subscriber, event.ClientID)
	window := sqlgen.Int(r.ackWindow)

	// Of two rows in one millisecond, the one with the higher QoS starts the delivery.
	previous := sqlgen.Format("lag(%s) OVER (PARTITION BY %s, %s ORDER BY %s, %s DESC)", sent.Millis(), message, subscriber, sent.Millis(), sent.Value(event.QoS))
	sends := subquery(rowsOf(sent, span.Widened(r.ackWindow, 0),
		sqlgen.And(sent.Value(event.QoS)+" > 0", message+" IS NOT NULL", subscriber+" IS NOT NULL", sent.Where(onPair...), isAmong(pairs, message, subscriber)),
		projection(sent, columns), named(message, "message"), named(subscriber, "subscriber"), named(sent.Where(onStart...), "wanted"), named(previous, "previous_ms")), "sends")
	starts := sqlgen.Format("wanted AND at_ms >= %s AND (previous_ms IS NULL OR previous_ms < at_ms - %s)", sqlgen.Int(span.From), window)
	selected := sqlgen.List(projected(len(columns)), "message", "subscriber")
	if !withAcks {
		return sqlgen.Format("SELECT %s\nFROM %s\nWHERE %s", selected, sends, starts)
	}
	acknowledgements := rowsOf(acks, span.Widened(0, r.ackWindow),
		sqlgen.And(acks.Where(onPair...), isAmong(pairs, acks.Value(event.MessageID), acks.Value(event.Subscriber))),
		named(acks.Millis(), "ack_ms"), named(acks.Value(event.MessageID), "ack_message"), named(acks.Value(event.Subscriber), "ack_subscriber"))
	return sqlgen.Format(`SELECT %s, min(ack_ms) AS first_ack_ms
FROM %s LEFT JOIN %s ON ack_message = message AND ack_subscriber = subscriber AND ack_ms >= at_ms AND ack_ms <= at_ms + %s
WHERE %s
GROUP BY %s`, selected, sends, subquery(acknowledgements, "acks"), window, starts, selected)
}

// firstPending is the start of the earliest delivery whose window may be open. It moves by whole seconds, so that
// viewers who refresh together send the same statement.
func (r *run) firstPending() int64 { return slice.RoundDown(r.now, slice.Second) - r.ackWindow }

// settled holds for a span's deliveries whose window has passed.
func (r *run) settled(span slice.Span) sqlgen.Expr {
	if span.To <= r.firstPending() {
		return sqlgen.True
	}
	return "at_ms < " + sqlgen.Int(r.firstPending())
}

func (r *run) pendingNotices(all tally) []Notice {
	if r.view == Rows {
		return r.mayBePending()
	}
	return noticeIf(all.flagged, inform(Pending, "Deliveries of the last %d seconds (%d) may still be acknowledged, and count neither way.", r.ackWindow/slice.Second, all.flagged))
}

// mayBePending is the notice for where pending deliveries are not counted.
func (r *run) mayBePending() []Notice {
	if r.span.To <= r.firstPending() {
		return nil
	}
	return []Notice{inform(Pending, "Deliveries of the last %d seconds may still be acknowledged, and are left out.", r.ackWindow/slice.Second)}
}
