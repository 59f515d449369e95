package subscription

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/topk"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

var (
	countMeasure = rollup.Measure{Name: "count", Title: "Subscriptions", Meaning: "The subscriptions held at the end of the time range."}
	endedMeasure = rollup.Measure{Name: "ended", Title: "Ended", Meaning: "The subscriptions that ended in the time range."}
	// sessionTerms say whether a subscription outlives a connection.
	sessionTerms = []event.Field{event.CleanStart, event.ExpiryInterval}
)

// Subscriptions lists and counts subscriptions.
var Subscriptions = &query.Question{
	Name: "subscriptions", Title: "Subscriptions", Events: event.Subscribed,
	Meaning: "Who was subscribed to what, from when, and what ended it. A subscription outlives its connection for as long as its session does.",
	Offer: query.Offer{
		Views:    []answer.View{answer.Rows, answer.Totals},
		Measures: []rollup.Measure{countMeasure, endedMeasure},
		Options:  []query.Option{query.Limit, query.Order, query.SortBy},
		Columns:  columns,
	},
	Vocabulary: query.Vocabulary{
		Own:        []event.Field{event.Time, event.End, event.Topic, event.ShareGroup, event.EndedBy},
		Filterable: isOfSubscribe,
		Showable:   isOfSubscribe,
		Groupable: func(field event.Field) bool {
			return field == event.ShareGroup || field == event.EndedBy || isOfSubscribe(field)
		},
		Aliases: query.Aliases{event.Client: event.ClientID, event.User: event.Username},
	},
	Requirements: query.Requirements{
		Needs:             []event.Field{event.ClientID, event.Topic},
		Joins:             event.StateChanges &^ event.Subscribed,
		Prefers:           sessionTerms,
		Lacks:             lacksSessionTerms,
		CountsUnconnected: true,
	},
	Method: query.Method{Answer: answerSubscriptions},
}

func isOfSubscribe(field event.Field) bool {
	return field.Common() && field.Definition().On.Has(event.Subscribed) && field != event.Event && field != event.SeverityField
}

// lacksSessionTerms refuses a number that would leave out every client that has ever disconnected.
func lacksSessionTerms(_ context.Context, r *query.Run, _ event.Kinds) (string, error) {
	for _, field := range sessionTerms {
		if r.View.Aggregates() && r.Reader.Of(event.Connected).Lacks(field) != 0 {
			return coverage.MissingField(r.Reader.Table, field, event.Connected) + " Until then, the rows view lists what is known.", nil
		}
	}
	return "", nil
}

var columns = []event.Field{event.Time, event.End, event.ClientID, event.Topic, event.ShareGroup, event.QoS, event.EndedBy, event.Meaning}

const openEnd = "The client has disconnected or connected again, and the table does not show whether its session lived on."

var endMeanings = map[string]string{
	"":                  "Still held at the end of the time range.",
	event.ByUnsubscribe: "The client unsubscribed.",
	event.ByDisconnect:  "Its session ended with its connection: the expiry interval was 0, or an operator removed the client.",
	event.ByExpiry:      "The client stayed away for its session's expiry interval. Messages that were queued for it are lost, and leave no row.",
	event.ByCleanStart:  "The client connected again with a clean start. Messages that were queued for it are lost, and leave no row.",
	event.NotKnown:      openEnd,
}

func answerSubscriptions(ctx context.Context, r *query.Run) error {
	s, err := selectFrom(ctx, r)
	if err == nil {
		err = s.readRecipients(ctx)
	}
	if err != nil {
		return err
	}
	if r.View == answer.Totals {
		err = s.count(ctx)
	} else {
		err = s.list(ctx)
	}
	r.Notify(answer.Unconnected("subscriptions", s.unconnected, event.ClientID), unsubscribed(r, len(s.recipients)))
	return err
}

// mostRecipients is how many of the clients that got the most deliveries are checked for a subscription.
const mostRecipients = 10_000

