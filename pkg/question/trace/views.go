package trace

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

const silentLosses = "Delivered means only that the broker was about to write it to the socket. These causes leave no event: " +
	"the packet was too large for the subscriber's maximum packet size; the connection's process was killed for overload (force_shutdown); " +
	"the session ended before the ack; or the subscriber never acknowledges. A shared subscription may have passed it to another member."

var outcomeMeanings = map[string]string{
	event.OutcomeAcked:   "The subscriber acknowledged it.",
	event.OutcomePending: "Sent a moment ago. The ack may still come.",
	event.OutcomeSent:    "Sent at QoS 0, which is never acknowledged, so nothing shows whether it arrived.",
	event.OutcomeDropped: "The broker dropped it.",
	event.OutcomeDenied:  "The access rules refused this publish, so it never became a message. An MQTT 3.1.1 or QoS 0 publisher is not told: to the device it looks successful.",
	event.NotKnown: "No delivery or drop is recorded. It may still be queued for an offline subscriber, or have gone with a session that expired or was cleaned, " +
		"which leaves no event.",
}

var notSentMeanings = map[string]string{
	event.Offline: "It was offline, and its session was subscribed to %s. The message is still queued for it, or went with the session, which leaves no event.",
	event.Online: "It was online and subscribed to %s, and no delivery or drop is recorded. The message may have waited behind unacknowledged ones, " +
		"or the connection was already dead, or the row never reached the table.",
	event.NotKnown: "It was subscribed to %s, and no delivery or drop is recorded. The table does not show whether it was connected.",
}

func (f fate) whyNotSent() string {
	text := fmt.Sprintf(notSentMeanings[f.subscriberState], f.subscription)
	if filter.IsShared(f.subscription) {
		text += " One member serves a shared group, and none of this group got it."
	}
	if f.isRecent {
		text += " It was published a moment ago, so a delivery may still come."
	}
	return text
}

// age is that of a replayed message, in milliseconds.
func (f fate) age() int64 {
	made, _ := event.MessageTime(f.message)
	return f.at - cmp.Or(f.received, made, f.at)
}

func (f fate) meaning() string {
	switch {
	case f.origin == event.Replay:
		return fmt.Sprintf("A replay: the broker sent a stored retained message because the client subscribed. Nobody published at this time: %s did, %s earlier. %s",
			cmp.Or(text(f.publisher), "its publisher"), answer.Roughly(time.Duration(f.age())*time.Millisecond), f.outcomeMeaning())
	case f.origin == event.Will && f.farewell != "":
		return fmt.Sprintf("A will: the broker published it in the name of %s, whose connection had ended (%s). %s", text(f.publisher), f.farewell, f.outcomeMeaning())
	case f.origin == event.Will:
		return fmt.Sprintf("A will: the broker published it in the name of %s, whose connection had ended. %s", text(f.publisher), f.outcomeMeaning())
	}
	return f.outcomeMeaning()
}

func (f fate) outcomeMeaning() string {
	switch {
	case f.outcome == event.OutcomeNotSent:
		return f.whyNotSent()
	case f.outcome == event.OutcomeUnacked && f.disconnected != 0:
		explanation, _ := event.Explain(event.Disconnected, f.reason)
		return fmt.Sprintf("No ack came, and the subscriber disconnected %s after the last send (%s). %s",
			answer.InWords(f.disconnected-f.lastSend), cmp.Or(explanation.Meaning, f.reason), silentLosses)
	case f.outcome == event.OutcomeUnacked:
		return "No ack came. " + silentLosses
	}
	if explanation, known := event.Explain(event.DeliveryDropped, f.reason); known {
		return explanation.Meaning
	}
	return outcomeMeanings[f.outcome]
}

var fateColumns = []event.Field{
	event.Time, event.MessageID, event.Topic, event.Publisher, event.Subscriber, event.QoS, event.Sends, event.Outcome, event.Reason,
	event.AckMillis, event.DisconnectedAt, event.Origin, event.Age, event.Meaning, event.PublisherState, event.SubscriberState,
}

// stateColumns is how many of the last columns are there only if subscribers are expected.
const stateColumns = 2

