// Package topk keeps the first few of very many items, in memory that follows the few.
package topk

import "slices"

// List is the first items in some order.
type List[T any] struct {
	limit   int
	compare func(a, b *T) int
	// Once there have been more than limit, the first limit of the items are in order.
	items   []T
	isCut   bool
	offered T
	count   int
}

// New makes a list of up to limit items.
func New[T any](limit int, compare func(a, b *T) int) *List[T] {
	return &List[T]{limit: limit, compare: compare}
}

// Add gives the list's copy of an item, for the caller to complete before the next call, or nil if it is not among the first.
func (l *List[T]) Add(item T) *T {
	if l.count++; len(l.items) >= 2*l.limit {
		l.cut()
	}
	if l.offered = item; l.limit == 0 || l.isCut && l.compare(&l.offered, &l.items[l.limit-1]) >= 0 {
		return nil
	}
	l.items = append(l.items, item)
	return &l.items[len(l.items)-1]
}

// Count is how many items were added.
func (l *List[T]) Count() int { return l.count }

// First gives the first items, in order.
func (l *List[T]) First() []T {
	l.cut()
	return l.items
}

func (l *List[T]) cut() {
	order := make([]*T, len(l.items))
	for i := range order {
		order[i] = &l.items[i]
	}
	slices.SortFunc(order, l.compare)
	kept := make([]T, min(len(order), l.limit), len(order))
	for i := range kept {
		kept[i] = *order[i]
	}
	l.items, l.isCut = kept, len(kept) == l.limit
}
