package rollup

import (
	"slices"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// steps says how the rows of the spec's statement follow from tallies of fine steps of time. A statistic that does not
// add up needs a tally for each value.
func (s Spec) steps() *fetch.Steps {
	fine := s
	if !s.Statistic.addsUp() {
		fine = s.byValue()
	}
	return &fetch.Steps{Sliced: fine.plainSliced(), Reduce: func(rows []fetch.Repeated) []tables.Row { return s.reduceSteps(fine, rows) }}
}

// stepGroup is one row of a statement in the making.
type stepGroup struct {
	labels tables.Row
	tally  Tally
	bars   []bar
}

func (s Spec) reduceSteps(fine Spec, rows []fetch.Repeated) (reduced []tables.Row) {
	byLabels, values := map[string]*stepGroup{}, &Groups{Statistic: s.Statistic, numbers: map[string]int64{}}
	for _, one := range rows {
		labels, counts := fine.decode(one.Row)
		kept := labels
		if !s.Statistic.addsUp() {
			kept = labels[:len(s.GroupBy)]
		}
		key := string(appendKey(nil, kept))
		if byLabels[key] == nil {
			byLabels[key] = &stepGroup{labels: kept}
		}
		group, counts := byLabels[key], fine.Statistic.times(counts, one.Copies)
		group.tally = fine.Statistic.Add(group.tally, counts)
		if value := labels[len(kept):]; len(value) > 0 && value[0] != nil && counts.Numerator > 0 {
			group.bars = append(group.bars, bar{values.numberOf(value[0]), counts.Numerator})
		}
	}
	for _, group := range byLabels {
		reduced = append(reduced, s.encode(group))
	}
	return reduced
}

// encode is the reverse of decode.
func (s Spec) encode(group *stepGroup) tables.Row {
	numbers := []int64{group.tally.Numerator, group.tally.Remainder, group.tally.NoticeCount}
	switch s.Statistic.kind {
	case histogram:
	case distinctValues:
		numbers = append(numbers, s.Statistic.of(group.bars))
	case samplePercentile:
		for _, percent := range s.percents() {
			numbers = append(numbers, Percentile(percent).of(group.bars))
		}
	default:
		numbers = append(numbers, group.tally.Statistic)
	}
	row := slices.Clone(group.labels)
	for _, number := range numbers {
		row = append(row, strconv.AppendInt(nil, number, 10))
	}
	return row
}
