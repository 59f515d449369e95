package delivery

import (
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// AckRatio is the share of deliveries that were acknowledged.
var AckRatio = &query.Question{
	Name: "ackRatio", Title: "Ack ratio", Events: event.Delivered,
	Meaning: "Of the QoS 1 and 2 messages that the broker sent to subscribers (delivered), the share that they confirmed in time (acked). " +
		"Resends count once. Its rows are the unacked ones.",
	Offer: query.Offer{
		Views: []answer.View{answer.Series, answer.Totals, answer.Rows, answer.Traits},
		Measures: []rollup.Measure{
			{Name: "ratio", Title: "Ack ratio", Meaning: "Acked deliveries as a share of acked and unacked ones.", Unit: event.Fraction, Per: rollup.PerWhole, LowIsBad: true},
			{Name: "deliveries", Title: "Deliveries", Meaning: "Deliveries whose ack window has passed: acked plus unacked.", Shows: rollup.Whole},
			{Name: "acked", Title: "Acked", Meaning: "Deliveries that were acknowledged within the window."},
			{Name: "unacked", Title: "Unacked", Meaning: "Deliveries that were not acknowledged within the window.", Shows: rollup.Remainder},
			{Name: "pending", Title: "Pending", Meaning: "Deliveries whose ack window is still open. They count in no other measure.", Shows: rollup.NoticeCount},
			deliveryRatioMeasure,
		},
		Options: []query.Option{query.Limit, query.Order, query.Timezone, query.MinSamples, query.AckWindow},
	},
	Vocabulary:   query.Vocabulary{OwnValues: map[event.Field][]string{event.QoS: {"1", "2"}}},
	Requirements: query.Requirements{Needs: Fields, Joins: event.Acked},
	Method: query.Method{
		Population: acknowledgements,
		CountsUntil: func(r *query.Run) int64 {
			if r.Measure.IsRatio() || r.Measure.Shows == rollup.NoticeCount {
				return r.Session.Now
			}
			return FirstPending(r)
		},
		Variant: func(q query.Query) *query.Question {
			if q.Measure.Name != deliveryRatioMeasure.Name {
				return q.Question
			}
			withLosses := *q.Question
			withLosses.Joins, withLosses.JoinsNeed = event.Acked|event.DeliveryDropped, []event.Field{event.Reason, event.QoS}
			withLosses.AlsoInWhole, withLosses.Population = event.DeliveryDropped, acknowledgementsAndLosses
			return &withLosses
		},
	},
}

var deliveryRatioMeasure = rollup.Measure{
	Name: "deliveryRatio", Title: "Delivery ratio", Unit: event.Fraction, Per: rollup.PerWhole, LowIsBad: true,
	Meaning: "Acked deliveries as a share of deliveries plus the QoS 1 and 2 messages that were lost on their way to a subscriber. Both cover the time whose ack window has passed.",
}

// acknowledgements has a row for each delivery: in the numerator if it was acked, in the remainder if it was not, and in
// the notice while it is pending.
func acknowledgements(q *query.Run) rollup.Population {
	r := pairing{q}
	rows := r.population(func(deliveries source) rollup.Source {
		return func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
			settled := r.settled(window)
			return sqlgen.Format("SELECT %s, %s\nFROM %s", mapper.Projected(columns),
				rollup.Flags(sqlgen.And(settled, "first_ack_ms IS NOT NULL"), sqlgen.And(settled, "first_ack_ms IS NULL"), sqlgen.Unless(settled)),
				sqlgen.Subquery(deliveries(window, columns, true), "deliveries"))
		}
	})
	rows.Listed, rows.Shared = rollup.InRemainder, rows.SharedBy(event.Subscriber, event.ClientID)
	rows.Caveats = func(all rollup.Tally) []answer.Notice {
		return []answer.Notice{r.pending(all, true).If(r.Measure.Shows != rollup.NoticeCount)}
	}
	return rows
}

// acknowledgementsAndLosses adds to the remainder the messages that were lost before they could be delivered.
func acknowledgementsAndLosses(r *query.Run) rollup.Population {
	rows, dropped := acknowledgements(r), r.Reader.Of(event.DeliveryDropped)
	lost := sqlgen.And(dropped.Where(r.Conditions...), dropped.Where(filter.Is(event.Class, event.Loss)), dropped.Value(event.QoS)+" > 0")
	losses := rollup.SelectionOnce(dropped, lost, sqlgen.False)
	// A loss counts only as late as the deliveries beside it do.
	all := losses.Rows
	losses.Margin.After, losses.Rows = r.AckWindow, func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Format("SELECT *\nFROM %s\nWHERE %s", sqlgen.Subquery(all(window, columns), "losses"), pairing{r}.settled(window))
	}
	rows.Plus = &losses
	return rows
}
