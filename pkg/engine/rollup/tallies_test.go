package rollup_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// awkwardCells are those that a key could mix up, or put out of order.
var awkwardCells = []struct {
	cell  []byte
	label string
}{
	{nil, "(none)"},
	{[]byte("(none)"), `"(none)"`},
	{[]byte{}, ""},
	{[]byte("a"), "a"},
	{[]byte("a\x00"), "a\x00"},
	{[]byte("a\x00\x01"), "a\x00\x01"},
	{[]byte("a\x00\xff"), "a\x00\xff"},
	{[]byte("ab"), "ab"},
	{[]byte("b("), "b("},
}

// fillTallies adds random rows, and gives their sums by labels.
func fillTallies(random *rand.Rand, fields int, into *rollup.Tallies) (sums []*rollup.Group, all rollup.Tally) {
	for range 1 + random.IntN(120) {
		var cells db.Row
		var labels []string
		for range fields {
			one := awkwardCells[random.IntN(len(awkwardCells))]
			cells, labels = append(cells, one.cell), append(labels, one.label)
		}
		part := rollup.Tally{Numerator: random.Int64N(3), Remainder: random.Int64N(3)}
		into.Add(cells, part)
		index := slices.IndexFunc(sums, func(sum *rollup.Group) bool { return slices.Equal(sum.Labels, labels) })
		if index < 0 {
			index, sums = len(sums), append(sums, &rollup.Group{Labels: labels})
		}
		for _, sum := range []*rollup.Tally{&sums[index].Total, &all} {
			sum.Numerator, sum.Remainder = sum.Numerator+part.Numerator, sum.Remainder+part.Remainder
		}
	}
	return sums, all
}

func TestTheWorstTalliesAreThoseThatAFullSortPutsFirst(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		fields, ranking := 1+random.IntN(2), rollup.Ranking{Limit: 1 + random.IntN(12)}
		isListed := func(sum rollup.Tally) bool { return sum.Numerator > 0 }
		harm := func(sum rollup.Tally) float64 { return float64(sum.Numerator) }
		if seed%2 == 1 {
			ranking.Measure, ranking.MinSamples = rollup.Measure{Per: rollup.PerWhole, LowIsBad: true}, random.Int64N(6)
			isListed = func(sum rollup.Tally) bool { return sum.Whole() > 0 }
			harm = func(sum rollup.Tally) float64 { return -float64(sum.Numerator) / float64(sum.Whole()) }
		}
		var tallies rollup.Tallies
		want, all := fillTallies(random, fields, &tallies)
		want = slices.DeleteFunc(want, func(sum *rollup.Group) bool { return !isListed(sum.Total) })
		listed := len(want)
		want = slices.DeleteFunc(want, func(sum *rollup.Group) bool { return sum.Total.Whole() < ranking.MinSamples })
		slices.SortFunc(want, func(a, b *rollup.Group) int {
			return cmp.Or(cmp.Compare(harm(b.Total), harm(a.Total)), slices.Compare(a.Labels, b.Labels))
		})

		groups := rollup.NewGroups(rollup.Spec{GroupBy: []event.Field{event.ClientID, event.Topic}[:fields]}, timegrid.Span{To: timegrid.Hour})
		ranking.PickWorst(&tallies, groups)
		worst, count := ranking.Worst(groups)
		require.Equal(t, want[:min(len(want), ranking.Limit)], append([]*rollup.Group{}, worst...), "seed %d", seed)
		require.Equal(t, len(want), count, "seed %d", seed)
		require.Equal(t, all, groups.All(), "seed %d", seed)

		var result answer.Result
		require.NoError(t, ranking.Present(&result, groups, nil))
		if tooFew := listed - len(want); tooFew > 0 {
			require.Contains(t, result.Notices[0].Text, fmt.Sprintf("samples (%d)", tooFew), "seed %d", seed)
		}
	}
}

func TestUngroupedTalliesAreOneSum(t *testing.T) {
	var tallies rollup.Tallies
	_, all := fillTallies(rand.New(rand.NewPCG(1, 1)), 0, &tallies)
	groups := rollup.NewGroups(rollup.Spec{}, timegrid.Span{To: timegrid.Hour})
	rollup.Ranking{Limit: 1}.PickWorst(&tallies, groups)
	require.Equal(t, []*rollup.Group{{Total: all}}, slices.Collect(groups.Each()))
}
