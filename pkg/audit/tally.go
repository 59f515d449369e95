package audit

// tally is what the database counts for one group in one slice of time.
type tally struct {
	// counted are the rows that a question is about, and others the rest of its ratio's denominator.
	counted, others int64
	// flagged are the rows that a notice must mention.
	flagged int64
	// statistic is the value of a rollup's statistic, if it has one.
	statistic int64
}

func (t tally) whole() int64 { return t.counted + t.others }

// statistic is a number that the database works out from a group's counted rows.
type statistic struct {
	kind    statisticKind
	percent int
}

type statisticKind int

const (
	noStatistic statisticKind = iota
	distinctClients
	latestTime
	sampleSum
	sampleMax
	samplePercentile
	// sampleHistogram has a tally for each value of the sample, which is that tally's statistic.
	sampleHistogram
)

func (s statistic) readsSamples() bool { return s.kind >= sampleSum }

// merges reports whether the statistic of a span follows exactly from those of its parts.
func (s statistic) merges() bool { return s.kind != distinctClients && s.kind != samplePercentile }

// add gives the tally of two sets of rows together. A statistic that does not merge is right only if one is empty.
func (s statistic) add(a, b tally) tally {
	sum := tally{a.counted + b.counted, a.others + b.others, a.flagged + b.flagged, a.statistic + b.statistic}
	if (s.kind == latestTime || s.kind == sampleMax) && a.counted > 0 && b.counted > 0 {
		sum.statistic = max(a.statistic, b.statistic)
	}
	return sum
}
