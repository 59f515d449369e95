package state

import (
	"bytes"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// LapseMemory is how long a holding that has ended is remembered.
const LapseMemory = 30 * timegrid.Day

// Holding is a time in which a client was both subscribed to a filter and connected. Its To is Never while that lasts.
type Holding struct {
	timegrid.Span
	// Filter has any share prefix.
	Filter []byte
	// GoneBy and EndedBy are those of the subscription, which a session on the broker keeps after the holding.
	GoneBy  int64
	EndedBy string
}

// IsLive reports whether it lasts to the end of the range.
func (h Holding) IsLive() bool { return h.To == Never }

// IsGivenUp reports whether the client ended it by an unsubscribe.
func (h Holding) IsGivenUp() bool { return h.EndedBy == event.ByUnsubscribe && h.To == h.GoneBy }

// IsNewest reports whether a client's holding with an index is its newest of that filter.
func IsNewest(held []Holding, index int) bool {
	return index+1 == len(held) || !bytes.Equal(held[index].Filter, held[index+1].Filter)
}

// Horizon is the time from which on EachHolder has every holding. Of earlier time it has each filter's newest.
func (f *Fleet) Horizon() int64 { return f.log.horizon }

// Unfolded is the fleet with all the sessions that are remembered, however long before the range.
func (f *Fleet) Unfolded() *Fleet {
	whole := *f
	whole.Span.From = max(f.log.horizon, activeBefore+1) // A last activity of 0, which is none, must still lie before it.
	return &whole
}

// EachHolder hands over the clients that have held a subscription, however long before the range. The holdings of one
// filter are together, oldest first. It does not serve a request InParts.
func (f *Fleet) EachHolder(ctx context.Context, visit func(*History, []Holding)) error {
	whole := f.Unfolded()
	whole.Subscriptions = true
	var held []Holding
	visitHolder := func(h *History) {
		if held = f.log.holdingsOf(h, held[:0]); len(held) > 0 {
			visit(h, held)
		}
	}
	if err := whole.Each(ctx, visitHolder); err != nil || f.isNamed {
		return err
	}
	var history History
	for client := range f.log.lapses {
		number := f.log.texts.clients.Find([]byte(client))
		isWanted := !slices.ContainsFunc(f.Clients, func(condition filter.Condition) bool { return !condition.Keeps(client) })
		if isWanted && (number == 0 || number > f.log.lastClient()) {
			whole.Lookup([]byte(client), &history)
			visitHolder(&history)
		}
	}
	return nil
}

// holdingsOf appends those of a history that was replayed from the log's horizon on.
func (l *log) holdingsOf(h *History, held []Holding) []Holding {
	for i := range h.Subscriptions {
		held = h.appendHoldings(held, &h.Subscriptions[i], l.horizon > 0 && h.followsSessions)
	}
	if len(l.lapses) == 0 {
		return held
	}
	replayed := held
	for _, lapse := range l.lapses[string(h.Client())] {
		if !slices.ContainsFunc(replayed, func(one Holding) bool { return bytes.Equal(one.Filter, lapse.Filter) }) {
			held = append(held, lapse)
		}
	}
	return held
}

// appendHoldings cuts the client's time offline out of a subscription. If its older sessions are missing, so is their time.
func (h *History) appendHoldings(held []Holding, of *Subscription, lacksSessions bool) []Holding {
	one := Holding{Span: timegrid.Span{From: of.First.At()}, Filter: of.Filter(), GoneBy: of.GoneBy()}
	if one.GoneBy != Never {
		one.EndedBy = endings[of.goneBy%perMilli]
	}
	if lacksSessions && len(h.Sessions) > 0 {
		one.From = max(one.From, h.Sessions[0].Start)
	}
	for i := max(h.indexAt(one.From), 0); i < len(h.Sessions) && h.Sessions[i].Start < one.GoneBy; i++ {
		if session := &h.Sessions[i]; one.From <= session.End && session.End < min(session.Next, one.GoneBy) {
			one.To = session.End
			held = append(held, one)
			one.From = session.Next
		}
	}
	if one.To = one.GoneBy; one.From < one.To {
		held = append(held, one)
	}
	return held
}
