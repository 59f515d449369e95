package trace

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// longestLogin is how long before its connect's row a will's id may be made.
const longestLogin = 10 * timegrid.Second

// publishedAt is as near as the rows say.
func (f fate) publishedAt() int64 { return cmp.Or(f.received, f.at) }

// mayBeWill holds for a will, and for a message that only its publisher's sessions can tell from one.
func (f fate) mayBeWill() bool {
	made, hasTime := event.MessageTime(f.message)
	return f.publisher != nil && (f.origin == event.Will || f.origin == "" && !f.hasPublish && hasTime && made < f.publishedAt()-mapper.YoungestWill)
}

func (f fate) mayRepeatSends() bool {
	return f.sends > f.instants && f.subscriber != nil && f.topic != nil
}

// addHistories settles what only the clients' sessions and subscriptions show: which messages are wills, and which rows
// of a send are the broker's repeats.
func (r tracer) addHistories(ctx context.Context, found []fate) error {
	var clients []string
	span := timegrid.Span{From: r.Session.Now}
	for _, one := range found {
		if one.mayBeWill() {
			clients = append(clients, *one.publisher)
		}
		if one.mayRepeatSends() {
			clients = append(clients, *one.subscriber)
		}
		if one.mayBeWill() || one.mayRepeatSends() {
			made, _ := event.MessageTime(one.message)
			span = timegrid.Span{From: min(span.From, cmp.Or(made, one.at), one.at), To: max(span.To, one.life().To+state.WillMargin)}
		}
	}
	if clients == nil || !r.Reader.Holds().Has(event.Connected|event.Disconnected) {
		return nil
	}
	fleet, err := r.State().Open(ctx, state.Request{Span: span, Clients: []filter.Condition{isOneOf(event.ClientID, clients)}, Subscriptions: true})
	var history state.History
	for i := 0; i < len(found) && err == nil; i++ {
		one := &found[i]
		if one.mayBeWill() {
			fleet.Lookup([]byte(*one.publisher), &history)
			one.settleWill(history.Sessions)
		}
		if one.mayRepeatSends() {
			fleet.Lookup([]byte(*one.subscriber), &history)
			one.settleSends(history.Subscriptions)
		}
		err = ctx.Err()
	}
	return err
}

// settleWill looks for the session that began as the message's id was made, and had broken off when it was published.
func (f *fate) settleWill(sessions []state.Session) {
	made, _ := event.MessageTime(f.message)
	for _, one := range sessions {
		switch {
		case one.End < made:
		case one.Start < made && one.Began():
			if one.Next > made {
				return // The client itself published it.
			}
		case one.Start <= made+longestLogin && one.Closed.Exists() && one.Reason() != event.Normal && one.End <= f.publishedAt()+state.WillMargin:
			f.origin, f.farewell = event.Will, one.Reason()
			return
		}
	}
}

// settleSends allows each attempt a send for each subscription that covers the topic. A resend takes a second or more.
func (f *fate) settleSends(subscriptions []state.Subscription) {
	covering := slices.DeleteFunc(slices.Clone(subscriptions), func(one state.Subscription) bool {
		may, _ := one.Covers(f.life().From, f.lastSend)
		return !may || !filter.Covering(string(one.Filter())).MatchString(*f.topic)
	})
	if attempts := min(f.instants, (f.lastSend-f.firstSend)/timegrid.Second+1); len(covering) > 0 {
		f.sends = max(min(f.sends, attempts*int64(len(covering))), f.instants)
	}
}
