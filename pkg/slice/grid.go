// Package slice cuts ranges of time: into the buckets that a series shows, and into the aligned slices whose partial
// results add up to them. All times and lengths are milliseconds; times count from the epoch.
package slice

// Lengths of time.
const (
	Second int64 = 1000
	Minute       = 60 * Second
	Hour         = 60 * Minute
	Day          = 24 * Hour
)

// Span includes From and excludes To.
type Span struct{ From, To int64 }

// Length is the time that the span covers.
func (s Span) Length() int64 { return s.To - s.From }

// Within cuts the span down to its overlap with another.
func (s Span) Within(other Span) Span { return Span{max(s.From, other.From), min(s.To, other.To)} }

// Grid is a span cut into slices of one Width, the first of which starts at Origin. The span may cover only a part
// of its first and last slice.
type Grid struct {
	Span
	Origin, Width int64
}

// Start is the time at which the grid's nth slice begins.
func (g Grid) Start(n int64) int64 { return g.Origin + n*g.Width }

// Halves cuts the grid in two between its slices. It gives nil for a grid of one slice.
func (g Grid) Halves() []Grid {
	count := ceilDiv(g.To-g.Origin, g.Width)
	if count < 2 {
		return nil
	}
	middle := g.Start(count / 2)
	return []Grid{{Span{g.From, middle}, g.Origin, g.Width}, {Span{middle, g.To}, middle, g.Width}}
}

// Whole is the span as one slice, for results that cannot be added up from parts.
func Whole(span Span) Grid { return Grid{Span: span, Origin: span.From, Width: max(span.Length(), 1)} }

// Policy bounds the slices and the statements that read them. No number depends on it.
type Policy struct {
	// Widest is a length that every slice's width divides.
	Widest int64
	// PerStatement is the most slices that one statement reads.
	PerStatement int64
	// MostRows is the most that one statement may return. A grid that gives more is read in halves.
	MostRows int
}

// DefaultPolicy reads any dashboard panel with one statement.
var DefaultPolicy = Policy{Widest: Day, PerStatement: 50_000, MostRows: 500_000}

// slicesPerTotal keeps the partial results few where no series dictates their width.
const slicesPerTotal = 12

// ForTotal cuts a span into slices aligned to the epoch, a grid for each statement.
func (p Policy) ForTotal(span Span) []Grid {
	return p.cut(span, StepAtLeast(ceilDiv(span.Length(), slicesPerTotal)))
}

// ForSeries is like ForTotal, but no slice crosses the edge of a bucket.
func (p Policy) ForSeries(buckets Buckets) []Grid {
	width := buckets.Step
	for _, edge := range buckets.edges {
		width = gcd(width, edge)
	}
	return p.cut(buckets.span, width)
}

func (p Policy) cut(span Span, width int64) []Grid {
	width = gcd(width, p.Widest)
	var grids []Grid
	for origin := floorDiv(span.From, width) * width; origin < span.To; origin += p.PerStatement * width {
		grids = append(grids, Grid{Span{origin, origin + p.PerStatement*width}.Within(span), origin, width})
	}
	return grids
}

func gcd(a, b int64) int64 {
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
