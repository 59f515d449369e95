package slice

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Cache keeps the rows of closed slices, and lets go of those used longest ago. It is safe for concurrent use.
type Cache struct {
	mostBytes int64

	mutex   sync.Mutex
	entries *simplelru.LRU[entryKey, Rows]
	bytes   int64
	// era counts the times that the cache was dropped, so that a read begun before cannot fill it after.
	era int
}

type entryKey struct {
	shelf [sha256.Size]byte
	slice Span
}

// entryOverhead is what an entry takes besides its rows: the key twice, the list's links and the map's slack.
const entryOverhead = 256

// NewCache makes a cache of up to so many bytes. At 0 it keeps nothing.
func NewCache(mostBytes int64) *Cache {
	c := &Cache{mostBytes: mostBytes}
	// The only error is for a size below 1.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ entryKey, rows Rows) { c.bytes -= cost(rows) })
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

// Shelf is the part of a cache that holds the slices of one calculation.
type Shelf struct {
	cache *Cache
	// ID is the same for shelves that hold the same slices.
	ID     [sha256.Size]byte
	closed Span
}

// Shelf opens a calculation's shelf. Only slices that lie wholly in closed are served or kept, and closed must have
// been worked out before their rows were read.
func (c *Cache) Shelf(calculation string, closed Span) Shelf {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.On() {
		closed = Span{}
	}
	return Shelf{cache: c, ID: sha256.Sum256(fmt.Appendf(nil, "%d %s", c.era, calculation)), closed: closed}
}

// Split gives the rows of the grid's slices that are on the shelf, and a grid for each run of adjacent slices that
// are not.
func (s Shelf) Split(grid Grid) (kept Parts, missing []Grid) {
	s.cache.mutex.Lock()
	defer s.cache.mutex.Unlock()
	kept = Parts{}
	// gap is the run of missing slices that ends at the next one found. wide is the wide ones among them.
	gap, wide := Span{From: grid.From}, Span{}
	endGap := func(at int64) {
		if gap.To = at; !gap.Empty() {
			run := grid
			run.Inner = wide
			missing = append(missing, run.part(gap))
		}
	}
	take := func(slice Span) bool {
		rows, found := s.cache.entries.Get(entryKey{s.ID, slice})
		if found {
			endGap(slice.From)
			kept[slice.From], gap.From, wide = &rows, slice.To, Span{}
		}
		return found
	}
	s.eachClosed(grid, func(slice Span) {
		if take(slice) || !grid.Inner.Covers(slice) {
			return
		}
		// A wide slice that has just closed was read by the minute while it was open.
		begun := false
		s.eachClosed(Aligned(slice, grid.Width), func(narrow Span) { begun = take(narrow) || begun })
		if !begun {
			if wide.Empty() {
				wide.From = slice.From
			}
			wide.To = slice.To
		}
	})
	endGap(grid.To)
	return kept, missing
}

// Keep stores those slices of a grid that are closed and were read whole.
func (s Shelf) Keep(grid Grid, parts Parts) {
	c := s.cache
	c.mutex.Lock()
	defer c.mutex.Unlock()
	s.eachClosed(grid, func(slice Span) {
		var rows Rows
		if read := parts[slice.From]; read != nil {
			rows = Rows{bytes.Clone(read.packed), read.cells} // The copy has no spare capacity.
		}
		key := entryKey{s.ID, slice}
		if cost(rows) > c.mostBytes || c.entries.Contains(key) {
			return
		}
		c.entries.Add(key, rows)
		for c.bytes += cost(rows); c.bytes > c.mostBytes; {
			c.entries.RemoveOldest()
		}
	})
}

func (s Shelf) eachClosed(grid Grid, visit func(slice Span)) {
	usable := grid.Within(s.closed)
	for at := usable.From; at < usable.To; {
		slice := grid.SliceAt(at)
		if usable.Covers(slice) {
			visit(slice)
		}
		at = slice.To
	}
}
