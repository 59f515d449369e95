package compare

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
)

// manyGroups is the statement that has a row for each group. After the labels come the columns of
// rollup.Ranking.ReadingsInSQL for each span, with its place after the name.
type manyGroups struct {
	*comparison
	statement sqlgen.Expr
}

// groupsInSQL is nil if the question has no such statement.
func (c *comparison) groupsInSQL(ctx context.Context) (*manyGroups, error) {
	if c.spans[0].spec == nil {
		return nil, nil
	}
	ranking, labels := c.Ranking(), sqlgen.List(sqlgen.Columns(len(c.GroupBy))...)
	var parts, items []sqlgen.Expr
	for place, one := range c.spans {
		whole := &query.Collection{Span: one.Span, Dry: true}
		if err := c.Collect(ctx, whole); err != nil || whole.Tallies == "" {
			return nil, err
		}
		one.totals = nil
		parts = append(parts, sqlgen.Format("SELECT readings.*, %s AS place\nFROM %s", sqlgen.Int(place), sqlgen.Subquery(ranking.ReadingsInSQL(whole.Tallies, len(c.GroupBy), whole.Span), "readings")))
		for _, name := range []sqlgen.Expr{"reading", "unit", "listed", "too_few", "has_rows"} {
			value := name
			if len(c.spans) > 1 {
				value = "max(" + sqlgen.ValueIf("place = "+sqlgen.Int(place), name) + ")"
			}
			items = append(items, sqlgen.As(value, name+sqlgen.Int(place)))
		}
	}
	statement := sqlgen.Format("SELECT %s, %s\nFROM %s", labels, sqlgen.List(items...), sqlgen.Subquery(sqlgen.Join(parts, "\nUNION ALL\n"), "spans"))
	if len(c.spans) > 1 {
		statement += "\nGROUP BY " + labels
	}
	c.keys, c.Result.Matched = intern.Table{}, true
	return &manyGroups{c, statement}, c.noticeAll(ctx)
}

// noticeAll gives the range the notices of all its groups together, which the statement does not.
func (c *comparison) noticeAll(ctx context.Context) error {
	own := c.spans[0]
	if own.spec.Caveats == nil {
		return nil
	}
	all, err := rollup.Count(ctx, c.Session, rollup.Spec{Population: own.spec.Population}, own.Span)
	own.notices = append(own.notices, own.spec.Notices(all.All())...)
	return err
}

func (m *manyGroups) each(ctx context.Context, visit func(key []byte, totals []rollup.Reading)) error {
	var out db.Output
	labels := out.AddAll(sqlgen.Columns(len(m.GroupBy))...)
	type cells struct{ reading, unit, listed, tooFew, hasRows int }
	columns, absent, totals := make([]cells, len(m.spans)), make([]rollup.Reading, len(m.spans)), make([]rollup.Reading, len(m.spans))
	for place, one := range m.spans {
		add := func(name sqlgen.Expr) int { return out.Add(name + sqlgen.Int(place)) }
		columns[place], absent[place] = cells{add("reading"), add("unit"), add("listed"), add("too_few"), add("has_rows")}, m.Ranking().Absent(one.Span)
	}
	var key []byte
	return m.Session.SendToReduce(ctx, sqlgen.Format("SELECT %s\nFROM %s", out.List(), sqlgen.Subquery(m.statement, "all_groups")), func(row db.Row) {
		for place, at := range columns {
			if totals[place] = absent[place]; row[at.listed] == nil {
				continue
			}
			total := rollup.Reading{Listed: row.Int(at.listed) == 1, TooFew: row.Int(at.tooFew) == 1, HasRows: row.Int(at.hasRows) == 1}
			if value := row.Float(at.reading); value != nil {
				total.Value, total.Defined = *value, true
			}
			if unit := row.Float(at.unit); unit != nil {
				total.Unit = *unit
			}
			totals[place] = total
		}
		key = rollup.AppendKey(key[:0], labels.Of(row))
		visit(key, totals)
	})
}

// rankAmongPeers has the database work out their level, which takes two passes over them.
func (m *manyGroups) rankAmongPeers(ctx context.Context) (found ranked, err error) {
	listed := with(m.statement, sqlgen.As(sqlgen.ValueIf("listed0 = 1", "reading0"), "reading"), "unit0 AS unit")
	distances := with(withMedian(listed, "reading", "middle"), "abs(reading - middle) AS distance")
	verdicts := with(withMedian(distances, "distance", "deviation"), sqlgen.As(judgeInSQL(&m.Query), "number"))
	isKept := sqlgen.OneIf(sqlgen.And("listed0 = 1", m.Ranking().KeepsInSQL("number")))
	var out db.Output
	overall := func(value, name sqlgen.Expr) int { return out.As(sqlgen.AsInteger("sum("+value+") OVER ()"), name) }
	kept, allKept, allListed, allTooFew := out.As(isKept, "kept"), overall(isKept, "all_kept"), overall("listed0", "all_listed"), overall("too_few0", "all_too_few")
	number, labels := out.Add("number"), out.AddAll(sqlgen.Columns(len(m.GroupBy))...)
	statement := sqlgen.Format("SELECT %s\nFROM %s\nWHERE listed0 + too_few0 > 0\nORDER BY kept DESC, %s DESC NULLS LAST, %s\nLIMIT %s",
		out.List(), sqlgen.Subquery(verdicts, "verdicts"), m.priorityInSQL(), sqlgen.List(rollup.LabelOrder(len(m.GroupBy))...), sqlgen.Int(m.Limit))
	err = m.Session.Send(ctx, statement, func(row db.Row) {
		if found.count, found.tooFew, found.untested = int(row.Int(allKept)), int(row.Int(allTooFew)), int(row.Int(allListed)); row.Int(kept) == 1 {
			found.first = append(found.first, candidate{labels: answer.Labels(labels.Of(row)), number: row.Float(number)})
		}
	})
	return found, err
}

// judgeInSQL is judge, from the columns reading, unit, middle and deviation.
func judgeInSQL(q *query.Query) sqlgen.Expr {
	return map[string]sqlgen.Expr{
		query.Expected: "middle",
		query.Change:   "reading / NULLIF(middle, 0)",
		query.Score:    sqlgen.Format("(reading - middle) / GREATEST(%s * deviation, %s)", sqlgen.Float(deviationToSpread), q.Measure.NoiseInSQL("middle", "unit")),
	}[q.Baseline]
}

// withMedian adds to a statement the median of one column, whose values are NULL in the rows that do not count.
func withMedian(rows, column, name sqlgen.Expr) sqlgen.Expr {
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
