package timegrid

import "iter"

// Grid is a span cut into slices of one Width, counted from Origin. The span may cover only a part of its first and
// last slice.
type Grid struct {
	Span
	Origin, Width int64
	// Inside Inner the slices are Wide instead. Wide slices keep a long range's partial results few, and narrow ones at
	// its ends keep what a refresh must read short.
	Inner Span
	Wide  int64
}

// Whole is the span as one slice, for results that cannot be added up from parts.
func Whole(span Span) Grid { return Grid{Span: span, Origin: span.From, Width: max(span.Length(), 1)} }

// Aligned cuts the span at the multiples of a width.
func Aligned(span Span, width int64) Grid { return Grid{Span: span, Width: width} }

// WithNarrowEnds cuts an aligned grid by the minute wherever its slices are not whole, or not closed.
func (g Grid) WithNarrowEnds(closed Span) Grid {
	inner := g.Within(closed)
	g.Wide, g.Width = g.Width, GCD(g.Width, Minute)
	if g.Wide > g.Width {
		g.Inner = inner.RoundedIn(g.Wide)
	}
	return g.Part(g.Span)
}

// SliceAt is the whole slice that holds t.
func (g Grid) SliceAt(t int64) Span {
	if g.Inner.Holds(t) {
		return Aligned(g.Span, g.Wide).SliceAt(t)
	}
	start := g.Origin + RoundDown(t-g.Origin, g.Width)
	return Span{start, start + g.Width}
}

// Slices yields the whole slices that hold any of the grid's time.
func (g Grid) Slices() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for at := g.From; at < g.To && yield(g.SliceAt(at)); {
			at = g.SliceAt(at).To
		}
	}
}

// Part narrows the grid to a span that cuts through no wide slice.
func (g Grid) Part(span Span) Grid {
	g.Span, g.Inner = span, g.Inner.Within(span)
	if g.Inner.Empty() {
		g.Inner, g.Wide = Span{}, 0
	}
	return g
}

// Since leaves out the slices that end at or before t.
func (g Grid) Since(t int64) Grid { return g.Part(Span{max(g.From, g.SliceAt(t).From), g.To}) }

// Piece is the grid of a span that lies inside one of this grid's slices.
func (g Grid) Piece(span Span) Grid {
	whole := g.SliceAt(span.From)
	return Grid{Span: span, Origin: whole.From, Width: whole.Length()}
}

// cutNear parts the grid at the start of the slice that holds t or, if that is its first, at that slice's end. The
// second part is empty if there is only one slice.
func (g Grid) cutNear(t int64) (Grid, Grid) {
	at := g.SliceAt(t).From
	if at <= g.From {
		at = min(g.SliceAt(g.From).To, g.To)
	}
	return g.Part(Span{g.From, at}), g.Part(Span{at, g.To})
}

// Halves cuts the grid in two between its slices. It gives nil for a grid of one slice.
func (g Grid) Halves() []Grid {
	first, second := g.cutNear(g.From + g.Length()/2)
	if second.Empty() {
		return nil
	}
	return []Grid{first, second}
}

// mostChunks keeps a range of years from becoming thousands of statements.
const mostChunks = 32

// Chunks cuts the grid between its slices, into parts of about the given length.
func (g Grid) Chunks(length int64) []Grid {
	length = max(length, g.Length()/mostChunks)
	var chunks []Grid
	for rest := g; !rest.Empty(); {
		if rest.Length() <= length+length/4 {
			return append(chunks, rest)
		}
		var chunk Grid
		chunk, rest = rest.cutNear(rest.From + length)
		chunks = append(chunks, chunk)
	}
	return chunks
}

// Policy bounds the slices and the statements that read them. No number depends on it.
type Policy struct {
	// Widest is a length that every slice's width divides.
	Widest int64
	// PerStatement is the most slices that one statement should read.
	PerStatement int64
	// MostRows is the most that one statement may return.
	MostRows int
}

// DefaultPolicy reads any dashboard panel's adjacent slices with one statement.
var DefaultPolicy = Policy{Widest: Day, PerStatement: 50_000, MostRows: 250_000}

// Width is that of the widest slices which are no wider than the given length's usual step, and cross no bucket's
// edge. The buckets may be the zero value.
func (p Policy) Width(length int64, buckets Buckets) int64 {
	width := GCD(GCD(StepAtLeast(length), p.Widest), buckets.Step)
	for _, edge := range buckets.edges {
		width = GCD(width, edge)
	}
	return width
}
