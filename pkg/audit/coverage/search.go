package coverage

import (
	"context"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	// RecentWindow is where the newest row of a working pipeline is, so that the rest of the table need not be read.
	RecentWindow = 10 * timegrid.Minute
	// slowSearch is how long a fruitless search of a whole table may take and still be repeated.
	slowSearch = time.Second
	// sampleRows is how many rows show well enough whether a large table's rules write an event.
	sampleRows = 200_000
)

// Probe searches one table. Span is the question's range, where a row is likeliest to be found.
type Probe struct {
	Session *fetch.Session
	Table   mapper.Table
	Span    timegrid.Span
	// Events are those whose recorded time the question rests on.
	Events event.Kinds
}

// ProbeOf searches a run's table.
func ProbeOf(r *query.Run) Probe {
	return Probe{Session: r.Session, Table: r.Reader.Table, Span: r.Span, Events: r.AskedEvents() | r.DenominatorEvents()}
}

// IsWritten checks a column that a rule may leave empty. Any other is taken to be written.
func (p Probe) IsWritten(ctx context.Context, field event.Field) (bool, error) {
	sources := p.Table.Sources(field)
	if optional := slices.IndexFunc(sources, func(s layout.Source) bool { return s.Optional }); optional >= 0 {
		return p.HasRow(ctx, sqlgen.Identifier(sources[optional].Column)+" IS NOT NULL")
	}
	return true, nil
}

// anyOf searches the tables in turn, until one has a row that the statement selects.
func (p Probe) anyOf(ctx context.Context, tables []mapper.Table, within timegrid.Span, statement func(mapper.Table, timegrid.Span) sqlgen.Expr) (found db.Row, err error) {
	for i := 0; i < len(tables) && found == nil && err == nil; i++ {
		err = fetch.InHalves(ctx, p.Session.Search, within, func(span timegrid.Span) sqlgen.Expr { return statement(tables[i], span) },
			func(row db.Row) { found = row.Clone() }, func() bool { return found != nil })
	}
	return found, err
}

func (p Probe) exists(ctx context.Context, within timegrid.Span, condition sqlgen.Expr) (bool, error) {
	found, err := p.anyOf(ctx, p.Table.Parts(), within, func(table mapper.Table, span timegrid.Span) sqlgen.Expr {
		return table.AnyRow(sqlgen.And(table.During(span), condition))
	})
	return found != nil, err
}

// reach is the table, and its companion if that holds all of the Events.
func (p Probe) reach() []mapper.Table { return p.Table.Reach(p.Events) }

// anyTime is that of some row in a span that shows the Events to be recorded, or nil.
func (p Probe) anyTime(ctx context.Context, within timegrid.Span) (*int64, error) {
	found, err := p.anyOf(ctx, p.reach(), within, func(table mapper.Table, span timegrid.Span) sqlgen.Expr {
		return sqlgen.Format("SELECT %s AS at_ms FROM %s WHERE %s LIMIT 1", table.Millis(), table.From(), table.During(span))
	})
	if found == nil {
		return nil, err
	}
	return new(found.Int(0)), err
}

func (p Probe) key(parts ...any) fetch.Key {
	return fetch.KeyOf(p.Table.Key(), p.Table.From(), len(p.reach()), parts)
}

// HasRow reports whether any row of the table meets the condition. After a slow search that found none, only the time
// since is searched.
func (p Probe) HasRow(ctx context.Context, condition sqlgen.Expr) (found bool, err error) {
	s, key := p.Session, p.key("absent until", condition)
	searchedUntil, wasSlow := s.Notes.Get(key)
	if wasSlow {
		found, err = p.exists(ctx, timegrid.Span{From: searchedUntil, To: timegrid.RoundUp(s.Now, timegrid.Day) + timegrid.Day}, condition)
	} else if found, err = p.exists(ctx, p.Span, condition); !found && err == nil {
		began := s.Settings.Now()
		found, err = p.exists(ctx, timegrid.AllTime, condition)
		wasSlow = s.Settings.Now().Sub(began) >= slowSearch
	}
	if found {
		s.Notes.Remove(key)
	} else if wasSlow && err == nil {
		s.Notes.Add(key, timegrid.RoundDown(s.Now-s.Late.Milliseconds(), timegrid.Minute))
	}
	return found, err
}

