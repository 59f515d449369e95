package diagnose

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/counting"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

const (
	fewestUnreached = 5
	// stillRouting is the newest time, in which a publish's row may have arrived and its delivery's not yet.
	stillRouting = 5 * timegrid.Second
)

const retireAdvice = " If it is no longer wanted, unsubscribe under its client id, or stop the publishers."

var subscriberLost = register(Finding{
	Code: "subscriberLost", Title: "Subscriber lost", IsLoss: true, Severity: event.Critical, rank: 90,
	reads: &query.Question{
		Events:       event.Subscribed,
		Requirements: query.Requirements{Needs: []event.Field{event.ClientID, event.Topic}, Joins: event.StateChanges&^event.Subscribed | event.MessageDropped},
	},
	Meaning: "A subscription that had a live subscriber for nine tenths of the day before has none, not by an unsubscribe, and 5 or more messages on it " +
		"have since reached nobody. It is a warning while they wait in the subscriber's session.",
	advice: "If the subscriber is offline, start it: its last disconnect and any refused logins say why it is gone. If it is connected, have it subscribe again, " +
		"and check that this is not denied. Dropped messages must be published again. A persistent session keeps them next time." + retireAdvice,
	find: findLostSubscribers,
	milder: &Finding{Severity: event.Warning, rank: 200, advice: "Start the subscriber without a clean start, before its session expires or its queue (mqtt.max_mqueue_len) fills. " +
		"Its last disconnect and any refused logins say why it is gone." + retireAdvice},
})

// loss is a desertion, and what has become of its messages since.
type loss struct {
	*desertion
	// unsent are those for a session on the broker, and overflowed those that its queue has dropped.
	unrouted, unsent, overflowed int64
}

func (l *loss) count() int64 { return l.unrouted + max(l.unsent, l.overflowed) }

func (l *loss) dropped() int64 {
	if l.last.GoneBy != state.Never {
		return l.count()
	}
	return l.unrouted + l.overflowed
}

func (l *loss) severity() event.Severity {
	if l.dropped() > 0 {
		return event.Critical
	}
	return event.Warning
}

func (l *loss) String() string {
	var fates []string
	if l.dropped() > 0 {
		fates = append(fates, fmt.Sprintf("%d dropped", l.dropped()))
	}
	if waiting := l.count() - l.dropped(); waiting > 0 {
		fates = append(fates, fmt.Sprintf("%d waiting in its session", waiting))
	}
	return fmt.Sprintf("Its subscription to %s lost its last subscriber at %s. Since then %d messages on it reached nobody: %s.",
		l.filter, answer.InUTC(l.left), l.count(), strings.Join(fates, ", "))
}

func findLostSubscribers(ctx context.Context, r *search) (verdict, error) {
	losses, err := r.losses.get(func() ([]*loss, error) { return r.findLosses(ctx) })
	byClient := map[string][]*loss{}
	for _, one := range losses {
		for _, subscriber := range one.subscribers {
			byClient[subscriber.client] = append(byClient[subscriber.client], one)
		}
	}
	found := newSuspects(r.few)
	for client, own := range byClient {
		worst := slices.MaxFunc(own, func(a, b *loss) int {
			return cmp.Or(cmp.Compare(a.dropped(), b.dropped()), cmp.Compare(a.count(), b.count()), cmp.Compare(b.filter, a.filter))
		})
		if worst.severity() != r.finding.Severity {
			continue
		}
		if shown := found.Add(suspect{client: client, weight: worst.count()}); shown != nil {
			if shown.evidence = worst.String(); len(own) > 1 {
				shown.evidence += fmt.Sprintf(" The same goes for %d more of its subscriptions.", len(own)-1)
			}
		}
	}
	return found.verdict(), err
}

// findLosses looks at the end of the range, however long before it the subscribers left.
func (r *search) findLosses(ctx context.Context) ([]*loss, error) {
	fleet, err := r.wholeFleet(ctx)
	if err != nil {
		return nil, err
	}
	w := watch{search: r, keeps: func([]byte) bool { return true }}
	found, err := w.desertions(ctx, fleet)
	if err != nil {
		return nil, err
	}
	onClient, _ := r.ConditionsOn(event.ClientID)
	if found, err = withoutHeirs(ctx, fleet, withSubscribers(found, onClient)); err != nil {
		return nil, err
	}
	losses, err := r.countLosses(ctx, found)
	if err != nil {
		return nil, err
	}
	// Only the few with lost messages are worth reading folded time for.
	found = found[:0]
	for _, one := range losses {
		found = append(found, one.desertion)
	}
	if _, found, err = w.settle(ctx, found); err != nil {
		return nil, err
	}
	settled, err := r.countLosses(ctx, withSubscribers(found, onClient))
	_, onConnect := r.ConditionsOn(event.ClientID, event.Topic, event.TopicLevel)
	filters := state.Project(slices.Concat(onConnect, r.OnProperties), nil, nil)
	return slices.DeleteFunc(append(losses, settled...), func(one *loss) bool {
		one.subscribers = slices.DeleteFunc(one.subscribers, func(s stay) bool { return !filters.Keeps(state.Subject{Row: s.connect, Connect: s.connect}) })
		return one.isUnsure
	}), err
}

