package diagnose

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// The broker's own flapping detection has these defaults.
const (
	flappingWindow   = timegrid.Minute
	flappingConnects = 15
)

var _ = register(Finding{
	Code: "flapping", Title: "Flapping", Severity: event.Warning, rank: 210, reads: &connects, cause: duplicateClientID,
	Meaning: "The client connected 15 or more times in a minute.",
	advice: "Have the client wait longer after each failed connection, and see its disconnect reasons for why they end. " +
		"The broker's flapping_detect can ban such clients for a while.",
	inspect: func(c *connections) (int64, func() string) {
		opened := c.rowsWhere(state.Row.IsConnect)
		first, most := densest(opened, func(first, last state.Row) bool { return last.At()-first.At() < flappingWindow })
		if most < flappingConnects {
			return 0, nil
		}
		return int64(len(opened)), func() string {
			return fmt.Sprintf("It connected %d times in the minute from %s, and %d times in all.", most, answer.InUTC(opened[first].At()), len(opened))
		}
	},
})
