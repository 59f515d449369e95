package trace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/delivery"
	"github.com/mqttaudit/emqx-audit/pkg/question/subscription"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// mostExpected is the most messages whose subscribers are looked for at once: each binds its id and its topic's levels.
const mostExpected = 1000

// sidesOf says where a filter on the subscriber, or on either end, finds each: on the message's rows, and on a subscribe
// row. Both are blank for a filter on the message.
func sidesOf(field event.Field) (publisher, subscriber event.Field) {
	switch owner, property, isProperty := strings.Cut(string(field), "."); {
	case isProperty && event.OneOf(event.Subscriber, event.Client)(event.Field(owner)):
		return "", event.Client + "." + event.Field(property)
	case field == event.Subscriber:
		return "", event.ClientID
	case field == event.Client:
		return event.Publisher, event.ClientID
	case field == event.User:
		return event.PublisherUsername, event.Username
	}
	return "", ""
}

func readsSubscriber(field event.Field) bool {
	_, subscriber := sidesOf(field)
	return subscriber != ""
}

// publication is what a message's rows say of it as a whole.
type publication struct {
	subscription.Message
	publisher *string
	// isExpected is set if it passes the filters, and the broker did not say that it went to nobody.
	isExpected bool
	stored     db.Row
}

// addExpected adds the fates of the subscribers that were sent nothing, and says who was online. ids are the messages
// that were followed, through spans.
func (r tracer) addExpected(ctx context.Context, found []fate, ids []string, byID bool, spans []timegrid.Span) ([]fate, error) {
	onSubscriber, others := filter.Split(slices.Concat(r.Conditions, r.OnProperties), readsSubscriber)
	onDrop, onMessage := filter.Split(others, event.OneOf(event.Reason, event.Class))
	expects := r.keepsOutcome(event.OutcomeNotSent) && !slices.ContainsFunc(onDrop, func(c filter.Condition) bool { return !c.Negated })
	if expects && !byID && len(onSubscriber)+len(onDrop)+len(r.OnResult) > 0 {
		// These filters found messages by their subscribers' rows, and a subscriber that was sent nothing has none.
		wider := *r.Run
		wider.Conditions, wider.OnProperties, wider.OnResult = nil, nil, nil
		wider.AddConditions(onMessage...)
		newest, recent, more, err := tracer{&wider}.newestMessages(ctx)
		if err != nil {
			return nil, err
		}
		r.Notify(answer.Warn(answer.Truncated, "Subscribers that were sent nothing were looked for among the newest %d messages only. Filter by topic or publisher, or shorten the time range.", len(newest)).If(more))
		ids, spans = slices.Compact(slices.Sorted(slices.Values(slices.Concat(ids, newest)))), timegrid.Few(slices.Concat(spans, r.wholeLives(newest, []timegrid.Span{recent.Widened(r.AckWindow, r.AckWindow)})))
	}
	published, err := r.readPublications(ctx, ids, spans, onMessage, onSubscriber)
	if err != nil {
		return nil, err
	}
	if expects {
		notSent, err := r.notSent(ctx, published, spans, onSubscriber)
		if err != nil {
			return nil, err
		}
		found = append(found, asWills(notSent, found)...)
	}
	return found, r.addStates(ctx, found, published)
}

// asWills names the wills among some fates, as others of the same messages do.
func asWills(fates, others []fate) []fate {
	farewells := map[string]string{}
	for _, one := range others {
		if one.origin == event.Will {
			farewells[one.message] = one.farewell
		}
	}
	for i := range fates {
		if farewell, isWill := farewells[fates[i].message]; isWill {
			fates[i].origin, fates[i].farewell = event.Will, farewell
		}
	}
	return fates
}

