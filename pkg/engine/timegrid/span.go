// Package timegrid cuts ranges of time into the buckets that a series shows, and into the aligned slices whose partial
// results add up to them. All times and lengths are milliseconds; times count from the epoch.
package timegrid

import (
	"cmp"
	"slices"
	"time"
)

// Lengths of time.
const (
	Second int64 = 1000
	Minute       = 60 * Second
	Hour         = 60 * Minute
	Day          = 24 * Hour
)

// Span includes From and excludes To.
type Span struct{ From, To int64 }

// AllTime ends in the last year that a nanosecond column can be compared with.
var AllTime = Span{To: time.Date(2262, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()}

// Length is the time that the span covers.
func (s Span) Length() int64 { return s.To - s.From }

// Empty reports whether the span holds no time.
func (s Span) Empty() bool { return s.To <= s.From }

// Holds reports whether t is in the span.
func (s Span) Holds(t int64) bool { return s.From <= t && t < s.To }

// Covers reports whether all of another span is in this one.
func (s Span) Covers(other Span) bool { return s.From <= other.From && other.To <= s.To }

// Within cuts the span down to its overlap with another.
func (s Span) Within(other Span) Span { return Span{max(s.From, other.From), min(s.To, other.To)} }

// Widened moves the span's ends outwards.
func (s Span) Widened(before, after int64) Span { return Span{s.From - before, s.To + after} }

// RoundedOut moves each end outwards to a multiple of the unit.
func (s Span) RoundedOut(unit int64) Span { return Span{RoundDown(s.From, unit), RoundUp(s.To, unit)} }

// RoundedIn moves each end inwards to a multiple of the unit.
func (s Span) RoundedIn(unit int64) Span { return Span{RoundUp(s.From, unit), RoundDown(s.To, unit)} }

// Earlier moves the span back. Whole days are days of the zone's calendar, so that each end keeps its time on the wall
// clock. Where a clock change would halve or double the span, it keeps its length instead.
func (s Span) Earlier(by int64, zone *time.Location) Span {
	if by%Day != 0 {
		return Span{s.From - by, s.To - by}
	}
	back := func(t int64) int64 { return time.UnixMilli(t).In(zone).AddDate(0, 0, -int(by/Day)).UnixMilli() }
	moved := Span{back(s.From), back(s.To)}
	if 2*moved.Length() <= s.Length() || moved.Length() >= 2*s.Length() {
		moved.To = moved.From + s.Length()
	}
	return moved
}

// EarlierWhole is Earlier for a span that keeps its length, so that only its middle keeps its time on the wall clock.
func (s Span) EarlierWhole(by int64, zone *time.Location) Span {
	middle := s.From + s.Length()/2
	by = middle - Span{middle, middle}.Earlier(by, zone).From
	return Span{s.From - by, s.To - by}
}

// OnClock is the span's length as the zone's wall clock shows it.
func (s Span) OnClock(zone *time.Location) int64 {
	return s.Length() + offsetAt(s.To, zone) - offsetAt(s.From, zone)
}

// Halves cuts a span of over a minute near its middle, at a whole minute. It gives nil for a shorter one.
func (s Span) Halves() []Span {
	if s.Length() <= Minute {
		return nil
	}
	middle := RoundDown(s.From+s.Length()/2+Minute/2, Minute)
	return []Span{{s.From, middle}, {middle, s.To}}
}

// Union sorts spans, and joins those that are no further apart than gap.
func Union(spans []Span, gap int64) []Span {
	var joined []Span
	for _, span := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.From, b.From) }) {
		switch last := len(joined) - 1; {
		case span.Empty():
		case last >= 0 && span.From <= joined[last].To+gap:
			joined[last].To = max(joined[last].To, span.To)
		default:
			joined = append(joined, span)
		}
	}
	return joined
}

// Without gives, in order, the parts of some spans that none of the others covers.
func Without(spans, others []Span) (left []Span) {
	others = Union(others, 0)
	for _, span := range Union(spans, 0) {
		for _, other := range others {
			left = append(left, Span{span.From, other.From}.Within(span))
			span.From = max(span.From, other.To)
		}
		left = append(left, span)
	}
	return slices.DeleteFunc(left, Span.Empty)
}

// Overlap gives, in order, the parts of some spans that the others cover.
func Overlap(spans, others []Span) []Span { return Without(spans, Without(spans, others)) }

// GCD is the longest length that divides both.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

func ceilDiv(a, b int64) int64 { return -floorDiv(-a, b) }

// RoundUp gives the first multiple of unit that is not before t.
func RoundUp(t, unit int64) int64 { return ceilDiv(t, unit) * unit }

// RoundDown gives the last multiple of unit that is not after t.
func RoundDown(t, unit int64) int64 { return floorDiv(t, unit) * unit }
