package diagnose

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/presence"
)

func TestFlappingTakesFifteenConnectsWithinAMinute(t *testing.T) {
	connects := func(id string, count int, gap int64) *presence.History {
		history := &presence.History{Client: id, Rows: make([]presence.Connection, count)}
		for i := range history.Rows {
			history.Rows[i].At, history.Rows[i].IsConnect, history.Rows[i].Wanted = int64(i)*gap, true, true
		}
		return history
	}
	r := &run{connections: presence.Histories{"few": connects("few", 14, 1), "slow": connects("slow", 99, 4286), "flaps": connects("flaps", 20, 4285)}}
	r.Span = timegrid.Span{To: timegrid.Hour}
	found, err := flapping.find(t.Context(), r)
	require.NoError(t, err)
	require.Equal(t, []suspect{{client: "flaps", weight: 20, evidence: "It connected 15 times in the minute from 1970-01-01 00:00:00 UTC, and 20 times in all."}}, found)
}
