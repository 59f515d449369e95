package rollup

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestTheEstimateOfMemoryIsNearWhatTheHeapShows(t *testing.T) {
	inUse := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for _, shape := range []struct{ groups, points, idLength int }{{30_000, 0, 40}, {30_000, 1, 40}, {1000, 100, 10}, {100, 0, 64_000}} {
		before := inUse()
		groups := NewGroups(Spec{Step: timegrid.Minute, Zone: time.UTC}, timegrid.Span{To: timegrid.Day})
		for i := range shape.groups {
			id := db.Row{fmt.Appendf(nil, "%0*d", shape.idLength, i)}
			for point := range max(shape.points, 1) {
				require.NoError(t, groups.addRow(int64(point)*timegrid.Minute, id, Tally{Numerator: 1}, true, shape.points > 0))
			}
		}
		measured := inUse() - before
		require.InEpsilon(t, measured, groups.bytes(), 0.4, "%+v", shape)
	}
}
