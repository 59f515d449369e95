package rollup

// What each part of Groups takes on the heap, with the slack of its maps.
const (
	bytesPerGroup = 280
	// bytesPerMap is a group's first bucket or bar, which makes a map with room for eight.
	bytesPerMap    = 400
	bytesPerPoint  = 64
	bytesPerBar    = 32
	bytesPerNumber = 48
	copiesOfText   = 3
)

// bytes estimates the memory that the rows added so far take.
func (g *Groups) bytes() int64 {
	perGroup := bytesPerGroup
	if g.points+g.barCount > 0 {
		perGroup += bytesPerMap
	}
	return int64(len(g.byLabels)*perGroup + g.points*bytesPerPoint + g.barCount*bytesPerBar + len(g.numbers)*bytesPerNumber + g.textBytes*copiesOfText)
}
