package delivery

import (
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// ClockSkew is how far apart the clocks of a cluster's nodes are taken to be.
const ClockSkew = timegrid.Minute

// Fields are those that make a delivery.
var Fields = []event.Field{event.MessageID, event.Subscriber, event.QoS}

type pairing struct{ *query.Run }

// source selects a row for each delivery that starts in a window: at_time, at_ms, the columns, message, subscriber
// and, if asked for, first_ack_ms, which is NULL unless an ack came in time. It reads one ack window past each
// end, which makes a window's rows independent of its neighbours.
type source func(window mapper.Window, columns []sqlgen.Expr, withAcks bool) sqlgen.Expr

// deliveries follows the definition. It reads only the given pairs of message and subscriber, if there are any.
func (r pairing) deliveries(pairs []string, window mapper.Window, columns []sqlgen.Expr, withAcks bool) sqlgen.Expr {
	sent, acks := r.Reader.Of(event.Delivered), r.Reader.Of(event.Acked)
	message, subscriber := sent.Value(event.MessageID), sent.Value(event.Subscriber)
	// Filters read the starting row, so they wait until it is found. Those on the pair itself cannot change which
	// row that is, and narrow both scans.
	onPair, onStart := r.ConditionsOn(event.MessageID, event.Subscriber, event.ClientID)
	ackWindow := sqlgen.Int(r.AckWindow)

	// Of two rows in one millisecond, the one with the higher QoS starts the delivery.
	previous := sqlgen.Format("lag(%s) OVER (PARTITION BY %s, %s ORDER BY %s, %s DESC)", sent.Millis(), message, subscriber, sent.Millis(), sent.Value(event.QoS))
	sends := sqlgen.Subquery(sent.Select(window.Widened(r.AckWindow, 0),
		sqlgen.And(sent.Value(event.QoS)+" > 0", message+" IS NOT NULL", subscriber+" IS NOT NULL", sent.Where(onPair...), isAmong(pairs, message, subscriber)),
		sent.Projection(columns...), sqlgen.As(message, "message"), sqlgen.As(subscriber, "subscriber"), sqlgen.As(sent.Where(onStart...), "wanted"), sqlgen.As(previous, "previous_ms")), "sends")
	starts := sqlgen.Format("wanted AND at_ms >= %s AND (previous_ms IS NULL OR previous_ms < at_ms - %s)", window.Start(), ackWindow)
	selected := sqlgen.List(mapper.Projected(columns), "message", "subscriber")
	if !withAcks {
		return sqlgen.Format("SELECT %s\nFROM %s\nWHERE %s", selected, sends, starts)
	}
	acknowledgements := acks.Select(window.Widened(0, r.AckWindow),
		sqlgen.And(acks.Where(onPair...), isAmong(pairs, acks.Value(event.MessageID), acks.Value(event.Subscriber))),
		sqlgen.As(acks.Millis(), "ack_ms"), sqlgen.As(acks.Value(event.MessageID), "ack_message"), sqlgen.As(acks.Value(event.Subscriber), "ack_subscriber"))
	return sqlgen.Format(`SELECT %s, min(ack_ms) AS first_ack_ms
FROM %s LEFT JOIN %s ON ack_message = message AND ack_subscriber = subscriber AND ack_ms >= at_ms AND ack_ms <= at_ms + %s
WHERE %s
GROUP BY %s`, selected, sends, sqlgen.Subquery(acknowledgements, "acks"), ackWindow, starts, selected)
}

// FirstPending is the start of the earliest delivery whose ack window may be open.
func FirstPending(r *query.Run) int64 { return r.PendingFrom(r.AckWindow) }

// settled holds for the deliveries whose ack window has passed.
func (r pairing) settled(window mapper.Window) sqlgen.Expr { return r.Settled(window, r.AckWindow) }

// pending is the notice of the deliveries that are not settled. isCounted is set if the tally has their number.
func (r pairing) pending(all rollup.Tally, isCounted bool) answer.Notice {
	const text = "Deliveries of the last %d seconds "
	if r.Measure.Name == deliveryRatioMeasure.Name {
		return answer.Inform(answer.Pending, text+"may still be acknowledged, so they and the losses of that time are left out.", r.AckWindow/timegrid.Second).If(r.Span.To > FirstPending(r.Run))
	}
	if isCounted && r.View != answer.Rows {
		return answer.Inform(answer.Pending, text+"(%d) may still be acknowledged, and count neither way.", r.AckWindow/timegrid.Second, all.NoticeCount).If(all.NoticeCount > 0)
	}
	return answer.Inform(answer.Pending, text+"may still be acknowledged, and are left out.", r.AckWindow/timegrid.Second).If(r.Span.To > FirstPending(r.Run))
}
