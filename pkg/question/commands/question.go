package commands

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// The measures that count the commands which got so far.
var (
	sent      = rollup.Measure{Name: "count", Title: "Commands", Meaning: "The commands that were published, the pending ones included."}
	delivered = rollup.Measure{Name: "delivered", Title: "Delivered", Meaning: "The commands that the broker sent to their device within the window."}
	acked     = rollup.Measure{Name: "acked", Title: "Acked", Meaning: "The commands that their device acknowledged within the window. None is at QoS 0."}
)

// Question is "did the device do it?".
var Question = &query.Question{
	Name: "commands", Title: "Commands", Keywords: "request response rpc reply answered", Events: event.Published,
	Meaning: "Each command, paired with the device's reply. An ack says only that the device's MQTT library got the message.",
	Offer: query.Offer{
		Views: query.RequestTopic.Views,
		Measures: []rollup.Measure{
			{Name: "ratio", Title: "Answered share", Meaning: "Answered commands as a share of those that are not pending.", Unit: event.Fraction, Per: rollup.PerWhole, LowIsBad: true},
			sent, delivered, acked,
			{Name: "answered", Title: "Answered", Meaning: "The commands that got a reply within the window."},
			{Name: "unanswered", Title: "Unanswered", Meaning: "The commands whose window passed with no reply, however far they got.", Shows: rollup.Remainder},
			{Name: "p50", Title: "Time to reply, p50", Meaning: "Half of the answered commands got their reply within this time.", Unit: event.Milliseconds, Statistic: rollup.Percentile(50)},
			{Name: "p95", Title: "Time to reply, p95", Meaning: "95 of 100 answered commands got their reply within this time.", Unit: event.Milliseconds, Statistic: rollup.Percentile(95)},
		},
		Options: []query.Option{query.RequestTopic, query.ReplyTopic, query.ReplyWindow, query.SortBy, query.Limit, query.Order, query.Timezone, query.MinSamples},
		Columns: columns,
	},
	Vocabulary: query.Vocabulary{
		Own:        []event.Field{event.Target, event.Outcome, event.ReplyMillis, event.Subscriber},
		OwnValues:  map[event.Field][]string{event.Outcome: event.CommandOutcomes},
		Filterable: event.OneOf(event.MessageID, event.Topic, event.TopicLevel, event.Publisher, event.Subscriber, event.Client),
		Groupable: func(field event.Field) bool {
			return field.IsProperty() || event.OneOf(event.Target, event.Outcome, event.Topic, event.TopicLevel, event.Publisher, event.Subscriber, event.ClientID)(field)
		},
		Showable: func(field event.Field) bool { return field.IsProperty() || field.Definition().On.Has(event.Published) },
		Aliases:  query.Aliases{event.ClientID: event.Subscriber},
	},
	Requirements: query.Requirements{Needs: []event.Field{event.Topic}, Lacks: lacks, CountsUnconnected: true},
	Method: query.Method{
		Answer: func(ctx context.Context, r *query.Run) error {
			if r.View == answer.Rows {
				return list(ctx, r)
			}
			return tally(ctx, r)
		},
		Affected: affected,
		CountsUntil: func(r *query.Run) int64 {
			if r.Measure.Shows == rollup.Remainder {
				return firstPending(r)
			}
			return r.Session.Now
		},
	},
}

// firstPending is the time of the earliest command whose window may be open.
func firstPending(r *query.Run) int64 {
	return r.PendingFrom(r.ReplyWindow)
}

var columns = []event.Field{event.Time, event.MessageID, event.Publisher, event.Target, event.Outcome, event.ReplyMillis, event.Subscriber, event.Meaning}

// tally counts a command as a measure needs: answered ones are the numerator, and failed ones the remainder.
func (c *command) tally(by rollup.Measure) rollup.Tally {
	switch measure := by.Name; {
	case measure == delivered.Name && c.fate().stage < wasSent, measure == acked.Name && c.fate().stage < wasAcked:
		return rollup.Tally{}
	case c.reply != nil, slices.Contains([]string{sent.Name, delivered.Name, acked.Name}, measure):
		return rollup.Tally{Numerator: 1}
	case c.isPending():
		return rollup.Tally{NoticeCount: 1}
	}
	return rollup.Tally{Remainder: 1}
}

func (c *command) hasFailed() bool { return c.reply == nil && !c.isPending() }

// isListed reports whether the command is among the rows that are asked for.
func (c *command) isListed() bool {
	if c.Behind.View == answer.Traits {
		return c.hasFailed()
	}
	return c.Behind.Holds(c.tally(c.Behind.Measure))
}

// affected gives the devices of the commands that got no reply.
func affected(ctx context.Context, r *query.Run, take func([]byte, state.Row)) error {
	return each(ctx, r, func(c *command) error {
		if c.hasFailed() {
			if device := c.fate().subscriber; device != "" {
				take([]byte(device), c.devices.historyOf(device).ConnectAt(c.at))
			} else {
				take([]byte(c.target), state.Row{})
			}
		}
		return nil
	})
}
