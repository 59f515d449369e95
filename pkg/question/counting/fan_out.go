package counting

import (
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

var fanOut = rollup.Measure{
	Name: "fanOut", Title: "Fan-out", Statistic: rollup.SampleSum, Per: rollup.PerNumerator,
	Meaning: "The subscribers that the broker sent a message to within a minute, on average. A resend does not count again.",
}

const (
	fanOutWindow = timegrid.Minute
	// clockSlack allows for a subscriber's node whose clock is behind the publisher's.
	clockSlack = 5 * timegrid.Second
)

// withFanOut offers that measure, which reads deliveries too, and for which nothing can stand in.
func withFanOut(publishes *query.Question) *query.Question {
	publishes.Measures = append(publishes.Measures, fanOut)
	publishes.Variant = func(q query.Query) *query.Question {
		if q.Measure != fanOut {
			return q.Question
		}
		joined := *q.Question
		joined.Joins, joined.JoinsNeed, joined.Needs = event.Delivered, []event.Field{event.MessageID, event.Subscriber}, []event.Field{event.MessageID}
		joined.StandIn, joined.Population = nil, reachedSubscribers
		return &joined
	}
	return publishes
}

// reachedSubscribers has a row for each publish, whose sample is its subscribers. Filters and groups read the publish.
func reachedSubscribers(r *query.Run) rollup.Population {
	sent, margin := r.Reader.Of(event.Delivered), fetch.Margin{Before: clockSlack, After: fanOutWindow}
	rows := func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
		message := r.Reader.Value(event.MessageID)
		published := r.Reader.Select(window, sqlgen.And(r.Where(), message+" IS NOT NULL"), r.Reader.Projection(columns...), sqlgen.As(message, "message"))
		sends := sent.Select(window.Widened(margin.Before, margin.After), sqlgen.True,
			sqlgen.As(sent.Value(event.MessageID), "sent_message"), sqlgen.As(sent.Value(event.Subscriber), "subscriber"), sqlgen.As(sent.Millis(), "sent_ms"))
		settled := r.Settled(window, fanOutWindow)
		keys := sqlgen.List("message", mapper.Projected(columns))
		reached := sqlgen.Format("SELECT %s, count(DISTINCT subscriber) AS subscribers\nFROM %s RIGHT JOIN %s ON sent_message = message AND sent_ms >= at_ms - %s AND sent_ms < at_ms + %s\nGROUP BY %s",
			keys, sqlgen.Subquery(sends, "sends"), sqlgen.Subquery(published, "published"), sqlgen.Int(clockSlack), sqlgen.Int(fanOutWindow), keys)
		return sqlgen.Format("SELECT %s, %s, %s\nFROM %s", mapper.Projected(columns), sqlgen.As(sqlgen.ValueIf(settled, "subscribers"), rollup.Sample),
			rollup.Flags(settled, sqlgen.False, sqlgen.Unless(settled)), sqlgen.Subquery(reached, "reached"))
	}
	return rollup.Population{
		Reader: r.Reader, Rows: rows, Listed: rollup.InNumerator, Margin: margin, Longest: timegrid.Hour,
		Caveats: func(all rollup.Tally) []answer.Notice {
			return []answer.Notice{answer.Inform(answer.Pending, "Messages of the last minute (%d) may still be sent on, and have no fan-out yet.", all.NoticeCount).If(all.NoticeCount > 0)}
		},
	}
}
