package rollup

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// Reading is one number of one group, before any ranking, with what it takes to compare it with others.
type Reading struct {
	Value float64
	// Unit is the weight of one sample in the value, or 0 if the group has no rows to tell that by.
	Unit float64
	// Defined is not set where there is no value, or it rests on too few samples.
	Defined bool
	// Listed is set if a grouped answer would show the group, and TooFew if only MinSamples keeps it out.
	Listed, TooFew bool
	// HasRows is set if any row counted.
	HasRows bool
}

// Number is nil unless the reading is defined.
func (r Reading) Number() *float64 {
	if !r.Defined {
		return nil
	}
	return new(r.Value)
}

// Readings gives any group's numbers. Those of a nil one are all undefined.
type Readings struct {
	ranking Ranking
	groups  *Groups
	baseOf  func(*Group) *Group
}

// Readings takes the place of Present.
func (r Ranking) Readings(groups, activeClients *Groups) (*Readings, error) {
	if len(groups.GroupBy) == 0 {
		groups.Of()
	}
	if groups.FillBuckets != nil && groups.isSeries() && len(groups.byLabels) > 0 {
		if err := groups.FillBuckets(slices.Collect(groups.Each()), nil); err != nil {
			return nil, err
		}
	}
	return &Readings{r, groups, r.bases(groups, activeClients)}, nil
}

// Matched reports whether any row was tallied.
func (r *Readings) Matched() bool { return r != nil && r.groups.All() != Tally{} }

// Totals yields each group's KeyOf and its number for the whole span.
func (r *Readings) Totals() iter.Seq2[[]byte, Reading] {
	return func(yield func([]byte, Reading) bool) {
		if r == nil {
			return
		}
		for key, group := range r.groups.byLabels {
			if !yield([]byte(key), r.ranking.total(group.Total, r.baseOf(group).Total, r.groups.Span)) {
				return
			}
		}
		for i := 0; r.groups.tallies != nil && i < len(r.groups.tallies.totals); i++ {
			if own := r.groups.tallies.totals[i]; !yield(r.groups.tallies.keys.Text(uint32(i+1)), r.ranking.total(own, own, r.groups.Span)) {
				return
			}
		}
	}
}

// Absent gives the total of a group that is not among Totals, by its key. Where it can, it lets go of the groups.
func (r *Readings) Absent() func(key []byte) Reading {
	var same Reading
	if r != nil && r.ranking.StandsAlone() {
		same = r.ranking.total(Tally{}, Tally{}, r.groups.Span)
	} else if r != nil {
		return func(key []byte) Reading {
			return r.ranking.total(Tally{}, r.baseOf(&Group{Labels: LabelsOf(key)}).Total, r.groups.Span)
		}
	}
	return func([]byte) Reading { return same }
}

// AppendCurve adds a group's number in each bucket, whether or not it has rows.
func (r *Readings) AppendCurve(curve []Reading, labels []string) ([]Reading, error) {
	own := cmp.Or(r.groups.byLabels[KeyOf(labels)], &Group{Labels: labels})
	return r.ranking.appendCurve(curve, entry{own: own, base: r.baseOf(own)}, r.groups.Buckets)
}

func (r Ranking) appendCurve(curve []Reading, of entry, buckets timegrid.Buckets) (_ []Reading, err error) {
	if of.own.Fill != nil {
		err = of.own.Fill()
		defer func() { of.own.buckets = nil }()
	}
	for i := range buckets.Len() {
		curve = append(curve, r.point(of, buckets, i))
	}
	return curve, err
}

func (r Ranking) total(own, base Tally, span timegrid.Span) Reading {
	total := r.read(own, base, span)
	if total.Listed = r.shows(total.Number()); base.Whole() < r.MinSamples {
		return Reading{TooFew: total.Listed, HasRows: total.HasRows}
	}
	return total
}

func (r Ranking) point(of entry, buckets timegrid.Buckets, i int) Reading {
	if (r.Measure.Snapshot || r.Measure.IsPeak) && buckets.Covered(i).From >= r.Now {
		return Reading{}
	}
	return r.read(of.own.buckets[i], of.base.buckets[i], buckets.Covered(i))
}

