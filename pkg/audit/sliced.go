package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// reach is how far past its edges a slice's statement reads.
type reach struct{ before, after int64 }

// slicedRead is a statement whose rows each belong to one slice of time, whichever other slices it is sent for. So
// the rows of a closed slice can be kept.
type slicedRead struct {
	// statement's first column is the slice's start.
	statement func(slice.Grid) sqlgen.Expr
	// fetch, unless it is nil, gets the same rows by other statements.
	fetch func(context.Context, slice.Grid, sender) (slice.Parts, error)
	reach
	// longest is the most time that one statement should cover, or 0 for a day. What a statement has read is kept even
	// if its question then times out.
	longest int64
	// inHalves reads a grid that gives too many rows in parts, rather than fail.
	inHalves bool
	// finer is nil if the rows of a slice's pieces, one after another, serve as those of the slice.
	finer *finerRead
}

// sender runs a statement whose every row is needed.
type sender func(ctx context.Context, statement sqlgen.Expr, take func(tables.Row)) error

// fetched is the rows of a grid, and the statements that it took.
type fetched struct {
	parts      slice.Parts
	statements []sqlgen.Expr
}

// statementsAtOnce lets a refresh read its two edges together, and leaves connections for the other panels.
const statementsAtOnce = 2

// closed is the time whose slices can be kept: all that they read has arrived, and none of it has expired.
func (r *run) closed(of reach) slice.Span {
	table := r.reader.Table
	if !r.auditor.cache.On() || table.Identity == "" {
		return slice.Span{}
	}
	closed := slice.Span{To: r.now - r.auditor.settings.Late.Milliseconds() - of.after}
	if table.TTL > 0 {
		closed.From = r.now - table.TTL.Milliseconds() + of.before
	}
	return closed
}

// keeps reports whether any of a span can be kept.
func (r *run) keeps(span slice.Span, of reach) bool { return !span.Within(r.closed(of)).Empty() }

// calculation names what a statement works out, whatever the time.
func (r *run) calculation(statement func(slice.Grid) sqlgen.Expr) string {
	return fmt.Sprintf("%s %s", r.reader.Identity, statement(slice.Aligned(slice.Span{To: 2}, 1)))
}

// readSlices hands over the rows of every slice of the grids, less their first column, in no order. take is never
// called twice at once, and must not keep a row.
func (r *run) readSlices(ctx context.Context, read slicedRead, grids []slice.Grid, take func(start int64, row tables.Row) error) error {
	var taking sync.Mutex
	hand := func(parts slice.Parts) error {
		taking.Lock()
		defer taking.Unlock()
		for start, rows := range parts {
			for row := range rows.All() {
				if err := take(start, row); err != nil {
					return err
				}
			}
		}
		return nil
	}
	shelf := r.auditor.cache.Shelf(r.calculation(read.statement), r.closed(read.reach))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(statementsAtOnce)
	var fromCache []slice.Parts
	for _, grid := range grids {
		kept, missing := shelf.Split(grid)
		cacheHits.Add(float64(len(kept)))
		if len(kept) > 0 {
			fromCache = append(fromCache, kept)
			r.trail.record(sqlgen.Format("-- Not sent: %s slices of this statement came from the cache.\n", sqlgen.Int(len(kept))) + read.statement(grid))
		}
		for _, gap := range missing {
			for _, chunk := range gap.Chunks(r.chunkLength(read, grid)) {
				group.Go(func() error { return r.fetchSlices(ctx, read, shelf, chunk, hand) })
			}
		}
	}
	for _, kept := range fromCache {
		group.Go(func() error {
			r.fromCache.Store(true)
			return hand(kept)
		})
	}
	return group.Wait()
}

func (r *run) chunkLength(read slicedRead, grid slice.Grid) int64 {
	width := max(grid.Width, grid.Wide)
	return min(min(r.slicing().PerStatement, grid.Length()/width+1)*width, cmp.Or(read.longest, slice.Day))
}

func (r *run) fetchSlices(ctx context.Context, read slicedRead, shelf slice.Shelf, grid slice.Grid, hand func(slice.Parts) error) error {
	a := r.auditor
	if ctx.Err() != nil {
		return a.db.Interrupted(ctx)
	}
	statement, halves := r.bounded(read.statement(grid)), grid.Halves()
	got, err := share(ctx, a, &a.slices, string(shelf.ID[:])+string(statement), func(ctx context.Context) (got fetched, err error) {
		send := func(ctx context.Context, text sqlgen.Expr, take func(tables.Row)) error {
			got.statements = append(got.statements, r.bounded(text))
			return a.query(ctx, r.bounded(text), r.slicing().MostRows, take)
		}
		if got.parts, err = read.get(ctx, grid, send); isOutOfMemory(err) && halves == nil {
			got.parts, err = read.getInPieces(ctx, grid, send, err)
		}
		if err == nil {
			shelf.Keep(grid, got.parts)
			a.reportCacheSize()
		}
		return got, err
	})
	if got.statements == nil {
		got.statements = []sqlgen.Expr{statement} // This caller left before the end.
	}
	if r.trail.record(got.statements...); err == nil {
		if r.keeps(grid.Span, read.reach) {
			r.toCache.Store(true)
		}
		return hand(got.parts)
	}
	if tooLarge := isOutOfMemory(err) || read.inHalves && errors.Is(err, errTooManyRows); !tooLarge || halves == nil {
		return err
	}
	for _, half := range halves {
		if err := r.fetchSlices(ctx, read, shelf, half, hand); err != nil {
			return err
		}
	}
	return nil
}

func (read slicedRead) get(ctx context.Context, grid slice.Grid, send sender) (slice.Parts, error) {
	if read.fetch != nil {
		return read.fetch(ctx, grid, send)
	}
	parts := slice.Parts{}
	err := send(ctx, read.statement(grid), into(parts))
	return parts, err
}

// into files each row under the slice whose start is its first column.
func into(parts slice.Parts) func(tables.Row) {
	return func(row tables.Row) { parts.Append(row.Int(0), row[1:]) }
}

// checkTableUnchanged makes sure that slices from the cache were not those of an earlier table of the same name.
func (r *run) checkTableUnchanged(ctx context.Context) error {
	if !r.remembered || !r.fromCache.Load() {
		return nil
	}
	same := false
	err := r.auditor.fetch(ctx, tables.IdentityQuery(r.reader.Name), 1, func(row tables.Row) { same = r.reader.HasIdentity(row) })
	if err == nil && !same {
		return errSchemaInDoubt
	}
	return err
}
