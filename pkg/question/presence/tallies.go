package presence

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var (
	begun     = rollup.Measure{Name: "count", Title: "Sessions", Meaning: "The sessions that began in the time range."}
	connected = rollup.Measure{
		Name: "connected", Title: "Time connected", Meaning: "The sessions' seconds that lie in the time range, added up.", Unit: event.Seconds, CountsMillis: true, Grain: timegrid.Minute,
	}
)

// weights say how a measure counts each phase: 1 in the part of the tally that its time, or its sessions, go to.
type weights [state.Away + 1]rollup.Tally

func weightsOf(measure rollup.Measure) (w weights) {
	switch w[state.Connected].Numerator = 1; {
	case measure.Snapshot:
		w[state.Unended].Numerator = 1
	case measure == begun, measure == connected:
	case measure == uptime, measure.Shows == rollup.Allowance:
		w[state.CutOff].Remainder = 1
	default:
		w[state.CutOff].Remainder, w[state.Away].Remainder = 1, 1
	}
	return w
}

// at tallies the stretches that last until the end.
func (w weights) at(end int64, stretches [2]state.Stretch) (total rollup.Tally) {
	for _, part := range stretches {
		if !part.Empty() && part.To >= end {
			total = plus(total, w[part.Phase], 1)
		}
	}
	return total
}

func plus(sum, weight rollup.Tally, times int64) rollup.Tally {
	return rollup.Tally{Numerator: sum.Numerator + weight.Numerator*times, Remainder: sum.Remainder + weight.Remainder*times}
}

// eachKept hands over the stretches that count, of each session that the filters keep.
func (s *selection) eachKept(ctx context.Context, visit func(state.Subject, [2]state.Stretch)) error {
	past := s.Past()
	s.gaps = gaps{}
	return s.fleet.Each(ctx, func(client *state.History) {
		for i := range client.Sessions {
			one := &client.Sessions[i]
			if !s.keeps(client, one) {
				continue
			}
			stretches := one.Stretches(past)
			if s.Measure == begun {
				stretches = startOf(one, past)
			} else if s.Measure == connected && one.IsUnended() && !stretches[0].Empty() {
				s.gaps.unended++
			}
			visit(subjectOf(client, one), stretches)
		}
	})
}

// startOf is a session's first millisecond, so that adding up time counts sessions.
func startOf(one *state.Session, within timegrid.Span) (stretches [2]state.Stretch) {
	if one.Began() {
		stretches[0] = state.Stretch{Span: timegrid.Span{From: one.Start, To: one.Start + 1}.Within(within), Phase: state.Connected}
	}
	return stretches
}

func (s *selection) tallySessions(ctx context.Context) error {
	var tallies rollup.Tallies
	labels, weights, end := state.Project(nil, s.GroupBy, nil), weightsOf(s.Measure), s.Past().To
	// Series of open sessions are ranked by the time for which those were open.
	isSnapshot := s.Measure.Snapshot && s.View != answer.Series
	var whole *curve
	if s.View == answer.Series && len(s.GroupBy) == 0 {
		whole = s.curves(s.NewGroups().Buckets)()
	}
	err := s.eachKept(ctx, func(one state.Subject, stretches [2]state.Stretch) {
		var total rollup.Tally
		if isSnapshot {
			total = weights.at(end, stretches)
		}
		for _, part := range stretches {
			if part.Empty() || isSnapshot {
				continue
			} else if total = plus(total, weights[part.Phase], part.Length()); whole != nil {
				whole.add(part.Span, weights[part.Phase])
			}
		}
		total.Numerator += s.timeToCome(stretches)
		if total != (rollup.Tally{}) {
			tallies.Add(labels.Labels(one), total)
		}
	})
	if err != nil {
		return err
	}
	groups := s.WorstOf(&tallies)
	// A fleet has too many clients for a series each, so those of the groups that are shown take a second pass.
	groups.FillBuckets = func(shown []*rollup.Group, rest *rollup.Group) error {
		if whole != nil {
			whole.fill(groups, groups.Of())
			return nil
		}
		return s.fillSeries(ctx, groups, shown, rest)
	}
	return s.Present(groups)
}

