package subscription

import (
	"context"
	"slices"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

var isOfFilter = event.OneOf(event.Topic, event.TopicLevel, event.ShareGroup)

// selection applies a query's filters and groups to subscriptions.
type selection struct {
	*query.Run
	fleet *state.Fleet
	// projection has the groups, and the filters on all but properties and topics.
	projection, ofConnect *state.Projection
	onTopic               []func(stored []byte) bool
	// current is the subscription that they read.
	current listed

	// unconnected counts those whose properties are not known. recipients are left with the clients that have none.
	unconnected int64
	recipients  map[string]bool
}

func selectFrom(ctx context.Context, r *query.Run) (s *selection, err error) {
	s = &selection{Run: r, recipients: map[string]bool{}}
	s.ofConnect = state.Project(r.OnProperties, nil, s.own)
	_, onRow := r.ConditionsOn(event.ClientID)
	onTopic, others := filter.Split(slices.Concat(onRow, r.OnResult), event.OneOf(event.Topic))
	s.projection = state.Project(others, r.GroupBy, s.own)
	for _, condition := range onTopic {
		s.onTopic = append(s.onTopic, topicTest(condition))
	}
	s.fleet, err = r.Fleet(ctx, state.Request{Subscriptions: true, InParts: true})
	return s, err
}

// topicTest applies a condition to a filter less its share prefix. A value that has such a prefix finds it too.
func topicTest(condition filter.Condition) func(stored []byte) bool {
	keeps, namesGroup := condition.Matcher(), slices.ContainsFunc(condition.Typed, filter.IsShared)
	return func(stored []byte) bool {
		switch _, bare := filter.SplitShare(stored); {
		case !namesGroup:
			return keeps(bare)
		case condition.Negated:
			return keeps(bare) && keeps(stored)
		default:
			return keeps(bare) || keeps(stored)
		}
	}
}

// own reads the fields that no subscribe row has as such.
func (s *selection) own(field event.Field) func() []byte {
	millis := func(at int64) []byte {
		if at == state.Never {
			return nil
		}
		return strconv.AppendInt(nil, at, 10)
	}
	topic := func() []byte { _, bare := filter.SplitShare(s.current.Filter()); return bare }
	switch field.Pattern() {
	case event.Time:
		return func() []byte { return millis(s.current.First.At()) }
	case event.End:
		return func() []byte { return millis(s.current.End()) }
	case event.Topic:
		return topic
	case event.ShareGroup:
		return func() []byte { group, _ := filter.SplitShare(s.current.Filter()); return group }
	case event.EndedBy:
		return func() []byte { return append([]byte(nil), s.current.EndedBy()...) }
	case event.TopicLevel:
		level := field.Level()
		return func() []byte { return event.LevelOf(topic(), level) }
	case event.TopicShape:
		username := state.NewColumn(event.Username)
		return func() []byte { return event.ShapeOf(topic(), s.current.client, username(s.current.Newest)) }
	}
	return nil
}

// withShown widens a table that has a row for each of some subscriptions.
func (s *selection) withShown(table *answer.Table, rows []listed) *answer.Table {
	return s.WithShown(table, func(i int) state.Subject {
		s.current = rows[i]
		return state.Subject{Row: s.current.Newest, Connect: s.current.Connect}
	}, s.own)
}

// each hands over the subscriptions that the filters keep, and that may have been held in the range.
func (s *selection) each(ctx context.Context, visit func(state.Subject, *state.Subscription)) error {
	readsProperties := len(s.Properties()) > 0
	return s.fleet.Each(ctx, func(client *state.History) {
		for i := range client.Subscriptions {
			if s.current = (listed{client.Client(), client.Subscriptions[i]}); s.current.GoneBy() < s.Span.From {
				continue
			}
			if len(s.recipients) > 0 {
				delete(s.recipients, string(client.Client()))
			}
			subject := state.Subject{History: client, Row: s.current.Newest}
			if slices.ContainsFunc(s.onTopic, func(keeps func([]byte) bool) bool { return !keeps(s.current.Filter()) }) || !s.projection.Keeps(subject) {
				continue
			}
			if subject.Connect = s.current.Connect; readsProperties && !subject.Connect.Exists() {
				s.unconnected++
			}
			if s.ofConnect.Keeps(subject) {
				visit(subject, &s.current.Subscription)
			}
		}
	})
}
