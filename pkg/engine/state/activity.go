package state

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// activeBefore is how long before a range a client with no connect must have been active to be in the fleet.
const activeBefore = timegrid.Day

// activityWindow is the time whose activity a range needs. It starts with a day, so that a moving range's only grows.
func activityWindow(span timegrid.Span) timegrid.Span {
	return timegrid.Span{From: max(timegrid.RoundDown(span.From-activeBefore, timegrid.Day), 0), To: span.To}
}

// activity is each client's digest in a window.
type activity[D digest[D]] struct {
	*tracker[D]
	// The window's settled time comes first, by the clients' numbers. The newest minute is apart from those before it,
	// which questions with different ends then share.
	settled []D
	recent  *mergedMinutes[D]
	newest  *recentMinute[D]
}

func (a *activity[D]) numberOf(client []byte) uint32 { return a.texts.clients.Find(client) }

func (a *activity[D]) of(client uint32) (did D) {
	if int(client) < len(a.settled) {
		did = a.settled[client]
	}
	if int(client) < len(a.recent.places) && a.recent.places[client] > 0 {
		did = did.then(a.recent.digests[a.recent.places[client]-1], &a.texts)
	}
	if i, found := slices.BinarySearch(a.newest.clients, client); found {
		did = did.then(a.newest.digests[i], &a.texts)
	}
	return did
}

// activityOf reads what a store's tracker lacks of a window.
func activityOf[D digest[D]](ctx context.Context, s *store, q digestQuery[D], window timegrid.Span) (*activity[D], error) {
	slicer, err := q.session.Slicer(ctx, q.table.Table)
	if err != nil {
		return nil, err
	}
	window.To = min(window.To, q.session.Now+timegrid.Day)
	t, settled := trackerOf(s, q), timegrid.RoundDown(min(window.To, slicer.Settled.To-WillMargin), timegrid.Minute)
	if slicer.Settled.Empty() {
		t, settled = &tracker[D]{}, window.To
	}
	changes, err := q.session.Changes(ctx, q.table.Table, event.All, sourceOf(window).Within(slicer.Settled))
	if err != nil {
		return nil, err
	}
	defer s.owner.trim(s)
	found, err := t.summaryOf(ctx, q, changes, window, settled, s.mostBytes)
	if err != nil {
		return nil, err
	}
	minutes, err := t.recentOf(ctx, q, changes, timegrid.Span{From: found.To, To: window.To}, slicer.Settled.To)
	if err != nil {
		return nil, err
	}
	if len(minutes) == 0 {
		minutes = append(minutes, &recentMinute[D]{})
	}
	return &activity[D]{t, found.digests, t.merge(minutes[:len(minutes)-1]), minutes[len(minutes)-1]}, nil
}

// trackerOf gives the one for a statement, which names its clients.
func trackerOf[D digest[D]](s *store, q digestQuery[D]) *tracker[D] {
	key, fresh := fetch.KeyOf(q.List(), q.from(mapper.Fixed(timegrid.Span{To: 1}), "")), &tracker[D]{}
	if q.session.CacheBytes == 0 {
		return fresh
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	kept, _ := s.trackers.Get(key)
	if known, found := kept.(*tracker[D]); found && !known.isBloated(q.session.Slicing) {
		return known
	}
	s.trackers.Add(key, fresh)
	return fresh
}
