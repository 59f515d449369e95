package compare

import (
	"context"
	"errors"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// span is one of those that are compared.
type span struct {
	timegrid.Span
	// runs give a series' buckets in order. There is one unless a clock change parts them.
	runs []timegrid.Buckets

	// The rest is known once the totals have been read. spec is nil unless the question counts a population.
	spec    *rollup.Spec
	notices []answer.Notice
	matched bool
	// totals are by the groups' numbers, less 1. absent gives those that it lacks.
	totals []rollup.Reading
	absent func(key []byte) rollup.Reading
	// curve is that of a series with no groups, which is read along with its total.
	curve []rollup.Reading
}

// comparison is a query's range, and then the spans that it is set against.
type comparison struct {
	*query.Run
	spans []*span
	// keys number the groups of all spans.
	keys intern.Table
}

func newComparison(r *query.Run, over timegrid.Span) *comparison {
	own := &span{Span: over}
	if r.View == answer.Series {
		own.runs = []timegrid.Buckets{timegrid.NewBuckets(over, r.Step, r.Zone)}
	}
	return &comparison{Run: r, spans: []*span{own}}
}

// readingOrder has the range first, as it may show that the groups are too many. The fleet's state is then followed forwards.
func (c *comparison) readingOrder() []int {
	places := make([]int, len(c.spans))
	for i := range places {
		places[i] = i
	}
	slices.SortFunc(places[1:], func(a, b int) int { return int(c.spans[a].From - c.spans[b].From) })
	return places
}

// readTotals gives a statement in their place if the groups are too many to hold.
func (c *comparison) readTotals(ctx context.Context) (many *manyGroups, err error) {
	for _, place := range c.readingOrder() {
		if err = c.read(ctx, c.spans[place]); err != nil {
			break
		}
	}
	if errors.Is(err, fetch.ErrTooManyRows) && len(c.GroupBy) > 0 {
		if many, inSQL := c.groupsInSQL(ctx); many != nil || inSQL != nil {
			return many, inSQL
		}
	}
	return nil, err
}

func (c *comparison) read(ctx context.Context, one *span) error {
	// The spans share the room that one question has for its groups.
	whole := &query.Collection{Span: one.Span, MostGroups: max(2*rollup.FewGroups(c.Session.Slicing)/(1+len(c.spans)), 1)}
	if len(c.GroupBy) == 0 && len(one.runs) == 1 && one.runs[0].Span() == one.Span {
		whole.Buckets = &one.runs[0]
	}
	err := c.Collect(ctx, whole)
	if one.spec, one.notices = whole.Spec, whole.Notices; err != nil {
		return err
	}
	one.matched, one.absent = whole.Readings.Matched(), whole.Readings.Absent()
	if c.Result.Matched = c.Result.Matched || one.matched; whole.Buckets != nil && whole.Readings != nil {
		if one.curve, err = whole.Readings.AppendCurve(nil, nil); err != nil {
			return err
		}
	}
	for key, total := range whole.Readings.Totals() {
		number := int(c.keys.Number(key))
		if err := rollup.CheckSize(number, 1, c.nominalSpans()); err != nil {
			return err
		}
		one.totals = append(one.totals, make([]rollup.Reading, max(number-len(one.totals), 0))...)
		one.totals[number-1] = total
	}
	return ctx.Err()
}

// nominalSpans leaves out those that the calendar adds, so that no query is too large on some dates only.
func (c *comparison) nominalSpans() int { return min(len(c.spans), 1+c.Periods) }

// eachGroup hands over each group's key, and its total in each span. Both are valid only during the call.
func (c *comparison) eachGroup(ctx context.Context, many *manyGroups, visit func(key []byte, totals []rollup.Reading)) error {
	if many != nil {
		return many.each(ctx, visit)
	}
	if len(c.GroupBy) == 0 {
		c.keys.Number([]byte{})
	}
	totals := make([]rollup.Reading, len(c.spans))
	for number := 1; number <= int(c.keys.Last()) && ctx.Err() == nil; number++ {
		key := c.keys.Text(uint32(number))
		for place, one := range c.spans {
			if number <= len(one.totals) && one.totals[number-1] != (rollup.Reading{}) {
				totals[place] = one.totals[number-1]
			} else {
				totals[place] = one.absent(key)
			}
		}
		visit(key, totals)
	}
	return ctx.Err()
}

// passOn gives the notices of the range, and of earlier spans the warnings of other kinds.
func passOn(r *query.Run, spans ...*span) {
	r.Notify(spans[0].notices...)
	for _, earlier := range spans[1:] {
		for _, notice := range earlier.notices {
			isNews := !slices.ContainsFunc(r.Result.Notices, func(given answer.Notice) bool {
				return given.Code == notice.Code && (given.Misleads || !notice.Misleads)
			})
			r.Notify(answer.Warn(notice.Code, "In the earlier time from %s: %s", answer.InUTC(earlier.From), notice.Text).MisleadsIf(notice.Misleads).If(notice.Warning && isNews))
		}
	}
}

// recordsBy reports whether the question's events were recorded by some time. A broker's rule may have been made to
// select the optional ones later.
func recordsBy(ctx context.Context, r *query.Run, at int64) (bool, error) {
	if !r.Reader.Optional().Has(r.Reader.Events) {
		return true, nil
	}
	probe := coverage.ProbeOf(r)
	probe.Span = timegrid.Span{To: at}
	return probe.HasRowInRange(ctx, r.Reader.Is(r.Reader.Events))
}
