package audit

import (
	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// Measure is the number that a series or a total shows.
type Measure struct {
	Name, Title, Meaning string
	Unit                 event.Unit

	numerator part
	divisor   divisor
	// statistic is worked out beside the counts if the numerator is ofStatistic.
	statistic statistic
	// success is set if a low value is the bad one.
	success bool
	// snapshot is set on the state at one instant, which is undefined in the future.
	snapshot bool
}

// part is the part of a tally that a measure shows. Its text is the same part in a rollup's statement.
type part sqlgen.Expr

const (
	ofCounted   part = "counted"
	ofOthers    part = "others"
	ofWhole     part = "(counted + others)"
	ofFlagged   part = "flagged"
	ofStatistic part = "statistic"
)

func (p part) of(t tally) int64 {
	switch p {
	case ofCounted:
		return t.counted
	case ofOthers:
		return t.others
	case ofWhole:
		return t.whole()
	case ofFlagged:
		return t.flagged
	default:
		return t.statistic
	}
}

type divisor int

const (
	byNothing divisor = iota
	bySeconds
	// byWhole is counted plus others.
	byWhole
	byCounted
	byActiveClients
)

// IsRatio reports whether the measure is a part of a whole.
func (m Measure) IsRatio() bool { return m.divisor == byWhole }

// additive reports whether the values of groups can be summed.
func (m Measure) additive() bool {
	return m.numerator != ofStatistic && (m.divisor == byNothing || m.divisor == bySeconds)
}

// value is nil where it is undefined. base is the tally of the group that the measure divides by.
func (m Measure) value(own, base tally, millis int64) *float64 {
	denominator := 1.0
	switch m.divisor {
	case bySeconds:
		denominator = float64(millis) / 1000
	case byWhole:
		denominator = float64(base.whole())
	case byCounted:
		denominator = float64(own.counted)
	case byActiveClients:
		denominator = float64(base.statistic)
	case byNothing:
	}
	if denominator == 0 || m.statistic.readsSamples() && own.counted == 0 {
		return nil
	}
	return new(float64(m.numerator.of(own)) / denominator)
}

var countMeasure = Measure{Name: "count", Title: "Count", Meaning: "How many there were.", numerator: ofCounted}
