package diagnose

import (
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

const (
	shortestIdleTimer = 30 * timegrid.Second
	idleTimerPercent  = 5
)

// cutFromOutside leaves out the reasons with which the broker itself gave up. A device that sleeps has sessions of one length too.
var cutFromOutside = slices.DeleteFunc(event.CodesOf(event.Disconnected), func(reason string) bool {
	return event.ClassOf(event.Disconnected, reason) != event.Network || slices.Contains(event.KeepaliveTimeouts, reason) || slices.Contains(event.SendTimeouts, reason)
})

var idleTimer = register(Finding{
	Code: "idleTimer", Title: "Idle timer", Severity: event.Warning, rank: 260, reads: &endings,
	Meaning: "3 or more of the client's sessions ended in a network error, other than the broker's own timeouts, after the same time, of 30 s or more, within 5%.",
	advice: "Have the client ask for a keepalive well below that time, or raise the idle timeout of the proxy, load balancer or NAT in its path. " +
		"If the device goes to sleep at that time, have it send DISCONNECT first.",
	inspect: func(c *connections) (int64, func() string) {
		var lengths []int64
		for i := range c.Sessions {
			one := &c.Sessions[i]
			if one.Closed.Exists() && one.Began() && one.End-one.Start >= shortestIdleTimer && c.isWanted(one.Closed) && one.Closed.HasReason(cutFromOutside) {
				lengths = append(lengths, one.End-one.Start)
			}
		}
		slices.Sort(lengths)
		first, most := densest(lengths, func(shortest, longest int64) bool { return longest*100 <= shortest*(100+idleTimerPercent) })
		if most < fewestRepeats {
			return 0, nil
		}
		return int64(len(lengths)), func() string {
			return fmt.Sprintf("%d sessions ended in a network error after %g to %g s. Likely a proxy or NAT closes idle connections.%s",
				most, answer.Seconds(lengths[first]), answer.Seconds(lengths[first+most-1]), c.keepalive())
		}
	},
})
