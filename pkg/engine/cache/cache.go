// Package cache keeps the partial results of closed slices of time, and shares work that is in flight.
package cache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// Cache keeps the rows of closed slices, and lets go of those used longest ago. It is safe for concurrent use.
type Cache struct {
	mostBytes int64

	mutex   sync.Mutex
	entries *simplelru.LRU[entryKey, Rows]
	// perDay counts the entries of each width in each day, so that narrow slices are looked for only where there are any.
	perDay map[dayKey]int
	bytes  int64
	// era counts the times that the cache was dropped, so that a read begun before cannot fill it after.
	era int
}

type entryKey struct {
	scope [sha256.Size]byte
	slice timegrid.Span
	// revision is that of the rows behind the slice. Entries of earlier ones are never used again, and so are let go.
	revision int64
}

type dayKey struct {
	scope      [sha256.Size]byte
	day, width int64
}

func (k entryKey) day() dayKey {
	return dayKey{k.scope, timegrid.RoundDown(k.slice.From, timegrid.Day), k.slice.Length()}
}

// entryOverhead is what an entry takes besides its rows: its keys, the list's links and the maps' slack.
const entryOverhead = 256

// NewCache makes a cache of up to so many bytes. At 0 it keeps nothing.
func NewCache(mostBytes int64) *Cache {
	c := &Cache{mostBytes: mostBytes, perDay: map[dayKey]int{}}
	// The only error is for a size below 1.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(key entryKey, rows Rows) {
		c.bytes -= cost(rows)
		if c.perDay[key.day()]--; c.perDay[key.day()] == 0 {
			delete(c.perDay, key.day())
		}
	})
	return c
}

func cost(rows Rows) int64 { return int64(cap(rows.packed)) + entryOverhead }

// On reports whether the cache keeps anything.
func (c *Cache) On() bool { return c.mostBytes > 0 }

// Bytes is what the cache holds now.
func (c *Cache) Bytes() int64 {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.bytes
}

// Drop forgets everything.
func (c *Cache) Drop() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries.Purge()
	c.era++
}

func (c *Cache) get(key entryKey) (Rows, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.entries.Get(key)
}

// hasAny reports whether the cache holds a slice as wide as the key's, of the same day.
func (c *Cache) hasAny(key entryKey) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.perDay[key.day()] > 0
}

func (c *Cache) add(key entryKey, rows Rows) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if cost(rows) > c.mostBytes || c.entries.Contains(key) {
		return
	}
	c.entries.Add(key, rows)
	c.perDay[key.day()]++
	for c.bytes += cost(rows); c.bytes > c.mostBytes; {
		c.entries.RemoveOldest()
	}
}

// Scope is the part of a cache that holds the slices of one statement. It locks the cache for one slice at a
// time, so a long range holds nobody else up.
type Scope struct {
	cache *Cache
	// ID is the same for scopes that hold the same slices.
	ID       [sha256.Size]byte
	closed   timegrid.Span
	revision func(slice timegrid.Span) int64
}

// Scope opens the part of the cache for a key. Only slices that lie wholly in closed are served or kept, and closed
// must have been worked out before their rows were read.
func (c *Cache) Scope(key string, closed timegrid.Span) Scope {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.On() {
		closed = timegrid.Span{}
	}
	return Scope{cache: c, ID: sha256.Sum256(fmt.Appendf(nil, "%d %s", c.era, key)), closed: closed, revision: func(timegrid.Span) int64 { return 0 }}
}

// Revised is the scope that serves a slice only if it was kept under the same revision.
func (s Scope) Revised(revision func(slice timegrid.Span) int64) Scope {
	s.revision = revision
	return s
}

func (s Scope) keyOf(slice timegrid.Span) entryKey { return entryKey{s.ID, slice, s.revision(slice)} }

// Split gives the rows of the grid's slices that are in the cache, and a grid for each run of adjacent slices that
// are not. It fails only if the context ends.
func (s Scope) Split(ctx context.Context, grid timegrid.Grid) (kept Parts, missing []timegrid.Grid, err error) {
	kept = Parts{}
	// gap is the run of missing slices that ends at the next one found. wide is the wide ones among them.
	gap, wide := timegrid.Span{From: grid.From}, timegrid.Span{}
	endGap := func(at int64) {
		if gap.To = at; !gap.Empty() {
			run := grid
			run.Inner = wide
			missing = append(missing, run.Part(gap))
		}
	}
	take := func(slice timegrid.Span) bool {
		err = ctx.Err()
		rows, found := s.cache.get(s.keyOf(slice))
		if found {
			endGap(slice.From)
			kept[slice.From], gap.From, wide = &rows, slice.To, timegrid.Span{}
		}
		return found
	}
	for slice := range s.closedSlices(grid) {
		if err != nil {
			return nil, nil, err
		}
		if take(slice) || !grid.Inner.Covers(slice) {
			continue
		}
		// A wide slice that has just closed was read by the minute while it was open.
		begun, minutes := false, timegrid.Aligned(slice, grid.Width)
		if s.cache.hasAny(s.keyOf(minutes.SliceAt(slice.From))) {
			for narrow := range s.closedSlices(minutes) {
				begun = take(narrow) || begun
			}
		}
		if !begun {
			if wide.Empty() {
				wide.From = slice.From
			}
			wide.To = slice.To
		}
	}
	endGap(grid.To)
	return kept, missing, err
}

// Kept is the time of those of a grid's slices that Keep would store.
func (s Scope) Kept(grid timegrid.Grid) timegrid.Span {
	usable := grid.Within(s.closed)
	if usable.Empty() {
		return timegrid.Span{}
	}
	return timegrid.Span{From: grid.SliceAt(usable.From - 1).To, To: grid.SliceAt(usable.To).From}
}

// Keep stores those slices of a grid that are closed and were read whole.
func (s Scope) Keep(grid timegrid.Grid, parts Parts) {
	for slice := range s.closedSlices(grid) {
		var rows Rows
		if read := parts[slice.From]; read != nil {
			rows = Rows{bytes.Clone(read.packed), read.cells, read.count} // The copy has no spare capacity.
		}
		s.cache.add(s.keyOf(slice), rows)
	}
}

func (s Scope) closedSlices(grid timegrid.Grid) iter.Seq[timegrid.Span] {
	return func(yield func(timegrid.Span) bool) {
		grid.Span = grid.Within(s.closed)
		for slice := range grid.Slices() {
			if grid.Covers(slice) && !yield(slice) {
				return
			}
		}
	}
}
