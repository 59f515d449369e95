package audit

import (
	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

var ackRatio = Question{
	Name: "ackRatio", Title: "Ack ratio", Events: event.Delivered,
	Meaning: "Of the QoS 1 and 2 messages that the broker sent to subscribers (delivered), those that the subscriber confirmed in time (acked). " +
		"Resends count once. Rows are the unacknowledged ones.",
	Views: []View{Series, Totals, Rows},
	Measures: []Measure{
		{Name: "ratio", Title: "Ack ratio", Meaning: "Acked deliveries as a share of acked and unacked ones.", Unit: event.Fraction, numerator: ofCounted, divisor: byWhole, success: true},
		{Name: "deliveries", Title: "Deliveries", Meaning: "Deliveries whose ack window has passed: acked plus unacked.", numerator: ofWhole},
		{Name: "acked", Title: "Acked", Meaning: "Deliveries that were acknowledged within the window.", numerator: ofCounted},
		{Name: "unacked", Title: "Unacked", Meaning: "Deliveries that were not acknowledged within the window.", numerator: ofOthers},
		{Name: "pending", Title: "Pending", Meaning: "Deliveries whose ack window is still open. They count in no other measure.", numerator: ofFlagged},
		deliveryRatioMeasure,
	},
	Options:    []Option{limitOption, orderOption, timezoneOption, minSamplesOption, ackWindowOption},
	needs:      deliveryFields,
	joins:      event.Acked,
	population: acknowledgements,
	variant: func(q query) *Question {
		if q.measure.Name != deliveryRatioMeasure.Name {
			return q.question
		}
		withLosses := *q.question
		withLosses.joins, withLosses.joinsNeed = event.Acked|event.DeliveryDropped, []event.Field{event.Reason, event.QoS}
		withLosses.alsoInWhole, withLosses.population = event.DeliveryDropped, acknowledgementsAndLosses
		return &withLosses
	},
}

var deliveryRatioMeasure = Measure{
	Name: "deliveryRatio", Title: "Delivery ratio", Unit: event.Fraction, numerator: ofCounted, divisor: byWhole, success: true,
	Meaning: "Acked deliveries as a share of deliveries plus the QoS 1 and 2 messages that were lost on their way to a subscriber.",
}

// acknowledgements has a row for each delivery: counted if it was acked, other if it was not, flagged while it is pending.
func acknowledgements(r *run) population {
	found := r.overDeliveries(func(deliveries deliverySource) rowSource {
		return func(span slice.Span, columns []sqlgen.Expr) sqlgen.Expr {
			settled := r.settled(span)
			return sqlgen.Format("SELECT %s, %s\nFROM %s", projected(len(columns)),
				flags(sqlgen.And(settled, "first_ack_ms IS NOT NULL"), sqlgen.And(settled, "first_ack_ms IS NULL"), sqlgen.Unless(settled)),
				subquery(deliveries(span, columns, true), "deliveries"))
		}
	})
	found.listed = otherColumn
	if r.measure.numerator != ofFlagged {
		found.caveats = r.pendingNotices
	}
	found.shared = r.bySubscriber(found)
	return found
}

// acknowledgementsAndLosses adds, as others, the messages that were lost before they could be delivered.
func acknowledgementsAndLosses(r *run) population {
	found, dropped := acknowledgements(r), r.reader.Of(event.DeliveryDropped)
	lost := sqlgen.And(dropped.Where(r.conditions...), dropped.Where(is(event.Class, event.Loss)), dropped.Value(event.QoS)+" > 0")
	found.plus = new(selection(dropped, lost, sqlgen.False))
	return found
}
