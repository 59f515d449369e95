package rollup

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// mostNumbers bounds the numbers that one answer is worked out from, and so the time and memory that it takes.
const mostNumbers = 5_000_000

// CheckSize fails if so many groups, with so many points in each of so many spans of time, are too much for one answer.
func CheckSize(groups, points, spans int) error {
	switch {
	case groups*points*spans <= mostNumbers:
		return nil
	case points == 1:
		return fmt.Errorf("over %d groups in %d periods are more than %d numbers to compare: add a filter, group by fewer fields, or lower Periods", mostNumbers/spans, spans, mostNumbers)
	case spans > 1:
		return fmt.Errorf("%d series of %d points in %d periods are more than %d points in all: lower the limit or Periods, or raise the interval", groups, points, spans, mostNumbers)
	}
	return fmt.Errorf("%d series of %d points are more than %d points in all: lower the limit, add a filter, or raise the interval", groups, points, mostNumbers)
}

// Ranking says which groups an answer shows, and as what number.
type Ranking struct {
	Measure    Measure
	Limit      int
	MinSamples int64
	// Having, unless it is nil, keeps the groups whose number passes it.
	Having *filter.Condition
	// BestFirst turns the ranking round. Ties stay in the order of their labels.
	BestFirst bool
	// NumeratorOnly are those of the grouped fields that do not split a denominator.
	NumeratorOnly []event.Field
	// Now is where a snapshot's series ends, and the time that a rate divides by.
	Now int64
}

// StandsAlone reports whether each group's value follows from its own rows, so that one statement can rank them.
func (r Ranking) StandsAlone() bool {
	return r.Measure.Per != PerActiveClient && (!r.Measure.IsRatio() || len(r.NumeratorOnly) == 0)
}

// LowestFirst reports whether the ranking starts with the lowest value.
func (r Ranking) LowestFirst() bool { return r.Measure.LowIsBad != r.BestFirst }

// Which is the word for the groups that come first.
func (r Ranking) Which() string {
	if r.BestFirst {
		return "first"
	}
	return "worst"
}

// entry is a group beside the group that it is divided by, and its value over the whole range.
type entry struct {
	own, base *Group
	value     *float64
}

// Present ranks, cuts, divides and fills. activeClients is nil unless the measure divides by them.
func (r Ranking) Present(result *answer.Result, groups, activeClients *Groups) error {
	result.Matched = result.Matched || groups.All() != Tally{}
	if len(groups.GroupBy) == 0 {
		groups.Of() // An ungrouped answer has its one number even without rows.
	}
	list, tooFew := r.rank(groups, r.bases(groups, activeClients))
	count := len(list)
	if groups.ranked != nil {
		count, tooFew = groups.ranked.count, groups.ranked.tooFew
	}
	result.Notify(r.FewSamples(tooFew))

	list, cut := list[:min(len(list), r.Limit)], list[min(len(list), r.Limit):]
	shown := make([]*Group, len(list))
	for i, one := range list {
		shown[i] = one.own
	}
	var rest *Group
	switch {
	case count <= r.Limit:
	case groups.isSeries() && r.Measure.additive():
		rest = &Group{Labels: slices.Repeat([]string{answer.OtherValues}, len(groups.GroupBy))}
		for _, one := range cut {
			groups.absorb(rest, one.own)
		}
		list = append(list, entry{own: rest, base: rest})
		result.Notify(answer.Cut("The worst %d of %d groups are shown, and the rest are summed as %s.", r.Limit, count, answer.OtherValues))
	default:
		result.Notify(answer.Cut("Only the %s %d of %d groups are shown.", r.Which(), r.Limit, count))
	}
	if err := SetTimes(result, groups.Buckets, len(list)); err != nil {
		return err
	}
	if groups.FillBuckets != nil && groups.isSeries() && len(shown) > 0 {
		if err := groups.FillBuckets(shown, rest); err != nil {
			return err
		}
	}
	return r.fill(result, list, groups.Buckets)
}

// FewSamples is the notice of so many groups that MinSamples has left out.
func (r Ranking) FewSamples(groups int) answer.Notice {
	return answer.Inform(answer.FewSamples, "Ratios of fewer than %d samples (%d) are left out.", r.MinSamples, groups).If(groups > 0)
}

