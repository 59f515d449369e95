package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/presence"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

const (
	fewestRepeats = 3

	takeoverWindow = 10 * timegrid.Minute
	// From one address a few takeovers are just reconnects.
	takeoversFromOneAddress = 10
	// The broker's own flapping detection has these defaults.
	flappingWindow   = timegrid.Minute
	flappingConnects = 15

	shortestIdleTimer = 30 * timegrid.Second
	idleTimerPercent  = 5
)

var (
	connects = query.Question{
		Events:       event.Connected,
		Requirements: query.Requirements{Needs: []event.Field{event.ClientID}},
	}
	endings = query.Question{
		Events:       event.Connected,
		Requirements: query.Requirements{Needs: connects.Needs, Joins: event.Disconnected, JoinsNeed: []event.Field{event.Reason}},
	}
)

var duplicateClientID = Finding{
	Code: "duplicateClientId", Title: "Duplicate client id", Severity: event.Critical, reads: &endings,
	Meaning: "The client was replaced by another with its id 3 or more times in 10 minutes, from 2 or more addresses, or 10 or more times from one.",
	advice:  "Give each device a client id of its own, or set mqtt.use_username_as_clientid where usernames are unique. Until then they push each other off.",
	screen:  screenDuplicates,
	find: eachHistory(func(r *run, client *presence.History) (_ int64, evidence string) {
		// A filter on one address picks the client. It must not hide the other addresses.
		replaced := slices.DeleteFunc(slices.Clone(client.Rows), func(row presence.Connection) bool { return !r.Span.Holds(row.At) || row.Class() != event.Replaced })
		if !slices.ContainsFunc(replaced, func(row presence.Connection) bool { return row.Wanted }) {
			return 0, ""
		}
		// Each window's addresses are counted as it slides, since a loop of takeovers has thousands of rows.
		addresses, left, most := map[string]int{}, 0, 0
		for right, row := range replaced {
			addresses[row.IP()]++
			for ; row.At-replaced[left].At > takeoverWindow; left++ {
				if ip := replaced[left].IP(); addresses[ip] == 1 {
					delete(addresses, ip)
				} else {
					addresses[ip]--
				}
			}
			switch count := right - left + 1; {
			case count <= most:
			case count >= fewestRepeats && len(addresses) > 1:
				most, evidence = count, fmt.Sprintf("It was replaced %d times within 10 minutes, from %d addresses (%s). Likely several devices share this id.",
					count, len(addresses), answer.Listed(slices.Sorted(maps.Keys(addresses))))
			case count >= takeoversFromOneAddress:
				most, evidence = count, fmt.Sprintf("It was replaced %d times within 10 minutes, from one address (%s). "+
					"Likely several devices share this id behind one NAT or proxy, or one program opens it twice.", count, cmp.Or(row.IP(), "not recorded"))
			}
		}
		return int64(len(replaced)), evidence
	}),
}

var flapping = Finding{
	Code: "flapping", Title: "Flapping", Severity: event.Warning, reads: &connects, cause: &duplicateClientID,
	Meaning: "The client connected 15 or more times in a minute.",
	advice:  "Have the client wait longer after each failed connection, and see its disconnect reasons for why they end. The broker's flapping_detect can ban such clients for a while.",
	screen:  screenFlapping,
	find: eachHistory(func(r *run, client *presence.History) (int64, string) {
		opened := r.rowsInRange(client, func(row presence.Connection) bool { return row.IsConnect })
		first, most := densest(opened, func(first, last presence.Connection) bool { return last.At-first.At < flappingWindow })
		if most < flappingConnects {
			return 0, ""
		}
		return int64(len(opened)), fmt.Sprintf("It connected %d times in the minute from %s, and %d times in all.", most, answer.InUTC(opened[first].At), len(opened))
	}),
}

var keepaliveTimeouts = Finding{
	Code: "keepaliveTimeouts", Title: "Keepalive timeouts", Severity: event.Warning, reads: &endings, cause: &idleTimer,
	Meaning: "The broker cut the client off 3 or more times for staying silent past its keepalive.",
	advice: "If the device sleeps, have it send DISCONNECT first. Otherwise check that nothing blocks its network loop, so that it can ping. " +
		"On a slow link, have it ask for a longer keepalive, or raise mqtt.keepalive_multiplier.",
	find: findTimeouts("It timed out", event.KeepaliveTimeouts), screen: screenTimeouts(event.KeepaliveTimeouts),
}

