package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// maxPoints bounds the series of one answer times their buckets.
const maxPoints = 5_000_000

// ranked is a group beside the group that it is divided by, and its value over the whole range.
type ranked struct {
	own, base *mergedGroup
	value     *float64
}

// aggregate answers in the totals or series view.
func (r *run) aggregate(ctx context.Context, p population) error {
	groups, err := r.merge(ctx, rollup{population: p, groupBy: r.groupBy, distinct: r.measure.distinct})
	if err != nil {
		return err
	}
	var all tally
	for _, group := range groups {
		all = all.plus(group.total)
	}
	r.matched = all != tally{}
	if all.flagged > 0 && p.flagNotice != nil {
		r.notify(p.flagNotice(all.flagged))
	}
	if len(r.groupBy) == 0 {
		groups.group([]string{}) // An ungrouped answer has its one number even without rows.
	}
	bases, err := r.denominators(ctx, groups)
	if err != nil {
		return err
	}
	return r.divideAndFill(r.cut(r.rank(groups, bases)))
}

// denominators gives the tallies that a measure divides by, grouped without the fields that act on numerators only.
func (r *run) denominators(ctx context.Context, groups merged) (merged, error) {
	if r.measure.divisor == byActiveClients {
		_, groupBy := partition(r.groupBy, r.onNumeratorOnly)
		_, conditions := r.splitConditions()
		reader := r.reader.Of(r.denominatorEvents())
		return r.merge(ctx, rollup{population: selection(reader, reader.Where(conditions...), sqlgen.True), groupBy: groupBy, distinct: true})
	}
	bases := merged{}
	if r.measure.IsRatio() {
		for _, group := range groups {
			bases.group(r.baseLabels(group.labels)).absorb(group)
		}
	}
	return bases, nil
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

// rank lists the groups that have something to show, worst first.
func (r *run) rank(groups, bases merged) []ranked {
	// A ratio of 0 is worth showing for a client or topic. An outcome that never happened is no group at all.
	showsZero := r.measure.IsRatio() && !slices.ContainsFunc(r.groupBy, r.onNumeratorOnly)
	var list []ranked
	tooFew := 0
	for _, group := range groups {
		base := bases.group(r.baseLabels(group.labels))
		value := r.measure.value(group.total, base.total, r.span.Length())
		switch {
		case len(r.groupBy) > 0 && (value == nil || *value == 0 && !showsZero):
		case value != nil && whole(base.total) < r.minSamples:
			tooFew++
			if len(r.groupBy) == 0 {
				list = append(list, ranked{own: &mergedGroup{}, base: &mergedGroup{}})
			}
		default:
			list = append(list, ranked{group, base, value})
		}
	}
	if tooFew > 0 {
		r.notify(inform(FewSamples, "Ratios of fewer than %d samples (%d) are left out.", r.minSamples, tooFew))
	}
	slices.SortFunc(list, func(a, b ranked) int {
		worse := cmp.Compare(*b.value, *a.value)
		if r.measure.success {
			worse = -worse
		}
		return cmp.Or(worse, slices.Compare(a.own.labels, b.own.labels))
	})
	return list
}

func (r *run) cut(list []ranked) []ranked {
	if len(list) <= r.limit {
		return list
	}
	kept, rest := list[:r.limit:r.limit], list[r.limit:]
	if r.view != Series || !r.measure.additive() {
		r.notify(warn(Truncated, "Only the worst %d of %d groups are shown. Add a filter, or raise the limit.", r.limit, len(list)))
		return kept
	}
	r.notify(warn(Truncated, "The worst %d of %d groups are shown, and the rest are summed as %s. Add a filter, or raise the limit.", r.limit, len(list), otherValues))
	other := &mergedGroup{labels: slices.Repeat([]string{otherValues}, len(r.groupBy))}
	for _, group := range rest {
		other.absorb(group.own)
	}
	return append(kept, ranked{other, &mergedGroup{}, r.measure.value(other.total, tally{}, r.span.Length())})
}

func (r *run) divideAndFill(list []ranked) error {
	buckets := 0
	if r.view == Series {
		buckets = r.buckets.Len()
		r.result.Step = time.Duration(r.buckets.Step) * time.Millisecond
	}
	if len(list)*buckets > maxPoints {
		return fmt.Errorf("%d series of %d points are more than %d points in all: lower the limit, or raise the interval", len(list), buckets, maxPoints)
	}
	for i := range buckets {
		r.result.Times = append(r.result.Times, time.UnixMilli(r.buckets.Start(i)).UTC())
	}
	for _, group := range list {
		points := make([]*float64, buckets)
		for i := range points {
			points[i] = r.measure.value(group.own.buckets[i], group.base.buckets[i], r.buckets.Covered(i).Length())
		}
		r.result.Groups = append(r.result.Groups, Group{Labels: group.own.labels, Total: group.value, Points: points})
	}
	return nil
}
