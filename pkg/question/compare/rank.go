package compare

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
)

// ranked is the worst of the groups that a rule keeps, and how many there are in all.
type ranked struct {
	worst         []answer.Group
	count, tooFew int
}

// rank collects the spans and applies a rule, which may depend on what was collected. Afterwards the spans hold at
// least the groups of a series that are shown.
func (c *comparison) rank(ctx context.Context, ruleOf func() rule) (found ranked, err error) {
	tooMany := c.collect(ctx, nil)
	if !errors.Is(tooMany, fetch.ErrTooManyRows) {
		if tooMany != nil {
			return found, tooMany
		}
		return c.rankInGo(ruleOf()), nil
	}
	// A series against peers needs every group's number in every bucket.
	if len(c.GroupBy) == 0 || c.AgainstPeers && c.View == answer.Series {
		return found, tooMany
	}
	groups, err := c.groupsInSQL(ctx)
	if err != nil || groups == "" {
		return found, cmp.Or(err, tooMany)
	}
	found, labels, err := c.rankInSQL(ctx, ruleOf().inSQL(groups))
	if err == nil {
		err = c.recount(ctx, labels)
	}
	return found, err
}

// recount reads what the ranking statement does not give: the series of the groups that are shown, and the notices of
// all groups together.
func (c *comparison) recount(ctx context.Context, shown []db.Row) error {
	own := c.spans[0].whole
	notices := own.Notices
	if c.View == answer.Series && shown != nil {
		if err := c.collect(ctx, shown); err != nil {
			return err
		}
	}
	if own.Notices = notices; own.Spec == nil || own.Spec.Caveats == nil {
		return nil
	}
	all, err := rollup.Count(ctx, c.Session, rollup.Spec{Population: own.Spec.Population}, c.Span)
	own.Notices = append(own.Notices, own.Spec.Notices(all.All())...)
	return err
}

// labels has those of each group of any span, by its key.
func (c *comparison) labels() map[string][]string {
	all := map[string][]string{}
	for _, one := range c.spans {
		one.whole.Readings.AddLabels(all)
	}
	if len(c.GroupBy) == 0 {
		all[rollup.KeyOf(nil)] = nil
	}
	return all
}

func (c *comparison) rankInGo(by rule) (found ranked) {
	readings := make([]rollup.Reading, len(c.spans))
	for key, labels := range c.labels() {
		for i, one := range c.spans {
			readings[i] = one.whole.Readings.Of(key, labels).Total()
		}
		judged := by.inGo(readings)
		if judged.tooFew {
			found.tooFew, judged.number = found.tooFew+1, nil
		}
		if judged.kept || len(labels) == 0 {
			found.worst = append(found.worst, answer.Group{Labels: labels, Total: judged.number})
		}
	}
	slices.SortFunc(found.worst, func(a, b answer.Group) int {
		return cmp.Or(cmp.Compare(c.harm(b.Total), c.harm(a.Total)), slices.Compare(a.Labels, b.Labels))
	})
	found.count = len(found.worst)
	return found
}

// harm is greatest for the worst number, and least for none.
func (c *comparison) harm(number *float64) float64 {
	switch {
	case number == nil:
		return math.Inf(-1)
	case c.Baseline == query.Score:
		return math.Abs(*number)
	case c.Measure.LowIsBad:
		return -*number
	}
	return *number
}

func (c *comparison) harmInSQL() sqlgen.Expr {
	switch {
	case c.Baseline == query.Score:
		return "abs(number)"
	case c.Measure.LowIsBad:
		return "0 - number"
	}
	return "number"
}

// groupsInSQL selects a row for each group, as a rule takes them. It is blank if the question has no such statement.
func (c *comparison) groupsInSQL(ctx context.Context) (sqlgen.Expr, error) {
	ranking, labels := c.Ranking(), sqlgen.List(sqlgen.Columns(len(c.GroupBy))...)
	var parts, items []sqlgen.Expr
	for place, one := range c.spans {
		whole := &query.Collection{Span: one.whole.Span, Dry: true}
		if err := c.Collect(ctx, whole); err != nil || whole.Tallies == "" {
			return "", err
		}
		parts = append(parts, sqlgen.Format("SELECT readings.*, %s AS place\nFROM %s", sqlgen.Int(place), sqlgen.Subquery(ranking.ReadingsInSQL(whole.Tallies, len(c.GroupBy), whole.Span), "readings")))
		column := func(name sqlgen.Expr, ifAbsent *float64) {
			value := name
			if len(c.spans) > 1 {
				value = "max(" + sqlgen.ValueIf("place = "+sqlgen.Int(place), name) + ")"
			}
			if ifAbsent != nil {
				value = "COALESCE(" + value + ", " + sqlgen.Float(*ifAbsent) + ")"
			}
			items = append(items, sqlgen.As(value, name+sqlgen.Int(place)))
		}
		absent := ranking.Absent(whole.Span)
		if column("reading", absent.Value); absent.Unit > 0 {
			column("unit", &absent.Unit)
		} else {
			column("unit", nil)
		}
		for _, flag := range []sqlgen.Expr{"listed", "too_few", "has_rows"} {
			column(flag, new(0.0))
		}
	}
	groups := sqlgen.Format("SELECT %s, %s\nFROM %s", labels, sqlgen.List(items...), sqlgen.Subquery(sqlgen.Join(parts, "\nUNION ALL\n"), "spans"))
	if len(c.spans) > 1 {
		groups += "\nGROUP BY " + labels
	}
	return groups, nil
}

func (c *comparison) rankInSQL(ctx context.Context, verdicts sqlgen.Expr) (found ranked, shown []db.Row, err error) {
	var out db.Output
	kept, allKept := out.Add("kept"), out.As(sqlgen.AsInteger("sum(kept) OVER ()"), "all_kept")
	allTooFew, number, labels := out.As(sqlgen.AsInteger("sum(too_few) OVER ()"), "all_too_few"), out.Add("number"), out.AddAll(sqlgen.Columns(len(c.GroupBy))...)
	statement := sqlgen.Format("SELECT %s\nFROM %s\nWHERE kept + too_few > 0\nORDER BY kept DESC, %s DESC NULLS LAST, %s\nLIMIT %s",
		out.List(), sqlgen.Subquery(verdicts, "verdicts"), c.harmInSQL(), sqlgen.List(rollup.LabelOrder(len(c.GroupBy))...), sqlgen.Int(c.Limit))
	c.Result.Matched = true
	err = c.Session.Send(ctx, statement, func(row db.Row) {
		if found.count, found.tooFew = int(row.Int(allKept)), int(row.Int(allTooFew)); row.Int(kept) == 1 {
			found.worst = append(found.worst, answer.Group{Labels: answer.Labels(labels.Of(row)), Total: row.Float(number)})
			shown = append(shown, labels.Of(row).Clone())
		}
	})
	return found, shown, err
}

// present answers with the worst groups.
func (c *comparison) present(found ranked) {
	c.passOnNotices()
	c.Notify(c.Ranking().FewSamples(found.tooFew))
	c.Result.Groups = answer.KeepFirstOf(c.Result, found.worst, found.count, c.Limit, "worst", "groups")
}
