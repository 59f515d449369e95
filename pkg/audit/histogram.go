package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// Percentiles do not add up, but counts of each whole millisecond do. So those counts are kept, and every percentile of
// a range or a bucket is read from them exactly.

// mostBars bounds the counts that one query holds.
const mostBars = 2_000_000

// bar is how often one value came up in one slice.
type bar struct{ sample, count int64 }

// nearestRank is the least sample that so many percent of all do not exceed, or 0 if there are none.
func nearestRank(bars []bar, percent int) int64 {
	slices.SortFunc(bars, func(a, b bar) int { return cmp.Compare(a.sample, b.sample) })
	var all, reached int64
	for _, one := range bars {
		all += one.count
	}
	for _, one := range bars {
		if reached += one.count; reached*100 >= all*int64(percent) {
			return one.sample
		}
	}
	return 0
}

// mergeHistograms gives errTooManyRows where there would be nearly as many counts as samples: with short steps, and with
// groups, unless the range is too long for one statement.
func (r *run) mergeHistograms(ctx context.Context, u rollup) (*merged, error) {
	grid := r.sharedGrid(u.reach)
	if len(u.groupBy) > 0 && r.view != Series {
		grid = r.grid(r.span.Length()/slicesPerTotal, u.reach)
	}
	if r.stepsBelow(slice.Minute) || len(u.groupBy) > 0 && r.span.Length() <= 2*deliveriesPerStatement {
		return nil, errTooManyRows
	}
	counted := u
	counted.statistic = statistic{kind: sampleHistogram}

	groups, held := newMerged(u.statistic), 0
	add := r.adder(groups, true, r.view == Series)
	bars := map[*mergedGroup]map[int][]bar{}
	err := r.unlessKnownTooLarge(counted.statement, func() error {
		return r.readSlices(ctx, counted.sliced(false), []slice.Grid{grid}, func(start int64, row tables.Row) error {
			labels, counts := counted.split(row)
			if counts.counted > 0 {
				group, bucket := groups.groupOf(labels), 0
				if r.view == Series {
					bucket = r.buckets.Index(start)
				}
				if bars[group] == nil {
					bars[group] = map[int][]bar{}
				}
				bars[group][bucket] = append(bars[group][bucket], bar{counts.statistic, counts.counted})
				if held++; held > mostBars {
					return errTooManyRows
				}
			}
			counts.statistic = 0
			return add(start, labels, counts)
		})
	})
	if err != nil {
		return nil, err
	}
	for group, byBucket := range bars {
		var all []bar
		for bucket, ofBucket := range byBucket {
			if all = append(all, ofBucket...); r.view == Series {
				groups.addToBucket(group, bucket, tally{statistic: nearestRank(ofBucket, u.statistic.percent)})
			}
		}
		group.total.statistic = nearestRank(all, u.statistic.percent)
	}
	return groups, nil
}
