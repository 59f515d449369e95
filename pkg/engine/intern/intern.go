// Package intern numbers texts. A million short ones take a third of the memory of a map, and hold no pointer for the
// garbage collector to follow.
package intern

import (
	"bytes"
	"hash/maphash"
	"sync"
)

// Table numbers texts from 1, in the order in which they come. 0 stands for nil. The zero value is ready for use, and
// it is safe for concurrent use.
type Table struct {
	mutex sync.RWMutex
	// packed holds the texts one after another, and ends where each of them ends.
	packed []byte
	ends   []int
	// slots is a hash table of the numbers. Its length is a power of two, and at most half of it is in use.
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
	slot := t.slotOf(text)
	if *slot == 0 {
		t.packed = append(t.packed, text...)
		t.ends = append(t.ends, len(t.packed))
		*slot = uint32(len(t.ends) - 1)
	}
	return *slot
}

// Find gives a text's number, or 0 if it has none.
func (t *Table) Find(text []byte) uint32 {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	if text == nil || t.slots == nil {
		return 0
	}
	return *t.slotOf(text)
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
	return int64(cap(t.packed) + 8*cap(t.ends) + 4*cap(t.slots))
}

func (t *Table) text(number uint32) []byte {
	return t.packed[t.ends[number-1]:t.ends[number]:t.ends[number]]
}

// slotOf is the slot that holds a text's number, or the empty one that would.
func (t *Table) slotOf(text []byte) *uint32 {
	mask := uint64(len(t.slots) - 1)
	for i := maphash.Bytes(seed, text); ; i++ {
		if slot := &t.slots[i&mask]; *slot == 0 || bytes.Equal(t.text(*slot), text) {
			return slot
		}
	}
}

func (t *Table) grow() {
	if t.slots == nil {
		t.packed, t.ends = []byte{}, []int{0}
	}
	t.slots = make([]uint32, max(2*len(t.slots), 16))
	mask := uint64(len(t.slots) - 1)
	for number := uint32(1); int(number) < len(t.ends); number++ {
		i := maphash.Bytes(seed, t.text(number))
		for t.slots[i&mask] != 0 {
			i++
		}
		t.slots[i&mask] = number
	}
}
