package audit

import (
	"context"
	"slices"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// finerRead stands in for a statement whose rows for the pieces of a slice would not add up to those of the slice.
type finerRead struct {
	slicedRead
	// reduce turns the rows of all the pieces into those that the statement would have given.
	reduce func(slice.Rows) slice.Rows
}

// getInPieces gives the rows of a grid of one slice, which the database failed to read at once.
func (read slicedRead) getInPieces(ctx context.Context, grid slice.Grid, send sender, failure error) (slice.Parts, error) {
	finer := finerRead{read, func(rows slice.Rows) slice.Rows { return rows }}
	if read.finer != nil {
		finer = *read.finer
	}
	var rows slice.Rows
	start := grid.SliceAt(grid.From).From
	_, err := spanReader(func(span slice.Span) (bool, error) {
		parts, err := finer.get(ctx, grid.Piece(span), send)
		if err != nil || parts[start] == nil {
			return false, err
		}
		for row := range parts[start].All() {
			rows.Append(row)
		}
		if rows.Size() > maxResultBytes {
			return false, failure
		}
		return false, nil
	}).halves(grid.Span, failure)
	if err != nil {
		return nil, err
	}
	return slice.Parts{start: new(finer.reduce(rows))}, nil
}

// finer reads a count of each client or of each sample, from which a statistic that does not merge follows exactly.
func (u rollup) finer() *finerRead {
	finer := u
	if finer.statistic = (statistic{kind: sampleHistogram}); u.statistic.kind == distinctClients {
		finer.groupBy, finer.statistic = append(slices.Clone(u.groupBy), event.ClientID), statistic{}
	}
	return &finerRead{finer.sliced(false), func(rows slice.Rows) (reduced slice.Rows) {
		type group struct {
			labels  tables.Row
			clients map[string]bool
			bars    []bar
		}
		totals, groups := newMerged(statistic{}), map[*mergedGroup]*group{}
		for row := range rows.All() {
			labels, counts := finer.split(row)
			sum := totals.groupOf(labels[:len(u.groupBy)])
			if sum.total = totals.add(sum.total, counts); groups[sum] == nil {
				groups[sum] = &group{labels: slices.Clone(labels[:len(u.groupBy)]), clients: map[string]bool{}}
			}
			switch own := groups[sum]; {
			case counts.counted == 0:
			case u.statistic.kind == samplePercentile:
				own.bars = append(own.bars, bar{counts.statistic, counts.counted})
			case labels[len(u.groupBy)] != nil:
				own.clients[string(labels[len(u.groupBy)])] = true
			}
		}
		for sum, own := range groups {
			value := int64(len(own.clients))
			if u.statistic.kind == samplePercentile {
				value = nearestRank(own.bars, u.statistic.percent)
			}
			row := own.labels
			for _, number := range []int64{sum.total.counted, sum.total.others, sum.total.flagged, value} {
				row = append(row, strconv.AppendInt(nil, number, 10))
			}
			reduced.Append(row)
		}
		return reduced
	}}
}
