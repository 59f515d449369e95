package fetch

import (
	"context"
	"slices"
	"sync"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// spellings holds the spellings of events that were found in some of a table's time, besides its layout's.
type spellings struct {
	mutex    sync.Mutex
	searched []slice.Span
	found    []string
}

// search gives at least the spellings that the spans hold. It reads only the time that it has not read before.
func (known *spellings) search(ctx context.Context, send Sender, table scan.Table, spans []slice.Span) ([]string, error) {
	known.mutex.Lock()
	missing, found := slice.Without(spans, known.searched), slices.Clone(known.found)
	known.mutex.Unlock()
	for _, span := range missing {
		err := send(ctx, table.OtherSpellings(span), func(row tables.Row) { found = append(found, string(row[0])) })
		if IsOutOfMemory(err) {
			found = event.All.Spellings() // Asking for too many is only slower.
		} else if err != nil {
			return nil, err
		}
	}
	known.mutex.Lock()
	defer known.mutex.Unlock()
	known.searched = slice.Union(append(known.searched, missing...), 0)
	known.found = slices.Compact(slices.Sorted(slices.Values(append(found, known.found...))))
	return known.found, nil
}

// Reads names the table of the session's statements from here on. They then ask only for the spellings that it holds.
func (s *Session) Reads(table scan.Table) { s.table = &table }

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

func (s *Session) spellingsKey(table scan.Table) Key { return KeyOf(table.Identity, s.closedUntil()) }

// closedUntil is where the clock ends the time whose rows have all arrived.
func (s *Session) closedUntil() int64 {
	return slice.RoundDown(s.Now-s.Late.Milliseconds(), slice.Minute)
}

func (s *Session) respell(ctx context.Context, statement sqlgen.Expr) (sqlgen.Expr, error) {
	read := scan.SpelledTime(statement)
	if read == nil || s.table == nil {
		return statement, nil
	}
	// Whole hours make the searches of a dashboard's panels the same, so that they are sent once.
	var closed, open []slice.Span
	for _, span := range read {
		closed = append(closed, span.RoundedOut(slice.Hour).Within(slice.Span{To: s.closedUntil()}))
		if span.To > s.closedUntil() {
			open = []slice.Span{{From: s.closedUntil(), To: slice.AllTime.To}}
		}
	}
	inClosed, err := s.closedSpellings().search(ctx, s.sendSearch, *s.table, closed)
	if err != nil {
		return statement, err
	}
	inOpen, err := s.ownSpellings.search(ctx, s.sendSearch, *s.table, open)
	if err != nil {
		return statement, err
	}
	return s.table.Respell(statement, slices.Concat(inClosed, inOpen)), nil
}

// sendSearch shares a search with the identical ones in flight. Its few rows are charged to no budget.
func (s *Session) sendSearch(ctx context.Context, statement sqlgen.Expr, take func(tables.Row)) error {
	rows, err := Share(ctx, s.DB, &s.spellingSearches, string(statement), func(ctx context.Context) (rows slice.Rows, err error) {
		err = s.DB.Query(ctx, statement, func(row tables.Row) { rows.Append(row) })
		return rows, err
	})
	for row := range rows.All() {
		take(row)
	}
	return err
}
