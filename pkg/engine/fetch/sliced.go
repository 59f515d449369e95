package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Margin is how far past its edges a slice's statement reads.
type Margin struct{ Before, After int64 }

// Slicer cuts one table's time into grids. It is a plain value, so planning needs no database.
type Slicer struct {
	timegrid.Policy
	// Settled is the time whose rows have all arrived and have not expired. It is empty if nothing may be cached.
	Settled timegrid.Span
}

// Closed is the time whose slices can be cached, since all that they read is settled.
func (s Slicer) Closed(m Margin) timegrid.Span { return s.Settled.Widened(-m.Before, -m.After) }

// Caches reports whether any of a span can be cached.
func (s Slicer) Caches(span timegrid.Span, m Margin) bool { return !span.Within(s.Closed(m)).Empty() }

// Sliced is a statement whose rows each belong to one slice of time, whichever other slices it is sent for.
type Sliced struct {
	Table mapper.Table
	// Statement's first column is the slice's start.
	Statement func(mapper.Slices) sqlgen.Expr
	// Shortcut, unless it is nil, gets the same rows sooner.
	Shortcut *Shortcut
	Margin   Margin
	// Longest is the most time that one statement should cover, or 0 for a day. What a statement has read is cached even
	// if its question then times out.
	Longest int64
	// InHalves reads a grid that gives too many rows in parts, rather than fail.
	InHalves bool
	// Indivisible is set if the rows of a slice's pieces would not add up to those of the slice.
	Indivisible bool
	// Reduce, unless it is nil, works a grid's rows out from those of the statement, which may be many more. ReduceKey
	// then names what they depend on besides, and ReduceChanges says where that has changed.
	Reduce        func(context.Context, timegrid.Grid, db.Sender) (cache.Parts, error)
	ReduceKey     string
	ReduceChanges Changes
}

// CacheKey names what the statement works out, whatever the time.
func (read Sliced) CacheKey() string {
	return read.Table.Key() + read.ReduceKey + " " + string(read.Statement(mapper.SlicesOf(timegrid.Aligned(timegrid.Span{To: 2}, 1))))
}

// fetched is the rows of a grid, and the statements that it took.
type fetched struct {
	parts      cache.Parts
	statements []sqlgen.Expr
}

const (
	// statementsAtOnce lets a refresh read its two edges together, and leaves connections for the other panels.
	statementsAtOnce = 2
	// longRange is the length past which a range is likely to begin before the table's first row.
	longRange = 8 * timegrid.Day
)