var sendTimeouts = Finding{
	Code: "sendTimeouts", Title: "Send timeouts", Severity: event.Warning, reads: &endings,
	Meaning: "The broker cut the client off 3 or more times because it could not write to it.",
	advice:  "Have the client read its socket without pauses, subscribe to less, or share the load through a shared subscription. Check its link's bandwidth.",
	find:    findTimeouts("The broker gave up writing to it", event.SendTimeouts), screen: screenTimeouts(event.SendTimeouts),
}

func findTimeouts(what string, reasons []string) func(context.Context, *run) ([]suspect, error) {
	return eachHistory(func(r *run, client *presence.History) (int64, string) {
		timeouts := r.rowsInRange(client, func(row presence.Connection) bool { return slices.Contains(reasons, row.Reason) })
		if len(timeouts) < fewestRepeats {
			return 0, ""
		}
		return int64(len(timeouts)), fmt.Sprintf("%s %d times, the last at %s.%s", what, len(timeouts), answer.InUTC(timeouts[len(timeouts)-1].At), keepaliveOf(client))
	})
}

var idleTimer = Finding{
	Code: "idleTimer", Title: "Idle timer", Severity: event.Warning, reads: &endings,
	Meaning: "3 or more of the client's sessions ended in a network error, other than the broker's own timeouts, after the same time, of 30 s or more, within 5%.",
	advice:  "Have the client ask for a keepalive well below that time, or raise the idle timeout of the proxy, load balancer or NAT in its path. If the device goes to sleep at that time, have it send DISCONNECT first.",
	screen:  screenIdleTimers,
	find: eachHistory(func(r *run, client *presence.History) (int64, string) {
		var lengths []int64
		for _, one := range client.Sessions() {
			if closed := one.Closed; closed != nil && one.Began() && closed.Wanted && r.Span.Holds(closed.At) && cutFromOutside(*closed) && closed.At-one.Opened.At >= shortestIdleTimer {
				lengths = append(lengths, closed.At-one.Opened.At)
			}
		}
		slices.Sort(lengths)
		first, most := densest(lengths, func(shortest, longest int64) bool { return longest*100 <= shortest*(100+idleTimerPercent) })
		if most < fewestRepeats {
			return 0, ""
		}
		return int64(len(lengths)), fmt.Sprintf("%d sessions ended in a network error after %g to %g s. Likely a proxy or NAT closes idle connections.%s",
			most, answer.Seconds(lengths[first]), answer.Seconds(lengths[first+most-1]), keepaliveOf(client))
	}),
}

// brokersTimeouts are where the broker itself gave up. A device that sleeps has sessions of one length too.
var brokersTimeouts = slices.Concat(event.KeepaliveTimeouts, event.SendTimeouts)

func cutFromOutside(closed presence.Connection) bool {
	return closed.Class() == event.Network && !slices.Contains(brokersTimeouts, closed.Reason)
}

// eachHistory makes a finding of a test of one client's connections, which gives no evidence if it finds nothing.
func eachHistory(test func(*run, *presence.History) (weight int64, evidence string)) func(context.Context, *run) ([]suspect, error) {
	return func(ctx context.Context, r *run) (found []suspect, err error) {
		if r.connections == nil {
			r.connections, r.connectionsErr = presence.ReadConnections(ctx, &r.Run, r.most)
		}
		if r.connectionsErr != nil {
			return nil, r.connectionsErr
		}
		for _, client := range r.connections {
			if weight, evidence := test(r, client); evidence != "" {
				found = append(found, suspect{client: client.Client, weight: weight, evidence: evidence})
			}
		}
		return found, nil
	}
}

func (r *run) rowsInRange(client *presence.History, test func(presence.Connection) bool) (rows []presence.Connection) {
	for _, row := range client.Rows {
		if row.Wanted && r.Span.Holds(row.At) && test(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// densest finds the longest run of sorted items whose ends are close.
func densest[T any](sorted []T, near func(first, last T) bool) (first, length int) {
	left := 0
	for right, item := range sorted {
		for !near(sorted[left], item) {
			left++
		}
		if right-left+1 > length {
			first, length = left, right-left+1
		}
	}
	return first, length
}

func keepaliveOf(client *presence.History) string {
	for _, row := range slices.Backward(client.Rows) {
		if row.IsConnect && row.Keepalive >= 0 {
			return fmt.Sprintf(" Its keepalive is %d s.", row.Keepalive)
		}
	}
	return ""
}
