package diagnose

import (
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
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

var deliveryDrops = query.Question{
	Events:       event.DeliveryDropped,
	Requirements: query.Requirements{Needs: []event.Field{event.ClientID, event.Reason}},
}

var queueOverflow = Finding{
	Code: "queueOverflow", Title: "Queue overflow", IsLoss: true, Severity: event.Critical, reads: &deliveryDrops,
	Meaning: "Messages on their way to the client were dropped because its queue was full.",
	advice:  "Have the client read and acknowledge faster, or spread its load over a shared subscription. If it was offline, raise mqtt.max_mqueue_len to cover the outage.",
	find:    findDrops("%s on the way to it dropped because its queue was full: %s.", event.QueueFull),
	screen:  screenDrops(event.QueueFull),
}

var missedWhileAway = Finding{
	Code: "missedWhileAway", Title: "Lost while away", IsLoss: true, Severity: event.Warning, reads: &deliveryDrops,
	Meaning: "Messages on their way to the client expired, or were not queued because they had QoS 0.",
	advice: "For expired, publish with a longer message expiry interval, or bring the client back sooner. " +
		"For qos0_msg, publish and subscribe with QoS 1, or turn on mqtt.mqueue_store_qos0.",
	find:   findDrops("%s on the way to it dropped, likely while it was offline: %s.", event.Expired, event.QoS0NotQueued),
	screen: screenDrops(event.Expired, event.QoS0NotQueued),
}

func screenDrops(reasons ...string) screen {
	return atLeast(1, func(r *run) rollup.Population { return r.rowsWhere(filter.Is(event.Reason, reasons...)) })
}

func findDrops(evidence string, reasons ...string) func(context.Context, *run) ([]suspect, error) {
	return func(ctx context.Context, r *run) (found []suspect, err error) {
		// Both findings read the same rollup.
		all, err := r.byClient(ctx, r.rowsWhere(filter.Is(event.Reason, event.QueueFull, event.Expired, event.QoS0NotQueued)), rollup.Statistic{}, event.Reason)
		for _, client := range all {
			client.total = rollup.Tally{}
			client.parts = slices.DeleteFunc(client.parts, func(part rollup.Group) bool { return !slices.Contains(reasons, part.Labels[0]) })
			for _, part := range client.parts {
				client.total.Numerator += part.Total.Numerator
			}
			if count := client.total.Numerator; count > 0 {
				found = append(found, suspect{client: client.client, weight: count, evidence: fmt.Sprintf(evidence, answer.Plural(count, "message"), client.breakdown())})
			}
		}
		return found, err
	}
}

const fewestUnheard = 3

var unheard = Finding{
	Code: "unheard", Title: "Unheard messages", Severity: event.Info,
	reads: &query.Question{
		Events:       event.MessageDropped,
		Requirements: query.Requirements{Needs: []event.Field{event.ClientID, event.Reason, event.MessageID}, Joins: event.Delivered},
	},
	Meaning: "3 or more of the client's messages found no subscriber, and were never delivered.",
	advice:  "This is normal where a rule or a sink consumes the topic, as those are not subscribers. Otherwise compare the topic with the subscribers' filters, case included. Start subscribers first and give them persistent sessions, or publish with the retain flag.",
	screen:  atLeast(fewestUnheard, neverDelivered),
	find: func(ctx context.Context, r *run) (found []suspect, err error) {
		all, err := r.byClient(ctx, neverDelivered(r), rollup.Statistic{}, event.Topic)
		for _, client := range all {
			if count := client.total.Numerator; count >= fewestUnheard {
				found = append(found, suspect{
					client: client.client, weight: count,
					evidence: fmt.Sprintf("%d of its messages found no subscriber and were not delivered later: %s.", count, client.breakdown()),
				})
			}
		}
		return found, err
	},
}

// neverDelivered has a row for each message that found no subscriber and had no delivery in the range, or in the
// day after it. A retained message finds none either, and is delivered when somebody subscribes.
func neverDelivered(r *run) rollup.Population {
	dropped, sent := r.Reader, r.Reader.Of(event.Delivered)
	until := r.Span.To + timegrid.Day
	// Every statement reads all the deliveries, so there is only one.
	return rollup.Population{Reader: dropped, Margin: fetch.Margin{After: until - r.Span.From}, Longest: r.Span.Length(), Rows: func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
		drops := dropped.Select(window, sqlgen.And(dropped.Where(r.Conditions...), dropped.Where(filter.Is(event.Reason, event.NoSubscribers))),
			dropped.Projection(columns...), sqlgen.As(dropped.Value(event.MessageID), "message"))
		sends := sent.Select(mapper.Fixed(timegrid.Span{From: r.Span.From - delivery.ClockSkew, To: until}), sqlgen.True, sqlgen.As(sent.Value(event.MessageID), "sent_message"))
		return sqlgen.Format("SELECT %s, %s\nFROM %s LEFT JOIN %s ON sent_message = message\nWHERE sent_message IS NULL",
			mapper.Projected(columns), rollup.Flags(sqlgen.True, sqlgen.False, sqlgen.False), sqlgen.Subquery(drops, "unrouted"), sqlgen.Subquery(sends, "sends"))
	}}
}