// timeToCome is the rest of a range that has not ended, for a client that counts now. It has its share of the allowance too.
func (s *selection) timeToCome(stretches [2]state.Stretch) int64 {
	now := s.Past().To
	counts := func(part state.Stretch) bool {
		return !part.Empty() && part.To == now && (part.Phase == state.Connected || part.Phase == state.CutOff)
	}
	if s.Measure.Shows != rollup.Allowance || s.View != answer.Totals || !slices.ContainsFunc(stretches[:], counts) {
		return 0
	}
	return s.Span.To - now
}

func (s *selection) fillSeries(ctx context.Context, groups *rollup.Groups, shown []*rollup.Group, rest *rollup.Group) error {
	labels, weights, newCurve := state.Project(nil, s.GroupBy, nil), weightsOf(s.Measure), s.curves(groups.Buckets)
	curves := map[*rollup.Group]*curve{}
	for _, group := range shown {
		curves[group] = newCurve()
	}
	if rest != nil {
		curves[rest] = newCurve()
	}
	for group, own := range curves {
		group.Fill = func() error {
			own.fill(groups, group)
			return ctx.Err()
		}
	}
	return s.eachKept(ctx, func(one state.Subject, stretches [2]state.Stretch) {
		own := cmp.Or(curves[groups.Find(labels.Labels(one))], curves[rest])
		for _, part := range stretches {
			if own != nil && !part.Empty() {
				own.add(part.Span, weights[part.Phase])
			}
		}
	})
}

// curve adds stretches up by bucket. A stretch may span every bucket, so only its two ends are noted.
type curve struct {
	// spans are the parts of the buckets that have passed.
	spans      []timegrid.Span
	isSnapshot bool
	// Most stretches begin before the range, and most of a client's spans have no change.
	first change
	later map[int]change
}

// change is the stretches that began in a span less those that ended in it, and the same for their time until its end.
type change struct{ count, millis rollup.Tally }

// passedBuckets are the parts of the buckets that have passed.
func (s *selection) passedBuckets(buckets timegrid.Buckets) (spans []timegrid.Span) {
	for i := 0; i < buckets.Len() && buckets.Covered(i).From < s.Past().To; i++ {
		spans = append(spans, buckets.Covered(i).Within(s.Past()))
	}
	return spans
}

// curves gives a maker of empty ones.
func (s *selection) curves(buckets timegrid.Buckets) func() *curve {
	spans := s.passedBuckets(buckets)
	return func() *curve { return &curve{spans: spans, isSnapshot: s.Measure.Snapshot, later: map[int]change{}} }
}

func (c *curve) add(stretch timegrid.Span, weight rollup.Tally) {
	if weight != (rollup.Tally{}) {
		c.note(stretch.From, weight, 1)
		c.note(stretch.To, weight, -1)
	}
}

func (c *curve) note(at int64, weight rollup.Tally, sign int64) {
	noted := func(so change, span timegrid.Span) change {
		return change{plus(so.count, weight, sign), plus(so.millis, weight, sign*(span.To-at))}
	}
	if at < c.spans[0].To {
		c.first = noted(c.first, c.spans[0])
	} else if at < c.spans[len(c.spans)-1].To {
		i, _ := slices.BinarySearchFunc(c.spans, at+1, func(span timegrid.Span, at int64) int { return cmp.Compare(span.To, at) })
		c.later[i] = noted(c.later[i], c.spans[i])
	}
}

func (c *curve) fill(groups *rollup.Groups, group *rollup.Group) {
	var open rollup.Tally
	c.later[0] = c.first
	for i, span := range c.spans {
		change := c.later[i]
		millis := plus(change.millis, open, span.Length())
		if open = plus(open, change.count, 1); c.isSnapshot {
			groups.AddToBucket(group, i, open)
		} else {
			groups.AddToBucket(group, i, millis)
		}
	}
}
