package audit

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// rankInDatabase answers a query with too many groups to merge here. The database finds the worst over the whole
// range, and a series then reads only those.
func (r *run) rankInDatabase(ctx context.Context, u rollup) error {
	var list []ranked
	var isAmongThem []sqlgen.Expr
	var all tally
	var groups, tooFew int64
	err := r.send(ctx, r.worstGroups(u), func(row tables.Row) {
		isListed := row.Int(0) == 1
		groups, tooFew, all = row.Int(1), row.Int(2), tally{counted: row.Int(3), others: row.Int(4), flagged: row.Int(5)}
		if labels, counts := u.split(row[6:]); isListed {
			group := &mergedGroup{labels: labelsOf(labels), total: counts}
			list = append(list, ranked{group, group, r.measure.value(counts, counts, r.span.Length())})
			isAmongThem = append(isAmongThem, hasLabels(labels))
		}
	})
	if err != nil {
		return err
	}
	r.matched = all != tally{}
	r.notifyOf(u.population, all)
	r.notifyOfTooFew(int(tooFew))
	if int(groups) > len(list) {
		r.notifyOfCut(int(groups))
	}
	if r.view != Series || len(list) == 0 {
		return r.divideAndFill(list)
	}

	u.only = sqlgen.Or(isAmongThem...)
	worst, err := r.merge(ctx, u, true)
	if err != nil {
		return err
	}
	for _, group := range list {
		group.own.buckets = worst.group(group.own.labels).buckets
	}
	if int(groups) > len(list) && r.sumsTheRest() {
		rest, err := r.mergeTheRest(ctx, u)
		if err != nil {
			return err
		}
		list = append(list, rest)
	}
	return r.divideAndFill(list)
}

// worstGroups selects whether a group is listed, figures of all groups together, then its labels and tally.
func (r *run) worstGroups(u rollup) sqlgen.Expr {
	value, defined := r.measureInSQL()
	enough := r.hasEnoughSamples()
	listed := sqlgen.OneIf(sqlgen.And(defined, enough))

	items := []sqlgen.Expr{named(listed, "listed")}
	overall := []sqlgen.Expr{listed, sqlgen.OneIf(sqlgen.And(defined, sqlgen.Unless(enough))), "counted", "others", "flagged"}
	for i, name := range []sqlgen.Expr{"all_listed", "all_too_few", "all_counted", "all_others", "all_flagged"} {
		items = append(items, named(sqlgen.AsInteger("sum("+overall[i]+") OVER ()"), name))
	}
	items = append(append(items, u.labelColumns()...), "counted", "others", "flagged", "statistic")
	return sqlgen.Format("SELECT %s\nFROM %s\nORDER BY listed DESC, %s\nLIMIT %s",
		sqlgen.List(items...), subquery(u.statement(slice.Whole(r.span)), "tallies"), r.worstFirst(value, u), sqlgen.Int(r.limit))
}

// measureInSQL gives, from the columns of a rollup, a number that ranks as the measure does, and whether the group is listed.
func (r *run) measureInSQL() (value, listed sqlgen.Expr) {
	value = sqlgen.Expr(r.measure.numerator)
	switch r.measure.divisor {
	case byWhole:
		return quotient(value, ofWhole), sqlgen.Expr(ofWhole) + " > 0"
	case byCounted:
		value = quotient(value, ofCounted)
	default:
	}
	if r.measure.statistic.readsSamples() {
		return value, "counted > 0"
	}
	return value, value + " <> 0"
}

func (r *run) hasEnoughSamples() sqlgen.Expr {
	if r.minSamples == 0 {
		return sqlgen.True
	}
	return sqlgen.Expr(ofWhole) + " >= " + sqlgen.Int(r.minSamples)
}

func (r *run) worstFirst(value sqlgen.Expr, u rollup) sqlgen.Expr {
	if !r.measure.success {
		value += " DESC"
	}
	order := []sqlgen.Expr{value}
	for _, column := range u.labelColumns() {
		order = append(order, sqlgen.Bytewise(sqlgen.Format("COALESCE(%s, %s)", sqlgen.AsText(column), sqlgen.Literal(noValue))))
	}
	return sqlgen.List(order...)
}

func quotient(value sqlgen.Expr, divisor part) sqlgen.Expr {
	return sqlgen.Format("CAST(%s AS DOUBLE PRECISION) / NULLIF(%s, 0)", value, sqlgen.Expr(divisor))
}

func hasLabels(labels tables.Row) sqlgen.Expr {
	tests := columnNames(len(labels))
	for i, column := range tests {
		if tests[i] = column + " IS NULL"; labels[i] != nil {
			tests[i] = sqlgen.AsText(column) + " = " + sqlgen.Bind(string(labels[i]))
		}
	}
	return sqlgen.And(tests...)
}

// mergeTheRest tallies, as one group, the rows of all the groups that a rollup leaves out.
func (r *run) mergeTheRest(ctx context.Context, u rollup) (ranked, error) {
	others := u.population
	others.shared, others.shortcut, others.plus = nil, nil, nil
	others.rows = func(span slice.Span, _ []sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Format("SELECT at_ms, %s\nFROM %s\nWHERE %s", sqlgen.List(countedColumn, otherColumn, flaggedColumn),
			subquery(u.labelled(span, u.labels(u.reader)), "grouped"), sqlgen.Unless(u.only))
	}
	groups, err := r.merge(ctx, rollup{population: others}, true)
	if err != nil {
		return ranked{}, err
	}
	rest := r.theRest()
	groups.absorb(rest.own, groups.group([]string{}))
	return rest, nil
}
