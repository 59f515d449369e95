package rollup

import (
	"bytes"
	"cmp"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
	"github.com/mqttaudit/emqx-audit/pkg/engine/topk"
)

// Tallies adds up totals by group, for a question that counts in the plugin. A group takes a fifth of the memory that it
// would in Groups, so there can be one for each client of a fleet. The zero value is ready for use.
type Tallies struct {
	// Statistic must be one that adds up.
	Statistic Statistic

	keys intern.Table
	// totals are by the keys' numbers, less 1.
	totals []Tally
	// The key before this one had the index last.
	key, before []byte
	last        int
}

// Add adds to the group of a row's cells.
func (t *Tallies) Add(cells db.Row, part Tally) {
	t.key, t.before = AppendKey(t.before[:0], cells), t.key
	t.add(part)
}

// AddByKey takes what KeyOf gives.
func (t *Tallies) AddByKey(key []byte, part Tally) {
	t.key, t.before = t.before[:0], t.key
	t.key = append(t.key, key...)
	t.add(part)
}

func (t *Tallies) add(part Tally) {
	if t.totals == nil || !bytes.Equal(t.key, t.before) {
		if t.key == nil {
			t.key = []byte{} // nil has no number.
		}
		if t.last = int(t.keys.Number(t.key)) - 1; t.last == len(t.totals) {
			t.totals = append(t.totals, Tally{})
		}
	}
	t.totals[t.last] = t.Statistic.Add(t.totals[t.last], part)
}

// PickWorst puts the worst of some tallies into groups that have none. The ranking must stand alone.
func (r Ranking) PickWorst(t *Tallies, into *Groups) {
	type candidate struct {
		number uint32
		harm   float64
	}
	worst := topk.New(r.Limit, func(a, b *candidate) int {
		if a.harm != b.harm {
			return cmp.Compare(b.harm, a.harm)
		}
		return bytes.Compare(t.keys.Text(a.number), t.keys.Text(b.number))
	})
	all := &ranked{}
	for i, total := range t.totals {
		all.all = t.Statistic.Add(all.all, total)
		switch value := r.Measure.value(total, total, r.passed(into.Span)); {
		case len(into.GroupBy) == 0:
			into.Of().Total = total
		case !r.shows(value), !r.Keeps(value):
		case total.Whole() < r.MinSamples:
			all.tooFew++
		case r.LowestFirst():
			worst.Add(candidate{uint32(i + 1), -*value})
		default:
			worst.Add(candidate{uint32(i + 1), *value})
		}
	}
	all.count, into.ranked = worst.Count(), all
	for _, one := range worst.First() {
		into.Of(LabelsOf(t.keys.Text(one.number))...).Total = t.totals[one.number-1]
	}
}

// PickNamed puts the tallies that have some labels into groups that have none.
func (t *Tallies) PickNamed(named [][]string, into *Groups) {
	for _, labels := range named {
		if number := t.keys.Find([]byte(KeyOf(labels))); number > 0 {
			into.Of(labels...).Total = t.totals[number-1]
		}
	}
}

// Lend lets the Readings of some groups that have none give the totals of all the tallies.
func (t *Tallies) Lend(to *Groups) {
	to.tallies, to.ranked = t, &ranked{}
	for _, total := range t.totals {
		to.ranked.all = t.Statistic.Add(to.ranked.all, total)
	}
}
