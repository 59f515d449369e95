package trace

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/delivery"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

const (
	// mostMessages keeps a list of ids within what one statement can bind.
	mostMessages = 10_000
	// shortRange is the longest range that is searched for a message whatever its id says.
	shortRange = 6 * timegrid.Hour
)

type tracer struct{ *query.Run }

// sieveOf applies the filters on properties to fates in a span. A fate has those of its first row.
func (r tracer) sieveOf(ctx context.Context, span timegrid.Span) (sieve state.Sieve, columns []sqlgen.Expr, err error) {
	if sieve, err = r.Join().Sieve(ctx, event.Messages, span); sieve.IsOn() {
		owners := map[event.Field]sqlgen.Expr{event.Publisher: "publisher", event.Subscriber: "subscriber", event.ClientID: "COALESCE(subscriber, publisher)"}
		columns = sieve.ExactColumnsOf(owners, "first_ms")
	}
	return sieve, columns, err
}

// Question is the message trace.
var Question = &query.Question{
	Name: "trace", Title: "Message trace", Events: event.Delivered | event.Drops,
	Meaning: "What became of each message, for each subscriber. Start from a message id, which is found outside the time range too, or from a publisher and topic.",
	Offer: query.Offer{
		Views:   []answer.View{answer.Rows, answer.Trace, answer.Evidence},
		Options: []query.Option{query.Limit, query.Order, query.AckWindow, query.Follow, query.ExpectSubscribers, query.Messages},
		Columns: fateColumns,
	},
	Vocabulary: query.Vocabulary{
		Own: []event.Field{event.Outcome},
		Filterable: event.OneOf(event.MessageID, event.Topic, event.TopicShape, event.TopicLevel, event.Publisher, event.PublisherUsername, event.Subscriber, event.Client, event.User,
			event.QoS, event.Reason, event.Class, event.Payload, event.PayloadSize, event.Retain),
		Showable: func(field event.Field) bool { return field.Definition().On&event.Messages != 0 },
		CannotCompare: func(q query.Query, field event.Field) string {
			if field.IsProperty() || q.ExpectSubscribers && readsSubscriber(field) {
				return "a fate stands for several rows, or for none"
			}
			return ""
		},
		Aliases: query.Aliases{event.ClientID: event.Client},
	},
	Requirements: query.Requirements{Needs: delivery.Fields, Joins: event.Acked},
	Method:       query.Method{Answer: func(ctx context.Context, r *query.Run) error { return tracer{r}.answer(ctx) }},
}

