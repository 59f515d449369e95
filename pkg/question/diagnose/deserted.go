package diagnose

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

const (
	// A subscription is standing if it had a live subscriber for nine tenths of the known day before.
	standingTenths = 9
	// shortestKnown is the least time that can show a subscription to be standing.
	shortestKnown = timegrid.Minute
	// handover is the longest gap across which one subscriber carries on another's work.
	handover = timegrid.Minute
	// leftTogether is how long before the last subscriber others may have left, and be named with it.
	leftTogether = 10 * timegrid.Minute
)

// stay is one client's holding.
type stay struct {
	state.Holding
	client  string
	connect state.Row
}

// desertion is a standing subscription that was left with no live subscriber, not by an unsubscribe. Its subscribers may
// have changed over the day, as a consumer's id does with each release.
type desertion struct {
	filter string
	left   int64
	// subscribers are those that left. holders are all that ever had the filter, and last is the newest stay of any.
	subscribers []stay
	holders     []string
	last        stay
	// isUnsure is set if it depends on time that the fleet has folded away.
	isUnsure bool
}

// watch is a search for desertions.
type watch struct {
	*search
	// keeps picks the filters. alsoEnded takes in the desertions that a subscriber's return ended within the range.
	keeps     func(filter []byte) bool
	alsoEnded bool
}

// knownSince is where the known time begins.
func (r *search) knownSince(ctx context.Context) (int64, error) {
	first, err := r.Session.FirstRow(ctx, r.Reader.Parts())
	// Where older rows have expired, the first one says nothing of when a subscription began.
	if kept := r.Reader.Retention(event.StateChanges).Milliseconds(); kept > 0 && first < r.Session.Now-kept+timegrid.Hour {
		first = 0
	}
	return first, err
}

// wholeFleet opens every client, whatever the query's filters.
func (r *search) wholeFleet(ctx context.Context) (*state.Fleet, error) {
	return r.State().Open(ctx, state.Request{Span: r.Span})
}

// desertions are in the order of their filters.
func (w watch) desertions(ctx context.Context, fleet *state.Fleet) (found []*desertion, _ error) {
	stays := map[string][]stay{}
	err := fleet.EachHolder(ctx, func(_ *state.History, held []state.Holding) {
		for i, one := range held {
			if !one.IsLive() && !one.IsGivenUp() && (w.alsoEnded || state.IsNewest(held, i)) && w.keeps(one.Filter) {
				stays[string(one.Filter)] = nil
			}
		}
	})
	if err != nil || len(stays) == 0 {
		return nil, err
	}
	err = fleet.EachHolder(ctx, func(client *state.History, held []state.Holding) {
		id := ""
		for _, one := range held {
			if others, isWatched := stays[string(one.Filter)]; isWatched && one.IsLive() && !w.alsoEnded {
				delete(stays, string(one.Filter))
			} else if isWatched {
				if id == "" {
					id = string(client.Client())
				}
				stays[string(one.Filter)] = append(others, stay{one, id, client.NewestConnect()})
			}
		}
	})
	if err != nil || len(stays) == 0 {
		return nil, err
	}
	knownSince, err := w.knownSince(ctx)
	for _, all := range stays {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if one := w.judge(all, knownSince, fleet.Horizon()); one != nil {
			found = append(found, one)
		}
	}
	slices.SortFunc(found, func(a, b *desertion) int { return cmp.Compare(a.filter, b.filter) })
	return found, err
}

// served is a time in which a filter had some subscriber.
type served struct {
	timegrid.Span
	// before is the length of all earlier such times. runFrom is where the run of them with no gap but handovers began.
	before, runFrom int64
}

func servedTimes(stays []stay) (times []served) {
	spans := make([]timegrid.Span, len(stays))
	for i, one := range stays {
		spans[i] = one.Span
	}
	for i, span := range timegrid.Union(spans, 0) {
		one := served{Span: span, runFrom: span.From}
		if i > 0 {
			last := times[i-1]
			if one.before = last.before + last.Length(); span.From-last.To <= handover {
				one.runFrom = last.runFrom
			}
		}
		times = append(times, one)
	}
	return times
}

// servedUntil is the length of the times before an instant.
func servedUntil(times []served, at int64) int64 {
	index, _ := slices.BinarySearchFunc(times, at, func(one served, at int64) int { return cmp.Compare(one.From, at) })
	if index == 0 {
		return 0
	}
	one := times[index-1]
	return one.before + min(at, one.To) - one.From
}

// judge takes all the stays of one filter. It looks past brief returns, such as those of a consumer that crashes at each start.
func (w watch) judge(stays []stay, knownSince, horizon int64) *desertion {
	times := servedTimes(stays)
	for i, one := range slices.Backward(times) {
		isOver := i+1 < len(times) && times[i+1].From <= w.Span.From
		if one.To < w.Span.To-state.LapseMemory || w.alsoEnded && isOver {
			return nil
		} else if one.To == state.Never {
			continue
		}
		known := timegrid.Span{From: max(one.To-timegrid.Day, knownSince), To: one.To}
		held, needed := servedUntil(times, known.To)-servedUntil(times, known.From), max(known.Length(), shortestKnown)*standingTenths/10
		since := servedUntil(times, w.Span.To) - servedUntil(times, one.To)
		isUnsure := held < needed && held+horizon-known.From >= needed
		switch {
		case !isUnsure && (held < needed || one.To-one.runFrom < known.Length()/24):
		case !isUnsure && !w.alsoEnded && since*10 > min(held, w.Span.To-one.To):
			return nil // It has taken to coming and going.
		default:
			return desertionAt(stays, one.To, isUnsure)
		}
	}
	return nil
}

// desertionAt is nil if the subscribers meant to give the filter up.
func desertionAt(stays []stay, left int64, isUnsure bool) *desertion {
	slices.SortFunc(stays, func(a, b stay) int { return cmp.Or(cmp.Compare(b.To, a.To), cmp.Compare(a.client, b.client)) })
	found, gaveUp := &desertion{filter: string(stays[0].Filter), left: left, last: stays[0], isUnsure: isUnsure}, map[string]bool{}
	isNamed := map[string]bool{}
	for _, one := range stays {
		if _, isKnown := gaveUp[one.client]; !isKnown {
			found.holders, gaveUp[one.client] = append(found.holders, one.client), one.IsGivenUp()
		}
		if one.To == left && one.IsGivenUp() {
			return nil
		} else if one.To <= left && one.To >= left-leftTogether && !gaveUp[one.client] && !isNamed[one.client] {
			found.subscribers, isNamed[one.client] = append(found.subscribers, one), true
		}
	}
	if found.subscribers == nil {
		return nil
	}
	return found
}

// settle judges the unsure desertions again, from all the rows of their clients.
func (w watch) settle(ctx context.Context, found []*desertion) (sure, again []*desertion, _ error) {
	filters, request := map[string]bool{}, state.Request{Span: w.Span}
	var clients []string
	for _, one := range found {
		if !one.isUnsure {
			sure = append(sure, one)
			continue
		}
		filters[one.filter], clients = true, append(clients, one.holders...)
		request.Span.From = min(request.Span.From, one.left-2*timegrid.Day)
	}
	if clients == nil {
		return sure, nil, nil
	}
	request.Clients = []filter.Condition{filter.Is(event.ClientID, clients...)}
	fleet, err := w.State().Open(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	w.keeps = func(one []byte) bool { return filters[string(one)] }
	again, err = w.desertions(ctx, fleet)
	return sure, slices.DeleteFunc(again, func(one *desertion) bool { return one.isUnsure }), err
}
