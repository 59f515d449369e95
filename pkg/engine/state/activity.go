package state

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// activeBefore is how long before a range a client with no connect must have been active to be in the fleet.
const activeBefore = timegrid.Day

// activityWindow is the time whose activity a range needs. It starts with a day, so that a moving range's only grows.
func activityWindow(span timegrid.Span) timegrid.Span {
	return timegrid.Span{From: max(timegrid.RoundDown(span.From-activeBefore, timegrid.Day), 0), To: span.To}
}

// activity is each client's sign in a window.
type activity struct {
	*tracker
	// settled is by the clients' numbers. recent follows it.
	settled []sign
	recent  sparseSigns
}

// sparseSigns has the signs of some of the clients.
type sparseSigns struct {
	// places is by the clients' numbers, and counts from 1.
	places []uint32
	signs  []sign
}

func (a *activity) numberOf(client []byte) uint32 { return a.texts.clients.Find(client) }

func (a *activity) of(client uint32) (did sign) {
	if int(client) < len(a.settled) {
		did = a.settled[client]
	}
	if int(client) < len(a.recent.places) && a.recent.places[client] > 0 {
		return did.then(a.recent.signs[a.recent.places[client]-1], &a.texts)
	}
	return did
}

var noOrigin = Row{&record{}, &dictionary{}}

// originOf is a row with the fields of a client's first activity. Of a nil activity it has none.
func (a *activity) originOf(client []byte) Row {
	if a == nil {
		return noOrigin
	}
	did := a.of(a.numberOf(client))
	return Row{&record{address: did.address, port: did.port, profile: did.profile, flags: flagIf(did.port > 0, hasPort)}, &a.texts}
}

// tracker keeps the signs of some clients between questions. Settled time is summed up from the start of a window, and
// that summary grows as more settles. The minutes after it are kept apart, and are read again when their rows change.
type tracker struct {
	// era is the cache's, which is dropped when rows come later than they should.
	era     fetch.Key
	texts   dictionary
	growing cache.Flights[*summary]
	reading cache.Flights[map[timegrid.Span]*recentSigns]
	matcher matcher

	mutex sync.Mutex
	// summaries has the one that was used last at its end.
	summaries []*summary
	minutes   map[timegrid.Span]*recentSigns
}

// mostSummaries are for the windows of the last hours and of the last day, for all time before them, and for one more.
const mostSummaries = 4

type summary struct {
	timegrid.Span
	signs []sign
	// clients counts those that have a sign.
	clients int
}

// recentSigns are those of a minute or a part of one, which had so many rows.
type recentSigns struct {
	rows    int64
	clients []uint32
	signs   []sign
}

const signBytes = 28

