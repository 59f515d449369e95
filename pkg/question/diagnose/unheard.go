package diagnose

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/delivery"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

var _ = register(Finding{
	Code: "unheard", Title: "Unheard messages", Severity: event.Info, rank: 310,
	reads: &query.Question{
		Events:       event.MessageDropped,
		Requirements: query.Requirements{Needs: []event.Field{event.ClientID, event.Reason, event.MessageID}, Joins: event.Delivered},
	},
	Meaning: "3 or more of the client's messages found no subscriber, and were never delivered.",
	advice: "This is normal where a rule or a sink consumes the topic, as those are not subscribers. Otherwise compare the topic with the subscribers' filters, " +
		"case included. Start subscribers first and give them persistent sessions, or publish with the retain flag.",
	find: counted{
		rows: neverDelivered, fewest: fewestRepeats,
		by: []event.Field{event.Topic},
		evidence: func(unheard breakdown) (string, string) {
			return fmt.Sprintf("%d of its messages found no subscriber and were not delivered later: %s.", unheard.total().Numerator, unheard), ""
		},
	}.find,
})

// neverDelivered has a row for each message that found no subscriber and had no delivery in the range, or in the
// day after it. A retained message finds none either, and is delivered when somebody subscribes.
func neverDelivered(r *search) rollup.Population {
	dropped, sent := r.Reader, r.Reader.Of(event.Delivered)
	until := r.Span.To + timegrid.Day
	isUnrouted := sqlgen.And(r.Where(filter.Is(event.Reason, event.NoSubscribers)), dropped.Value(event.ClientID)+" IS NOT NULL")
	sends := sent.Select(mapper.Fixed(timegrid.Span{From: r.Span.From - delivery.ClockSkew, To: until}), sqlgen.True, sqlgen.As(sent.Value(event.MessageID), "sent_message"))
	return rollup.Population{
		// Every statement reads all the deliveries, so there is only one.
		Reader: dropped, Margin: fetch.Margin{After: until - r.Span.From}, Longest: r.Span.Length(),
		Rows: func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
			drops := dropped.Select(window, isUnrouted, dropped.Projection(columns...), sqlgen.As(dropped.Value(event.MessageID), "message"))
			return sqlgen.Format("SELECT %s, %s\nFROM %s LEFT JOIN %s ON sent_message = message\nWHERE sent_message IS NULL",
				mapper.Projected(columns), rollup.Flags(sqlgen.True, sqlgen.False, sqlgen.False), sqlgen.Subquery(drops, "unrouted"), sqlgen.Subquery(sends, "sends"))
		},
	}
}