// SetTimes gives the result the times of so many series, unless they would have too many points.
func SetTimes(result *answer.Result, buckets timegrid.Buckets, series int) error {
	if err := CheckSize(series, buckets.Len(), 1); err != nil {
		return err
	}
	result.Step = time.Duration(buckets.Step) * time.Millisecond
	for i := range buckets.Len() {
		result.Times = append(result.Times, answer.Instant(buckets.Start(i)))
	}
	return nil
}

func (r Ranking) passed(span timegrid.Span) int64 { return max(min(span.To, r.Now)-span.From, 0) }

// bases gives the group that each group is divided by: itself, or one without the fields that act on numerators only.
func (r Ranking) bases(groups, activeClients *Groups) func(*Group) *Group {
	if r.StandsAlone() {
		return func(group *Group) *Group { return group }
	}
	bases := cmp.Or(activeClients, NewGroups(Spec{}, groups.Span))
	baseOf := func(group *Group) *Group {
		var labels []string
		for i, field := range groups.GroupBy {
			if !slices.Contains(r.NumeratorOnly, field) {
				labels = append(labels, group.Labels[i])
			}
		}
		return bases.Of(labels...)
	}
	if activeClients == nil {
		for group := range groups.Each() {
			bases.absorb(baseOf(group), group)
		}
	}
	return baseOf
}

// shows reports whether a group with this value is listed. 0 is a finding for a client's ratio or for a latency, while an
// outcome that never happened is no group.
func (r Ranking) shows(value *float64) bool {
	return value != nil && (*value != 0 || r.Measure.Statistic.readsSamples() || r.Measure.Shows == Allowance || r.Measure.IsRatio() && r.StandsAlone())
}

// Keeps reports whether a group's number passes Having. One that is undefined passes no test.
func (r Ranking) Keeps(value *float64) bool {
	return r.Having == nil || value != nil && r.Having.KeepsCell(*value)
}

// KeepsInSQL is Keeps.
func (r Ranking) KeepsInSQL(value sqlgen.Expr) sqlgen.Expr {
	if r.Having == nil {
		return sqlgen.True
	}
	return mapper.Passes(*r.Having, "("+value+")")
}

// rank lists the groups that have something to show, worst first, and counts those that have too few samples.
func (r Ranking) rank(groups *Groups, baseOf func(*Group) *Group) (list []entry, tooFew int) {
	grouped := len(groups.GroupBy) > 0
	for group := range groups.Each() {
		base := baseOf(group)
		switch value := r.Measure.value(group.Total, base.Total, r.passed(groups.Span)); {
		case grouped && !r.shows(value), !r.Keeps(value):
		case value != nil && base.Total.Whole() < r.MinSamples:
			if tooFew++; !grouped {
				list = append(list, entry{own: &Group{}, base: &Group{}})
			}
		default:
			list = append(list, entry{group, base, value})
		}
	}
	slices.SortFunc(list, func(a, b entry) int {
		worse := cmp.Compare(*b.value, *a.value)
		if r.LowestFirst() {
			worse = -worse
		}
		return cmp.Or(worse, slices.Compare(a.own.Labels, b.own.Labels))
	})
	return list, tooFew
}

func (r Ranking) fill(result *answer.Result, list []entry, buckets timegrid.Buckets) (err error) {
	var curve []Reading
	for _, one := range list {
		if curve, err = r.appendCurve(curve[:0], one, buckets); err != nil {
			return err
		}
		points := make([]*float64, len(curve))
		for i, point := range curve {
			points[i] = point.Number()
		}
		result.Groups = append(result.Groups, answer.Group{Labels: one.own.Labels, Total: one.value, Points: points})
	}
	return nil
}

// Worst gives the groups that an answer would show, worst first, and how many there are in all.
func (r Ranking) Worst(groups *Groups) (worst []*Group, count int) {
	list, _ := r.rank(groups, r.bases(groups, nil))
	if count = len(list); groups.ranked != nil {
		count = groups.ranked.count
	}
	for _, one := range list[:min(len(list), r.Limit)] {
		worst = append(worst, one.own)
	}
	return worst, count
}
