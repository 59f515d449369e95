package fetch

import (
	"context"
	"maps"
	"math"
	"sync"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	// byTheMinute is how much of the newest closed time is counted so. Older time is counted by the hour.
	byTheMinute = 2 * timegrid.Day
	// restless is how much of it most late rows land in. Older time is first counted as a whole, at half the cost.
	restless = 3 * timegrid.Hour
)

// tally tells some rows from others, unless those have the very same times. offsets adds up how far into its hour each is.
type tally struct{ rows, offsets int64 }

// tallies are by the start of a minute or an hour. One without rows has none.
type tallies map[int64]tally

func (t tallies) add(start int64, more tally) {
	t[start] = tally{t[start].rows + more.rows, t[start].offsets + more.offsets}
}

// ledger is what some rows came to when they were last counted.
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
		l.changes = l.changes.With(changed...)
	}
	return append(changed, unknown...)
}

// total adds up a span's tallies, with the offsets taken from an origin. It also joins the minutes before a time into hours.
func (l *ledger) total(span timegrid.Span, hoursUntil int64) (sum tally, origin int64) {
	origin, joined := span.To, tallies{}
	for start, one := range l.tallies {
		if span.Holds(start) {
			origin = min(origin, start)
		}
		if start < hoursUntil {
			start = timegrid.RoundDown(start, timegrid.Hour)
		}
		joined.add(start, one)
	}
	for start, one := range l.tallies {
		if span.Holds(start) {
			sum.rows, sum.offsets = sum.rows+one.rows, sum.offsets+one.offsets+one.rows*(timegrid.RoundDown(start, timegrid.Hour)-origin)
		}
	}
	l.tallies = joined
	return sum, origin
}

// counting brings a ledger up to date for one session. The mutex guards the ledger.
type counting struct {
	*Session
	table  mapper.Table
	rows   mapper.Reader
	mutex  *sync.Mutex
	ledger *ledger
}

func (c counting) refresh(ctx context.Context, stale []timegrid.Span) error {
	calmUntil := timegrid.RoundDown(c.ClosedUntil()-restless, timegrid.Hour)
	c.mutex.Lock()
	unsure := append(timegrid.Without(stale, c.ledger.known), timegrid.Span{From: calmUntil, To: timegrid.AllTime.To})
	c.mutex.Unlock()
	var confirmed []timegrid.Span
	for _, span := range timegrid.Without(stale, unsure) {
		if same, err := c.confirm(ctx, span); err != nil {
			return err
		} else if same {
			confirmed = append(confirmed, span)
		}
	}
	for _, span := range timegrid.Without(stale, confirmed) {
		if err := c.recount(ctx, span.RoundedOut(timegrid.Hour).Within(timegrid.Span{To: c.hoursUntil()}), timegrid.Hour); err != nil {
			return err
		}
		if err := c.recount(ctx, span.Within(timegrid.Span{From: c.hoursUntil(), To: span.To}), timegrid.Minute); err != nil {
			return err
		}
	}
	return nil
}

func (c counting) hoursUntil() int64 {
	return timegrid.RoundDown(c.ClosedUntil()-byTheMinute, timegrid.Hour)
}

// confirm reports whether a span's rows still add up to what the ledger has.
func (c counting) confirm(ctx context.Context, span timegrid.Span) (same bool, _ error) {
	c.mutex.Lock()
	want, origin := c.ledger.total(span, c.hoursUntil())
	c.mutex.Unlock()
	if want.rows > math.MaxInt64/2/(span.To-origin+1) {
		return false, nil // The sum might overflow.
	}
	found, err := c.read(ctx, span, 0, c.rows.Millis()+" - "+sqlgen.Int(origin))
	if err != nil || found[0] != want {
		return false, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.markFresh(span)
	return true, nil
}

func (c counting) recount(ctx context.Context, span timegrid.Span, width int64) error {
	if span.Empty() {
		return nil
	}
	found, err := c.slices(ctx, span, width)
	if err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// What is kept from here on must hold every row that was counted, and an earlier search may have missed some.
	c.searchAgain(c.table, c.ledger.enter(span, width, found))
	c.markFresh(span)
	return nil
}

func (c counting) markFresh(span timegrid.Span) {
	if c.Round() == c.ledger.round {
		c.ledger.fresh = timegrid.Union(append(c.ledger.fresh, span), 0)
	}
}

func (c counting) slices(ctx context.Context, span timegrid.Span, width int64) (tallies, error) {
	return c.read(ctx, span, width, c.rows.Millis()+" % "+sqlgen.Int(timegrid.Hour))
}

// read tallies a span's rows in slices of a width or, if that is 0, as one slice that starts at 0.
func (c counting) read(ctx context.Context, span timegrid.Span, width int64, offset sqlgen.Expr) (tallies, error) {
	slice, grouping, most := sqlgen.AsInteger("0"), sqlgen.Expr(""), 1
	if width > 0 {
		slice, grouping, most = sqlgen.Format("%s / %s * %s", c.rows.Millis(), sqlgen.Int(width), sqlgen.Int(width)), "\nGROUP BY 1", int(span.Length()/width)+1
	}
	var out db.Output
	start := out.As(slice, "slice_ms")
	rows, offsets := out.As(sqlgen.AsInteger("count("+c.rows.Time()+")"), "all_rows"), out.As(sqlgen.AsInteger("sum("+offset+")"), "offsets")
	send := func(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
		return c.Fetch(ctx, statement, most, take)
	}
	found := tallies{}
	return found, InHalves(ctx, send, span, func(half timegrid.Span) sqlgen.Expr {
		return c.rows.Select(mapper.Fixed(half), sqlgen.True, out.List()) + grouping + "\nLIMIT " + sqlgen.Int(most)
	}, func(row db.Row) { found.add(row.Int(start), tally{row.Int(rows), row.Int(offsets)}) }, nil)
}
