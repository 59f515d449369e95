package fetch

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestNoChangeIsLostHoweverManyThereAre(t *testing.T) {
	const minutes = 5000
	random, changedAt := rand.New(rand.NewPCG(5, 6)), map[int64]int64{}
	minute := func(i int64) timegrid.Span {
		return timegrid.Span{From: i * timegrid.Minute, To: (i + 1) * timegrid.Minute}
	}
	var changes Changes
	for range 4 * mostChanges {
		i, before := random.Int64N(minutes), changes.Latest()
		changes = changes.With(minute(i))
		require.Greater(t, changes.Revision(minute(i)), before)
		changedAt[i] = changes.Latest()
	}
	require.Len(t, changes, mostChanges)
	for i, revision := range changedAt {
		require.GreaterOrEqual(t, changes.Revision(minute(i)), revision)
	}
	require.Zero(t, changes.Revision(minute(minutes)), "other time keeps its revision")
}
