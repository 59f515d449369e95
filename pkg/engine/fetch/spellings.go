package fetch

import (
	"context"
	"slices"
	"sync"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// spellings holds the spellings of events that were found in some of a table's time, besides its layout's.
type spellings struct {
	mutex    sync.Mutex
	searched []timegrid.Span
	found    []string
}

// search gives at least the spellings that the spans hold. It reads only the time that it has not read before.
func (known *spellings) search(ctx context.Context, read func(context.Context, timegrid.Span) ([]string, error), spans []timegrid.Span) ([]string, error) {
	known.mutex.Lock()
	missing := timegrid.Without(spans, known.searched)
	known.mutex.Unlock()
	var found []string
	for _, span := range missing {
		names, err := read(ctx, span)
		if err != nil {
			return nil, err
		}
		found = append(found, names...)
	}
	known.mutex.Lock()
	defer known.mutex.Unlock()
	known.searched = timegrid.Union(append(known.searched, missing...), 0)
	known.found = slices.Compact(slices.Sorted(slices.Values(append(found, known.found...))))
	return known.found, nil
}

// Reads names the table of the session's statements from here on. They then ask only for the spellings that it holds.
func (s *Session) Reads(table mapper.Table) { s.table = &table }

// closedSpellings serve every question for the rest of the minute, so a back-fill shows within one. Each question
// searches the open time itself, and all of its time if nothing may be cached.
func (s *Session) closedSpellings() *spellings {
	if !s.cache.On() || s.table.Identity == "" {
		return &s.ownSpellings
	}
	fresh := &spellings{}
	if earlier, found, _ := s.spellings.PeekOrAdd(s.spellingsKey(*s.table), fresh); found {
		return earlier
	}
	return fresh
}

// searchAgain has the spellings of some closed time searched for anew. A search that is under way keeps its old list.
func (s *Session) searchAgain(table mapper.Table, spans []timegrid.Span) {
	if known, found := s.spellings.Peek(s.spellingsKey(table)); found && len(spans) > 0 {
		known.mutex.Lock()
		defer known.mutex.Unlock()
		s.spellings.Add(s.spellingsKey(table), &spellings{searched: timegrid.Without(known.searched, spans), found: known.found})
	}
}

func (s *Session) spellingsKey(table mapper.Table) Key { return KeyOf(table.Key(), s.ClosedUntil()) }

// ClosedUntil is where the clock ends the time whose rows have all arrived.
func (s *Session) ClosedUntil() int64 {
	return timegrid.RoundDown(s.Now-s.Late.Milliseconds(), timegrid.Minute)
}

// closedHours widens spans to whole hours, and keeps their closed time. A dashboard's panels then send the same statements,
// which are sent once.
func (s *Session) closedHours(spans []timegrid.Span) (hours []timegrid.Span) {
	for _, span := range spans {
		hours = append(hours, span.RoundedOut(timegrid.Hour).Within(timegrid.Span{To: s.ClosedUntil()}))
	}
	return hours
}

func (s *Session) respell(ctx context.Context, statement sqlgen.Expr) (sqlgen.Expr, error) {
	read := mapper.SpelledTime(statement)
	if read == nil || s.table == nil {
		return statement, nil
	}
	var open []timegrid.Span
	for _, span := range read {
		if span.To > s.ClosedUntil() {
			open = []timegrid.Span{{From: s.ClosedUntil(), To: timegrid.AllTime.To}}
		}
	}
	inClosed, err := s.closedSpellings().search(ctx, s.readSpellings, s.closedHours(read))
	if err != nil {
		return statement, err
	}
	inOpen, err := s.ownSpellings.search(ctx, s.readSpellings, open)
	if err != nil {
		return statement, err
	}
	return s.table.Respell(statement, slices.Concat(inClosed, inOpen)), nil
}

// readSpellings shares a search with the identical ones in flight.
func (s *Session) readSpellings(ctx context.Context, span timegrid.Span) (all []string, _ error) {
	for _, part := range s.table.Parts() {
		statement := part.OtherSpellings(span)
		names, err := Share(ctx, s.DB, &s.spellingSearches, string(statement), func(ctx context.Context) (names []string, err error) {
			err = s.DB.Query(ctx, statement, func(row db.Row) { names = append(names, string(row[0])) })
			return names, err
		})
		if IsOutOfMemory(err) {
			return event.All.Spellings(), nil // Asking for too many is only slower.
		} else if err != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	return all, nil
}
