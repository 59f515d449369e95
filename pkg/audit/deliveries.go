package audit

import (
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

const defaultAckWindowSeconds = 60

var ackRatio = Question{
	Name: "ackRatio", Title: "Ack ratio", Events: event.Delivered,
	Meaning: "Of the QoS 1 and 2 messages that the broker sent to subscribers, those acknowledged in time. Resends count once. Rows are the unacknowledged ones.",
	Views:   []View{Series, Totals, Rows},
	Measures: []Measure{
		{Name: "ratio", Meaning: "Acked deliveries as a share of acked and unacked ones.", Unit: Fraction, numerator: counted, divisor: byWhole, success: true},
		{Name: "deliveries", Meaning: "Deliveries whose ack window has passed: acked plus unacked.", numerator: whole},
		{Name: "acked", Meaning: "Deliveries that were acknowledged within the window.", numerator: counted},
		{Name: "unacked", Meaning: "Deliveries that were not acknowledged within the window.", numerator: func(t tally) int64 { return t.others }},
		pendingMeasure,
	},
	Options: []Option{limitOption, orderOption, timezoneOption, minSamplesOption, {
		Name: "ackWindowSeconds", Title: "Ack window", Kind: NumberOption, Default: strconv.Itoa(defaultAckWindowSeconds), Views: []View{Series, Totals, Rows},
		Meaning: "The seconds that a subscriber has to acknowledge a delivery. A resend within this time is not a new delivery.",
	}},
	needs:      []event.Field{event.MessageID, event.Subscriber, event.QoS},
	joins:      event.Acked,
	population: deliveries,
}

var pendingMeasure = Measure{
	Name: "pending", Meaning: "Deliveries whose ack window is still open. They count in no other measure.",
	numerator: func(t tally) int64 { return t.flagged },
}

// deliveries has a row for each delivery: counted if it was acked, other if it was not, flagged while it is pending.
// It reads one ack window past each end of a span, which makes a span's rows independent of its neighbours.
func deliveries(r *run) population {
	sent, acks := r.reader, r.reader.Of(event.Acked)
	message, subscriber := sent.Value(event.MessageID), sent.Value(event.Subscriber)
	// Filters read the starting row, so they wait until it is found. Those on the pair itself cannot change which
	// row that is, and narrow both scans.
	onPair, onStart := partition(r.conditions, func(c filter.Condition) bool {
		return c.Field == event.MessageID || c.Field == event.Subscriber || c.Field == event.ClientID
	})
	window := sqlgen.Int(r.ackWindow)
	firstPending := r.now - r.ackWindow
	settled := "at_ms < " + sqlgen.Int(firstPending)
	if r.view == Rows && r.span.To > firstPending {
		r.notify(inform(Pending, "Deliveries of the last %d seconds may still be acknowledged, and are not listed.", r.ackWindow/slice.Second))
	}

	found := population{reader: sent, listed: otherColumn}
	found.rows = func(span slice.Span, columns []sqlgen.Expr) sqlgen.Expr {
		// Of two rows in one millisecond, the one with the higher QoS starts the delivery.
		sends := sqlgen.Format(`SELECT %s, %s AS message, %s AS subscriber, %s AS wanted,
lag(%s) OVER (PARTITION BY %s, %s ORDER BY %s, %s DESC) AS previous_ms
FROM %s
WHERE %s`,
			projection(sent, columns), message, subscriber, sent.Where(onStart...),
			sent.Millis(), message, subscriber, sent.Millis(), sent.Value(event.QoS),
			sent.Identifier(),
			sqlgen.And(sent.During(slice.Span{From: span.From - r.ackWindow, To: span.To}), sent.Is(event.Delivered),
				sent.Value(event.QoS)+" > 0", message+" IS NOT NULL", subscriber+" IS NOT NULL", sent.Where(onPair...)))
		acknowledgements := sqlgen.Format("SELECT %s AS ack_ms, %s AS ack_message, %s AS ack_subscriber\nFROM %s\nWHERE %s",
			acks.Millis(), acks.Value(event.MessageID), acks.Value(event.Subscriber), acks.Identifier(),
			sqlgen.And(acks.During(slice.Span{From: span.From, To: span.To + r.ackWindow}), acks.Is(event.Acked), acks.Where(onPair...)))
		return sqlgen.Format(`SELECT %s, %s
FROM (
%s
) sends LEFT JOIN (
%s
) acks ON ack_message = message AND ack_subscriber = subscriber AND ack_ms >= at_ms AND ack_ms <= at_ms + %s
WHERE wanted AND at_ms >= %s AND (previous_ms IS NULL OR previous_ms < at_ms - %s)
GROUP BY %s, message, subscriber`,
			projected(len(columns)), flags(sqlgen.And(settled, "count(ack_ms) > 0"), sqlgen.And(settled, "count(ack_ms) = 0"), sqlgen.Unless(settled)),
			sends, acknowledgements, window, sqlgen.Int(span.From), window, projected(len(columns)))
	}
	if r.measure.Name != pendingMeasure.Name {
		found.flagNotice = func(pending int64) Notice {
			return inform(Pending, "Deliveries of the last %d seconds (%d) may still be acknowledged, and count neither way.", r.ackWindow/slice.Second, pending)
		}
	}
	return found
}
