package state

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// recentMinute has the digests of a minute or a part of one, which had so many rows at a revision. Its clients are in order.
type recentMinute[D any] struct {
	rows, revision int64
	clients        []uint32
	digests        []D
}

// mergedMinutes has one digest for each client of some minutes.
type mergedMinutes[D any] struct {
	minutes []*recentMinute[D]
	// places is by the clients' numbers, and counts from 1.
	places  []uint32
	digests []D
}

// recentOf gives the minutes of a span that follows a summary, in order.
func (t *tracker[D]) recentOf(ctx context.Context, q digestQuery[D], changes fetch.Changes, span timegrid.Span, settled int64) (found []*recentMinute[D], _ error) {
	rows, err := q.count(ctx, q.ownRows().Of(event.All), span, timegrid.Minute)
	if err != nil {
		return nil, err
	}
	t.mutex.Lock()
	kept := t.minutes
	t.mutex.Unlock()
	starts, missing := slices.Sorted(maps.Keys(rows)), timegrid.Span{From: Never}
	for _, start := range starts {
		if minute := minuteWithin(span, start); kept[minute] == nil || kept[minute].rows != rows[start] || kept[minute].revision < changes.Revision(sourceOf(minute)) {
			missing = timegrid.Span{From: min(missing.From, start), To: minute.To}
		}
	}
	var read map[timegrid.Span]*recentMinute[D]
	if !missing.Empty() {
		read, err = fetch.Share(ctx, q.session.DB, &t.reading, fmt.Sprint(missing, rows, changes.Latest()), func(ctx context.Context) (map[timegrid.Span]*recentMinute[D], error) {
			return t.readRecent(ctx, q, missing, rows, changes.Latest(), settled)
		})
	}
	for _, start := range starts {
		found = append(found, cmp.Or(read[minuteWithin(span, start)], kept[minuteWithin(span, start)]))
	}
	return found, err
}

func minuteWithin(span timegrid.Span, start int64) timegrid.Span {
	return timegrid.Span{From: start, To: start + timegrid.Minute}.Within(span)
}

func (t *tracker[D]) readRecent(ctx context.Context, q digestQuery[D], span timegrid.Span, rows counts, revision, settled int64) (map[timegrid.Span]*recentMinute[D], error) {
	type entry struct {
		client uint32
		did    D
	}
	entries := map[int64][]entry{}
	err := q.read(ctx, span, timegrid.Minute, &t.texts, func(start int64, client uint32, did D) { entries[start] = append(entries[start], entry{client, did}) })
	if err != nil {
		return nil, err
	}
	read := map[timegrid.Span]*recentMinute[D]{}
	for start, count := range rows {
		if !span.Holds(start) {
			continue
		}
		own := entries[start]
		slices.SortStableFunc(own, func(a, b entry) int { return cmp.Compare(a.client, b.client) })
		minute := &recentMinute[D]{count, revision, make([]uint32, 0, len(own)), make([]D, 0, len(own))}
		for i, one := range own {
			if last := len(minute.digests) - 1; i > 0 && one.client == own[i-1].client {
				minute.digests[last] = minute.digests[last].then(one.did, &t.texts)
			} else {
				minute.clients, minute.digests = append(minute.clients, one.client), append(minute.digests, one.did)
			}
		}
		read[minuteWithin(span, start)] = minute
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

// merge takes minutes in order.
func (t *tracker[D]) merge(minutes []*recentMinute[D]) *mergedMinutes[D] {
	if len(minutes) == 0 {
		return &mergedMinutes[D]{}
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.merged != nil && slices.Equal(t.merged.minutes, minutes) {
		return t.merged
	}
	all, count := &mergedMinutes[D]{minutes: slices.Clone(minutes), places: make([]uint32, t.texts.clients.Last()+1)}, uint32(0)
	for _, one := range minutes {
		for _, client := range one.clients {
			if all.places[client] == 0 {
				count++
				all.places[client] = count
			}
		}
	}
	all.digests = make([]D, count)
	for _, one := range minutes {
		for i, client := range one.clients {
			did := &all.digests[all.places[client]-1]
			*did = (*did).then(one.digests[i], &t.texts)
		}
	}
	t.merged = all
	return all
}
