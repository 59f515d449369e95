package fetch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Rows come late, or are deleted, at any age. So whatever is kept of closed time is checked the same way: that time's rows
// are counted before they are read, and again in each round in which a question uses it. A count reads only the time
// column. Where it differs, the time gets a new revision, and what was kept under an older one is not used.

const (
	// roundLength leaves an answer the rest of two minutes.
	roundLength = 100 * timegrid.Second
	// byTheMinute is how much of the newest time is counted so. Older time is counted by the hour.
	byTheMinute = 2 * timegrid.Day
	// mostChanges is how many changed spans are told apart.
	mostChanges = 128
)

// Round changes whenever what is remembered of a table's rows must be checked.
func (s *Session) Round() int64 { return s.Now / roundLength }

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

// with adds some spans under a new revision. Past the limit, the two changes that lie closest become one.
func (c Changes) with(spans []timegrid.Span) Changes {
	revision := revisions.Add(1)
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

// tally tells some rows from others, unless those have the very same times.
type tally struct{ rows, offsets int64 }

// tallies are by the start of a minute or an hour. One without rows has none.
type tallies map[int64]tally

func (t tallies) add(start int64, more tally) {
	t[start] = tally{t[start].rows + more.rows, t[start].offsets + more.offsets}
}

type ledger struct {
	tallies tallies
	// known is the time that has been counted, and fresh the part of it that was in the round.
	known, fresh []timegrid.Span
	round        int64
	changes      Changes
}

// enter takes the tallies of a span, which are for slices of a width. It gives the time that is new or has changed.
func (l *ledger) enter(span timegrid.Span, width int64, found tallies) []timegrid.Span {
	before := tallies{}
	for start, one := range l.tallies {
		if span.Holds(start) {
			before.add(timegrid.RoundDown(start, width), one)
			delete(l.tallies, start)
		}
	}
	maps.Copy(l.tallies, found)
	var differing []timegrid.Span
	for _, either := range []tallies{before, found} {
		for start := range either {
			if before[start] != found[start] {
				differing = append(differing, timegrid.Span{From: start, To: start + width})
			}
		}
	}
	unknown := timegrid.Without([]timegrid.Span{span}, l.known)
	changed := timegrid.Without(differing, unknown)
	if l.known = timegrid.Union(append(l.known, span), 0); len(changed) > 0 {
		l.changes = l.changes.with(changed)
	}
	return append(changed, unknown...)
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
			w.moved = w.moved.with([]timegrid.Span{{From: min(first, w.handover), To: max(first, w.handover)}})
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
		set, reach := rowSet{i, kinds}, timegrid.Span{To: s.ClosedUntil()}
		if i > 0 {
			set.kinds = event.All // A companion holds nothing else, so its events need not be read.
		} else if len(parts) > 1 && kinds == event.StateChanges {
			reach.To = min(reach.To, timegrid.RoundUp(table.Companion.FirstRow, timegrid.Hour))
		}
		// Whole hours make the counts of a dashboard's panels the same, so that they are sent once.
		wanted := make([]timegrid.Span, 0, len(spans))
		for _, span := range spans {
			if !span.Empty() {
				wanted = append(wanted, span.RoundedOut(timegrid.Hour).Within(reach))
			}
		}
		var stale []timegrid.Span
		ledgers[i], stale = s.staleOf(w, set, wanted)
		// The scope would cost a read of its columns, and these counts are shown to nobody.
		if err := s.recount(ctx, table, mapper.Reader{Table: part.Unscoped(), Events: set.kinds}, w, ledgers[i], stale); err != nil {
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

func (s *Session) recount(ctx context.Context, table mapper.Table, rows mapper.Reader, w *watch, l *ledger, spans []timegrid.Span) error {
	cut := timegrid.RoundDown(s.Now-s.Late.Milliseconds()-byTheMinute, timegrid.Hour)
	for _, span := range spans {
		for _, grid := range []timegrid.Grid{
			timegrid.Aligned(span.RoundedOut(timegrid.Hour).Within(timegrid.Span{To: cut}), timegrid.Hour),
			timegrid.Aligned(span.Within(timegrid.Span{From: cut, To: span.To}), timegrid.Minute),
		} {
			if grid.Empty() {
				continue
			}
			found, err := s.tally(ctx, rows, grid)
			if err != nil {
				return err
			}
			w.mutex.Lock()
			// What is kept from here on must hold every row that was counted, and an earlier search may have missed some.
			s.searchAgain(table, l.enter(grid.Span, grid.Width, found))
			if s.Round() == l.round {
				l.fresh = timegrid.Union(append(l.fresh, grid.Span), 0)
			}
			w.mutex.Unlock()
		}
	}
	return nil
}

func (s *Session) tally(ctx context.Context, rows mapper.Reader, grid timegrid.Grid) (tallies, error) {
	var out db.Output
	start := out.As(sqlgen.Format("%s / %s * %s", rows.Millis(), sqlgen.Int(grid.Width), sqlgen.Int(grid.Width)), "slice_ms")
	count := out.As(sqlgen.AsInteger("count("+rows.Time()+")"), "all_rows")
	offsets := out.As(sqlgen.AsInteger(sqlgen.Format("sum(%s %% %s)", rows.Millis(), sqlgen.Int(timegrid.Hour))), "offsets")
	found, most := tallies{}, int(grid.Length()/grid.Width)+1
	err := InHalves(ctx, func(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
		return s.Fetch(ctx, statement, most, take)
	}, grid.Span, func(half timegrid.Span) sqlgen.Expr {
		return rows.Select(mapper.Fixed(half), sqlgen.True, out.List()) + "\nGROUP BY 1\nLIMIT " + sqlgen.Int(most)
	}, func(row db.Row) { found.add(row.Int(start), tally{row.Int(count), row.Int(offsets)}) }, nil)
	return found, err
}
