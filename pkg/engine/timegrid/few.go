package timegrid

// mostSpans is the most stretches of time that one statement names.
const mostSpans = 16

// Few covers the spans with no more than one statement should name.
func Few(spans []Span) []Span {
	for gap := Minute; ; gap *= 4 {
		if spans = Union(spans, gap); len(spans) <= mostSpans {
			return spans
		}
	}
}