// readPublications gives them newest first.
func (r tracer) readPublications(ctx context.Context, ids []string, spans []timegrid.Span, onMessage, onSubscriber []filter.Condition) (found []publication, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	reader := r.Reader.Of(event.Messages)
	anyRow := func(condition sqlgen.Expr) sqlgen.Expr { return "max(" + sqlgen.OneIf(condition) + ")" }
	onPublisher, onRows := filter.Split(onMessage, event.Field.IsProperty)
	var out db.Output
	id, topic := out.As(reader.Value(event.MessageID), "message"), out.As("max("+reader.Value(event.Topic)+")", "topic_name")
	publisher, first := out.As("max("+reader.Value(event.Publisher)+")", "publisher"), out.As("min("+reader.Millis()+")", "first_ms")
	published := out.As(sqlgen.Format("COALESCE(max(%s), min(%s))", sqlgen.ValueIf(reader.Is(event.AboutPublisher), reader.Millis()), reader.Value(event.ReceivedAt)), "published_ms")
	isExpected := out.As("max("+vote(reader, reader.Where(onRows...), append(onRows, filter.IsNot(event.Event, event.MessageDropped.String())))+")", "is_expected")
	passes := out.AddAll(sqlgen.Named(sqlgen.Each(onSubscriber, func(condition filter.Condition) sqlgen.Expr {
		if condition.Field, _ = sidesOf(condition.Field); condition.Field == "" {
			return "0"
		}
		condition.Negated = false
		return anyRow(reader.Where(condition))
	}), "p")...)
	stored := out.AddAll(sqlgen.Named(r.storedOfMessage(reader), "stored")...)
	statement := reader.Select(mapper.Among(spans), reader.Where(filter.Is(event.MessageID, ids...)), out.List()) + "\nGROUP BY 1"
	err = r.Session.SendWhole(ctx, statement, func(row db.Row) {
		message := subscription.Message{ID: string(row[id]), Topic: string(row[topic]), Earliest: row.Int(published), Latest: row.Int(published)}
		one := publication{message, row.Text(publisher), row.Int(isExpected) == 1 && row[topic] != nil, stored.Of(row).Clone()}
		if row[published] == nil {
			// The id may be much older than the publish, as a will's is, and the first delivery much later.
			one.Earliest, one.Latest = row.Int(first), row.Int(first)
			if made, ok := event.MessageTime(one.ID); ok {
				one.Earliest = min(made, one.Latest)
			}
		}
		for i := range onSubscriber {
			one.Passes = append(one.Passes, passes.Of(row).Int(i) == 1)
		}
		found = append(found, one)
	})
	slices.SortFunc(found, func(a, b publication) int { return cmp.Or(cmp.Compare(b.Latest, a.Latest), cmp.Compare(b.ID, a.ID)) })
	if err != nil || onPublisher == nil || found == nil {
		return found, err
	}
	fleet, err := r.State().Open(ctx, state.Request{Span: timegrid.Span{From: found[len(found)-1].Latest, To: found[0].Latest + 1}})
	var history state.History
	tests := state.Project(onPublisher, nil, nil)
	for i := 0; i < len(found) && err == nil; i++ {
		fleet.Lookup([]byte(text(found[i].publisher)), &history)
		found[i].isExpected = found[i].isExpected && tests.Keeps(state.Subject{Connect: history.ConnectAt(found[i].Latest)})
	}
	return found, err
}

func (r tracer) notSent(ctx context.Context, published []publication, spans []timegrid.Span, onSubscriber []filter.Condition) (found []fate, err error) {
	published = slices.DeleteFunc(slices.Clone(published), func(one publication) bool { return !one.isExpected })
	r.Notify(answer.Warn(answer.Truncated, "Subscribers that were sent nothing were looked for among the newest %d messages only. Add a filter, or shorten the time range.", mostExpected).If(len(published) > mostExpected))
	search := subscription.Search{Spans: spans}
	for _, one := range published[:min(len(published), mostExpected)] {
		search.Messages = append(search.Messages, one.Message)
	}
	for _, condition := range onSubscriber {
		_, condition.Field = sidesOf(condition.Field)
		search.Tests = append(search.Tests, condition)
	}
	misses, err := search.Misses(ctx, r.Run)
	for _, miss := range misses {
		message := published[miss.Message]
		found = append(found, fate{
			message: message.ID, outcome: event.OutcomeNotSent, topic: &message.Topic, publisher: message.publisher, subscriber: &miss.Client,
			at: message.Latest, subscription: miss.Filter, isRecent: message.Latest >= delivery.FirstPending(r.Run), stored: message.stored,
		})
	}
	return found, err
}

// addStates says whether each publisher, and each subscriber that was sent nothing, was online at the time of publishing.
func (r tracer) addStates(ctx context.Context, found []fate, published []publication) error {
	times := map[string]timegrid.Span{}
	for _, one := range published {
		times[one.ID] = timegrid.Span{From: one.Earliest, To: one.Latest}
	}
	timeOf := func(one fate) timegrid.Span {
		return cmp.Or(times[one.message], timegrid.Span{From: one.at, To: one.at})
	}
	var all timegrid.Span
	for _, one := range found {
		at := timeOf(one)
		all = timegrid.Span{From: min(cmp.Or(all.From, at.From), at.From), To: max(all.To, at.To+1)}
	}
	var fleet *state.Fleet
	if len(found) > 0 && r.Reader.Holds().Has(event.Connected|event.Disconnected) {
		var err error
		if fleet, err = r.State().Open(ctx, state.Request{Span: all}); err != nil {
			return err
		}
	}
	var history state.History
	stateOf := func(client *string, at timegrid.Span) string {
		if client == nil || fleet == nil {
			return event.NotKnown
		}
		if fleet.Lookup([]byte(*client), &history); history.StateAt(at.From) != history.StateAt(at.To) {
			return event.NotKnown
		}
		return history.StateAt(at.To)
	}
	for i := range found {
		one := &found[i]
		if one.publisherState = stateOf(one.publisher, timeOf(*one)); one.outcome == event.OutcomeNotSent {
			one.subscriberState = stateOf(one.subscriber, timeOf(*one))
		}
		// A will is published just before its disconnect is recorded. After a takeover the client is back by then.
		if one.origin == event.Will && event.ClassOf(event.Disconnected, one.farewell) != event.Replaced {
			one.publisherState = event.Offline
		}
	}
	return nil
}
