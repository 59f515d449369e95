package compare

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// span is one of those that are compared.
type span struct {
	// whole gives the totals. runs give a series' buckets in order, and are just whole unless a clock change parts them.
	whole *query.Collection
	runs  []*query.Collection
}

func newSpan(whole timegrid.Span, runs ...timegrid.Buckets) span {
	s := span{whole: &query.Collection{Span: whole}}
	for _, run := range runs {
		s.runs = append(s.runs, &query.Collection{Span: whole, Buckets: &run})
	}
	if len(runs) == 1 && runs[0].Span() == whole {
		s.whole = s.runs[0]
	}
	return s
}

func (s span) collections() []*query.Collection {
	return slices.Compact(append([]*query.Collection{s.whole}, s.runs...))
}

// curve gives a group's reading in each of the range's buckets. Those that the span does not reach are undefined.
func (s span) curve(labels []string) func(bucket int) rollup.Reading {
	curves := make([]rollup.Curve, len(s.runs))
	for i, run := range s.runs {
		curves[i] = run.Readings.Of(rollup.KeyOf(labels), labels)
	}
	return func(bucket int) rollup.Reading {
		for i, run := range s.runs {
			if bucket < run.Buckets.Len() {
				return curves[i].At(bucket)
			}
			bucket -= run.Buckets.Len()
		}
		return rollup.Reading{}
	}
}

// comparison is a query's range, and then the spans that it is set against.
type comparison struct {
	*query.Run
	spans []span
}

func newComparison(r *query.Run) *comparison {
	if r.View == answer.Series {
		return &comparison{r, []span{newSpan(r.Span, timegrid.NewBuckets(r.Span, r.Step, r.Zone))}}
	}
	return &comparison{r, []span{newSpan(r.Span)}}
}

// collect reads every span. only is nil, or names the groups that are needed.
func (c *comparison) collect(ctx context.Context, only []db.Row) error {
	var all []*query.Collection
	for _, one := range c.spans {
		all = append(all, one.collections()...)
	}
	// The range comes first, as it may show that the groups are too many. The fleet's state is then followed forwards.
	slices.Reverse(all[1:])
	for _, one := range all {
		// The spans share the room that one question has for its groups.
		one.Only, one.MostGroups = only, max(2*rollup.FewGroups(c.Session.Slicing)/(1+len(all)), 1)
		if err := c.Collect(ctx, one); err != nil {
			return err
		}
		c.Result.Matched = c.Result.Matched || one.Readings.Matched()
	}
	return nil
}

// passOnNotices gives those of the range, and of earlier spans the warnings of other kinds.
func (c *comparison) passOnNotices() {
	c.Notify(c.spans[0].whole.Notices...)
	for _, earlier := range c.spans[1:] {
		for _, notice := range earlier.whole.Notices {
			isNews := !slices.ContainsFunc(c.Result.Notices, func(given answer.Notice) bool { return given.Code == notice.Code })
			c.Notify(answer.Warn(notice.Code, "In the earlier time from %s: %s", answer.InUTC(earlier.whole.Span.From), notice.Text).If(notice.Warning && isNews))
		}
	}
}

// checkEarlier says where a zero in an earlier span may mean that nothing was recorded yet.
func (c *comparison) checkEarlier(ctx context.Context) error {
	oldest, probe := c.spans[len(c.spans)-1].whole, coverage.ProbeOf(c.Run)
	reaches, err := probe.HasRowBefore(ctx, oldest.Span.From+max(oldest.Span.Length()/10, 1))
	if err != nil {
		return err
	}
	c.Notify(answer.Warn(answer.NoRows, "The range is compared with time from %s on, and table %q does not reach back so far. The time before its first row counts as empty.",
		answer.InUTC(oldest.Span.From), c.Reader.Name).If(!reaches))
	if !reaches || !c.Reader.Optional().Has(c.Reader.Events) || oldest.Readings.Matched() {
		return nil
	}
	probe.Span = oldest.Span
	recorded, err := probe.HasRowInRange(ctx, c.Reader.Is(c.Reader.Events))
	c.Notify(answer.Warn(answer.PartlyRecorded, "Table %q has no %s rows in the earlier time from %s. If the broker did not record them yet, that time wrongly counts as empty.",
		c.Reader.Name, c.Reader.Events, answer.InUTC(oldest.Span.From)).If(!recorded))
	return err
}
