package gaps

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// due is the reports of one gap that fell due in the range. The next would have at over.
type due struct {
	labels        db.Row
	counted, over int64
}

func (f *finder) dueInRange(one *gap) int64 { return one.missed - f.missedBy(one.At, f.Span.From-1) }

// eachDue hands over the gaps that pass the filters, and tallies those whose properties are not known.
func (f *finder) eachDue(ctx context.Context, unknown *rollup.Groups, take func(due)) error {
	labels := make(db.Row, len(f.GroupBy))
	return f.each(ctx, func(one *gap) {
		counted := f.dueInRange(one)
		if one.properties != nil {
			unknown.AddUnknown(one.properties.Unknown, f.asMissed(counted))
		}
		if counted == 0 || !one.isKept() {
			return
		}
		for i, field := range f.GroupBy {
			labels[i] = f.labelOf(one, field)
		}
		take(due{labels, counted, one.At + f.Every/2 + (one.missed+1)*f.Every})
	}, func() bool { return false })
}

func (f *finder) labelOf(one *gap, field event.Field) []byte {
	if field == event.ClientID {
		return one.Client
	} else if i := slices.Index(f.ofRows, field); i >= 0 {
		return one.Labels[i]
	} else if i := slices.Index(f.ofClients, field); i >= 0 {
		return one.properties.Values[i]
	} else if !f.Question.Owns(field) {
		return nil
	} else if text, isKnown := one.cell(field).(string); isKnown {
		return []byte(text)
	}
	return nil
}

func (f *finder) tally(ctx context.Context) error {
	var tallies rollup.Tallies
	all := f.NewGroups()
	// The one series of a query without groups needs no ranking, and so no second pass.
	var whole *curve
	if f.Step > 0 && len(f.GroupBy) == 0 {
		whole = f.curves(all.Buckets)()
	}
	err := f.eachDue(ctx, all, func(one due) {
		tallies.Add(one.labels, f.asMissed(one.counted))
		whole.add(one)
	})
	if err == nil {
		err = f.addReceived(ctx, &tallies, all)
	}
	if err != nil {
		return err
	}
	f.NotifyOfUnknown(all, rollup.Numerator)
	groups := f.WorstOf(&tallies)
	groups.FillBuckets = func(shown []*rollup.Group, rest *rollup.Group) error {
		if err := f.addReceivedPoints(ctx, groups, shown); err != nil {
			return err
		} else if whole != nil {
			return whole.fill(ctx, groups, groups.Of())
		}
		return f.fillSeries(ctx, groups, shown, rest)
	}
	return f.Present(groups)
}

func (f *finder) fillSeries(ctx context.Context, groups *rollup.Groups, shown []*rollup.Group, rest *rollup.Group) error {
	curves, newCurve := map[*rollup.Group]*curve{}, f.curves(groups.Buckets)
	for _, group := range shown {
		curves[group] = newCurve()
	}
	if rest != nil {
		curves[rest] = newCurve()
	}
	for group, own := range curves {
		group.Fill = func() error { return own.fill(ctx, groups, group) }
	}
	return f.eachDue(ctx, f.NewGroups(), func(one due) { cmp.Or(curves[groups.Find(one.labels)], curves[rest]).add(one) })
}

// A gap can span every bucket, so it is not cut up. It is two marks instead: from the first on a report falls due in each
// period, and from the second on one less does. Marks that lie alike in their periods can be added up.

// marks is the sum of some marks' signs, and that of their signs times the numbers of their periods since the epoch.
type marks struct{ signs, periods int64 }

// curve has a group's marks by bucket and phase.
type curve struct {
	buckets timegrid.Buckets
	// Phases within one grain need not be told apart, as no bucket's edge lies between them.
	period, grain int64
	marks         map[int]map[int64]marks
	asMissed      func(int64) rollup.Tally
}

// curves gives a maker of empty ones.
func (f *finder) curves(buckets timegrid.Buckets) func() *curve {
	grain := timegrid.GCD(f.Session.Slicing.Width(f.Step, buckets), f.Every)
	return func() *curve { return &curve{buckets, f.Every, grain, map[int]map[int64]marks{}, f.asMissed} }
}

// add does nothing to a nil curve.
func (c *curve) add(one due) {
	if c != nil {
		c.mark(one.over-one.counted*c.period, 1)
		c.mark(one.over, -1)
	}
}

func (c *curve) mark(at, sign int64) {
	bucket := c.buckets.Index(at)
	c.marks[bucket] = add(c.marks[bucket], timegrid.RoundDown(at%c.period, c.grain), marks{sign, sign * (at / c.period)})
}

func add(to map[int64]marks, phase int64, more marks) map[int64]marks {
	if to == nil {
		to = map[int64]marks{}
	}
	to[phase] = marks{to[phase].signs + more.signs, to[phase].periods + more.periods}
	return to
}

func (c *curve) fill(ctx context.Context, groups *rollup.Groups, group *rollup.Group) error {
	var passed map[int64]marks
	var counted int64
	for bucket := 0; bucket < c.buckets.Len() && ctx.Err() == nil; bucket++ {
		for phase, sum := range c.marks[bucket] {
			passed = add(passed, phase, sum)
		}
		due := c.dueBefore(c.buckets.Start(bucket+1), passed)
		groups.AddToBucket(group, bucket, c.asMissed(due-counted))
		counted = due
	}
	return ctx.Err()
}

// dueBefore counts the reports that fell due before an edge, from all the marks before it.
func (c *curve) dueBefore(edge int64, byPhase map[int64]marks) (due int64) {
	for phase, sum := range byPhase {
		if due += sum.signs*(edge/c.period) - sum.periods; phase < edge%c.period {
			due += sum.signs
		}
	}
	return due
}