// readRecipients finds the clients that must have a subscription.
func (s *selection) readRecipients(ctx context.Context) error {
	delivered := s.Reader.Of(event.Delivered)
	if !delivered.Holds().Has(event.Delivered) {
		return nil
	}
	onClient, _ := s.ConditionsOn(event.ClientID)
	ranking := rollup.Ranking{Limit: mostRecipients}
	spec := rollup.Spec{Population: rollup.Selection(delivered, delivered.Where(onClient...), sqlgen.True), GroupBy: []event.Field{event.ClientID}, Ranking: &ranking}
	groups, err := rollup.Count(ctx, s.Session, spec, s.Span)
	busiest, _ := ranking.Worst(groups)
	for _, group := range busiest {
		if group.Labels[0] != answer.NoValue {
			s.recipients[answer.Unlabel(group.Labels[0])] = true
		}
	}
	return err
}

// unsubscribed is the notice of so many clients that were delivered to with no subscription.
func unsubscribed(r *query.Run, clients int) answer.Notice {
	return answer.Inform(answer.NoSubscribe, "Some clients (%d) were delivered to with no subscription in table %q. They likely subscribed before its first row, "+
		"and such subscriptions are not seen. %s", clients, r.Reader.Name, answer.KeepConnections).MisleadsIf(true).If(clients > 0)
}

// listed is a subscription as the rows view shows it.
type listed struct {
	client []byte
	state.Subscription
}

func (l listed) cells() []any {
	group, topic := filter.SplitShare(l.Filter())
	qos, hasQoS := l.Newest.Number(event.QoS)
	return []any{
		answer.Instant(l.First.At()), l.endCell(), string(l.client), string(topic), answer.CellIf(group != nil, string(group)),
		answer.CellIf(hasQoS, qos), l.endedByCell(), endMeanings[l.EndedBy()],
	}
}

func (l listed) endCell() any { return answer.CellIf(l.End() != state.Never, answer.Instant(l.End())) }

func (l listed) endedByCell() any { return answer.CellIf(l.EndedBy() != "", l.EndedBy()) }

func (s *selection) list(ctx context.Context) error {
	cell := func(l *listed, field event.Field) any { return l.cells()[slices.Index(columns, field)] }
	first := topk.New(s.Limit+1, query.Ranked(s.Run, cell, func(b, a *listed) int {
		if order := cmp.Or(cmp.Compare(a.First.At(), b.First.At()), bytes.Compare(a.client, b.client)); order != 0 {
			return order
		}
		return bytes.Compare(a.Filter(), b.Filter())
	}))
	err := s.each(ctx, func(of state.Subject, one *state.Subscription) {
		if s.Behind.Holds(tallyOf(one, s.Behind.Measure)) {
			first.Add(listed{of.History.Client(), *one})
		}
	})
	table, shown := &answer.Table{Columns: columns}, first.First()
	for i, one := range shown {
		table.Rows = append(table.Rows, one.cells())
		s.Notify(answer.Warn(answer.PartlyRecorded, "Where Ended by is unknown, the subscription may have ended before the time range, or may still be held. %s", openEnd).
			If(i < s.Limit && one.IsInDoubt()))
	}
	s.ShowRows(s.withShown(table, shown))
	return err
}

// tallyOf counts for the notice a subscription that may or may not belong in the number.
func tallyOf(one *state.Subscription, measure rollup.Measure) (counts rollup.Tally) {
	switch countsEnded := measure.Name == endedMeasure.Name; {
	case one.IsInDoubt() && (countsEnded || one.GoneBy() == state.Never):
		counts.NoticeCount = 1
	case !one.IsInDoubt() && one.IsHeld() != countsEnded:
		counts.Numerator = 1
	}
	return counts
}

func (s *selection) count(ctx context.Context) error {
	var tallies rollup.Tallies
	var unsure int64
	err := s.each(ctx, func(of state.Subject, one *state.Subscription) {
		counts := tallyOf(one, s.Measure)
		if unsure += counts.NoticeCount; counts.Numerator > 0 {
			tallies.Add(s.projection.Labels(of), counts)
		}
	})
	if err != nil {
		return err
	}
	s.Notify(answer.Warn(answer.PartlyRecorded, "Subscriptions whose end is unknown (%d) are not counted. %s", unsure, openEnd).If(unsure > 0))
	return s.Present(s.WorstOf(&tallies))
}
