package fetch

import (
	"bytes"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// The edges of an earlier period lie in closed time, and move forward with each refresh. So the minutes ahead of them
// are read once, in steps so fine that any edge can be added up from them. Such steps have few different rows, so each
// row comes once for a minute, with a list of its steps.

const (
	lookAhead = 10 * timegrid.Minute
	// lookAheadPause is how long a look-ahead that failed, or was too large or too slow, is not tried again.
	lookAheadPause = 30 * timegrid.Minute
	// lookAheadTime is the share of a question's time that it may take.
	lookAheadTime = 0.25
)

// Steps is a statement for fine steps of time, which must heed mapper.Slices.Packed, and how a slice's rows follow from it.
type Steps struct {
	Sliced
	Reduce func([]Repeated) []db.Row
}

// Repeated is a row that so many of a slice's steps have.
type Repeated struct {
	Row    db.Row
	Copies int64
}

// fineSteps is one statement's rows by the second or the millisecond, cached by the minute. Each ends with its steps,
// as two bytes for each one's milliseconds into the minute.
type fineSteps struct {
	*Session
	read   *Steps
	width  int64
	closed timegrid.Span
	scope  cache.CacheScope
}

// lookAhead gives the rows of the edges that it can, each in the edge's own slices, and lists the others.
func (s *Session) lookAhead(ctx context.Context, key string, read Sliced, closed timegrid.Span, edges []timegrid.Grid) (found map[timegrid.Grid]cache.Parts, others []timegrid.Grid, _ error) {
	if read.Steps == nil {
		return nil, edges, nil
	}
	// A query that is asked only once has no use for what lies ahead.
	asked := KeyOf("edges asked for", key)
	recurs := s.NotedWithin(asked, lookAhead)
	if s.Notes.Add(asked, s.Now); !recurs {
		return nil, edges, nil
	}
	f := fineSteps{Session: s, read: read.Steps, width: timegrid.Second, closed: closed.RoundedIn(timegrid.Minute)}
	var minutes []timegrid.Span
	var served []timegrid.Grid
	for _, edge := range edges {
		if edge.Length() > longestEdge || !f.closed.Covers(edge.Span) {
			others = append(others, edge)
			continue
		}
		served, minutes = append(served, edge), append(minutes, edge.RoundedOut(timegrid.Minute))
		// An alert's range ends on a whole second, and a dashboard's anywhere.
		if slices.ContainsFunc([]int64{edge.From, edge.To, edge.Origin, edge.Width}, func(at int64) bool { return at%timegrid.Second != 0 }) {
			f.width = 1
		}
	}
	if served == nil {
		return nil, edges, nil
	}
	f.scope = s.cache.Scope(string(sqlgen.Int(f.width))+" ms steps of "+f.read.CacheKey(), closed)
	steps, err := f.of(ctx, minutes)
	if steps == nil {
		return nil, edges, err
	}
	s.FromCache.Store(true)
	s.Record(sqlgen.Format("-- Not sent: this statement's rows were read ahead, for %s edges of earlier periods.\n%s", sqlgen.Int(len(served)), read.Statement(mapper.SlicesOf(served[0]))))
	found = map[timegrid.Grid]cache.Parts{}
	for _, edge := range served {
		found[edge] = f.addUp(steps, edge)
	}
	return found, others, nil
}

func (f fineSteps) addUp(steps cache.Parts, edge timegrid.Grid) cache.Parts {
	bySlice, copies := map[int64][]Repeated{}, map[int64]int64{}
	for minute := range timegrid.Aligned(edge.Span, timegrid.Minute).Slices() {
		for row := range steps.Rows(minute.From).All() {
			last := len(row) - 1
			for offset := range slices.Chunk(row[last], 2) {
				if at := minute.From + int64(binary.BigEndian.Uint16(offset)); edge.Holds(at) {
					copies[edge.SliceAt(at).From]++
				}
			}
			for start, count := range copies {
				bySlice[start] = append(bySlice[start], Repeated{slices.Clone(row[:last]), count})
			}
			clear(copies)
		}
	}
	parts := cache.Parts{}
	for start, rows := range bySlice {
		for _, row := range f.read.Reduce(rows) {
			parts.Append(start, row)
		}
	}
	return parts
}

// of gives the steps of some minutes, or nil where reading them would not pay.
func (f fineSteps) of(ctx context.Context, minutes []timegrid.Span) (cache.Parts, error) {
	kept, missing, err := f.split(ctx, minutes, 0)
	if err != nil || missing == nil {
		return kept, err
	}
	paused := KeyOf("look-ahead paused", f.scope.ID)
	if f.NotedWithin(paused, lookAheadPause) {
		return nil, nil
	}
	if kept, missing, err = f.split(ctx, minutes, lookAhead); err != nil || missing == nil {
		return kept, err
	}
	brief, cancel := WithShareOfTime(ctx, lookAheadTime)
	defer cancel()
	read, err := f.readAndKeep(brief, missing)
	switch {
	case err == nil:
		maps.Copy(kept, read)
		return kept, nil
	case ctx.Err() != nil:
		return nil, err
	}
	// The answer does not depend on it, and the edges' own statements meet any fault that lasts.
	f.Notes.Add(paused, f.Now)
	return nil, nil
}

// split gives what the cache has of some minutes and the time ahead of them, and what it lacks.
func (f fineSteps) split(ctx context.Context, minutes []timegrid.Span, ahead int64) (all cache.Parts, missing []timegrid.Grid, _ error) {
	all, wanted := cache.Parts{}, make([]timegrid.Span, len(minutes))
	for i, span := range minutes {
		wanted[i] = span.Widened(0, ahead).Within(f.closed)
	}
	for _, span := range timegrid.Union(wanted, 0) {
		kept, lacking, err := f.scope.Split(ctx, timegrid.Aligned(span, timegrid.Minute))
		if err != nil {
			return nil, nil, f.DB.Interrupted(ctx)
		}
		maps.Copy(all, kept)
		missing = append(missing, lacking...)
	}
	return all, missing, nil
}

func (f fineSteps) readAndKeep(ctx context.Context, minutes []timegrid.Grid) (cache.Parts, error) {
	fine := make([]timegrid.Grid, len(minutes))
	for i, grid := range minutes {
		fine[i] = timegrid.Aligned(grid.Span, f.width)
	}
	cut := mapper.SlicesOfAll(fine)
	cut.Packed = true
	listed, err := f.read.get(ctx, cut, f.SendWhole)
	if err != nil {
		return nil, err
	}
	byMinute := cache.Parts{}
	for minute, rows := range listed {
		for row := range rows.All() {
			var offsets []byte
			for offset := range bytes.FieldsSeq(row[len(row)-1]) {
				offsets = binary.BigEndian.AppendUint16(offsets, uint16(db.Row{offset}.Int(0)))
			}
			row[len(row)-1] = offsets
			byMinute.Append(minute, row)
		}
	}
	for _, grid := range minutes {
		f.scope.Keep(grid, byMinute)
	}
	return byMinute, nil
}
