package subscription

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/engine/topk"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Message is one that the broker routed.
type Message struct {
	ID, Topic string
	// It was published from Earliest to Latest, which are the same where the table has that time.
	Earliest, Latest int64
	// Passes says, for each of a search's Tests, whether the message passes whoever its subscriber is.
	Passes []bool
}

// Search is for the clients that were subscribed to some messages, and have neither a delivery nor a drop.
type Search struct {
	// Messages are in the order in which their misses are wanted. Spans hold their deliveries and drops.
	Messages []Message
	Spans    []timegrid.Span
	// Tests are on the fields of a subscribe row, or its client's properties. A miss is kept if, for each, its message or its subscriber passes; or, for a
	// negated one, neither does.
	Tests []filter.Condition
}

// Miss is a subscriber that was not sent a message, which is given by its place in the search.
type Miss struct {
	Message int
	Client  string
	// Filter is a subscription of the client's that covered the message, with any share prefix.
	Filter string
}

// Misses gives the first limit+1, and notices of what the table leaves open.
func (s Search) Misses(ctx context.Context, r *query.Run) ([]Miss, error) {
	if recorded, err := recordsSubscriptions(ctx, r); !recorded || err != nil || len(s.Messages) == 0 {
		return nil, err
	}
	m := &matching{Search: s, servedGroups: map[served]bool{}, hasStranger: make([]bool, len(s.Messages))}
	span := timegrid.Span{From: s.Messages[0].Earliest}
	for i, message := range s.Messages {
		span = timegrid.Span{From: min(span.From, message.Earliest), To: max(span.To, message.Latest+1)}
		m.topics.Add(message.Topic, i)
	}
	for _, test := range s.Tests {
		test.Negated = false
		m.tests = append(m.tests, state.Project([]filter.Condition{test}, nil, nil))
	}
	fleet, err := r.State().Open(ctx, state.Request{Span: span, Subscriptions: true})
	if err == nil {
		err = m.readRecipients(ctx, r, fleet)
	}
	if err != nil {
		return nil, err
	}
	first := topk.New(r.Limit+1, func(a, b *Miss) int {
		return cmp.Or(cmp.Compare(a.Message, b.Message), cmp.Compare(b.Client, a.Client))
	})
	err = fleet.Each(ctx, func(client *state.History) { m.findMisses(client, first) })
	r.Notify(
		answer.Warn(answer.PartlyRecorded, "Subscribers that got nothing but may no longer have been subscribed (%d, counted for each message) are not listed. %s", m.unsure, openEnd).
			If(m.unsure > 0),
		answer.Unconnected("subscribers", m.unconnected, event.Subscriber), unsubscribed(r, m.strangers))
	return first.First(), err
}

// matching is a search under way.
type matching struct {
	Search
	topics filter.TopicIndex
	tests  []*state.Projection
	// reached has a key for each message and client with a delivery or a drop.
	reached intern.Table
	key     []byte
	// One member serves a group. A stranger got a message with no known subscription, and may be that member.
	servedGroups map[served]bool
	hasStranger  []bool

	strangers           int
	unsure, unconnected int64
}

type served struct {
	message int
	filter  string
}

func (m *matching) keyOf(message int, client []byte) []byte {
	m.key = append(binary.BigEndian.AppendUint32(m.key[:0], uint32(message)), client...)
	return m.key
}

// eachCovered hands over the messages that a client's subscriptions may have covered.
func (m *matching) eachCovered(client *state.History, visit func(message int, by *state.Subscription, surely bool)) {
	for i := range client.Subscriptions {
		one := &client.Subscriptions[i]
		m.topics.EachMatch(one.Filter(), func(message int) {
			if may, surely := one.Covers(m.Messages[message].Earliest, m.Messages[message].Latest); may {
				visit(message, one, surely)
			}
		})
	}
}