func (s *store) trackerOf(r reader, withOrigins bool) *tracker {
	key, fresh := fetch.KeyOf(r.named, withOrigins), &tracker{era: r.session.Era()}
	if r.session.CacheBytes == 0 {
		return fresh
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known, found := s.trackers.Get(key); found && known.era == fresh.era && !known.isBloated(r.session.Slicing) {
		return known
	}
	s.trackers.Add(key, fresh)
	return fresh
}

// isBloated reports whether most of the ids are of clients that no summary has any more, such as visitors.
func (t *tracker) isBloated(policy timegrid.Policy) bool {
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

func (s *store) activityOf(ctx context.Context, r reader, window timegrid.Span, withOrigins bool) (*activity, error) {
	slicer, err := r.session.Slicer(ctx, r.table.Table)
	if err != nil {
		return nil, err
	}
	window.To = min(window.To, r.session.Now+timegrid.Day)
	t, settled := s.trackerOf(r, withOrigins), timegrid.RoundDown(min(window.To, slicer.Settled.To-willMargin), timegrid.Minute)
	if slicer.Settled.Empty() {
		t, settled = &tracker{}, window.To
	}
	found, err := t.summaryOf(ctx, r.signsQuery(timegrid.AllTime.To, withOrigins), window, settled, s.mostBytes)
	if err != nil {
		return nil, err
	}
	recent, err := t.recentOf(ctx, r.signsQuery(timegrid.Minute, withOrigins), timegrid.Span{From: found.To, To: window.To}, slicer.Settled.To)
	return &activity{t, found.signs, recent}, err
}

// longest is the summary that covers the most of a window from its start. It may be empty.
func (t *tracker) longest(window timegrid.Span) *summary {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	best := &summary{Span: timegrid.Span{From: window.From, To: window.From}}
	for _, one := range t.summaries {
		if one.From == window.From && one.To <= window.To && one.To > best.To {
			best = one
		}
	}
	t.keep(best, best)
	return best
}

// keep puts a summary in another's place, as the one that was used last.
func (t *tracker) keep(one, instead *summary) {
	if !one.Empty() {
		t.summaries = append(slices.DeleteFunc(t.summaries, func(old *summary) bool { return old == instead || old.Span == one.Span }), one)
		t.summaries = slices.Delete(t.summaries, 0, max(len(t.summaries)-mostSummaries, 0))
	}
}

// summaryOf covers a window at least up to a time. It reads a day at a time, and what it has read stays if time runs out.
func (t *tracker) summaryOf(ctx context.Context, q *signsQuery, window timegrid.Span, until, mostBytes int64) (*summary, error) {
	found := t.longest(window)
	began, firstRow := found.To, int64(0)
	if until-began > 3*timegrid.Day {
		var err error
		if firstRow, err = q.session.FirstRow(ctx, q.table.Parts()); err != nil && !fetch.IsOutOfMemory(err) {
			return nil, err
		} else if err != nil {
			firstRow = 0
		}
	}
	for found.To < until {
		from := min(max(found.To, firstRow), until)
		next := timegrid.Span{From: from, To: min(timegrid.RoundDown(from, timegrid.Day)+timegrid.Day, until)}
		if q.named != nil {
			next.To = until // An index finds their rows.
		}
		shorter := found
		longer, err := fetch.Share(ctx, q.session.DB, &t.growing, fmt.Sprint(shorter.Span, next), func(ctx context.Context) (*summary, error) {
			return t.grow(ctx, q, shorter, next)
		})
		if err != nil {
			if start := max(window.From, firstRow); ctx.Err() != nil && found.To > began && q.session.CacheBytes > 0 {
				q.session.WasInterrupted(fetch.Progress{Step: fmt.Sprint("activity from ", window.From), Read: found.To - start, Total: until - start})
			}
			return nil, err
		}
		if found = longer; t.texts.bytes()+int64(len(found.signs))*signBytes > mostBytes {
			return nil, tooLarge(mostBytes)
		}
	}
	return found, nil
}

func (t *tracker) grow(ctx context.Context, q *signsQuery, shorter *summary, next timegrid.Span) (*summary, error) {
	longer := &summary{timegrid.Span{From: shorter.From, To: next.To}, slices.Clone(shorter.signs), shorter.clients}
	err := q.read(ctx, next, &t.texts, func(_ int64, client uint32, did sign) {
		if missing := int(client) + 1 - len(longer.signs); missing > 0 {
			longer.signs = append(longer.signs, make([]sign, missing)...)
		}
		if longer.signs[client] == (sign{}) {
			longer.clients++
		}
		longer.signs[client] = longer.signs[client].then(did, &t.texts)
	})
	if err != nil {
		return nil, err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.keep(longer, shorter)
	return longer, nil
}

// recentOf gives the signs of a span that follows a summary.
func (t *tracker) recentOf(ctx context.Context, q *signsQuery, span timegrid.Span, settled int64) (found sparseSigns, _ error) {
	rows, err := q.count(ctx, q.table.Of(event.All), span, timegrid.Minute)
	if err != nil {
		return found, err
	}
	t.mutex.Lock()
	minutes := maps.Clone(t.minutes)
	t.mutex.Unlock()
	spanOf := func(start int64) timegrid.Span {
		return timegrid.Span{From: start, To: start + timegrid.Minute}.Within(span)
	}
	starts, missing := slices.Sorted(maps.Keys(rows)), timegrid.Span{From: Never}
	for _, start := range starts {
		if known := minutes[spanOf(start)]; known == nil || known.rows != rows[start] {
			missing = timegrid.Span{From: min(missing.From, start), To: spanOf(start).To}
		}
	}
	var read map[timegrid.Span]*recentSigns
	if !missing.Empty() {
		read, err = fetch.Share(ctx, q.session.DB, &t.reading, fmt.Sprint(missing, rows), func(ctx context.Context) (map[timegrid.Span]*recentSigns, error) {
			return t.readRecent(ctx, q, missing, rows, settled)
		})
	}
	found.places = make([]uint32, t.texts.clients.Last()+1)
	for i := 0; i < len(starts) && err == nil; i++ {
		one, isRead := read[spanOf(starts[i])]
		if !isRead {
			one = minutes[spanOf(starts[i])]
		}
		for j, client := range one.clients {
			if place := found.places[client]; place > 0 {
				found.signs[place-1] = found.signs[place-1].then(one.signs[j], &t.texts)
			} else {
				found.signs = append(found.signs, one.signs[j])
				found.places[client] = uint32(len(found.signs))
			}
		}
	}
	return found, err
}

func (t *tracker) readRecent(ctx context.Context, q *signsQuery, span timegrid.Span, rows counts, settled int64) (map[timegrid.Span]*recentSigns, error) {
	read := map[timegrid.Span]*recentSigns{}
	minuteOf := func(start int64) *recentSigns {
		minute := timegrid.Span{From: start, To: start + timegrid.Minute}.Within(span)
		if read[minute] == nil {
			read[minute] = &recentSigns{rows: rows[start]}
		}
		return read[minute]
	}
	for start := range rows {
		if span.Holds(start) {
			minuteOf(start)
		}
	}
	err := q.read(ctx, span, &t.texts, func(start int64, client uint32, did sign) {
		one := minuteOf(start)
		one.clients, one.signs = append(one.clients, client), append(one.signs, did)
	})
	if err != nil {
		return nil, err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	kept := maps.Clone(read)
	for minute, one := range t.minutes {
		if kept[minute] == nil && minute.Length() == timegrid.Minute && minute.To >= settled-timegrid.Minute {
			kept[minute] = one
		}
	}
	t.minutes = kept
	return read, nil
}
