package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// A question that reads several ranges lacks only the edges of each when it is refreshed. A statement for an edge costs
// little more than its planning, so they are read with one.

// Planned is a call of ReadSlices that is about to be made.
type Planned struct {
	Sliced
	Grids []timegrid.Grid
}

// longestEdge is the most time that is worth reading together with other ranges' edges.
const longestEdge = 15 * timegrid.Minute

// readAhead holds rows that no cache would keep, by the part of a slice that they are from.
type readAhead map[piece]*cache.Rows

type piece struct {
	scope       [sha256.Size]byte
	slice, read timegrid.Span
}

func (a readAhead) partsOf(scope cache.CacheScope, grid timegrid.Grid) (_ cache.Parts, found bool) {
	parts := cache.Parts{}
	for whole := range grid.Slices() {
		rows, found := a[piece{scope.ID, whole, whole.Within(grid.Span)}]
		if !found {
			return nil, false
		}
		parts[whole.From] = rows
	}
	return parts, true
}

// ReadAhead reads the short stretches that the cache lacks of some reads, with one statement for all that work out the
// same. It must not be called beside ReadSlices.
func (s *Session) ReadAhead(ctx context.Context, reads []Planned) error {
	var keys []string
	alike := map[string]Planned{}
	for _, read := range reads {
		key := read.CacheKey()
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
		alike[key] = Planned{read.Sliced, slices.Concat(alike[key].Grids, read.Grids)}
	}
	for _, key := range keys {
		// Where one statement is too much, each read is left to its own.
		if err := s.readEdges(ctx, key, alike[key]); err != nil && !errors.Is(err, ErrTooManyRows) && !IsOutOfMemory(err) {
			return err
		}
	}
	return nil
}

func (s *Session) readEdges(ctx context.Context, key string, read Planned) error {
	slicer, err := s.Slicer(ctx, read.Table)
	if err != nil {
		return err
	}
	scope := s.cache.Scope(key, slicer.Closed(read.Margin))
	var edges []timegrid.Grid
	for _, grid := range read.Grids {
		_, missing, err := scope.Split(ctx, grid)
		if err != nil {
			return s.DB.Interrupted(ctx)
		}
		edges = append(edges, missing...)
	}
	found, edges, err := s.lookAhead(ctx, key, read.Sliced, slicer.Closed(read.Margin), edges)
	if err != nil {
		return err
	}
	defer s.reportCacheSize()
	for edge, parts := range found {
		s.holdEdge(scope, edge, parts)
	}
	if edges = apart(edges); len(edges) < 2 {
		return nil
	}
	parts, err := read.get(ctx, mapper.SlicesOfAll(edges), s.SendWhole)
	for i := 0; i < len(edges) && err == nil; i++ {
		s.holdEdge(scope, edges[i], parts)
	}
	return err
}

func (s *Session) holdEdge(scope cache.CacheScope, edge timegrid.Grid, parts cache.Parts) {
	if s.ahead == nil {
		s.ahead = readAhead{}
	}
	scope.Keep(edge, parts)
	for whole := range edge.Slices() {
		s.ahead[piece{scope.ID, whole, whole.Within(edge.Span)}] = parts.Rows(whole.From)
	}
}

// apart gives short grids that share no slice, in order. None has the slice 0, which a row without a slice reads as.
func apart(grids []timegrid.Grid) (kept []timegrid.Grid) {
	slices.SortFunc(grids, func(a, b timegrid.Grid) int { return cmp.Compare(a.From, b.From) })
	free := int64(1)
	for _, grid := range grids {
		if grid.Length() <= longestEdge && grid.SliceAt(grid.From).From >= free {
			kept, free = append(kept, grid), grid.SliceAt(grid.To-1).To
		}
	}
	return kept
}