func (m *matching) readRecipients(ctx context.Context, r *query.Run, fleet *state.Fleet) error {
	places, ids := map[string]int{}, make([]string, len(m.Messages))
	for i, message := range m.Messages {
		places[message.ID], ids[i] = i, message.ID
	}
	var out db.Output
	rows := r.Reader.Of(event.AboutSubscriber)
	id, subscriber := out.As(rows.Value(event.MessageID), "message"), out.As(rows.Value(event.Subscriber), "client")
	var recipients intern.Table
	var messages [][]int32
	err := r.Session.SendToReduce(ctx, rows.Select(mapper.Among(m.Spans), rows.Where(filter.Is(event.MessageID, ids...)), out.List())+"\nGROUP BY 1, 2", func(row db.Row) {
		if number := int(recipients.Number(row[subscriber])); number > 0 {
			messages = append(messages, make([][]int32, max(number-len(messages), 0))...)
			messages[number-1] = append(messages[number-1], int32(places[string(row[id])]))
			m.reached.Number(m.keyOf(places[string(row[id])], row[subscriber]))
		}
	})
	var history state.History
	for i := 0; i < len(messages) && err == nil; i++ {
		client, expected := recipients.Text(uint32(i+1)), map[int]bool{}
		fleet.Lookup(client, &history)
		m.eachCovered(&history, func(message int, by *state.Subscription, _ bool) {
			group, _ := filter.SplitShare(by.Filter())
			if expected[message] = true; group != nil && m.reached.Find(m.keyOf(message, client)) != 0 {
				m.servedGroups[served{message, string(by.Filter())}] = true
			}
		})
		strange := slices.DeleteFunc(messages[i], func(message int32) bool { return expected[int(message)] })
		for _, message := range strange {
			m.hasStranger[message] = true
		}
		if len(strange) > 0 && len(history.Subscriptions) == 0 {
			m.strangers++
		}
	}
	return err
}

func (m *matching) findMisses(client *state.History, into *topk.List[Miss]) {
	// filters has, for each message that the client missed, the first that surely covered it, or nil.
	var filters map[int][]byte
	m.eachCovered(client, func(message int, by *state.Subscription, surely bool) {
		group, _ := filter.SplitShare(by.Filter())
		isServed := group != nil && (m.hasStranger[message] || m.servedGroups[served{message, string(by.Filter())}])
		if isServed || m.reached.Find(m.keyOf(message, client.Client())) != 0 || !m.isWanted(message, client, by) {
			return
		}
		if filters == nil {
			filters = map[int][]byte{}
		}
		first := filters[message]
		if surely && (first == nil || bytes.Compare(by.Filter(), first) < 0) {
			first = by.Filter()
		}
		filters[message] = first
	})
	for message, first := range filters {
		if first == nil {
			m.unsure++
		} else {
			into.Add(Miss{message, string(client.Client()), string(first)})
		}
	}
}

func (m *matching) isWanted(message int, client *state.History, by *state.Subscription) bool {
	subject := state.Subject{History: client, Row: by.Newest, Connect: client.ConnectAt(m.Messages[message].Latest)}
	if !subject.Connect.Exists() && slices.ContainsFunc(m.Tests, func(test filter.Condition) bool { return test.Field.IsProperty() }) {
		m.unconnected++
	}
	for i, test := range m.tests {
		if (m.Messages[message].Passes[i] || test.Keeps(subject)) == m.Tests[i].Negated {
			return false
		}
	}
	return true
}

func recordsSubscriptions(ctx context.Context, r *query.Run) (recorded bool, err error) {
	kinds, err := coverage.ProbeOf(r).Recorded(ctx, event.StateChanges, event.StateChanges)
	if err != nil {
		return false, err
	}
	missing := event.StateChanges &^ kinds
	r.Notify(answer.Warn(answer.PartlyRecorded, "Subscribers that were sent nothing are left out: %s", coverage.MissingEvents(r.Reader.Table, missing)).If(missing != 0))
	for _, field := range sessionTerms {
		r.Notify(answer.Warn(answer.PartlyRecorded, "Subscribers that have disconnected since they subscribed are left out: %s", coverage.MissingField(r.Reader.Table, field, event.Connected)).
			If(missing == 0 && r.Reader.Of(event.Connected).Lacks(field) != 0))
	}
	return missing == 0, nil
}
