package fetch

import (
	"context"
	"errors"
	"hash/maphash"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

const (
	firstWindow = 10 * timegrid.Minute
	mostGrowth  = 16
	// pagesPerResult makes a page smaller than the largest result, since the database sorts it by every column.
	pagesPerResult = 5
	// pageFill is what a window aims at, so that few are cut short and read again.
	pageFill = 0.75
	// tieGrowth makes each page in a crowded millisecond longer than the last, so that all of them cost as much as two.
	tieGrowth = 4
)

var errTableChanged = errors.New("the table's rows changed while they were being read: try again, with a time range that ended some minutes ago")

// Cursor reads every row of a span, oldest first, a page at a time. It keeps no row, and no connection between pages.
//
// Rows have no key, so a page that ends inside a millisecond is followed by one that starts with that millisecond again.
// The rows that were handed over are then skipped, and their digest shows that they are the same ones.
type Cursor struct {
	db        Database
	statement func(timegrid.Span) sqlgen.Expr
	page      int
	rest      timegrid.Span
	// window is the length of time that the next page reads. longest is lowered when the database cannot manage it.
	window, longest int64
	// tied rows of the millisecond rest.From have been handed over.
	tied   int
	digest maphash.Hash
}

// NewCursor takes a statement without a limit. Its first column is epoch milliseconds, and it sorts by that and then
// by every other column.
func (f *Fetcher) NewCursor(span timegrid.Span, statement func(timegrid.Span) sqlgen.Expr) *Cursor {
	return &Cursor{db: f.DB, statement: statement, page: max(f.Slicing.MostRows/pagesPerResult, 1), rest: span.Within(timegrid.AllTime), window: firstWindow, longest: timegrid.AllTime.Length()}
}

// Unread is the time whose rows have not all been handed over.
func (c *Cursor) Unread() timegrid.Span { return c.rest }

// Next hands over the next rows, which may be none. take ends the page early by returning false.
func (c *Cursor) Next(ctx context.Context, take func(db.Row) bool) error {
	window := timegrid.Span{From: c.rest.From, To: c.rest.From + c.window}.Within(c.rest)
	rows, whole, err := c.read(ctx, window, take)
	switch {
	case db.WasCrowdedOut(err):
	case IsOutOfMemory(err) && window.Length() > timegrid.Second, db.FaultOf(err) == db.TimedOut && ctx.Err() == nil && window.Length() > timegrid.Minute:
		c.longest = window.Length() / 4
	case err != nil:
		return err
	case whole:
		c.rest.From, c.tied = window.To, 0
		c.window = int64(float64(window.Length()) * min(pageFill*float64(c.page)/float64(rows), mostGrowth))
	default:
		c.window = int64(pageFill * float64(c.rest.From-window.From))
	}
	c.window = max(min(c.window, c.longest), timegrid.Second)
	return nil
}

// read counts the window's new rows, and reports whether it reached the last.
func (c *Cursor) read(ctx context.Context, window timegrid.Span, take func(db.Row) bool) (rows int, whole bool, err error) {
	limited, stop := context.WithCancel(ctx)
	defer stop()
	skip, limit := c.tied, c.page+tieGrowth*c.tied
	var skipped maphash.Hash
	skipped.SetSeed(c.digest.Seed())
	var read int
	var full, changed bool
	err = c.db.Query(limited, c.statement(window)+"\nLIMIT "+sqlgen.Int(limit), func(row db.Row) {
		if full || changed {
			return
		}
		if read++; read <= skip {
			addTo(&skipped, row)
			changed = read == skip && skipped.Sum64() != c.digest.Sum64()
		} else {
			c.note(row)
			full = !take(row)
		}
		if full || changed {
			stop()
		}
	})
	switch {
	case changed, err == nil && read < skip:
		err = errTableChanged
	case full:
		err = nil
	}
	return read - skip, !full && read < limit, err
}

func (c *Cursor) note(row db.Row) {
	if at := row.Int(0); at != c.rest.From || c.tied == 0 {
		c.rest.From, c.tied = at, 0
		c.digest.Reset()
	}
	c.tied++
	addTo(&c.digest, row)
}

func addTo(digest *maphash.Hash, row db.Row) {
	for _, cell := range row {
		_, _ = digest.Write(cell) // A hash cannot fail.
		_ = digest.WriteByte(0)
	}
}
