package state

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// tracker keeps the digests of some clients between questions. Settled time is summed up from the start of a window, and
// that summary grows as more settles. The minutes after it are kept apart, and are read again when their rows change.
type tracker[D digest[D]] struct {
	texts   dictionary
	growing cache.Flights[*summary[D]]
	reading cache.Flights[map[timegrid.Span]*recentMinute[D]]
	matcher matcher

	mutex sync.Mutex
	// summaries has the one that was used last at its end.
	summaries []*summary[D]
	minutes   map[timegrid.Span]*recentMinute[D]
	merged    *mergedMinutes[D]
}

// mostSummaries are for the windows of the last hours and of the last day, for all time before them, and for one more.
const mostSummaries = 4

type summary[D digest[D]] struct {
	timegrid.Span
	digests []D
	// clients counts those that have a digest.
	clients int
	// revision is the latest of the table's changes that it has.
	revision int64
	// wholeDays, unless it is nil, is the summary as it was at its last midnight. Most late rows come after that.
	wholeDays *summary[D]
}

// sourceOf is the time whose rows a span's digests are worked out from.
func sourceOf(span timegrid.Span) timegrid.Span {
	return span.Widened(LongestWillDelay, WillMargin)
}

func (t *tracker[D]) bytes() int64 {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	digests, numbers := 0, 0
	for _, one := range t.summaries {
		for ; one != nil; one = one.wholeDays {
			digests += cap(one.digests)
		}
	}
	for _, one := range t.minutes {
		digests, numbers = digests+cap(one.digests), numbers+cap(one.clients)
	}
	if t.merged != nil {
		digests, numbers = digests+cap(t.merged.digests), numbers+cap(t.merged.places)
	}
	return t.texts.bytes() + int64(digests)*int64(reflect.TypeFor[D]().Size()) + 4*int64(numbers)
}

// isBloated reports whether most of the ids are of clients that no summary has any more, such as visitors.
func (t *tracker[D]) isBloated(policy timegrid.Policy) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	inUse := 0
	for _, one := range t.summaries {
		inUse = max(inUse, one.clients)
	}
	for _, one := range t.minutes {
		inUse += len(one.clients)
	}
	return inUse > 0 && int(t.texts.clients.Last())-policy.MostRows > 2*inUse
}

// longest is the summary that covers the most of a window from its start. It may be empty.
func (t *tracker[D]) longest(window timegrid.Span, changes fetch.Changes) *summary[D] {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for i := range t.summaries {
		for one := &t.summaries[i]; *one != nil && changes.Revision(sourceOf((*one).Span)) > (*one).revision; {
			*one = (*one).wholeDays
		}
	}
	t.summaries = slices.DeleteFunc(t.summaries, func(one *summary[D]) bool { return one == nil })
	best := &summary[D]{Span: timegrid.Span{From: window.From, To: window.From}}
	for _, one := range t.summaries {
		if one.From == window.From && one.To <= window.To && one.To > best.To {
			best = one
		}
	}
	t.keep(best, best)
	return best
}

// keep puts a summary in another's place, as the one that was used last.
func (t *tracker[D]) keep(one, instead *summary[D]) {
	if !one.Empty() {
		t.summaries = append(slices.DeleteFunc(t.summaries, func(old *summary[D]) bool { return old == instead || old.Span == one.Span }), one)
		t.summaries = slices.Delete(t.summaries, 0, max(len(t.summaries)-mostSummaries, 0))
	}
}

// summaryOf covers a window at least up to a time. It reads a day at a time, and what it has read stays if time runs out.
func (t *tracker[D]) summaryOf(ctx context.Context, q digestQuery[D], changes fetch.Changes, window timegrid.Span, until, mostBytes int64) (*summary[D], error) {
	found := t.longest(window, changes)
	began, firstRow := found.To, int64(0)
	if until-began > 3*timegrid.Day {
		var err error
		if firstRow, err = q.session.FirstRow(ctx, q.ownRows().Parts()); err != nil && !fetch.IsOutOfMemory(err) {
			return nil, err
		} else if err != nil {
			firstRow = 0
		}
	}
	for found.To < until {
		if later := t.longest(timegrid.Span{From: found.To, To: window.To}, changes); !later.Empty() {
			found = t.join(found, later, changes.Latest())
			continue
		}
		from := min(max(found.To, firstRow), until)
		next := timegrid.Span{From: from, To: min(timegrid.RoundDown(from, timegrid.Day)+timegrid.Day, until)}
		if q.named != nil {
			next.To = until // An index finds their rows.
		}
		shorter := found
		longer, err := fetch.Share(ctx, q.session.DB, &t.growing, fmt.Sprint(shorter.Span, next, changes.Latest()), func(ctx context.Context) (*summary[D], error) {
			return t.grow(ctx, q, shorter, next, changes.Latest())
		})
		if err != nil {
			if start := max(window.From, firstRow); ctx.Err() != nil && found.To > began && q.session.CacheBytes > 0 {
				q.session.WasInterrupted(fetch.Progress{Step: fmt.Sprint("activity from ", window.From), Read: found.To - start, Total: until - start})
			}
			return nil, err
		}
		if found = longer; t.texts.bytes()+int64(len(found.digests))*int64(reflect.TypeFor[D]().Size()) > mostBytes {
			return nil, tooLarge(mostBytes)
		}
	}
	return found, nil
}

// extended is a copy of a summary that will reach up to a later time.
func (s *summary[D]) extended(until, revision int64) *summary[D] {
	longer := &summary[D]{timegrid.Span{From: s.From, To: until}, slices.Clone(s.digests), s.clients, revision, s.wholeDays}
	if s.To%timegrid.Day == 0 && !s.Empty() {
		longer.wholeDays = &summary[D]{s.Span, s.digests, s.clients, revision, nil}
	}
	return longer
}

func (s *summary[D]) add(client uint32, did D, texts *dictionary) {
	if missing := int(client) + 1 - len(s.digests); missing > 0 {
		s.digests = append(s.digests, make([]D, missing)...)
	}
	var none D
	if s.digests[client] == none && did != none {
		s.clients++
	}
	s.digests[client] = s.digests[client].then(did, texts)
}

// join spares a longer window from reading again what a shorter one has.
func (t *tracker[D]) join(first, second *summary[D], revision int64) *summary[D] {
	both := first.extended(second.To, revision)
	for client, did := range second.digests {
		both.add(uint32(client), did, &t.texts)
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.keep(both, first)
	return both
}

func (t *tracker[D]) grow(ctx context.Context, q digestQuery[D], shorter *summary[D], next timegrid.Span, revision int64) (*summary[D], error) {
	longer := shorter.extended(next.To, revision)
	if err := q.read(ctx, next, 0, &t.texts, func(_ int64, client uint32, did D) { longer.add(client, did, &t.texts) }); err != nil {
		return nil, err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.keep(longer, shorter)
	return longer, nil
}
