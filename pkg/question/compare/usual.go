package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
)

// deviationToSpread makes the median absolute deviation of a normal distribution its standard deviation.
const deviationToSpread = 1.4826

// usual is the level of some readings, and their median distance from it.
type usual struct {
	median, deviation float64
	// unit stands in for that of a reading which has none.
	unit float64
}

// usualOf is nil if too few of the readings are defined.
func usualOf(readings []rollup.Reading) *usual {
	var found usual
	var values []float64
	for _, one := range readings {
		if one.Value != nil {
			values, found.unit = append(values, *one.Value), max(found.unit, one.Unit)
		}
	}
	if len(values) < query.LeastSamples {
		return nil
	}
	found.median = median(values)
	for i, value := range values {
		values[i] = math.Abs(value - found.median)
	}
	found.deviation = median(values)
	return &found
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// judge gives the number that takes a reading's place.
func (u *usual) judge(q query.Query, own rollup.Reading) *float64 {
	switch {
	case u == nil:
		return nil
	case q.Baseline == query.Expected:
		return &u.median
	case own.Value == nil, q.Baseline == query.Change && u.median == 0:
		return nil
	case q.Baseline == query.Change:
		return new(*own.Value / u.median)
	}
	return new((*own.Value - u.median) / max(deviationToSpread*u.deviation, q.Measure.Noise(u.median, cmp.Or(own.Unit, u.unit, 1))))
}

// judgeInSQL is judge, from the columns reading, unit, middle and deviation.
func judgeInSQL(q query.Query) sqlgen.Expr {
	return map[string]sqlgen.Expr{
		query.Expected: "middle",
		query.Change:   "reading / NULLIF(middle, 0)",
		query.Score:    sqlgen.Format("(reading - middle) / GREATEST(%s * deviation, %s)", sqlgen.Float(deviationToSpread), q.Measure.NoiseInSQL("middle", "unit")),
	}[q.Baseline]
}

// withMedianOfColumns adds to a statement the median of some of its columns, or NULL if too few have a value. A value's
// rank is the number of those that do not exceed it.
func withMedianOfColumns(rows sqlgen.Expr, columns []sqlgen.Expr, name sqlgen.Expr) sqlgen.Expr {
	count := func(holds func(sqlgen.Expr) sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Join(sqlgen.Each(sqlgen.Each(columns, holds), sqlgen.OneIf), " + ")
	}
	known := name + "_known"
	ranks := []sqlgen.Expr{sqlgen.As(count(func(column sqlgen.Expr) sqlgen.Expr { return column + " IS NOT NULL" }), known)}
	var lower, upper []sqlgen.Expr
	for _, column := range columns {
		rank := column + "_rank"
		ranks = append(ranks, sqlgen.As(count(func(other sqlgen.Expr) sqlgen.Expr { return other + " <= " + column }), rank))
		lower, upper = append(lower, sqlgen.ValueIf("2 * "+rank+" >= "+known, column)), append(upper, sqlgen.ValueIf("2 * "+rank+" > "+known, column))
	}
	middle := sqlgen.Format("(LEAST(%s) + LEAST(%s)) / 2", sqlgen.List(lower...), sqlgen.List(upper...))
	return with(with(rows, ranks...), sqlgen.As(sqlgen.ValueIf(known+" >= "+sqlgen.Int(query.LeastSamples), middle), name))
}

// withMedianOfRows adds to a statement the median of one column, whose values are NULL in the rows that do not count.
func withMedianOfRows(rows, column, name sqlgen.Expr) sqlgen.Expr {
	known, rank := name+"_known", name+"_rank"
	ranked := with(rows, sqlgen.As(sqlgen.AsInteger("row_number() OVER (ORDER BY "+column+" NULLS LAST)"), rank), sqlgen.As("count("+column+") OVER ()", known))
	at := func(place sqlgen.Expr) sqlgen.Expr {
		return "max(" + sqlgen.ValueIf(rank+" = "+place, column) + ") OVER ()"
	}
	middle := sqlgen.Format("(%s + %s) / 2", at("("+known+" + 1) / 2"), at(known+" / 2 + 1"))
	return with(ranked, sqlgen.As(sqlgen.ValueIf(known+" >= "+sqlgen.Int(query.LeastSamples), middle), name))
}

// with adds columns to a statement.
func with(rows sqlgen.Expr, items ...sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Once(sqlgen.Format("SELECT so_far.*, %s\nFROM %s", sqlgen.List(items...), sqlgen.Subquery(rows, "so_far")))
}
