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

// worstGroups selects whether a group is listed, figures of all groups together, then its labels and tally.
func (s Spec) worstGroups(tallies sqlgen.Expr) sqlgen.Expr {
	value, defined := s.Ranking.Measure.inSQL()
	enough := s.Ranking.hasEnoughSamples()
	listed := sqlgen.OneIf(sqlgen.And(defined, enough))

	items := []sqlgen.Expr{sqlgen.As(listed, "listed")}
	overall := []sqlgen.Expr{listed, sqlgen.OneIf(sqlgen.And(defined, sqlgen.Unless(enough))), "counted", "others", "flagged"}
	for i, name := range []sqlgen.Expr{"all_listed", "all_too_few", "all_counted", "all_others", "all_flagged"} {
		items = append(items, sqlgen.As(sqlgen.AsInteger("sum("+overall[i]+") OVER ()"), name))
	}
	return sqlgen.Format("SELECT %s, counted, others, flagged, statistic\nFROM %s\nORDER BY listed DESC, %s", sqlgen.List(append(items, sqlgen.Columns(len(s.GroupBy))...)...),
		sqlgen.Subquery(tallies, "tallies"), s.Ranking.worstFirst(value, len(s.GroupBy)))
}

func (r Ranking) hasEnoughSamples() sqlgen.Expr {
	if r.MinSamples == 0 {
		return sqlgen.True
	}
	return partColumns[Whole] + " >= " + sqlgen.Int(r.MinSamples)
}

// worstFirst ends an ORDER BY, and adds the limit.
func (r Ranking) worstFirst(value sqlgen.Expr, labels int) sqlgen.Expr {
	if !r.Measure.LowIsBad {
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

// Weighed is Tallies for a question that weighs its rows by itself. They have the labels c1, c2 and so on, and the numbers
// counted, others and flagged, which are added up.
func (s Spec) Weighed(rows sqlgen.Expr) sqlgen.Expr {
	var sums []sqlgen.Expr
	for _, name := range []sqlgen.Expr{"counted", "others", "flagged"} {
		sums = append(sums, sqlgen.As(sqlgen.AsInteger("COALESCE(sum("+name+"), 0)"), name))
	}
	source := sqlgen.Subquery(rows, "weighed")
	if s.only != "" {
		source += "\nWHERE " + s.only
	}
	return mapper.Slices{Origin: "0"}.Aggregate(sqlgen.Columns(len(s.GroupBy)), sqlgen.List(append(sums, "0 AS statistic")...), source)
}

// Worst gives the worst groups of some tallies. isShown holds for their labels.
func Worst(ctx context.Context, session *fetch.Session, spec Spec, span timegrid.Span, tallies sqlgen.Expr) (groups *Groups, isShown sqlgen.Expr, err error) {
	groups = NewGroups(spec, span)
	worst, err := readRanked(ctx, session, spec, spec.worstGroups(tallies), groups)
	return groups, spec.Only(worst...).only, err
}

func readWorstGroups(ctx context.Context, session *fetch.Session, spec Spec, statement sqlgen.Expr, groups *Groups) error {
	worst, err := readRanked(ctx, session, spec, statement, groups)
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
func readRanked(ctx context.Context, session *fetch.Session, spec Spec, statement sqlgen.Expr, groups *Groups) (worst []db.Row, err error) {
	groups.ranked = &ranked{}
	err = session.Send(ctx, statement, func(row db.Row) {
		groups.ranked = &ranked{int(row.Int(1)), int(row.Int(2)), Tally{Numerator: row.Int(3), Remainder: row.Int(4), NoticeCount: row.Int(5)}}
		if labels, counts := spec.decode(row[6:]); row.Int(0) == 1 {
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
