package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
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
		Requirements: query.Requirements{Needs: []event.Field{event.ClientID, event.Reason, event.MessageID}, Lacks: hidesDeliveries},
	},
	Meaning: "3 or more of the client's messages found no subscriber, and were never delivered.",
	advice: "This is normal where a rule or a sink consumes the topic, as those are not subscribers. Otherwise they were lost: compare the topic with the subscribers' filters, " +
		"case included. Start subscribers first and give them persistent sessions, or publish with the retain flag.",
	find: findUnheard,
})

// hidesDeliveries does not mind a table that has had none, as nobody may ever have subscribed.
func hidesDeliveries(_ context.Context, r *query.Run, _ event.Kinds) (string, error) {
	if r.Reader.OutOfScope.Has(event.Delivered) {
		return coverage.MissingEvents(r.Reader.Table, event.Delivered), nil
	}
	return "", nil
}

func findUnheard(ctx context.Context, r *search) (verdict, error) {
	var topics filter.TopicIndex
	var publishers []string
	found, err := counted{
		rows: neverDelivered, identity: []event.Field{event.MessageID}, fewest: fewestRepeats, by: []event.Field{event.Topic},
		evidence: func(unheard breakdown) (string, string) {
			for _, part := range unheard {
				topics.Add(answer.Unlabel(part.Labels[1]), len(publishers))
			}
			publishers = append(publishers, answer.Unlabel(unheard[0].Labels[0]))
			return fmt.Sprintf("%d of its messages found no subscriber and were not delivered later: %s.", unheard.total().Numerator, unheard), ""
		},
	}.find(ctx, r)
	if err != nil || publishers == nil {
		return found, err
	}
	absent, err := r.absentSubscribers(ctx, &topics)
	if errors.Is(err, state.ErrTooLarge) {
		return found, nil // The advice allows for that too.
	}
	byPublisher := map[string]*desertion{}
	for _, one := range absent {
		topics.EachMatch([]byte(one.filter), func(i int) { byPublisher[publishers[i]] = cmp.Or(byPublisher[publishers[i]], one) })
	}
	for i, one := range found.suspects {
		if cause := byPublisher[one.client]; cause != nil {
			found.suspects[i].advice = fmt.Sprintf("Those on %s were lost: its subscriber %s left at %s. If that is still gone, follow its finding %q. "+
				"Give it a persistent session, so that messages wait for it.", cause.filter, cause.subscribers[0].client, answer.InUTC(cause.left), subscriberLost.Title)
		}
	}
	return found, err
}

// absentSubscribers gives the standing subscriptions to some topics that had no live subscriber at some time in the range.
func (r *search) absentSubscribers(ctx context.Context, topics *filter.TopicIndex) ([]*desertion, error) {
	all, _, err := r.unfiltered(ctx, subscriberLost.reads)
	if all == nil {
		return nil, err
	}
	fleet, err := all.wholeFleet(ctx)
	if err != nil {
		return nil, err
	}
	matches := map[string]bool{}
	w := watch{search: all, alsoEnded: true, keeps: func(one []byte) bool {
		matched, isKnown := matches[string(one)]
		if !isKnown {
			if topics.EachMatch(one, func(int) { matched = true }); matched {
				matches[string(one)] = true
			}
		}
		return matched
	}}
	found, err := w.desertions(ctx, fleet)
	if err != nil {
		return nil, err
	}
	sure, settled, err := w.settle(ctx, found)
	return append(sure, settled...), err
}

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
