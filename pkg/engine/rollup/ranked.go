package rollup

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Where the groups are too many to send, the database finds the worst over the whole range. A series then reads only those.

// ranked is what the database says of all the groups.
type ranked struct {
	count, tooFew int
	all           Tally
}

// ranking is the statement that gives the worst groups, each with figures of all groups together.
type ranking struct {
	statement                                                       sqlgen.Expr
	listed, allListed, allTooFew, allCounted, allOthers, allFlagged int
	// group is its labels and its tally.
	group db.Cells
}

func (s Spec) worstGroups(span timegrid.Span) (r ranking) {
	value, defined := s.Ranking.Measure.inSQL()
	tallies, number := s.Tallies(span), value
	if s.Ranking.Measure.Per == PerSecond {
		number = sqlgen.Format("%s / NULLIF(%s, 0)", sqlgen.AsFloat(value), sqlgen.AsFloat(sqlgen.Float(answer.Seconds(s.Ranking.passed(span)))))
	}
	defined = sqlgen.And(defined, s.Ranking.KeepsInSQL(number))
	enough := s.Ranking.hasEnoughSamples()
	listed := sqlgen.OneIf(sqlgen.And(defined, enough))
	var out db.Output
	overall := func(value, name sqlgen.Expr) int { return out.As(sqlgen.AsInteger("sum("+value+") OVER ()"), name) }
	r.listed, r.allListed = out.As(listed, "listed"), overall(listed, "all_listed")
	r.allTooFew = overall(sqlgen.OneIf(sqlgen.And(defined, sqlgen.Unless(enough))), "all_too_few")
	r.allCounted, r.allOthers, r.allFlagged = overall("counted", "all_counted"), overall("others", "all_others"), overall("flagged", "all_flagged")
	r.group = out.AddAll(append(sqlgen.Columns(len(s.GroupBy)), "counted", "others", "flagged", "statistic")...)
	r.statement = sqlgen.Format("SELECT %s\nFROM %s\nORDER BY listed DESC, %s", out.List(), sqlgen.Subquery(tallies, "tallies"), s.Ranking.worstFirst(value, len(s.GroupBy)))
	return r
}

func (r Ranking) hasEnoughSamples() sqlgen.Expr {
	if r.MinSamples == 0 {
		return sqlgen.True
	}
	return partColumns[Whole] + " >= " + sqlgen.Int(r.MinSamples)
}

// worstFirst ends an ORDER BY, and adds the limit.
func (r Ranking) worstFirst(value sqlgen.Expr, labels int) sqlgen.Expr {
	if !r.LowestFirst() {
		value += " DESC"
	}
	return sqlgen.List(append([]sqlgen.Expr{value}, LabelOrder(labels)...)...) + "\nLIMIT " + sqlgen.Int(r.Limit)
}

// LabelOrder sorts by so many of the labels c1, c2 and so on, as Present does.
func LabelOrder(labels int) []sqlgen.Expr {
	return sqlgen.Each(sqlgen.Columns(labels), func(column sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Bytewise(sqlgen.Format("COALESCE(%s, %s)", sqlgen.AsText(column), sqlgen.Literal(answer.NoValue)))
	})
}

func readWorstGroups(ctx context.Context, session *fetch.Session, spec Spec, groups *Groups) error {
	worst, err := readRanked(ctx, session, spec, groups)
	groups.FillBuckets = func(shown []*Group, rest *Group) error {
		chosen := spec.Only(worst...)
		found, err := Count(ctx, session, chosen, groups.Span)
		for _, group := range shown {
			group.buckets = found.Of(group.Labels...).buckets
		}
		if err != nil || rest == nil {
			return err
		}
		found, err = Count(ctx, session, chosen.theRest(), groups.Span)
		rest.buckets = found.Of().buckets
		return err
	}
	return err
}

// readRanked adds the worst groups' totals, and gives their labels as the database has them.
func readRanked(ctx context.Context, session *fetch.Session, spec Spec, groups *Groups) (worst []db.Row, err error) {
	groups.ranked = &ranked{}
	r := spec.worstGroups(groups.Span)
	err = session.Send(ctx, r.statement, func(row db.Row) {
		all := Tally{Numerator: row.Int(r.allCounted), Remainder: row.Int(r.allOthers), NoticeCount: row.Int(r.allFlagged)}
		groups.ranked = &ranked{int(row.Int(r.allListed)), int(row.Int(r.allTooFew)), all}
		if labels, counts := spec.decode(r.group.Of(row)); row.Int(r.listed) == 1 {
			groups.ofCells(labels).Total, worst = counts, append(worst, slices.Clone(labels))
		}
	})
	return worst, err
}

// theRest counts, as one group, the rows of all the groups that Only has left out.
func (s Spec) theRest() Spec {
	rows := func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
		labels, items := s.labels(s.Reader), []sqlgen.Expr{"at_ms", InNumerator, InRemainder, InNotice}
		for i, name := range sqlgen.Columns(len(columns)) {
			items = append(items, sqlgen.As("c"+sqlgen.Int(len(labels)+i+1), name))
		}
		return sqlgen.Format("SELECT %s\nFROM %s\nWHERE %s", sqlgen.List(items...), sqlgen.Subquery(s.labelled(window, append(labels, columns...)), "grouped"), sqlgen.Unless(s.only))
	}
	return Spec{Population: Population{Reader: s.Reader, Rows: rows, Margin: s.Margin, Longest: s.Longest}, Statistic: s.Statistic, Step: s.Step, Zone: s.Zone}
}
