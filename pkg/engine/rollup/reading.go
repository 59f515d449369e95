package rollup

import (
	"cmp"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// Reading is one number of one group, before any ranking, with what it takes to compare it with others.
type Reading struct {
	// Value is nil where it is undefined, or rests on too few samples.
	Value *float64
	// Unit is the weight of one sample in the value, or 0 if the group has no rows to tell that by.
	Unit float64
	// Listed is set if a grouped answer would show the group, and TooFew if only MinSamples keeps it out.
	Listed, TooFew bool
	// HasRows is set if any row counted.
	HasRows bool
}

// Readings gives any group's numbers. Those of a nil one are all undefined.
type Readings struct {
	ranking Ranking
	groups  *Groups
	baseOf  func(*Group) *Group
}

// Readings takes the place of Present. It fails if the database has sent only the worst of its groups.
func (r Ranking) Readings(groups, activeClients *Groups) (*Readings, error) {
	if groups.ranked != nil && groups.ranked.count > len(groups.byLabels) {
		return nil, TooManyGroups(len(groups.byLabels))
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

// AddLabels adds those of every group, by KeyOf.
func (r *Readings) AddLabels(to map[string][]string) {
	if r == nil {
		return
	}
	for key, group := range r.groups.byLabels {
		to[key] = group.Labels
	}
}

// Of is a group's numbers, whether or not it has rows.
func (r *Readings) Of(key string, labels []string) Curve {
	if r == nil {
		return Curve{}
	}
	own := cmp.Or(r.groups.byLabels[key], &Group{Labels: labels})
	return Curve{r, entry{own: own, base: r.baseOf(own)}}
}

// Curve is the numbers of one group.
type Curve struct {
	*Readings
	entry
}

// Total is the number for the whole span.
func (c Curve) Total() Reading {
	if c.Readings == nil {
		return Reading{}
	}
	total := c.ranking.read(c.own.Total, c.base.Total, c.groups.Span)
	if total.Listed = c.ranking.shows(total.Value); c.base.Total.Whole() < c.ranking.MinSamples {
		return Reading{TooFew: total.Listed, HasRows: total.HasRows}
	}
	return total
}

// At is the number for one bucket.
func (c Curve) At(bucket int) Reading {
	if c.Readings == nil || c.base.Total.Whole() < c.ranking.MinSamples {
		return Reading{}
	}
	return c.ranking.point(c.entry, c.groups.Buckets, bucket)
}

func (r Ranking) point(of entry, buckets timegrid.Buckets, i int) Reading {
	if r.Measure.Snapshot && buckets.Covered(i).From >= r.Now {
		return Reading{}
	}
	return r.read(of.own.buckets[i], of.base.buckets[i], buckets.Covered(i))
}

func (r Ranking) read(own, base Tally, span timegrid.Span) Reading {
	m := r.Measure
	reading := Reading{Value: m.value(own, base, r.passed(span)), HasRows: own.Numerator > 0}
	switch {
	case reading.Value == nil:
	case m.Statistic.readsSamples():
		reading.Unit = 1 / float64(own.Numerator)
	case m.Statistic.kind != fieldSum:
		reading.Unit = float64(max(m.Grain, 1)) / m.denominator(own, base, r.passed(span))
	case reading.HasRows:
		reading.Unit = max(*reading.Value/float64(own.Numerator), 1)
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
	if r.Absent(span).Value == nil {
		isKnown = sqlgen.And(defined, enough)
	}
	return sqlgen.Format("SELECT %s, %s AS reading, %s AS unit, %s AS listed, %s AS too_few, %s AS has_rows\nFROM %s", sqlgen.List(sqlgen.Columns(labels)...),
		sqlgen.ValueIf(isKnown, value), sqlgen.ValueIf(isKnown, unit), sqlgen.OneIf(sqlgen.And(defined, enough)), sqlgen.OneIf(sqlgen.And(defined, sqlgen.Unless(enough))),
		sqlgen.OneIf(partColumns[Numerator]+" > 0"), sqlgen.Subquery(tallies, "tallies"))
}

// Absent is the reading of a group that has no rows in a span.
func (r Ranking) Absent(span timegrid.Span) Reading { return r.read(Tally{}, Tally{}, span) }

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
