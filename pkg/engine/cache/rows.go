package cache

import (
	"cmp"
	"encoding/binary"
	"iter"
)

// Rows is a result packed into one block, so that its size is known and the garbage collector need not walk it.
// A row is a list of cells, all rows are equally long, and a nil cell stays nil.
type Rows struct {
	packed []byte
	// cells is the length of a row, and count the number of rows.
	cells, count int
}

// Append copies a row in.
func (r *Rows) Append(row [][]byte) {
	r.cells, r.count = len(row), r.count+1
	for _, cell := range row {
		size := uint64(len(cell)) + 1
		if cell == nil {
			size = 0
		}
		r.packed = append(binary.AppendUvarint(r.packed, size), cell...)
	}
}

// Size is the bytes that the rows take up.
func (r Rows) Size() int { return len(r.packed) }

// Len is the number of rows.
func (r Rows) Len() int { return r.count }

// All yields the rows in order. The list is reused, and the cells must not be changed.
func (r Rows) All() iter.Seq[[][]byte] {
	return func(yield func([][]byte) bool) {
		row := make([][]byte, r.cells)
		for rest := r.packed; len(rest) > 0; {
			for i := range row {
				size, used := binary.Uvarint(rest)
				row[i], rest = nil, rest[used:]
				if size > 0 {
					row[i], rest = rest[:size-1:size-1], rest[size-1:]
				}
			}
			if !yield(row) {
				return
			}
		}
	}
}

// Parts holds the rows of slices, by each slice's start. A slice without rows needs no entry.
type Parts map[int64]*Rows

// Rows are those of a slice, which may have none.
func (p Parts) Rows(start int64) *Rows { return cmp.Or(p[start], &Rows{}) }

// Append copies a row into a slice.
func (p Parts) Append(start int64, row [][]byte) {
	if p[start] == nil {
		p[start] = &Rows{}
	}
	p[start].Append(row)
}
