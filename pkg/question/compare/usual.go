package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
)

// deviationToSpread makes the median absolute deviation of a normal distribution its standard deviation.
const deviationToSpread = 1.4826

// sample is the values of some readings that are defined.
type sample struct {
	values []float64
	// unit is the largest of theirs. It stands in for that of a reading which has none.
	unit float64
}

func (s *sample) add(one rollup.Reading) {
	if one.Defined {
		s.values, s.unit = append(s.values, one.Value), max(s.unit, one.Unit)
	}
}

// usual is the level of a sample, and its median distance from that.
type usual struct {
	level, deviation, unit float64
	// doubt is the variance that a level from few readings adds to chance, as a share of it.
	doubt float64
}

// usual is nil if there are too few values. It uses the sample up.
func (s *sample) usual(least int) *usual {
	if len(s.values) < least {
		return nil
	}
	level := median(s.values)
	return &usual{level: level, deviation: deviationFrom(level, s.values), unit: s.unit}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// deviationFrom overwrites the values.
func deviationFrom(level float64, values []float64) float64 {
	for i, value := range values {
		values[i] = math.Abs(value - level)
	}
	return median(values)
}

func (u *usual) spread(measure rollup.Measure, own rollup.Reading) float64 {
	return max(deviationToSpread*u.deviation, measure.Noise(u.level, cmp.Or(own.Unit, u.unit, 1))*math.Sqrt(1+u.doubt))
}

// judge gives the number that takes a reading's place.
func (u *usual) judge(q *query.Query, own rollup.Reading) *float64 {
	switch {
	case u == nil:
		return nil
	case q.Baseline == query.Expected:
		return new(u.level)
	case !own.Defined, q.Baseline == query.Change && u.level == 0:
		return nil
	case q.Baseline == query.Change:
		return new(own.Value / u.level)
	}
	return new((own.Value - u.level) / u.spread(q.Measure, own))
}
