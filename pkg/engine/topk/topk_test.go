package topk_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/topk"
)

type item struct {
	key         int
	isCompleted bool
}

func byKey(a, b *item) int { return cmp.Compare(a.key, b.key) }

func TestAListKeepsWhatAFullSortPutsFirst(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		// Few different keys make ties, and a trend makes every item, or none, displace another.
		limit, keys, trend := random.IntN(12), 1+random.IntN(200), 10*(random.IntN(3)-1)
		list, all := topk.New(limit, byKey), []item{}
		check := func() {
			slices.SortFunc(all, func(a, b item) int { return a.key - b.key })
			require.Equal(t, all[:min(limit, len(all))], list.First(), "seed %d", seed)
			require.Equal(t, len(all), list.Count(), "seed %d", seed)
		}
		for i := range random.IntN(150) {
			key := random.IntN(keys) + trend*i
			if kept := list.Add(item{key: key}); kept != nil {
				kept.isCompleted = true
			}
			if all = append(all, item{key, true}); random.IntN(40) == 0 {
				check()
			}
		}
		check()
	}
}

func TestAListTurnsAwayWhatCannotBeFirst(t *testing.T) {
	const limit = 5
	list, taken := topk.New(limit, byKey), 0
	for key := range 1000 {
		if list.Add(item{key: key}) != nil {
			taken++
		}
	}
	require.LessOrEqual(t, taken, 2*limit)
}
