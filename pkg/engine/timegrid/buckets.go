package timegrid

import (
	"slices"
	"time"
)

var steps = []int64{Second, 5 * Second, 15 * Second, Minute, 5 * Minute, 15 * Minute, Hour, 6 * Hour}

// StepAtLeast is the smallest usual step, or whole number of days, that is not below the given length.
func StepAtLeast(length int64) int64 {
	for _, step := range steps {
		if step >= length {
			return step
		}
	}
	return RoundUp(length, Day)
}

// StepFor chooses a series' step from the interval that was asked for and the most points that it may have.
func StepFor(span Span, interval, maxPoints int64) int64 {
	return StepAtLeast(max(interval, ceilDiv(span.Length(), maxPoints)))
}

// Buckets are the points of a series. They follow a zone's wall clock, so one that holds a clock change is longer or
// shorter than Step.
type Buckets struct {
	Step int64
	span Span
	// edges holds the start of each bucket, then the end of the last.
	edges []int64
}

// NewBuckets covers the span with buckets.
func NewBuckets(span Span, step int64, zone *time.Location) Buckets {
	// A clock change stretches a bucket by less than a step, so an edge lies within two steps of any time.
	edge := nextEdge(span.From-2*step, step, zone)
	for next := nextEdge(edge, step, zone); next <= span.From; next = nextEdge(next, step, zone) {
		edge = next
	}
	edges := []int64{edge}
	for edge < span.To {
		edge = nextEdge(edge, step, zone)
		edges = append(edges, edge)
	}
	return Buckets{Step: step, span: span, edges: edges}
}

// nextEdge is the first time after t at which the wall clock enters another step.
func nextEdge(t, step int64, zone *time.Location) int64 {
	offset := offsetAt(t, zone) + weekShift(step)
	current := floorDiv(t+offset, step)
	edge := (current+1)*step - offset
	_, end := time.UnixMilli(t).In(zone).ZoneBounds()
	if end.IsZero() {
		return edge
	}
	change := end.UnixMilli()
	if change <= t {
		change = t + Day // On a leap year's last day, ZoneBounds reports an end that has passed.
	}
	if change > edge {
		return edge
	}
	newOffset := offsetAt(change, zone) + weekShift(step)
	repeatsWholeStep := offset-newOffset >= step
	if repeatsWholeStep || floorDiv(change+newOffset, step) != current {
		return change
	}
	return nextEdge(change, step, zone)
}

// weekShift starts steps of whole weeks on a Monday. The epoch was a Thursday.
func weekShift(step int64) int64 {
	if step%(7*Day) == 0 {
		return 3 * Day
	}
	return 0
}

func offsetAt(t int64, zone *time.Location) int64 {
	_, seconds := time.UnixMilli(t).In(zone).Zone()
	return int64(seconds) * Second
}

// Len is the number of buckets.
func (b Buckets) Len() int { return max(len(b.edges)-1, 0) }

// Start is the time with which bucket i is stamped. The first bucket may start before the span.
func (b Buckets) Start(i int) int64 { return b.edges[i] }

// Covered is the part of bucket i that lies in the span.
func (b Buckets) Covered(i int) Span { return Span{b.edges[i], b.edges[i+1]}.Within(b.span) }

// Index is the bucket that holds t.
func (b Buckets) Index(t int64) int {
	i, onEdge := slices.BinarySearch(b.edges, t)
	if onEdge {
		return i
	}
	return i - 1
}

// Moved gives the buckets that begin before a time, each moved as told. Those that still adjoin are in one run.
func (b Buckets) Moved(until int64, move func(Span) Span) (runs []Buckets) {
	for i := 0; i < b.Len() && b.Covered(i).From < until; i++ {
		covered := b.Covered(i)
		covered.To = min(covered.To, until)
		moved := move(covered)
		// The outer edges keep their distance from the range's ends, so that they stay whole steps.
		end := moved.To + b.edges[i+1] - covered.To
		if last := len(runs) - 1; last >= 0 && runs[last].span.To == moved.From {
			runs[last].span.To, runs[last].edges = moved.To, append(runs[last].edges, end)
		} else {
			runs = append(runs, Buckets{b.Step, moved, []int64{moved.From - (covered.From - b.edges[i]), end}})
		}
	}
	return runs
}

// Span is the time that the buckets cover.
func (b Buckets) Span() Span { return b.span }

// Grids makes each bucket one slice, for results that cannot be added up from parts. A grid is a run of equally long
// buckets.
func (b Buckets) Grids() []Grid {
	var grids []Grid
	for i := range b.Len() {
		width := b.edges[i+1] - b.edges[i]
		if last := len(grids) - 1; last >= 0 && grids[last].Width == width {
			grids[last].To = b.Covered(i).To
		} else {
			grids = append(grids, Grid{Span: b.Covered(i), Origin: b.edges[i], Width: width})
		}
	}
	return grids
}