func (r tracer) answer(ctx context.Context) error {
	ids, byID, err := r.namedMessages()
	if err != nil {
		return err
	}
	r.Notify(answer.Warn(answer.UnknownValue, "No row has the outcome notSent unless Expect subscribers is on in the query.").
		If(!r.ExpectSubscribers && slices.ContainsFunc(r.OnResult, func(c filter.Condition) bool { return !c.Negated && slices.Contains(c.Texts, event.OutcomeNotSent) })))
	var found []fate
	var searched []timegrid.Span
	more := false
	if !byID {
		var recent timegrid.Span
		if ids, recent, more, err = r.newestMessages(ctx); err != nil {
			return err
		} else if more && r.NeedsAll {
			return query.ErrTooManyToRank
		}
		searched = append(searched, recent.Widened(r.AckWindow, r.AckWindow))
		if found, err = r.deniedPublishes(ctx); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(ids, mostMessages) {
		followed, err := r.followMessages(ctx, batch, searched)
		if err != nil {
			return err
		}
		found = append(found, followed...)
	}
	if err := r.addHistories(ctx, found); err != nil {
		return err
	}
	if r.ExpectSubscribers {
		if found, err = r.addExpected(ctx, found, ids, byID, r.wholeLives(ids, searched)); err != nil {
			return err
		}
	}

	slices.SortFunc(found, func(a, b fate) int { return b.compare(a) })
	if more && len(found) <= r.Limit {
		r.Notify(answer.Cut("Only the newest %d messages were followed.", len(ids)))
	}
	found = answer.KeepNewest(r.Result, found, r.Limit)
	if r.Result.Matched = len(found) > 0; !r.Result.Matched {
		if err := r.checkPublishes(ctx); err != nil {
			return err
		}
	}
	switch r.View {
	case answer.Evidence:
		return r.listEvidence(ctx, found)
	case answer.Trace:
		r.Result.Spans = r.keepNewestTraces(spansOf(found))
	default:
		table, err := r.withShown(ctx, tableOfFates(found, r.ExpectSubscribers), found)
		if err != nil {
			return err
		}
		r.Result.SetTable(table, r.Ascending)
	}
	return nil
}

// checkPublishes says what a table without publish rows cannot show.
func (r tracer) checkPublishes(ctx context.Context) error {
	recorded, err := coverage.ProbeOf(r.Run).Recorded(ctx, event.Published, 0)
	r.Notify(answer.Inform(answer.PartlyRecorded, "Table %q has no publish rows, so a message that is still queued, or that ended with its session, leaves no row. %s",
		r.Reader.Name, coverage.HowToRecord[event.Published]).If(recorded == 0))
	return err
}

// namedMessages gives the ids that every filter of the form msg_id = ... names.
func (r tracer) namedMessages() (ids []string, named bool, err error) {
	for _, condition := range r.Conditions {
		if condition.Field != event.MessageID || condition.Op != filter.Equal {
			continue
		}
		listed, err := messageIDs(condition)
		if err != nil {
			return nil, false, err
		}
		if named {
			listed = slices.DeleteFunc(listed, func(id string) bool { return !slices.Contains(ids, id) })
		}
		ids, named = listed, true
	}
	return ids, named, nil
}

// followMessages reads the messages' events from the time that each id holds. An id gives no upper bound, so the search goes
// further only if that leaves something open.
func (r tracer) followMessages(ctx context.Context, ids []string, searched []timegrid.Span) ([]fate, error) {
	var found []fate
	var err error
	// Whoever came from a late delivery's row has it in their range.
	if r.Span.Length() <= shortRange {
		searched = append(searched, r.Span.Widened(0, r.AckWindow))
	}
	spans := r.livesOf(ids, r.Follow, searched)
	// A subscriber with no row so far, like one whose outcome a filter hides, leaves nothing to show that it is still open.
	followsAll := len(r.OnResult) > 0 || r.ExpectSubscribers
	if !followsAll {
		if found, err = r.fatesOf(ctx, ids, spans); err != nil {
			return nil, err
		}
	}
	wider := r.wholeLives(ids, searched)
	if followsAll || !allSettled(ids, found) && !slices.Equal(wider, spans) {
		spans = wider
		if found, err = r.fatesOf(ctx, ids, spans); err != nil {
			return nil, err
		}
	}
	r.notifyOfSearch(ids, spans)
	return found, r.addDisconnects(ctx, found, spans)
}

// wholeLives is the furthest that messages are followed.
func (r tracer) wholeLives(ids []string, searched []timegrid.Span) []timegrid.Span {
	return r.livesOf(ids, max(r.Follow, timegrid.Day), append(slices.Clone(searched), r.Span.Widened(0, r.AckWindow)))
}

// livesOf gives the stretches of time that follow the ids' own, joined with others.
func (r tracer) livesOf(ids []string, length int64, others []timegrid.Span) []timegrid.Span {
	spans := slices.Clone(others)
	for _, id := range ids {
		if made, ok := event.MessageTime(id); ok && made <= r.Session.Now+delivery.ClockSkew {
			spans = append(spans, timegrid.Span{From: made - delivery.ClockSkew, To: made + length})
		}
	}
	return timegrid.Few(spans)
}

func allSettled(ids []string, found []fate) bool {
	seen := map[string]bool{}
	for _, one := range found {
		// A retained message finds no subscriber, and is delivered later.
		if one.outcome == event.OutcomeUnacked || one.outcome == event.NotKnown || one.reason == event.NoSubscribers {
			return false
		}
		seen[one.message] = true
	}
	return len(seen) == len(ids)
}

// notifyOfSearch says where the search for a message's later copies stopped, if that is in the past.
func (r tracer) notifyOfSearch(ids []string, spans []timegrid.Span) {
	stopped, oldest := r.Session.Now, r.Session.Now
	for _, id := range ids {
		made, _ := event.MessageTime(id)
		if i := slices.IndexFunc(spans, func(span timegrid.Span) bool { return span.Holds(made) }); i >= 0 {
			stopped, oldest = min(stopped, spans[i].To), min(oldest, made)
		}
	}
	if stopped < r.Session.Now {
		r.Notify(answer.Notice{Code: answer.PartlySearched, Warning: stopped < r.Span.To && r.Span.Length() > shortRange, Text: "The search for a message's events stopped at " + answer.InUTC(stopped) +
			". A queued or retained copy that went out later may be missing. To search further, end the time range later, or raise Follow for in the query."})
	}
	if ttl := r.Reader.TTL.Milliseconds(); ttl > 0 && oldest < r.Session.Now-ttl {
		r.Notify(answer.Warn(answer.BeyondRetention, "A message was made at %s, and table %q has deleted its rows from before %s.", answer.InUTC(oldest), r.Reader.Name, answer.InUTC(r.Session.Now-ttl)))
	}
}

func (r tracer) keepsOutcome(outcome string) bool {
	return !slices.ContainsFunc(r.OnResult, func(c filter.Condition) bool { return !c.Keeps(outcome) })
}

// isOutcome holds where the outcome passes a test.
func isOutcome(test func(string) bool) sqlgen.Expr {
	kept := slices.DeleteFunc(slices.Clone(event.Outcome.Definition().Values), func(outcome string) bool { return !test(outcome) })
	return sqlgen.In("outcome", sqlgen.Each(kept, sqlgen.Literal))
}

// messageIDs gives a condition's values as message ids, in order and each once.
func messageIDs(condition filter.Condition) (ids []string, err error) {
	ids = make([]string, len(condition.Texts))
	for i, text := range condition.Texts {
		if ids[i], err = event.ParseMessageID(text); err != nil {
			return nil, lenient.At(condition.Key, err)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}
