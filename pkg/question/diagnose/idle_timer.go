package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

const (
	shortestIdleTimer = 30 * timegrid.Second
	idleTimerPercent  = 5
	fewestBreaks      = 5
)

// cutFromOutside leaves out the reasons with which the broker itself gave up. Those have findings of their own.
var cutFromOutside = slices.DeleteFunc(event.CodesOf(event.Disconnected), func(reason string) bool {
	return event.ClassOf(event.Disconnected, reason) != event.Network || slices.Contains(event.KeepaliveTimeouts, reason) || slices.Contains(event.SendTimeouts, reason)
})

var idleTimer = register(Finding{
	Code: "idleTimer", Title: "Idle timer", Severity: event.Warning, rank: 260, reads: &endings, readsSilences: true,
	Meaning: "Most of the client's network disconnects, and 3 or more, followed a silence of one length: 30 s or more, within 5%. The broker's own timeouts do not count.",
	advice: "Have the client ask for a keepalive well below that time, or raise the idle timeout of the proxy, load balancer or NAT in its path. " +
		"If the device goes to sleep at that time, have it send DISCONNECT first. If it does ping, look for a watchdog, or a proxy's limit on a connection's age.",
	inspect: func(c *connections) (int64, func() string) {
		idle, breaks := c.idleBreaks()
		if idle == nil {
			return 0, nil
		}
		return int64(len(idle)), func() string {
			evidence := fmt.Sprintf("%d of its %d network disconnects followed a silence of %g to %g s. Likely a proxy or NAT closes idle connections.%s",
				len(idle), len(breaks), answer.Seconds(idle[0]), answer.Seconds(idle[len(idle)-1]), c.keepalive())
			if !c.seesTraffic {
				evidence += " The table shows no client's traffic in this time, so each session counts as silent."
			}
			return evidence
		}
	},
})

var _ = register(Finding{
	Code: "breaking", Title: "Breaking off", Severity: event.Warning, rank: 270, reads: &endings, readsSilences: true, cause: duplicateClientID,
	Meaning: "The client had 5 or more network disconnects that no idle timer or timeout of the broker's explains.",
	advice: "The broker sees only that the socket closed. Read the device's log for crashes, restarts and loss of power or signal, and that of any proxy in its path. " +
		"If it leaves on purpose, have it send DISCONNECT first. If many clients have this, the traits of disconnects show what they share.",
	inspect: func(c *connections) (int64, func() string) {
		idle, breaks := c.idleBreaks()
		count := len(breaks) - len(idle)
		if count < fewestBreaks {
			return 0, nil
		}
		return int64(count), func() string {
			if idle != nil {
				return fmt.Sprintf("Its connection broke %d times besides those that followed one length of silence.", count)
			}
			return fmt.Sprintf("Its connection broke %d times, the last at %s.", count, answer.InUTC(breaks[count-1].At()))
		}
	},
})

func isBreak(row state.Row) bool { return row.HasReason(cutFromOutside) }

// idleBreaks gives the client's breaks and, if an idle timer explains most of them, the sorted lengths of those silences.
func (c *connections) idleBreaks() (idle []int64, breaks []state.Row) {
	breaks = c.rowsWhere(isBreak)
	if len(breaks) < fewestRepeats || c.silences[string(c.Client())] == nil {
		return nil, breaks
	}
	own := c.silences[string(c.Client())]
	for _, row := range breaks {
		if length, isLong := own.fatal[row.At()]; isLong {
			idle = append(idle, length)
		}
	}
	slices.Sort(idle)
	first, most := densest(idle, isOneLength)
	if idle = idle[first : first+most]; most < fewestRepeats || 2*most <= len(breaks) {
		return nil, breaks
	}
	// No timer of that length lets longer silences pass.
	var survived int64
	for seconds, count := range own.survived {
		if seconds*timegrid.Second > idle[most-1] {
			survived += count
		}
	}
	// The broker would have cut off a client that was that silent, so it likely sent pings that the table lacks.
	hasPinged := !c.seesTraffic
	if connect := c.NewestConnect(); connect.Exists() {
		if keepalive, isKnown := connect.Number(event.Keepalive); isKnown {
			hasPinged = keepalive > 0 && idle[0] > keepalive*timegrid.Second*3/2
		}
	}
	if survived >= int64(most) || hasPinged && (5*most < 4*len(breaks) || !c.seesTraffic) {
		return nil, breaks
	}
	return idle, breaks
}

func isOneLength(shortest, longest int64) bool { return longest*100 <= shortest*(100+idleTimerPercent) }

// findSilences reads those of the clients that have enough breaks after long sessions for an idle timer.
func (r *search) findSilences(ctx context.Context, fleet *state.Fleet, c *connections) (err error) {
	clients, span := map[string]bool{}, r.Span
	err = fleet.EachChanged(ctx, func(client *state.History) {
		if c.History = client; len(client.Rows) < fewestRepeats {
			return
		}
		long, from := 0, span.From
		for i := range client.Sessions {
			if one := &client.Sessions[i]; one.Closed.Exists() && (!one.Began() || one.End-one.Start >= shortestIdleTimer) && isBreak(one.Closed) && c.isWanted(one.Closed) {
				long, from = long+1, min(from, max(one.Start, one.End-longestIdleTimer))
			}
		}
		if long >= fewestRepeats && 2*long > len(c.rowsWhere(isBreak)) {
			clients[string(client.Client())], span.From = true, from
		}
	})
	if err != nil || len(clients) == 0 {
		return err
	}
	probe := coverage.ProbeOf(&r.Run)
	if c.seesTraffic, err = probe.HasRowInRange(ctx, r.Reader.Is(traffic)); err != nil {
		return err
	}
	// A connect's row may be a little older than its session.
	c.silences, err = r.readSilences(ctx, slices.Collect(maps.Keys(clients)), span.Widened(timegrid.Second, 0))
	return cmp.Or(err, ctx.Err())
}

// longestIdleTimer bounds how far before the range traffic is read. Home routers forget a connection after about 2 hours.
const longestIdleTimer = 3 * timegrid.Hour
