package diagnose

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var _ = register(Finding{
	Code: "keepaliveTimeouts", Title: "Keepalive timeouts", Severity: event.Warning, rank: 240, reads: &endings, cause: idleTimer,
	Meaning: "The broker cut the client off 3 or more times for staying silent past its keepalive.",
	advice: "If the device sleeps, have it send DISCONNECT first. Otherwise check that nothing blocks its network loop, so that it can ping. " +
		"On a slow link, have it ask for a longer keepalive, or raise mqtt.keepalive_multiplier.",
	inspect: inspectTimeouts("It timed out", event.KeepaliveTimeouts),
})

var _ = register(Finding{
	Code: "sendTimeouts", Title: "Send timeouts", Severity: event.Warning, rank: 250, reads: &endings,
	Meaning: "The broker cut the client off 3 or more times because it could not write to it.",
	advice:  "Have the client read its socket without pauses, subscribe to less, or share the load through a shared subscription. Check its link's bandwidth.",
	inspect: inspectTimeouts("The broker gave up writing to it", event.SendTimeouts),
})

func inspectTimeouts(what string, reasons []string) inspection {
	return func(c *connections) (int64, func() string) {
		timeouts := c.rowsWhere(func(row state.Row) bool { return row.HasReason(reasons) })
		if len(timeouts) < fewestRepeats {
			return 0, nil
		}
		return int64(len(timeouts)), func() string {
			return fmt.Sprintf("%s %d times, the last at %s.%s", what, len(timeouts), answer.InUTC(timeouts[len(timeouts)-1].At()), c.keepalive())
		}
	}
}
