package rollup

import (
	"math"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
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
	// IsPeak is set on the most at any one instant, which does not add up over groups.
	IsPeak bool
	// Grain is how much of a ratio's tally counts as one sample, where that is not 1.
	Grain int64
	// CountsMillis is set if the tally is in milliseconds, and the number in seconds.
	CountsMillis bool
	// Target is the share of the whole that the numerator should reach, for a measure that Shows the Allowance.
	Target float64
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
	// Allowance is how much more the remainder may take before the Target is missed. No statement gives it.
	Allowance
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
	return (m.part() != statisticPart || m.Statistic.kind == fieldSum) && m.Per <= PerSecond && !m.IsPeak
}

func (m Measure) denominator(own, base Tally, millis int64) float64 {
	denominator := [...]float64{1, answer.Seconds(millis), float64(base.Whole()), float64(own.Numerator), float64(base.Statistic)}[m.Per]
	if m.CountsMillis {
		return denominator * float64(timegrid.Second)
	}
	return denominator
}

// value is nil where it is undefined. base is the tally of the group that the measure divides by.
func (m Measure) value(own, base Tally, millis int64) *float64 {
	denominator := m.denominator(own, base, millis)
	switch {
	case denominator == 0, m.Statistic.readsSamples() && own.Numerator == 0, m.Shows == Allowance && own.Whole() == 0:
		return nil
	case m.Shows == Allowance:
		return new(math.Round((1-m.Target)*float64(own.Whole())-float64(own.Remainder)) / denominator)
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
