package rollup

import "github.com/mqttaudit/emqx-audit/pkg/schema/event"

// Tally is what the database counts for one group in one slice of time.
type Tally struct {
	// Numerator is the rows that a question is about, and Remainder the rest of its ratio's denominator.
	Numerator, Remainder int64
	// NoticeCount is the rows that a notice must mention.
	NoticeCount int64
	// Statistic is the value of the spec's statistic, if it has one.
	Statistic int64
}

// Whole is a ratio's denominator.
func (t Tally) Whole() int64 { return t.Numerator + t.Remainder }

// Of is one part.
func (t Tally) Of(part Part) int64 {
	return [...]int64{t.Numerator, t.Remainder, t.Whole(), t.NoticeCount, t.Statistic}[part]
}

// Statistic is a number that the database works out from the rows of a group's numerator. The zero value is none.
type Statistic struct {
	kind    statisticKind
	percent int
	// Field is the one that is counted or summed, if the statistic reads one.
	Field event.Field
}

type statisticKind int

const (
	noStatistic statisticKind = iota
	distinctValues
	fieldSum
	latestTime
	sampleSum
	sampleMax
	samplePercentile
	// histogram has a tally for each value of the Field in the numerator, or else of the sample. That is its last label.
	histogram
)

// The statistics.
var (
	DistinctClients = Distinct(event.ClientID)
	LatestTime      = Statistic{kind: latestTime}
	SampleSum       = Statistic{kind: sampleSum}
	SampleMax       = Statistic{kind: sampleMax}
)

// Distinct is the number of a field's different values.
func Distinct(field event.Field) Statistic { return Statistic{kind: distinctValues, Field: field} }

// Sum adds up a field's values.
func Sum(field event.Field) Statistic { return Statistic{kind: fieldSum, Field: field} }

// Percentile is the least sample that so many percent of all do not exceed.
func Percentile(percent int) Statistic { return Statistic{kind: samplePercentile, percent: percent} }

// Of says which field the samples are read from.
func (s Statistic) Of(field event.Field) Statistic {
	s.Field = field
	return s
}

func (s Statistic) readsSamples() bool { return s.kind >= sampleSum }

// addsUp reports whether the statistic of a span follows exactly from those of its parts.
func (s Statistic) addsUp() bool { return s.kind != distinctValues && s.kind != samplePercentile }

func (s Statistic) isMaximum() bool { return s.kind == latestTime || s.kind == sampleMax }

// Add gives the tally of two sets of rows together. A statistic that does not add up is right only if one is empty.
func (s Statistic) Add(a, b Tally) Tally {
	sum := Tally{a.Numerator + b.Numerator, a.Remainder + b.Remainder, a.NoticeCount + b.NoticeCount, a.Statistic + b.Statistic}
	if s.isMaximum() && a.Numerator > 0 && b.Numerator > 0 {
		sum.Statistic = max(a.Statistic, b.Statistic)
	}
	return sum
}
