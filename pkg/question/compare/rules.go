package compare

import (
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
)

// verdict is what becomes of one group.
type verdict struct {
	number       *float64
	kept, tooFew bool
}

// rule turns a group's readings into its verdict. They are those of the range, and then of each earlier span.
type rule struct {
	inGo func(readings []rollup.Reading) verdict
	// inSQL adds the columns number, kept and too_few to a statement with a row for each group. That has the columns of
	// rollup.Ranking.ReadingsInSQL for each span, with its place after the name.
	inSQL func(groups sqlgen.Expr) sqlgen.Expr
}

// nth names a column for each of some places.
func nth(name sqlgen.Expr, first, last int) (columns []sqlgen.Expr) {
	for place := first; place <= last; place++ {
		columns = append(columns, name+sqlgen.Int(place))
	}
	return columns
}

func verdictInSQL(rows, number, kept, tooFew sqlgen.Expr) sqlgen.Expr {
	return with(rows, sqlgen.As(number, "number"), sqlgen.As(sqlgen.OneIf(kept), "kept"), sqlgen.As(tooFew, "too_few"))
}

// againstHistory keeps a group that any period would show. Under minSamples it must have enough in the range itself.
func againstHistory(q query.Query, periods int) rule {
	return rule{
		inGo: func(readings []rollup.Reading) verdict {
			found := verdict{number: usualOf(readings[1:]).judge(q, readings[0]), tooFew: readings[0].TooFew}
			for _, one := range readings {
				found.kept = found.kept || one.Listed && (q.MinSamples == 0 || readings[0].Value != nil)
			}
			return found
		},
		inSQL: func(groups sqlgen.Expr) sqlgen.Expr {
			earlier, distances := nth("reading", 1, periods), nth("distance", 1, periods)
			items := []sqlgen.Expr{"reading0 AS reading", sqlgen.Format("COALESCE(unit0, GREATEST(%s), 1) AS unit", sqlgen.List(nth("unit", 1, periods)...))}
			for i, name := range distances {
				items = append(items, sqlgen.As("abs("+earlier[i]+" - middle)", name))
			}
			kept := sqlgen.Join(nth("listed", 0, periods), " + ") + " > 0"
			if q.MinSamples > 0 {
				kept = "listed0 = 1"
			}
			return verdictInSQL(withMedianOfColumns(with(withMedianOfColumns(groups, earlier, "middle"), items...), distances, "deviation"), judgeInSQL(q), kept, "too_few0")
		},
	}
}

// againstPeers needs their level only in Go.
func againstPeers(q query.Query, peers *usual) rule {
	return rule{
		inGo: func(readings []rollup.Reading) verdict {
			return verdict{peers.judge(q, readings[0]), readings[0].Listed, readings[0].TooFew}
		},
		inSQL: func(groups sqlgen.Expr) sqlgen.Expr {
			listed := with(groups, sqlgen.As(sqlgen.ValueIf("listed0 = 1", "reading0"), "reading"), "unit0 AS unit")
			distances := with(withMedianOfRows(listed, "reading", "middle"), "abs(reading - middle) AS distance")
			return verdictInSQL(withMedianOfRows(distances, "distance", "deviation"), judgeInSQL(q), "listed0 = 1", "too_few0")
		},
	}
}

// turnover keeps the groups that have rows in just one of two spans, with their number there.
func turnover(q query.Query) rule {
	here, there := 0, 1
	if q.Turnover == query.Missing {
		here, there = there, here
	}
	return rule{
		inGo: func(readings []rollup.Reading) verdict {
			own, alone := readings[here], readings[here].HasRows && !readings[there].HasRows
			return verdict{own.Value, alone && !own.TooFew, alone && own.TooFew}
		},
		inSQL: func(groups sqlgen.Expr) sqlgen.Expr {
			alone, tooFew := sqlgen.Format("has_rows%s = 1 AND has_rows%s = 0", sqlgen.Int(here), sqlgen.Int(there)), "too_few"+sqlgen.Int(here)
			return verdictInSQL(groups, "reading"+sqlgen.Int(here), sqlgen.And(alone, tooFew+" = 0"), sqlgen.OneIf(sqlgen.And(alone, tooFew+" = 1")))
		},
	}
}
