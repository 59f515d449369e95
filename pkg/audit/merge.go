package audit

import (
	"context"
	"errors"
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

const (
	// slicesPerTotal keeps the partial results few where no series dictates their width.
	slicesPerTotal = 24
	// maxCells bounds the groups, and the buckets of each, that are held until they can be ranked.
	maxCells = 1_000_000
)

// merge adds a rollup's partial results up over the query's range, from a shared rollup if there is one.
func (r *run) merge(ctx context.Context, u rollup, inHalves bool) (*merged, error) {
	if u.only == "" && r.keeps(r.span, u.reach) {
		if groups, err := r.mergeFromFiner(ctx, u); !errors.Is(err, errTooManyRows) {
			return groups, err
		}
	}
	u.asSpelled = u.only == "" && u.statistic.merges()
	groups := newMerged(u.statistic)
	read := func(intoTotals, intoBuckets bool, grids ...slice.Grid) error {
		add := r.adder(groups, intoTotals, intoBuckets)
		return r.readSlices(ctx, u.sliced(inHalves), grids, func(start int64, row tables.Row) error {
			labels, counts := u.split(row)
			return add(start, labels, counts)
		})
	}
	switch {
	case r.view != Series && (!u.statistic.merges() || !r.keeps(r.span, u.reach)):
		return groups, read(true, false, slice.Whole(r.span))
	case r.view != Series:
		return groups, read(true, false, r.grid(r.span.Length()/slicesPerTotal, u.reach))
	case u.statistic.merges():
		return groups, read(true, true, r.grid(r.buckets.Step, u.reach))
	case len(u.groupBy) == 0:
		// One group needs no ranking, so only the counts of its total matter, and they do add up.
		return groups, read(true, true, r.buckets.Grids()...)
	}
	if err := read(true, false, slice.Whole(r.span)); err != nil {
		return nil, err
	}
	return groups, read(false, true, r.buckets.Grids()...)
}

// mergeFromFiner reads a rollup that other queries share. It gives errTooManyRows if none suits.
func (r *run) mergeFromFiner(ctx context.Context, u rollup) (*merged, error) {
	switch {
	case u.statistic.kind == samplePercentile:
		return r.mergeHistograms(ctx, u)
	case u.statistic.kind == noStatistic && u.shared != nil:
		return r.mergeShared(ctx, u)
	}
	return nil, errTooManyRows
}

func (u rollup) sliced(inHalves bool) slicedRead {
	read := slicedRead{statement: u.statement, reach: u.reach, longest: u.longest, inHalves: inHalves}
	if u.shortcut != nil && u.only == "" {
		read.fetch = u.fetchByShortcut
	}
	if !u.statistic.merges() {
		read.finer = u.finer()
	}
	return read
}

// grid cuts the query's range into slices that cross no bucket's edge and are about as wide as given.
func (r *run) grid(width int64, of reach) slice.Grid {
	grid := slice.Aligned(r.span, r.slicing().Width(width, r.buckets))
	if r.keeps(r.span, of) {
		return grid.WithNarrowEnds(r.closed(of))
	}
	return grid
}

// adder gives a function that adds one partial result to the groups.
func (r *run) adder(groups *merged, intoTotals, intoBuckets bool) func(start int64, labels tables.Row, counts tally) error {
	points := 0
	return func(start int64, labels tables.Row, counts tally) error {
		if counts == (tally{}) {
			return nil
		}
		group := groups.groupOf(labels)
		if intoTotals {
			group.total = groups.add(group.total, counts)
		}
		if intoBuckets {
			held := len(group.buckets)
			groups.addToBucket(group, r.buckets.Index(start), counts)
			points += len(group.buckets) - held
		}
		if len(groups.groups)+points > maxCells {
			return fmt.Errorf("%w (over %d numbers to rank): add a filter, group by fewer fields, or raise a series' interval", errTooManyRows, maxCells)
		}
		return nil
	}
}
