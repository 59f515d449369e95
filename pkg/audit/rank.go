package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// maxPoints bounds the series of one answer times their buckets.
const maxPoints = 5_000_000

// ranked is a group beside the group that it is divided by, and its value over the whole range.
type ranked struct {
	own, base *mergedGroup
	value     *float64
}

// present ranks, divides and fills. A ratio divides by the groups merged without the fields that act on numerators only.
func (r *run) present(groups *merged) error {
	bases := newMerged(statistic{})
	if r.measure.IsRatio() {
		for _, group := range groups.groups {
			bases.absorb(bases.group(r.baseLabels(group.labels)), group)
		}
	}
	return r.presentOver(groups, bases)
}

func (r *run) presentOver(groups, bases *merged) error {
	r.matched = r.matched || groups.all() != tally{}
	if len(r.groupBy) == 0 {
		groups.group([]string{}) // An ungrouped answer has its one number even without rows.
	}
	list := r.rank(groups, bases)
	if len(list) <= r.limit {
		return r.divideAndFill(list)
	}
	kept := list[:r.limit:r.limit]
	if r.notifyOfCut(len(list)); r.sumsTheRest() {
		rest := r.theRest()
		for _, group := range list[r.limit:] {
			groups.absorb(rest.own, group.own)
		}
		kept = append(kept, rest)
	}
	return r.divideAndFill(kept)
}

func (r *run) baseLabels(labels []string) []string {
	kept := []string{}
	for i, field := range r.groupBy {
		if !r.onNumeratorOnly(field) {
			kept = append(kept, labels[i])
		}
	}
	return kept
}

// showsZero is set where 0 is a finding: a client's ratio, or a latency. An outcome that never happened is no group.
func (r *run) showsZero() bool {
	return r.measure.statistic.readsSamples() || r.measure.IsRatio() && !slices.ContainsFunc(r.groupBy, r.onNumeratorOnly)
}

// rank lists the groups that have something to show, worst first.
func (r *run) rank(groups, bases *merged) []ranked {
	var list []ranked
	tooFew, showsZero := 0, r.showsZero()
	for _, group := range groups.groups {
		base := bases.group(r.baseLabels(group.labels))
		value := r.measure.value(group.total, base.total, r.span.Length())
		switch {
		case len(r.groupBy) > 0 && (value == nil || *value == 0 && !showsZero):
		case value != nil && base.total.whole() < r.minSamples:
			tooFew++
			if len(r.groupBy) == 0 {
				list = append(list, ranked{own: &mergedGroup{}, base: &mergedGroup{}})
			}
		default:
			list = append(list, ranked{group, base, value})
		}
	}
	r.notifyOfTooFew(tooFew)
	slices.SortFunc(list, func(a, b ranked) int {
		worse := cmp.Compare(*b.value, *a.value)
		if r.measure.success {
			worse = -worse
		}
		return cmp.Or(worse, slices.Compare(a.own.labels, b.own.labels))
	})
	return list
}

func (r *run) notifyOfTooFew(groups int) {
	if groups > 0 {
		r.notify(inform(FewSamples, "Ratios of fewer than %d samples (%d) are left out.", r.minSamples, groups))
	}
}

func (r *run) sumsTheRest() bool { return r.view == Series && r.measure.additive() }

// theRest is an empty group for all those past the limit.
func (r *run) theRest() ranked {
	return ranked{own: &mergedGroup{labels: slices.Repeat([]string{otherValues}, len(r.groupBy))}, base: &mergedGroup{}}
}

func (r *run) notifyOfCut(groups int) {
	if r.sumsTheRest() {
		r.notify(warn(Truncated, "The worst %d of %d groups are shown, and the rest are summed as %s. Add a filter, or raise the limit.", r.limit, groups, otherValues))
	} else {
		r.notify(warn(Truncated, "Only the worst %d of %d groups are shown. Add a filter, or raise the limit.", r.limit, groups))
	}
}

func (r *run) checkPoints(series int) error {
	if r.view == Series && series*r.buckets.Len() > maxPoints {
		return fmt.Errorf("%d series of %d points are more than %d points in all: lower the limit, or raise the interval", series, r.buckets.Len(), maxPoints)
	}
	return nil
}

func (r *run) divideAndFill(list []ranked) error {
	buckets := 0
	if r.view == Series {
		buckets = r.buckets.Len()
		r.result.Step = time.Duration(r.buckets.Step) * time.Millisecond
	}
	if err := r.checkPoints(len(list)); err != nil {
		return err
	}
	for i := range buckets {
		r.result.Times = append(r.result.Times, instant(r.buckets.Start(i)))
	}
	for _, group := range list {
		points := make([]*float64, buckets)
		for i := range points {
			if covered := r.buckets.Covered(i); !r.measure.snapshot || covered.From < r.now {
				points[i] = r.measure.value(group.own.buckets[i], group.base.buckets[i], covered.Length())
			}
		}
		r.result.Groups = append(r.result.Groups, Group{Labels: group.own.labels, Total: group.value, Points: points})
	}
	return nil
}
