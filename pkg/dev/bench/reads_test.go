package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// A gap would make the floor too low, and an overlap too high.
func TestOneReadCoversTheHistoryOnce(t *testing.T) {
	const end = 100*timegrid.Day + 5*timegrid.Hour
	for _, name := range fleetNames {
		made := Options{Devices: fleet.Million, Day: 24 * time.Hour}.fleetOf(name, end)
		parts, length := partsOf(made, end), int64(0)
		for _, part := range parts {
			length += part.Length()
		}
		require.Equal(t, []timegrid.Span{{From: made.Start, To: end}}, timegrid.Union(parts, 0), name)
		require.Equal(t, end-made.Start, length, name)
	}
}
