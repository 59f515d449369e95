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
	return fetch.KeyOf(p.Table.Key(), p.Table.From(), len(p.reach()), p.Session.Round(), parts)
}

// HasRow reports whether any row of the table meets the condition. After a slow search that found none, only the
// range and the time since are searched.
func (p Probe) HasRow(ctx context.Context, condition sqlgen.Expr) (found bool, err error) {
	s, present := p.Session, p.key("present", condition)
	if s.Notes.Contains(present) {
		return true, nil
	}
	absent := fetch.KeyOf(p.Table.Key(), p.Table.From(), "absent until", condition)
	searchedUntil, wasSlow := s.Notes.Get(absent)
	// One that is back-filled into the range must not wait for a new one.
	if inRange := p.key("not in", condition, around(p.Span.From), around(p.Span.To)); !wasSlow || !s.Notes.Contains(inRange) {
		if found, err = p.exists(ctx, p.Span, condition); err == nil {
			s.Notes.Add(inRange, s.Now)
		}
	}
	switch began := s.Settings.Now(); {
	case found || err != nil:
	case wasSlow:
		found, err = p.exists(ctx, timegrid.Span{From: searchedUntil, To: timegrid.RoundUp(s.Now, timegrid.Day) + timegrid.Day}, condition)
	default:
		found, err = p.exists(ctx, timegrid.AllTime, condition)
		wasSlow = s.Settings.Now().Sub(began) >= slowSearch
	}
	if found {
		s.Notes.Remove(absent)
		s.Notes.Add(present, s.Now)
	} else if wasSlow && err == nil {
		s.Notes.Add(absent, timegrid.RoundDown(s.Now-s.Late.Milliseconds(), timegrid.Minute))
	}
	return found, err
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