// withSubscribers keeps the subscribers whose ids pass some conditions, and the desertions that have any.
func withSubscribers(found []*desertion, onClient []filter.Condition) []*desertion {
	for _, condition := range onClient {
		keeps := condition.Matcher()
		found = slices.DeleteFunc(found, func(one *desertion) bool {
			one.subscribers = slices.DeleteFunc(one.subscribers, func(s stay) bool { return !keeps([]byte(s.client)) })
			return len(one.subscribers) == 0
		})
	}
	return found
}

// withoutHeirs leaves out the desertions whose every topic a live subscriber gets through another filter or group.
func withoutHeirs(ctx context.Context, fleet *state.Fleet, found []*desertion) ([]*desertion, error) {
	if len(found) == 0 {
		return nil, nil
	}
	// A wildcard stands in the index as a level that only a wildcard matches.
	var deserted filter.TopicIndex
	for i, one := range found {
		_, bare := filter.SplitShare([]byte(one.filter))
		deserted.Add(string(bare), i)
	}
	hasHeir, tried := map[*desertion]bool{}, map[string]bool{}
	err := fleet.EachHolder(ctx, func(_ *state.History, held []state.Holding) {
		for _, live := range held {
			if !live.IsLive() || tried[string(live.Filter)] {
				continue
			}
			isCostly := bytes.ContainsRune(live.Filter, '+')
			deserted.EachMatch(live.Filter, func(i int) {
				isCostly = true
				if bytes.HasSuffix(live.Filter, []byte("#")) || !strings.HasSuffix(found[i].filter, "#") {
					hasHeir[found[i]] = true
				}
			})
			if isCostly {
				tried[string(live.Filter)] = true
			}
		}
	})
	return slices.DeleteFunc(found, func(one *desertion) bool { return hasHeir[one] }), err
}

var deliveries = query.Question{Events: event.Delivered, Requirements: query.Requirements{Needs: []event.Field{event.Topic}}}

// countLosses keeps the desertions after which enough messages reached nobody.
func (r *search) countLosses(ctx context.Context, found []*desertion) ([]*loss, error) {
	losses := make([]*loss, len(found))
	var unrouted, unsent, overflowed []tally
	for i, one := range found {
		losses[i] = &loss{desertion: one}
		ask := func(count *int64, from, to int64) tally {
			return tally{one.filter, one.last.client, timegrid.Span{From: from, To: min(to, r.Span.To)}, count}
		}
		unrouted = append(unrouted, ask(&losses[i].unrouted, one.left, state.Never))
		if last := one.last; last.GoneBy > last.To {
			unsent = append(unsent, ask(&losses[i].unsent, last.To, min(last.GoneBy, r.Session.Now-stillRouting)))
			overflowed = append(overflowed, ask(&losses[i].overflowed, last.To, last.GoneBy))
		}
	}
	err := r.countMessages(ctx, droppedFor(r.Reader, event.MessageDropped, filter.Is(event.Reason, event.NoSubscribers)), unrouted)
	if err == nil && r.Reader.Holds().Has(event.DeliveryDropped) {
		err = r.countMessages(ctx, droppedFor(r.Reader, event.DeliveryDropped, filter.Is(event.Class, event.Loss)), overflowed)
	}
	if err == nil && unsent != nil {
		err = r.countUnsent(ctx, unsent)
	}
	return slices.DeleteFunc(losses, func(one *loss) bool { return one.count() < fewestUnreached }), err
}

func (r *search) countUnsent(ctx context.Context, tallies []tally) error {
	var published *search
	for _, question := range []*query.Question{&deliveries, counting.Publishes} {
		var missing *answer.Notice
		var err error
		if published, missing, err = r.unfiltered(ctx, question); err != nil {
			return err
		} else if missing != nil {
			// The dropped ones are still found, which an alert must not lose.
			r.Notify(answer.Warn(answer.PartlyRecorded, "Messages that wait for a lost subscriber were not counted. %s", missing.Text).MisleadsIf(false))
			return nil
		}
	}
	if published.Question.Events == event.Published {
		return r.countMessages(ctx, unsent(r.Reader), tallies)
	}
	return r.countMessages(ctx, unsentByChecks(r.Reader), tallies)
}
