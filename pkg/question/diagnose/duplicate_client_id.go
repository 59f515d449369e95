package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

const (
	takeoverWindow = 10 * timegrid.Minute
	// From one address a few takeovers are just reconnects.
	takeoversFromOneAddress = 10
)

var duplicateClientID = register(Finding{
	Code: "duplicateClientId", Title: "Duplicate client id", Severity: event.Critical, rank: 130, reads: &endings,
	Meaning: "The client was replaced by another with its id 3 or more times in 10 minutes, from 2 or more addresses, or 10 or more times from one.",
	advice: "If several devices share the id, give each one of its own, or set mqtt.use_username_as_clientid where usernames are unique. " +
		"If it is one device, stop it opening a new connection while the old one is up: look for a reconnect timer, a connect for each report, or a second client object.",
	inspect: inspectTakeovers,
})

func inspectTakeovers(c *connections) (_ int64, evidence func() string) {
	// A filter on one address picks the client. It must not hide the other addresses.
	var replaced []state.Row
	for _, row := range c.Rows {
		if row.IsTakeover() && c.span.Holds(row.At()) {
			replaced = append(replaced, row)
		}
	}
	if len(replaced) < fewestRepeats || !slices.ContainsFunc(replaced, c.isWanted) {
		return 0, nil
	}
	// Each window's addresses are counted as it slides, since a loop of takeovers has thousands of rows.
	addresses, left := map[string]int{}, 0
	var worst []state.Row
	for right, row := range replaced {
		addresses[string(row.IP())]++
		for ; row.At()-replaced[left].At() > takeoverWindow; left++ {
			if ip := string(replaced[left].IP()); addresses[ip] == 1 {
				delete(addresses, ip)
			} else {
				addresses[ip]--
			}
		}
		if count := right - left + 1; count > len(worst) && (count >= fewestRepeats && len(addresses) > 1 || count >= takeoversFromOneAddress) {
			worst = replaced[left : right+1]
		}
	}
	if worst == nil {
		return 0, nil
	}
	return int64(len(replaced)), func() string { return describeTakeovers(worst) }
}

func describeTakeovers(window []state.Row) string {
	addresses := make([]string, len(window))
	for i, row := range window {
		addresses[i] = string(row.IP())
	}
	if addresses = slices.Compact(slices.Sorted(slices.Values(addresses))); len(addresses) > 1 {
		return fmt.Sprintf("It was replaced %d times within 10 minutes, from %d addresses (%s). Likely several devices share this id, or one keeps changing its address.",
			len(window), len(addresses), answer.Listed(addresses))
	}
	return fmt.Sprintf("It was replaced %d times within 10 minutes, from one address (%s). "+
		"Likely several devices share this id behind one NAT or proxy, or one device replaces its own connection.", len(window), cmp.Or(addresses[0], "not recorded"))
}