func (r Ranking) read(own, base Tally, span timegrid.Span) Reading {
	m := r.Measure
	reading := Reading{HasRows: own.Numerator > 0}
	if value := m.value(own, base, r.passed(span)); value != nil {
		reading.Value, reading.Defined = *value, true
	}
	switch {
	case !reading.Defined:
	case m.Statistic.readsSamples():
		reading.Unit = 1 / float64(own.Numerator)
	case m.Statistic.kind != fieldSum:
		reading.Unit = float64(max(m.Grain, 1)) / m.denominator(own, base, r.passed(span))
	case reading.HasRows:
		reading.Unit = max(reading.Value/float64(own.Numerator), 1)
	}
	return reading
}

// ReadingsInSQL selects the labels of some tallies over a span, and each group's Total as the numbers reading, unit,
// listed, too_few and has_rows. The ranking must stand alone.
func (r Ranking) ReadingsInSQL(tallies sqlgen.Expr, labels int, span timegrid.Span) sqlgen.Expr {
	m, one := r.Measure, sqlgen.AsFloat("1")
	value, defined := m.inSQL()
	value, unit, counted := sqlgen.AsFloat(value), one, "NULLIF("+sqlgen.AsFloat(partColumns[Numerator])+", 0)"
	switch {
	case m.Statistic.readsSamples():
		unit = one + " / " + counted
	case m.Statistic.kind == fieldSum:
		value = "COALESCE(" + value + ", 0)"
		unit = sqlgen.ValueIf(partColumns[Numerator]+" > 0", "GREATEST("+value+" / "+counted+", 1)")
	case m.IsRatio():
		unit = sqlgen.Format("%s / NULLIF(%s, 0)", sqlgen.AsFloat(sqlgen.Int(max(m.Grain, 1))), partColumns[Whole])
	case m.Per == PerSecond:
		seconds := "NULLIF(" + sqlgen.AsFloat(sqlgen.Float(answer.Seconds(r.passed(span)))) + ", 0)"
		value, unit = value+" / "+seconds, one+" / "+seconds
	}
	enough, isKnown := r.hasEnoughSamples(), sqlgen.True
	if !r.Absent(span).Defined {
		isKnown = sqlgen.And(defined, enough)
	}
	return sqlgen.Format("SELECT %s, %s AS reading, %s AS unit, %s AS listed, %s AS too_few, %s AS has_rows\nFROM %s", sqlgen.List(sqlgen.Columns(labels)...),
		sqlgen.ValueIf(isKnown, value), sqlgen.ValueIf(isKnown, unit), sqlgen.OneIf(sqlgen.And(defined, enough)), sqlgen.OneIf(sqlgen.And(defined, sqlgen.Unless(enough))),
		sqlgen.OneIf(partColumns[Numerator]+" > 0"), sqlgen.Subquery(tallies, "tallies"))
}

// Absent is the reading of a group that has no rows in a span.
func (r Ranking) Absent(span timegrid.Span) Reading { return r.total(Tally{}, Tally{}, span) }

// Noise is how far chance alone moves a value from what is expected, as a standard deviation. It is never less than one
// sample, or for a latency one millisecond.
func (m Measure) Noise(expected, unit float64) float64 {
	switch {
	case m.Statistic.readsSamples():
		return max(math.Abs(expected)*math.Sqrt(unit), 1)
	case m.IsRatio():
		expected *= 1 - expected
	}
	return math.Sqrt(max(expected/unit, 1)) * unit
}

// NoiseInSQL is Noise.
func (m Measure) NoiseInSQL(expected, unit sqlgen.Expr) sqlgen.Expr {
	switch {
	case m.Statistic.readsSamples():
		return sqlgen.Format("GREATEST(abs(%s) * sqrt(%s), 1)", expected, unit)
	case m.IsRatio():
		expected = sqlgen.Format("%s * (1 - %s)", expected, expected)
	}
	return sqlgen.Format("sqrt(GREATEST(%s / %s, 1)) * %s", expected, unit, unit)
}
