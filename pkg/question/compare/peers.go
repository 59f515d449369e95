package compare

import (
	"context"
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
)

func (c *comparison) withPeers(ctx context.Context) error {
	many, err := c.readTotals(ctx)
	if err != nil {
		return err
	}
	var found ranked
	if many != nil {
		found, err = many.rankAmongPeers(ctx)
	} else {
		found, err = c.rankAmongPeers(ctx)
	}
	if err != nil {
		return err
	}
	if passOn(c.Run, c.spans...); found.untested < query.LeastSamples {
		c.Notify(answer.Warn(answer.NoBaseline, "There is no baseline: the time range has %s, and it takes %d to compare them.", answer.Plural(int64(found.untested), "group"), query.LeastSamples))
		found = ranked{tooFew: found.tooFew}
	}
	if present(c.Run, found); c.View != answer.Series || found.count == 0 {
		return nil
	}
	if err := rollup.CheckSize(found.count, c.buckets().Len(), 1); err != nil {
		return fmt.Errorf("a series against peers reads every group, whatever the limit, and totals do not need their series. %w", err)
	}
	return c.fillAmongPeers(ctx, many)
}

func (c *comparison) rankAmongPeers(ctx context.Context) (ranked, error) {
	var peers sample
	err := c.eachGroup(ctx, nil, func(_ []byte, totals []rollup.Reading) {
		if totals[0].Listed {
			peers.add(totals[0])
		}
	})
	if err != nil {
		return ranked{}, err
	}
	level, groups := peers.usual(query.LeastSamples), c.newRanker()
	err = c.eachGroup(ctx, nil, func(key []byte, totals []rollup.Reading) {
		if totals[0].TooFew {
			groups.tooFew++
		} else if totals[0].Listed {
			groups.add(key, level.judge(&c.Query, totals[0]), nil)
		}
	})
	return groups.ranked(), err
}

// fillAmongPeers judges each point of the groups that are shown by the level of all groups in its bucket.
func (c *comparison) fillAmongPeers(ctx context.Context, many *manyGroups) error {
	var peers [][]string
	err := c.eachGroup(ctx, many, func(key []byte, totals []rollup.Reading) {
		if totals[0].Listed {
			peers = append(peers, rollup.LabelsOf(key))
		}
	})
	if err == nil {
		err = rollup.SetTimes(c.Result, c.buckets(), len(c.Result.Groups))
	}
	if err != nil {
		return err
	}
	samples, shown := make([]sample, c.buckets().Len()), map[string][]rollup.Reading{}
	for bucket := range samples {
		samples[bucket].values = make([]float64, 0, len(peers))
	}
	for _, group := range c.Result.Groups {
		shown[rollup.KeyOf(group.Labels)] = nil
	}
	err = c.eachSeries(ctx, peers, many == nil, func(group int, curves [][]rollup.Reading) {
		for bucket, one := range curves[0] {
			samples[bucket].add(one)
		}
		key := rollup.KeyOf(peers[group])
		if _, isShown := shown[key]; isShown {
			shown[key] = curves[0]
		}
	})
	levels := make([]*usual, len(samples))
	for bucket := 0; bucket < len(samples) && err == nil; bucket++ {
		levels[bucket], err = samples[bucket].usual(query.LeastSamples), ctx.Err()
	}
	for i := 0; i < len(c.Result.Groups) && err == nil; i++ {
		group := &c.Result.Groups[i]
		group.Points = make([]*float64, len(levels))
		for bucket, own := range shown[rollup.KeyOf(group.Labels)] {
			group.Points[bucket] = levels[bucket].judge(&c.Query, own)
		}
	}
	return err
}
