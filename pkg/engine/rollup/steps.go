package rollup

import (
	"slices"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
)

// steps says how the rows of the spec's statement follow from tallies of fine steps of time. A statistic that does not
// add up needs a tally for each value.
func (s Spec) steps() *fetch.Steps {
	fine := s
	if !s.Statistic.addsUp() {
		fine = s.byValue()
	}
	return &fetch.Steps{Sliced: fine.plainSliced(), Reduce: func(rows []fetch.Repeated) []db.Row { return s.reduceSteps(fine, rows) }}
}

// stepGroup is one row of a statement in the making.
type stepGroup struct {
	labels db.Row
	tally  Tally
	bars   []bar
}

func (s Spec) reduceSteps(fine Spec, rows []fetch.Repeated) (reduced []db.Row) {
	byLabels, values := map[string]*stepGroup{}, &Groups{Statistic: s.Statistic, numbers: map[string]int64{}}
	for _, one := range rows {
		labels, counts := fine.decode(one.Row)
		var value []byte
		if !s.Statistic.addsUp() {
			labels, value = labels[:len(s.GroupBy)], labels[len(s.GroupBy)]
		}
		key := string(appendKey(nil, labels))
		if byLabels[key] == nil {
			byLabels[key] = &stepGroup{labels: labels}
		}
		group, counts := byLabels[key], fine.Statistic.times(counts, one.Copies)
		group.tally = fine.Statistic.Add(group.tally, counts)
		if next, counted := values.barOf(value, counts); counted {
			group.bars = append(group.bars, next)
		}
	}
	for _, group := range byLabels {
		reduced = append(reduced, s.encode(group))
	}
	return reduced
}

// encode is the reverse of decode.
func (s Spec) encode(group *stepGroup) db.Row {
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
