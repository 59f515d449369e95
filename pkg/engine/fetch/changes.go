package fetch

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Rows come late, or are deleted, at any age. So whatever is kept of closed time is checked the same way: that time's rows
// are counted before they are read, and again in each round in which a question uses it. A count reads only the time
// column. Where it differs, the time gets a new revision, and what was kept under an older one is not used.

const (
	// RoundLength leaves an answer the rest of two minutes.
	RoundLength = 110 * timegrid.Second
	// mostChanges is how many changed spans are told apart.
	mostChanges = 128
)

// Round changes whenever what is remembered of a table's rows must be checked.
func (s *Session) Round() int64 { return s.Now / RoundLength }

// revisions numbers the changes of all tables, so that no number ever stands for two states.
var revisions atomic.Int64

type change struct {
	timegrid.Span
	revision int64
}

// Changes are those that had been found in a table at one moment.
type Changes []change

// Revision grows whenever the rows of a span change.
func (c Changes) Revision(span timegrid.Span) (revision int64) {
	for _, one := range c {
		if !one.Within(span).Empty() {
			revision = max(revision, one.revision)
		}
	}
	return revision
}

// Latest is the revision of all time.
func (c Changes) Latest() int64 { return c.Revision(timegrid.AllTime) }

// First is the first whole minute of a span that has changed since a revision, if any has.
func (c Changes) First(span timegrid.Span, since int64) (first int64, found bool) {
	first = span.To
	for _, one := range c {
		if part := one.Within(span); one.revision > since && !part.Empty() {
			first, found = min(first, timegrid.RoundDown(part.From, timegrid.Minute)), true
		}
	}
	return first, found
}

// With gives the version that has some more spans, under a new revision. Past the limit, the two changes that lie closest become one.
func (c Changes) With(spans ...timegrid.Span) Changes {
	c, revision := slices.Clone(c), revisions.Add(1)
	for _, span := range timegrid.Union(spans, 0) {
		c = append(c, change{span, revision})
	}
	slices.SortFunc(c, func(a, b change) int { return cmp.Compare(a.From, b.From) })
	for len(c) > mostChanges {
		closest := 1
		for i := 2; i < len(c); i++ {
			if c[i].From-c[i-1].To < c[closest].From-c[closest-1].To {
				closest = i
			}
		}
		both := &c[closest-1]
		both.To, both.revision = max(both.To, c[closest].To), max(both.revision, c[closest].revision)
		c = slices.Delete(c, closest, closest+1)
	}
	return c
}

// watch is what is known of the changes to one table and its companion.
type watch struct {
	// began stands for whatever happened before the watch did.
	began change

	mutex   sync.Mutex
	ledgers map[rowSet]*ledger
	// handover is the companion's first row. moved is the time that has passed from the one table to the other.
	handover int64
	moved    Changes
}

// rowSet is the rows of some events in one of a table's parts.
type rowSet struct {
	part  int
	kinds event.Kinds
}

func (s *Session) watchOf(table mapper.Table) *watch {
	key := KeyOf(table.Name, table.Key())
	w, found := s.watches.Get(key)
	if !found {
		w = &watch{began: change{timegrid.AllTime, revisions.Add(1)}, ledgers: map[rowSet]*ledger{}}
		if earlier, found, _ := s.watches.PeekOrAdd(key, w); found {
			w = earlier
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(table.Parts()) > 1 {
		if first := table.Companion.FirstRow; w.handover != 0 && w.handover != first {
			w.moved = w.moved.With(timegrid.Span{From: min(first, w.handover), To: max(first, w.handover)})
		}
		w.handover = table.Companion.FirstRow
	}
	return w
}

// Changes are those to a table's rows of event.All or of event.StateChanges. In the closed time of the spans, they are as
// fresh as the round. Whatever is kept of that time must be read after they were asked for.
func (s *Session) Changes(ctx context.Context, table mapper.Table, kinds event.Kinds, spans ...timegrid.Span) (Changes, error) {
	w, parts := s.watchOf(table), table.Parts()
	ledgers := make([]*ledger, len(parts))
	for i, part := range parts {
		set, read := rowSet{i, kinds}, []timegrid.Span{timegrid.AllTime}
		if i > 0 {
			set.kinds = event.All // A companion holds nothing else, so its events need not be read.
		} else if len(parts) > 1 && kinds == event.StateChanges {
			read = table.Companion.Missed()
		}
		var stale []timegrid.Span
		ledgers[i], stale = s.staleOf(w, set, s.closedHours(timegrid.Overlap(spans, read)))
		// The scope would cost a read of its columns, and these counts are shown to nobody.
		count := counting{s, table, mapper.Reader{Table: part.Unscoped(), Events: set.kinds}, &w.mutex, ledgers[i]}
		if err := count.refresh(ctx, stale); err != nil {
			return nil, err
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	all := append(Changes{w.began}, w.moved...)
	for _, one := range ledgers {
		all = append(all, one.changes...)
	}
	return all, nil
}

// staleOf gives the parts of some spans that have not been counted in this round. With the cache off, none has.
func (s *Session) staleOf(w *watch, set rowSet, spans []timegrid.Span) (*ledger, []timegrid.Span) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	l := cmp.Or(w.ledgers[set], &ledger{tallies: tallies{}})
	// A question that began in the round before can use this one's counts.
	if w.ledgers[set] = l; !s.cache.On() || s.Round() != l.round && s.Round() != l.round-1 {
		l.round, l.fresh = s.Round(), nil
	}
	return l, timegrid.Without(spans, l.fresh)
}