// ReadSlices hands over the rows of every slice of the grids, less their first column, in no order. take is never
// called twice at once, and must not keep a row.
func (s *Session) ReadSlices(ctx context.Context, read Sliced, grids []timegrid.Grid, take func(start int64, row db.Row) error) error {
	first, err := s.skipToFirstRow(ctx, read.Table, grids)
	if err != nil {
		return err
	}
	slicer, err := s.Slicer(ctx, read.Table)
	if err != nil {
		return err
	}
	key := read.CacheKey()
	scope, err := s.scopeOf(ctx, read, s.cache.Scope(key, slicer.Closed(read.Margin)), grids)
	if err != nil {
		return err
	}
	r := &reading{Session: s, Sliced: read, scope: scope, take: take}
	step := step{key: key, scope: r.scope}
	var chunks []timegrid.Grid
	var cached []cache.Parts
	for _, grid := range grids {
		kept, missing, err := r.split(ctx, grid.Since(first))
		if err != nil {
			return err
		}
		cached, step.grids, step.missing = append(cached, kept), append(step.grids, grid.Since(first)), step.missing+lengthOf(missing)
		width := max(grid.Width, grid.Wide)
		for _, gap := range missing {
			chunks = append(chunks, gap.Chunks(min(min(s.Slicing.PerStatement, grid.Length()/width+1)*width, cmp.Or(read.Longest, timegrid.Day)))...)
		}
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(statementsAtOnce)
	for _, chunk := range chunks {
		group.Go(func() error { return r.readChunk(running, chunk) })
	}
	for _, kept := range cached {
		group.Go(func() error { return r.hand(running, kept) })
	}
	// A read that failed for another cause than time gives way to a different one.
	if err = group.Wait(); err == nil || ctx.Err() != nil {
		s.recordStep(step)
	}
	return err
}

// scopeOf ties each of the grids' slices to the rows that it is worked out from.
func (s *Session) scopeOf(ctx context.Context, read Sliced, scope cache.Scope, grids []timegrid.Grid) (cache.Scope, error) {
	var sources []timegrid.Span
	for _, grid := range grids {
		if kept := scope.Kept(grid); !kept.Empty() {
			sources = append(sources, kept.Widened(read.Margin.Before, read.Margin.After))
		}
	}
	changes, err := s.Changes(ctx, read.Table, event.All, sources...)
	changes = append(changes, read.ReduceChanges...)
	return scope.Revised(func(slice timegrid.Span) int64 {
		return changes.Revision(slice.Widened(read.Margin.Before, read.Margin.After))
	}), err
}

// skipToFirstRow gives a time before which the grids need not be read. For a short range that is not worth a statement.
func (s *Session) skipToFirstRow(ctx context.Context, table mapper.Table, grids []timegrid.Grid) (first int64, err error) {
	if len(grids) == 0 {
		return 0, nil
	}
	if first = grids[0].From; grids[len(grids)-1].To-first <= longRange {
		return first, nil
	}
	oldest, err := s.FirstRow(ctx, table.Parts())
	if IsOutOfMemory(err) {
		return first, nil
	}
	return max(first, min(oldest, s.Now-s.Late.Milliseconds())), err
}

// reading is one call of ReadSlices.
type reading struct {
	*Session
	Sliced
	scope cache.Scope
	// mutex lets take have one row at a time.
	mutex sync.Mutex
	take  func(start int64, row db.Row) error
}

func (r *reading) hand(ctx context.Context, parts cache.Parts) (err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	defer CatchPanic(&err)
	for start, rows := range parts {
		for row := range rows.All() {
			if ctx.Err() != nil {
				return r.DB.Interrupted(ctx)
			}
			if err := r.take(start, row); err != nil {
				return err
			}
		}
	}
	return nil
}

// split gives what the cache has of a grid, and what it lacks.
func (r *reading) split(ctx context.Context, grid timegrid.Grid) (kept cache.Parts, missing []timegrid.Grid, err error) {
	if kept, missing, err = r.scope.Split(ctx, grid); err != nil {
		return nil, nil, r.DB.Interrupted(ctx)
	}
	if cacheHits.Add(float64(len(kept))); len(kept) > 0 {
		r.FromCache.Store(true)
		r.Record(sqlgen.Format("-- Not sent: %s slices of this statement came from the cache.\n%s", sqlgen.Int(len(kept)), r.Statement(mapper.SlicesOf(grid))))
	}
	return kept, missing, nil
}

// readChunk looks in the cache again, since other questions may have filled it while this one waited.
func (r *reading) readChunk(ctx context.Context, chunk timegrid.Grid) (err error) {
	defer CatchPanic(&err)
	if ctx.Err() != nil {
		return r.DB.Interrupted(ctx)
	}
	return r.readMissing(ctx, chunk)
}

func (r *reading) readMissing(ctx context.Context, grid timegrid.Grid) error {
	kept, missing, err := r.split(ctx, grid)
	if err == nil {
		err = r.hand(ctx, kept)
	}
	for i := 0; i < len(missing) && err == nil; i++ {
		err = r.readGap(ctx, missing[i])
	}
	return err
}

func (r *reading) readGap(ctx context.Context, grid timegrid.Grid) error {
	statement, halves := r.bounded(r.Statement(mapper.SlicesOf(grid))), grid.Halves()
	// An alert must not wait for a statement that is queued behind dashboards.
	end, other := r.underway.begin(fmt.Sprint(db.IsUrgent(ctx), r.scope.ID), grid.Span, r.scope.Kept(grid))
	if other != nil {
		select {
		case <-other:
			return r.readMissing(ctx, grid)
		case <-ctx.Done():
			return r.DB.LeftWaiting(ctx)
		}
	}
	got, err := Share(ctx, r.DB, &r.slices, string(r.scope.ID[:])+string(statement), func(ctx context.Context) (fetched, error) { return r.query(ctx, grid) })
	if end(); got.statements == nil {
		got.statements = []sqlgen.Expr{statement} // This caller left before the end.
	}
	if r.Record(got.statements...); err == nil {
		return r.hand(ctx, got.parts)
	}
	if tooLarge := IsOutOfMemory(err) || r.InHalves && errors.Is(err, ErrTooManyRows); !tooLarge || halves == nil {
		return err
	}
	if err := r.readMissing(ctx, halves[0]); err != nil {
		return err
	}
	return r.readMissing(ctx, halves[1])
}

// query reads a grid from the database, and caches its closed slices.
func (r *reading) query(ctx context.Context, grid timegrid.Grid) (got fetched, err error) {
	send := func(ctx context.Context, text sqlgen.Expr, take func(db.Row)) error {
		query, mostRows := r.Fetcher.query, r.Slicing.MostRows
		if r.Reduce != nil {
			query, mostRows = r.stream, MostReduced
		}
		text, err := r.respell(ctx, text+"\nLIMIT "+sqlgen.Int(mostRows+1))
		if got.statements = append(got.statements, text); err != nil {
			return err
		}
		return query(ctx, text, mostRows, take)
	}
	parts, err := r.get(ctx, grid, send)
	if IsOutOfMemory(err) && grid.Halves() == nil && !r.Indivisible {
		parts, err = r.getInPieces(ctx, grid, send, err)
	}
	if err == nil {
		got.parts = parts
		r.scope.Keep(grid, parts)
		r.reportCacheSize()
	}
	return got, err
}

// getInPieces gives the rows of a grid of one slice, which the database failed to read at once.
func (read Sliced) getInPieces(ctx context.Context, grid timegrid.Grid, send db.Sender, failure error) (cache.Parts, error) {
	var rows cache.Rows
	start := grid.SliceAt(grid.From).From
	_, err := spanReader(func(span timegrid.Span) (bool, error) {
		parts, err := read.get(ctx, grid.Piece(span), send)
		if err != nil || parts[start] == nil {
			return false, err
		}
		for row := range parts[start].All() {
			rows.Append(row)
		}
		if rows.Size() > maxResultBytes {
			return false, failure
		}
		return false, nil
	}).halves(grid.Span, failure)
	return cache.Parts{start: &rows}, err
}
