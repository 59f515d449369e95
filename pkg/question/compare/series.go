package compare

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// So many points are read of one span at a time, and held of all spans together.
const (
	pointsRead = 400_000
	pointsHeld = 2_500_000
)

func (c *comparison) buckets() timegrid.Buckets { return c.spans[0].runs[0] }

// eachSeries hands over some of the groups with their readings, by span and then by bucket. Those in the buckets that a
// span does not reach are undefined. areAll is set if there are no other groups.
func (c *comparison) eachSeries(ctx context.Context, groups [][]string, areAll bool, visit func(group int, curves [][]rollup.Reading)) error {
	points, done := c.buckets().Len(), 0
	if err := rollup.CheckSize(len(groups), points, c.nominalSpans()); err != nil {
		return err
	}
	for batch := range slices.Chunk(groups, max(min(pointsRead, pointsHeld/len(c.spans))/max(points, 1), 1)) {
		curves := make([][][]rollup.Reading, len(batch))
		for i := range curves {
			curves[i] = make([][]rollup.Reading, len(c.spans))
		}
		for _, place := range c.readingOrder() {
			read, err := c.readCurves(ctx, c.spans[place], batch, areAll && len(batch) == len(groups))
			if err != nil {
				return err
			}
			for i, curve := range read {
				curves[i][place] = append(curve, make([]rollup.Reading, points-len(curve))...)
			}
		}
		for i := 0; i < len(curves) && ctx.Err() == nil; i, done = i+1, done+1 {
			visit(done, curves[i])
		}
	}
	return ctx.Err()
}

func (c *comparison) readCurves(ctx context.Context, of *span, groups [][]string, areAll bool) ([][]rollup.Reading, error) {
	if of.curve != nil {
		return [][]rollup.Reading{of.curve}, nil
	}
	curves := make([][]rollup.Reading, len(groups))
	for i := range curves {
		curves[i] = make([]rollup.Reading, 0, c.buckets().Len())
	}
	for _, run := range of.runs {
		part := &query.Collection{Span: of.Span, Buckets: &run}
		// A count of all groups shares its cached slices with other queries.
		if len(c.GroupBy) > 0 && (!areAll || of.spec == nil) {
			part.Only = groups
		}
		if err := c.Collect(ctx, part); err != nil || part.Readings == nil {
			return curves, err
		}
		for i, labels := range groups {
			var err error
			if curves[i], err = part.Readings.AppendCurve(curves[i], labels); err != nil {
				return nil, err
			}
		}
	}
	return curves, nil
}
