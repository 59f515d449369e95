package rollup

import (
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Measure is the number that a series or a total shows: a part of a tally, perhaps divided by something.
type Measure struct {
	Name, Title, Meaning string
	Unit                 event.Unit

	// Shows is ignored if there is a Statistic, which is then shown.
	Shows     Part
	Statistic Statistic
	Per       Divisor
	// LowIsBad ranks the lowest value first.
	LowIsBad bool
	// Snapshot is set on the state at one instant, which is undefined in the future.
	Snapshot bool
	// Grain is how much of a ratio's tally counts as one sample, where that is not 1.
	Grain int64
}

// Part is a part of a tally.
type Part int

// The parts.
const (
	Numerator Part = iota
	Remainder
	Whole
	NoticeCount
	statisticPart
)

// partColumns are the parts in a spec's statement.
var partColumns = [...]sqlgen.Expr{"counted", "others", "(counted + others)", "flagged", "statistic"}

func (m Measure) part() Part {
	if m.Statistic.kind != noStatistic {
		return statisticPart
	}
	return m.Shows
}

// Divisor is what a measure is divided by.
type Divisor int

// The divisors.
const (
	undivided Divisor = iota
	PerSecond
	PerWhole
	PerNumerator
	PerActiveClient
)

// IsRatio reports whether the measure is a part of a whole.
func (m Measure) IsRatio() bool { return m.Per == PerWhole }

// additive reports whether the values of groups can be summed.
func (m Measure) additive() bool {
	return (m.part() != statisticPart || m.Statistic.kind == fieldSum) && m.Per <= PerSecond
}

func (m Measure) denominator(own, base Tally, millis int64) float64 {
	return [...]float64{1, answer.Seconds(millis), float64(base.Whole()), float64(own.Numerator), float64(base.Statistic)}[m.Per]
}

// value is nil where it is undefined. base is the tally of the group that the measure divides by.
func (m Measure) value(own, base Tally, millis int64) *float64 {
	denominator := m.denominator(own, base, millis)
	if denominator == 0 || m.Statistic.readsSamples() && own.Numerator == 0 {
		return nil
	}
	return new(float64(own.Of(m.part())) / denominator)
}

// inSQL gives, from the columns of a spec's statement, a number that ranks as the measure does, and whether the group
// has something to show.
func (m Measure) inSQL() (value, listed sqlgen.Expr) {
	value = partColumns[m.part()]
	quotient := func(by Part) sqlgen.Expr {
		return sqlgen.Format("%s / NULLIF(%s, 0)", sqlgen.AsFloat(value), partColumns[by])
	}
	switch {
	case m.IsRatio():
		return quotient(Whole), partColumns[Whole] + " > 0"
	case m.Per == PerNumerator:
		return quotient(Numerator), partColumns[Numerator] + " > 0"
	case m.Statistic.readsSamples():
		return value, partColumns[Numerator] + " > 0"
	}
	return value, value + " <> 0"
}
