package bench

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
)

func TestALoadWithAFailedPanelGetsNoRatio(t *testing.T) {
	floor := load{took: 2 * time.Second}
	whole, failed := load{took: 3 * time.Second, errs: []error{nil, nil}}, load{took: 2 * time.Second, errs: []error{nil, errTimedOut}}
	require.Equal(t, "1.50 (1.50 to 1.50)", spread([]pair{{whole, floor}}, timesTheirs))
	require.Equal(t, "none", spread([]pair{{whole, floor}, {failed, floor}}, timesTheirs))
	require.Equal(t, "none", spread([]pair{{whole, failed}}, timesTheirs))
}

func TestTheBenchmarkWaitsForAbandonedStatements(t *testing.T) {
	left := 3
	busy := database{running: func(context.Context) (int, error) { left--; return left, nil }}
	require.NoError(t, busy.awaitIdle(t.Context()))
	require.Zero(t, left)
}

func TestTheDefaultTableHasTheRecommendedKeyAndIndexes(t *testing.T) {
	t.Setenv("GREPTIME_BIN", "")
	options, err := OptionsFromEnvironment("")
	require.NoError(t, err)
	loaded, recommended := options.Table.apply(fullLink).Table, recording.RecommendedTable()
	require.Equal(t, recommended.Key, loaded.Key)
	require.Subset(t, recommended.Columns, loaded.Columns)

	t.Setenv("BENCH_TABLE", "article")
	options, err = OptionsFromEnvironment("")
	require.NoError(t, err)
	require.Equal(t, recording.FullLinkTable(), options.Table.apply(fullLink).Table)
}
