package rollup

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// Percentiles and distinct counts do not add up, but counts of each whole millisecond or of each value do. Either
// statistic follows exactly from such a histogram.

const (
	// mostBars bounds the counts that one query holds.
	mostBars = 2_000_000
	// manyBars is how many a bucket has before those of one value are merged.
	manyBars = 256
)

// bar is how often one value came up in one slice.
type bar struct{ value, count int64 }

func (s Spec) byValue() Spec {
	s.Statistic = Statistic{kind: histogram, Field: s.Statistic.Field}
	return s
}

func (p planner) histogram(grid timegrid.Grid, inHalves bool) Read {
	finer := p.byValue()
	sliced := finer.sliced()
	sliced.InHalves = inHalves
	return Read{sliced, []timegrid.Grid{grid}, func(groups *Groups, start int64, row db.Row) error {
		labels, counts := finer.decode(row)
		return groups.addHistogramRow(start, labels, counts)
	}}
}

// addHistogramRow takes a group's labels, and then the value.
func (g *Groups) addHistogramRow(start int64, cells db.Row, counts Tally) error {
	labels := cells[:len(g.GroupBy)]
	if one, counted := g.barOf(cells[len(labels)], counts); counted && g.wants(labels) {
		if err := g.addBar(g.ofCells(labels), start, one); err != nil {
			return err
		}
	}
	return g.addRow(start, labels, counts, true, g.isSeries())
}

// barOf is that of a histogram's row, unless the row has no value or nothing in its numerator.
func (g *Groups) barOf(value []byte, counts Tally) (_ bar, counted bool) {
	if value == nil || counts.Numerator == 0 {
		return bar{}, false
	}
	return bar{g.numberOf(value), counts.Numerator}, true
}

// numberOf is a sample itself, or a number that stands for a value of a distinct count.
func (g *Groups) numberOf(counted []byte) int64 {
	if g.kind != distinctValues {
		return db.Row{counted}.Int(0)
	}
	if g.numbers[string(counted)] == 0 {
		g.numbers[string(counted)] = int64(len(g.numbers)) + 1
	}
	return g.numbers[string(counted)]
}

func (g *Groups) addBar(group *Group, start int64, one bar) error {
	if g.barCount++; g.barCount > mostBars {
		return fmt.Errorf("%w (over %d different values): add a filter, group by fewer fields, or shorten the time range", fetch.ErrTooManyRows, mostBars)
	}
	if group.bars == nil {
		group.bars = map[int][]bar{}
	}
	bucket := g.Buckets.Index(start)
	bars := group.bars[bucket]
	bars = append(bars, one)
	if count := len(bars); count == cap(bars) && count >= manyBars {
		bars = merged(bars)
		bars, g.barCount = slices.Grow(bars, len(bars)), g.barCount-count+len(bars)
	}
	group.bars[bucket] = bars
	return nil
}

// merged has one bar for each value, in order.
func merged(bars []bar) []bar {
	slices.SortFunc(bars, func(a, b bar) int { return cmp.Compare(a.value, b.value) })
	kept := bars[:0]
	for _, one := range bars {
		if last := len(kept) - 1; last >= 0 && kept[last].value == one.value {
			kept[last].count += one.count
		} else {
			kept = append(kept, one)
		}
	}
	return kept
}

// AddItem is for a question that works its rows out in the plugin. It adds one, with its sample if it is in the numerator
// of a percentile. Finish must follow the last.
func (g *Groups) AddItem(at int64, labels db.Row, counts Tally, sample int64) error {
	if g.kind == samplePercentile && counts.Numerator > 0 {
		if err := g.addBar(g.ofCells(labels), at, bar{sample, counts.Numerator}); err != nil {
			return err
		}
	}
	return g.addRow(at, labels, counts, true, g.isSeries())
}

// Finish works out the statistic of each group and bucket that has a histogram.
func (g *Groups) Finish() {
	for group := range g.Each() {
		var all []bar
		for bucket, bars := range group.bars {
			if all = append(all, bars...); g.isSeries() {
				g.AddToBucket(group, bucket, Tally{Statistic: g.ofBars(bars)})
			}
		}
		group.Total.Statistic, group.bars = group.Total.Statistic+g.ofBars(all), nil
	}
}

// ofBars is 0 for no bars.
func (s Statistic) ofBars(bars []bar) int64 {
	if bars = merged(bars); s.kind == distinctValues {
		return int64(len(bars))
	}
	var all, reached int64
	for _, one := range bars {
		all += one.count
	}
	for _, one := range bars {
		if reached += one.count; reached*100 >= all*int64(s.percent) {
			return one.value
		}
	}
	return 0
}
