// Package intern numbers texts. A million short ones take a third of the memory of a map, and hold no pointer for the
// garbage collector to follow.
package intern

import (
	"bytes"
	"hash/maphash"
	"math"
	"sync"
)

// Table numbers texts from 1, in the order in which they come. 0 stands for nil. The zero value is ready for use, and
// it is safe for concurrent use.
type Table struct {
	mutex sync.RWMutex
	// packed holds the texts one after another, and ends where each of them ends.
	packed []byte
	ends   []uint32
	// slots is a hash table of the numbers. Its length is a power of two, and at most half of it is in use. The bits that
	// a number leaves free hold some of its text's hash, which spares reading other texts.
	slots []uint32
}

// The seed is random, so devices cannot choose texts that collide.
var seed = maphash.MakeSeed()

// Number gives a text's number, which may be new.
func (t *Table) Number(text []byte) uint32 {
	if text == nil {
		return 0
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if 2*len(t.ends) >= len(t.slots) {
		t.grow()
	}
	slot, tag := t.slotOf(text)
	if *slot == 0 {
		if t.packed = append(t.packed, text...); int64(len(t.packed)) > math.MaxUint32 {
			panic("over 4 GB of different texts")
		}
		t.ends = append(t.ends, uint32(len(t.packed)))
		*slot = tag | uint32(len(t.ends)-1)
	}
	return *slot & t.mask()
}

// Find gives a text's number, or 0 if it has none.
func (t *Table) Find(text []byte) uint32 {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	if text == nil || t.slots == nil {
		return 0
	}
	slot, _ := t.slotOf(text)
	return *slot & t.mask()
}

// Text gives a number's text, which must not be changed.
func (t *Table) Text(number uint32) []byte {
	if number == 0 {
		return nil
	}
	t.mutex.RLock()
	text := t.text(number)
	t.mutex.RUnlock()
	return text
}

// Last is the highest number so far.
func (t *Table) Last() uint32 {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	return uint32(max(len(t.ends)-1, 0))
}

// Bytes is the memory that the table takes.
func (t *Table) Bytes() int64 {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	return int64(cap(t.packed) + 4*cap(t.ends) + 4*cap(t.slots))
}

func (t *Table) text(number uint32) []byte {
	return t.packed[t.ends[number-1]:t.ends[number]:t.ends[number]]
}

func (t *Table) mask() uint32 { return uint32(len(t.slots) - 1) }

// hash gives the place at which to look for a text first, and the bits that its slot has beside its number.
func (t *Table) hash(text []byte) (place, tag uint32) {
	sum := maphash.Bytes(seed, text)
	return uint32(sum), uint32(sum>>32) &^ t.mask()
}

// slotOf is the slot that holds a text's number, or the empty one that would.
func (t *Table) slotOf(text []byte) (slot *uint32, tag uint32) {
	mask := t.mask()
	for place, tag := t.hash(text); ; place++ {
		if slot = &t.slots[place&mask]; *slot == 0 || *slot&^mask == tag && bytes.Equal(t.text(*slot&mask), text) {
			return slot, tag
		}
	}
}

func (t *Table) grow() {
	if t.slots == nil {
		t.packed, t.ends = []byte{}, []uint32{0}
	}
	t.slots = make([]uint32, max(2*len(t.slots), 16))
	for number := uint32(1); int(number) < len(t.ends); number++ {
		slot, tag := t.slotOf(t.text(number))
		*slot = tag | number
	}
}
