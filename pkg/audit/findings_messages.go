package audit

import (
	"context"
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

var deliveryDrops = Question{Events: event.DeliveryDropped, needs: []event.Field{event.ClientID, event.Reason}}

var queueOverflow = Finding{
	Code: "queueOverflow", Severity: event.Critical, reads: &deliveryDrops,
	Meaning: "Messages on their way to the client were dropped because its queue was full.",
	advice:  "Have the client read and acknowledge faster, or spread its load over a shared subscription. If it was offline, raise mqtt.max_mqueue_len to cover the outage.",
	find:    findDrops("%s on the way to it dropped because its queue was full: %s.", event.QueueFull),
}

var missedWhileAway = Finding{
	Code: "missedWhileAway", Severity: event.Warning, reads: &deliveryDrops,
	Meaning: "Messages on their way to the client expired, or were not queued because they had QoS 0.",
	advice: "For expired, publish with a longer message expiry interval, or bring the client back sooner. " +
		"For qos0_msg, publish and subscribe with QoS 1, or turn on mqtt.mqueue_store_qos0.",
	find: findDrops("%s on the way to it dropped, likely while it was offline: %s.", event.Expired, event.QoS0NotQueued),
}

func findDrops(evidence string, reasons ...string) func(*run, context.Context) ([]suspect, error) {
	return func(r *run, ctx context.Context) (found []suspect, err error) {
		// Both findings read the same rollup.
		all, err := r.byClient(ctx, rowsWhere(is(event.Reason, event.QueueFull, event.Expired, event.QoS0NotQueued)), statistic{}, event.Reason)
		for _, client := range all {
			client.total = tally{}
			client.parts, _ = partition(client.parts, func(part *mergedGroup) bool { return is(event.Reason, reasons...).Keeps(part.labels[0]) })
			for _, part := range client.parts {
				client.total.counted += part.total.counted
			}
			if count := client.total.counted; count > 0 {
				found = append(found, suspect{client: client.client, weight: count, evidence: fmt.Sprintf(evidence, plural(count, "message"), client.breakdown(firstLabel))})
			}
		}
		return found, err
	}
}

const (
	fewestDeliveries = 5
	healthyPercent   = 90
)

var notAcking = Finding{
	Code: "notAcking", Severity: event.Critical, reads: &ackRatio,
	Meaning: "The client had 5 or more deliveries, and acknowledged under 90% of them.",
	advice: "Check that the client's message handler returns, and that it acknowledges if its library leaves that to it. " +
		"Check too that no message exceeds its maximum packet size. Unacknowledged messages fill mqtt.max_inflight, and then its queue.",
	find: func(r *run, ctx context.Context) (found []suspect, err error) {
		all, err := r.byClient(ctx, acknowledgements, statistic{})
		for _, client := range all {
			if acked, sent := client.total.counted, client.total.whole(); sent >= fewestDeliveries && acked*100 < sent*healthyPercent {
				found = append(found, suspect{
					client: client.client, weight: sent - acked,
					evidence: fmt.Sprintf("It acknowledged %d of %d deliveries (%d%%) within %s.", acked, sent, acked*100/sent, inWords(r.ackWindow)),
				})
			}
		}
		return found, err
	},
}

const fewestUnheard = 3

var unheard = Finding{
	Code: "unheard", Severity: event.Info,
	reads:   &Question{Events: event.MessageDropped, needs: []event.Field{event.ClientID, event.Reason, event.MessageID}, joins: event.Delivered},
	Meaning: "3 or more of the client's messages found no subscriber, and were never delivered.",
	advice:  "Compare the topic with the subscribers' filters, case included. Start subscribers first and give them persistent sessions, or publish with the retain flag.",
	find: func(r *run, ctx context.Context) (found []suspect, err error) {
		all, err := r.byClient(ctx, neverDelivered, statistic{}, event.Topic)
		for _, client := range all {
			if count := client.total.counted; count >= fewestUnheard {
				found = append(found, suspect{
					client: client.client, weight: count,
					evidence: fmt.Sprintf("%d of its messages found no subscriber and were not delivered later: %s.", count, client.breakdown(firstLabel)),
				})
			}
		}
		return found, err
	},
}

// neverDelivered has a row for each message that found no subscriber and had no delivery in the range, or in the
// day after it. A retained message finds none either, and is delivered when somebody subscribes.
func neverDelivered(r *run) population {
	dropped, sent := r.reader, r.reader.Of(event.Delivered)
	until := r.span.To + slice.Day
	// Every statement reads all the deliveries, so there is only one.
	return population{reader: dropped, reach: reach{after: until - r.span.From}, longest: r.span.Length(), rows: func(span slice.Span, columns []sqlgen.Expr) sqlgen.Expr {
		drops := rowsOf(dropped, span, sqlgen.And(dropped.Where(r.conditions...), dropped.Where(is(event.Reason, event.NoSubscribers))),
			projection(dropped, columns), named(dropped.Value(event.MessageID), "message"))
		sends := rowsOf(sent, slice.Span{From: r.span.From - clockSkew, To: until}, sqlgen.True, named(sent.Value(event.MessageID), "sent_message"))
		return sqlgen.Format("SELECT %s, %s\nFROM %s LEFT JOIN %s ON sent_message = message\nWHERE sent_message IS NULL",
			projected(len(columns)), flags(sqlgen.True, sqlgen.False, sqlgen.False), subquery(drops, "unrouted"), subquery(sends, "sends"))
	}}
}
