package enginetest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/journal"
)

func TestASampleTriesEachTextOnTwoInputs(t *testing.T) {
	sample, rows := Sample{}, [][]journal.Cell{{}}
	first := journal.Entry{Statement: "SELECT 1768475400000 / 1000 WHERE t < '2026-01-15T11:10:00.5Z'", Snapshot: "a"}
	require.False(t, sample.skips(first))
	require.True(t, sample.skips(journal.Entry{Statement: "SELECT 1768475460000 / 1000 WHERE t < '2026-01-15T11:11:00Z'", Snapshot: "a"}))
	for _, other := range []journal.Entry{
		{Statement: first.Statement, Snapshot: "b"},
		{Statement: first.Statement, Snapshot: "a", Rows: rows},
		{Statement: "SELECT 1768475400000 / 60000 WHERE t < '2026-01-15T11:10:00Z'", Snapshot: "a"},
		{Statement: sqlgen.Bind("x")},
		{Statement: sqlgen.Bind("y")},
	} {
		require.False(t, sample.skips(other), other)
	}
	require.True(t, sample.skips(journal.Entry{Statement: first.Statement, Snapshot: "c"}))
	require.True(t, sample.skips(journal.Entry{Statement: sqlgen.Bind("z")}))
	require.False(t, Sample(nil).skips(first))
}
