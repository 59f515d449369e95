package rollup

import (
	"cmp"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// A distinct count does not add up, but little of it changes as its range slides. A value that is seen in the range's
// core always counts. Any other counts until the start passes its last row, and once the end passes its first. So one
// result serves every range whose ends lie in the same stretches of time.

// slack is the length of those stretches. Two are longer than an edge, so the statement is never merged with others.
const slack = 10 * timegrid.Minute

// sliding reads the distinct count of an earlier period, unless that is so short that it can be read ahead as an edge.
func (p planner) sliding() []Read {
	outer := p.span.RoundedOut(slack)
	// Properties change with the range, so no refresh would find the result again.
	isKept := p.slicer.Closed(p.Margin).Covers(outer) && p.Reader.Properties.Fields == nil
	needsWhole := p.Step == 0 || len(p.GroupBy) > 0
	if !p.Earlier || p.Statistic.kind != distinctValues || !needsWhole || !isKept || p.span.Length() <= slack {
		return nil
	}
	tallies := p
	tallies.Statistic, tallies.Step, tallies.buckets = Statistic{}, 0, timegrid.Buckets{}
	sliced := fetch.Sliced{Table: p.Reader.Table, Statement: p.lastAndFirst, Margin: p.Margin, Indivisible: true}
	reads := append(tallies.own(false), Read{sliced, []timegrid.Grid{timegrid.Whole(outer)}, adding(p.countInSpan, true, false)})
	if p.Step > 0 {
		reads = append(reads, p.own(false)[1:]...)
	}
	return reads
}

// lastAndFirst selects a slice's start, a group's labels, two times, and how many values have them: that of the last row
// before the core, and of the first after it. The values of the core have its start, and no second time.
func (s Spec) lastAndFirst(cut mapper.Slices) sqlgen.Expr {
	core, keys := cut.Widened(-slack, -slack), sqlgen.Columns(len(s.GroupBy))
	columns := sqlgen.Columns(len(keys) + 1)
	source := s.labelled(cut.Window, append(s.labels(s.Reader), s.Reader.Value(s.Statistic.Field)))
	values := sqlgen.Format("SELECT %s, max(%s) AS last_ms, min(%s) AS first_ms\nFROM %s\nWHERE %s\nGROUP BY %s", sqlgen.List(columns...),
		sqlgen.ValueIf("at_ms < "+core.End(), "at_ms"), sqlgen.ValueIf("at_ms >= "+core.End(), "at_ms"), sqlgen.Subquery(source, "population"),
		sqlgen.And(InNumerator, columns[len(keys)]+" IS NOT NULL", cmp.Or(s.only, sqlgen.True)), sqlgen.List(columns...))
	inCore := "last_ms >= " + core.Start()
	times := sqlgen.Format("SELECT %s, CASE WHEN %s THEN %s ELSE last_ms END AS until_ms, %s AS since_ms\nFROM %s", sqlgen.List(columns...),
		inCore, core.Start(), sqlgen.ValueIf(sqlgen.Unless(inCore), "first_ms"), sqlgen.Subquery(values, "each_value"))
	return cut.Aggregate(append(keys, "until_ms", "since_ms"), sqlgen.As(sqlgen.AsInteger("count("+columns[len(keys)]+")"), "statistic"), sqlgen.Subquery(times, "times"))
}

func (p planner) countInSpan(row db.Row) (labels db.Row, counts Tally) {
	labels, numbers := row[:len(p.GroupBy)], row[len(p.GroupBy):]
	if numbers[0] != nil && numbers.Int(0) >= p.span.From || numbers[1] != nil && numbers.Int(1) < p.span.To {
		counts.Statistic = numbers.Int(2)
	}
	return labels, counts
}