// SeemsToHave is HasRow for an event on which no number depends. Of a large table it searches only a sample, the
// newest minutes and the range's last ones. Each of those has a note of its own, so one range's verdict is not another's.
func (p Probe) SeemsToHave(ctx context.Context, kind event.Kinds) (found bool, err error) {
	s, condition := p.Session, p.Table.Is(kind)
	// The blank span stands for the sample.
	for _, span := range slices.Compact([]timegrid.Span{{}, around(s.Now), around(min(p.Span.To, s.Now))}) {
		if s.NotedWithin(p.key(condition, span, true), RecentWindow) {
			return true, nil
		} else if s.NotedWithin(p.key(condition, span, false), RecentWindow) {
			continue
		}
		var isWholeTable bool
		if span.Empty() {
			found, isWholeTable, err = p.sample(ctx, condition)
		} else {
			found, err = p.exists(ctx, span, condition)
		}
		if err != nil || isWholeTable {
			return found, err
		}
		if s.Notes.Add(p.key(condition, span, found), s.Now); found {
			break
		}
	}
	return found, nil
}

// around holds the recent window before a time, and is the same for times that are close.
func around(at int64) timegrid.Span {
	edge := timegrid.RoundDown(at, RecentWindow)
	return timegrid.Span{From: edge - RecentWindow, To: edge + RecentWindow}
}

func (p Probe) sample(ctx context.Context, condition sqlgen.Expr) (found, isWholeTable bool, err error) {
	rows := sqlgen.Format("SELECT %s AS hit FROM %s LIMIT %s", sqlgen.OneIf(condition), p.Table.From(), sqlgen.Int(sampleRows))
	statement := sqlgen.Format("SELECT %s AS sampled, %s AS found FROM %s LIMIT 1", sqlgen.AsInteger("count(hit)"), sqlgen.AsInteger("max(hit)"), sqlgen.Subquery(rows, "some_rows"))
	err = p.Session.Search(ctx, statement, func(row db.Row) { isWholeTable, found = row.Int(0) < sampleRows, row.Int(1) == 1 })
	if fetch.IsOutOfMemory(err) {
		return false, false, nil
	}
	return found, isWholeTable, err
}

// HasRowBefore reports whether the table reaches back past a time. A row that was found answers for all later times.
func (p Probe) HasRowBefore(ctx context.Context, at int64) (bool, error) {
	s, key := p.Session, p.key("a row at", timegrid.RoundDown(p.Session.Now, RecentWindow))
	if known, ok := s.Notes.Get(key); ok && known < at {
		return true, nil
	}
	earlier, err := p.anyTime(ctx, timegrid.Span{To: at})
	if earlier != nil {
		s.Notes.Add(key, *earlier)
	}
	return earlier != nil, err
}

// HasAnyRow reports whether the question's range has a row. The one that is found answers for as long as a moving
// range holds it.
func (p Probe) HasAnyRow(ctx context.Context) (bool, error) {
	s, key := p.Session, p.key("a row near", timegrid.RoundDown(p.Span.To, RecentWindow))
	if known, ok := s.Notes.Get(key); p.Span.Empty() || ok && p.Span.Holds(known) {
		return !p.Span.Empty(), nil
	}
	recent := timegrid.Span{From: p.Span.To - RecentWindow, To: p.Span.To}.Within(p.Span)
	newest, err := fetch.NewestTime(ctx, s.Search, p.Table, recent, sqlgen.True)
	if newest != nil {
		s.Notes.Add(key, *newest)
	}
	if newest == nil && err == nil && (recent != p.Span || len(p.reach()) > 1) {
		newest, err = p.anyTime(ctx, p.Span)
	}
	return newest != nil, err
}

// HasRowInRange reports whether a row of the question's range meets the condition.
func (p Probe) HasRowInRange(ctx context.Context, condition sqlgen.Expr) (bool, error) {
	return p.exists(ctx, p.Span, condition)
}
