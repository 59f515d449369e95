package compare

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// WithBaseline answers with each number's comparison in its place.
func WithBaseline(ctx context.Context, r *query.Run) error {
	r.Result.Measure = describe(r.Result.Measure, r.Baseline)
	if r.AgainstPeers {
		return newComparison(r).withPeers(ctx)
	}
	return newComparison(r).withHistory(ctx)
}

func describe(measure answer.Measure, baseline string) answer.Measure {
	switch baseline {
	case query.Expected:
		return answer.Measure{Name: baseline, Title: measure.Title + ", usual", Meaning: "The usual level of: " + measure.Meaning, Unit: measure.Unit}
	case query.Change:
		return answer.Measure{Name: baseline, Title: measure.Title + ", times the usual", Meaning: "The number divided by its usual level. Empty if that is 0."}
	}
	return answer.Measure{Name: baseline, Title: measure.Title + ", score", Meaning: "How unusual the number is. Under 4 either way is ordinary, and over 6 is not."}
}

// comparedUntil keeps time that has not been counted yet from being set against earlier time that has.
func (c *comparison) comparedUntil() int64 {
	switch {
	case c.Baseline == query.Expected:
		return c.Span.To
	case c.Question.CountsUntil != nil:
		return min(c.Span.To, c.Question.CountsUntil(c.Run))
	}
	return c.Past().To
}

// addPeriods adds the earlier ones in which the table has a row.
func (c *comparison) addPeriods(ctx context.Context) error {
	compared, probe := timegrid.Span{From: c.Span.From, To: c.comparedUntil()}, coverage.ProbeOf(c.Run)
	for back := int64(1); back <= int64(c.Periods) && !compared.Empty(); back++ {
		move := func(s timegrid.Span) timegrid.Span { return s.Earlier(back*c.Period, c.Zone) }
		probe.Span = move(compared)
		switch recorded, err := probe.HasAnyRow(ctx); {
		case err != nil:
			return err
		case recorded && c.View == answer.Series:
			c.spans = append(c.spans, newSpan(probe.Span, c.buckets().Moved(compared.To, move)...))
		case recorded:
			c.spans = append(c.spans, newSpan(probe.Span))
		}
	}
	return nil
}

func (c *comparison) buckets() timegrid.Buckets { return *c.spans[0].whole.Buckets }

func (c *comparison) withHistory(ctx context.Context) error {
	if err := c.addPeriods(ctx); err != nil {
		return err
	}
	periods := len(c.spans) - 1
	if periods < query.LeastSamples {
		c.Notify(answer.Warn(answer.NoBaseline, "There is no baseline yet: table %q has rows in %d of the %d earlier periods, %s apart, and it takes %d. "+
			"Wait for more history, or shorten Period in the query.", c.Reader.Name, periods, c.Periods, answer.InWords(c.Period), query.LeastSamples))
		return nil
	}
	c.Notify(answer.Inform(answer.NoRows, "The baseline rests on %d of the %d earlier periods. Table %q has no rows in the others.", periods, c.Periods, c.Reader.Name).If(periods < c.Periods))
	found, err := c.rank(ctx, func() rule { return againstHistory(c.Query, periods) })
	if err != nil {
		return err
	}
	c.present(found)
	err = c.fillSeries(func(labels []string) ([]*usual, error) {
		var earlier []func(int) rollup.Reading
		for _, one := range c.spans[1:] {
			earlier = append(earlier, one.curve(labels))
		}
		return c.usualOfEach(ctx, earlier)
	})
	if err != nil {
		return err
	}
	return c.checkEarlier(ctx)
}

func (c *comparison) withPeers(ctx context.Context) error {
	var peers []func(int) rollup.Reading
	found, err := c.rank(ctx, func() rule {
		var totals []rollup.Reading
		for key, labels := range c.labels() {
			if total := c.spans[0].whole.Readings.Of(key, labels).Total(); total.Listed {
				peers, totals = append(peers, c.spans[0].curve(labels)), append(totals, total)
			}
		}
		return againstPeers(c.Query, usualOf(totals))
	})
	if err != nil {
		return err
	}
	if found.count < query.LeastSamples {
		c.Notify(answer.Warn(answer.NoBaseline, "There is no baseline: the time range has %s, and it takes %d to compare them.", answer.Plural(int64(found.count), "group"), query.LeastSamples))
		found = ranked{tooFew: found.tooFew}
	}
	if c.present(found); c.View != answer.Series || found.count == 0 {
		return nil
	}
	levels, err := c.usualOfEach(ctx, peers)
	return c.fillSeries(func([]string) ([]*usual, error) { return levels, err })
}

// usualOfEach gives the level of some curves in each bucket.
func (c *comparison) usualOfEach(ctx context.Context, curves []func(int) rollup.Reading) ([]*usual, error) {
	levels, readings := make([]*usual, c.buckets().Len()), make([]rollup.Reading, len(curves))
	for bucket := 0; bucket < len(levels) && ctx.Err() == nil; bucket++ {
		for i, curve := range curves {
			readings[i] = curve(bucket)
		}
		levels[bucket] = usualOf(readings)
	}
	return levels, ctx.Err()
}

// fillSeries judges each point of the groups that are shown by the level of its bucket.
func (c *comparison) fillSeries(levelsOf func(labels []string) ([]*usual, error)) error {
	if c.View != answer.Series {
		return nil
	}
	if err := rollup.SetTimes(c.Result, c.buckets(), len(c.Result.Groups)); err != nil {
		return err
	}
	for i, group := range c.Result.Groups {
		levels, err := levelsOf(group.Labels)
		if err != nil {
			return err
		}
		own, points := c.spans[0].curve(group.Labels), make([]*float64, len(levels))
		for bucket, level := range levels {
			points[bucket] = level.judge(c.Query, own(bucket))
		}
		c.Result.Groups[i].Points = points
	}
	return nil
}