func (f fate) cells() []any {
	optional := func(value *string) any { return answer.CellIf(value != nil, text(value)) }
	return []any{
		answer.Instant(f.at), answer.CellIf(f.message != "", f.message), optional(f.topic), optional(f.publisher), optional(f.subscriber), f.qos, f.sends, f.outcome,
		answer.CellIf(f.reason != "", f.reason), answer.CellIf(f.sends > 0 && f.acked >= f.firstSend, f.acked-f.firstSend),
		answer.CellIf(f.disconnected != 0, answer.Instant(f.disconnected)),
		answer.CellIf(f.origin != "", f.origin), answer.CellIf(f.origin == event.Replay, answer.Seconds(f.age())), f.meaning(),
		answer.CellIf(f.publisherState != "", f.publisherState), answer.CellIf(f.subscriberState != "", f.subscriberState),
	}
}

func tableOfFates(found []fate, withStates bool) *answer.Table {
	table := &answer.Table{Columns: fateColumns}
	if !withStates {
		table.Columns = fateColumns[:len(fateColumns)-stateColumns]
	}
	for _, one := range found {
		table.Rows = append(table.Rows, one.cells()[:len(table.Columns)])
	}
	return table
}

// keepNewestTraces cuts spans down to the messages that the query draws.
func (r tracer) keepNewestTraces(spans []answer.Span) []answer.Span {
	count, end := 0, len(spans)
	for i, span := range spans {
		if span.Parent != "" {
			continue
		}
		if count++; count-1 == r.Messages {
			end = i
		}
	}
	r.Notify(answer.Inform(answer.Truncated, "This shows the newest %s of %d. Give a message id to see another.", answer.Plural(int64(r.Messages), "message"), count).If(count > r.Messages))
	return spans[:end]
}

// spansOf gives each message a trace, the newest first: a span for the publish and, below it, one for each subscriber.
func spansOf(newestFirst []fate) []answer.Span {
	var order []string
	byTrace := map[string][]fate{}
	for i, one := range newestFirst {
		id := cmp.Or(one.message, digest(i, one.at, text(one.publisher))+digest(text(one.topic)))
		if byTrace[id] == nil {
			order = append(order, id)
		}
		byTrace[id] = append(byTrace[id], one)
	}
	var spans []answer.Span
	for _, id := range order {
		slices.Reverse(byTrace[id])
		spans = append(spans, traceOf(id, byTrace[id])...)
	}
	return spans
}

func traceOf(id string, oldestFirst []fate) []answer.Span {
	first := oldestFirst[0]
	start := first.life().From
	root := answer.Span{Trace: id, ID: digest(id), Client: cmp.Or(text(first.publisher), answer.NoValue), Operation: "publish " + text(first.topic), Start: start, End: start}
	if first.origin == event.Will {
		root.Operation = "will " + text(first.topic)
	}
	root.Tags = first.tags(event.MessageID, event.Topic, event.Publisher, event.PublisherState)
	var children []answer.Span
	for _, one := range oldestFirst {
		end := max(one.at, one.acked)
		if one.acked == 0 {
			end = max(end, one.lastSend, one.dropped)
		}
		root.End = max(root.End, end)
		details := one.tags(event.Subscriber, event.SubscriberState, event.Outcome, event.Reason, event.QoS, event.Sends, event.AckMillis, event.Meaning)
		if one.subscriber == nil {
			root.Operation, root.Failed, root.Tags = one.outcome+": "+root.Operation, one.failed(), append(root.Tags, details...)
			continue
		}
		operation := one.outcome
		if one.origin == event.Replay {
			operation = "replay, " + operation
		}
		children = append(children, answer.Span{
			Trace: id, ID: digest(id, *one.subscriber, one.at), Parent: root.ID, Client: *one.subscriber, Operation: operation,
			Start: one.at, End: end, Failed: one.failed(), Tags: details,
		})
	}
	return append([]answer.Span{root}, children...)
}

func (f fate) failed() bool {
	return f.outcome == event.OutcomeUnacked || f.outcome == event.OutcomeDenied || f.outcome == event.OutcomeNotSent ||
		f.outcome == event.OutcomeDropped && event.ClassOf(event.DeliveryDropped, f.reason) == event.Loss
}

func (f fate) tags(fields ...event.Field) (tags [][2]string) {
	cells := f.cells()
	for _, field := range fields {
		if value := cells[slices.Index(fateColumns, field)]; value != nil {
			tags = append(tags, [2]string{string(field), fmt.Sprint(value)})
		}
	}
	return tags
}

// digest makes a span's id: 16 hexadecimal digits, the same at every refresh.
func digest(parts ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}
