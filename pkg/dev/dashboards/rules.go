package dashboards

import (
	"fmt"
	"slices"
	"time"
)

// staleAfter is how long the table may go without a row.
const staleAfter = 5 * time.Minute

// offenders is the most alerts that a rule raises. Under a lower cap one client's trouble would end another's alert, and
// over this one Grafana Cloud's free plan fails the whole rule.
const offenders = 1000

// window is a query over the time from one age to another.
type window struct {
	query
	from, to time.Duration
}

func recent(q query) window { return window{q, 5 * time.Minute, 0} }

type rule struct {
	name, title, severity string
	// queries are $A, $B and so on in the condition.
	queries   []window
	condition string
	pending   time.Duration
	// watchesAudit marks the one rule that fires on no data and on errors.
	watchesAudit         bool
	paused               bool
	summary, description string
	// The alert links to a panel of this dashboard, and sets the variable, if there is one, to the label's value.
	board                  board
	panel, variable, label string
}

// A stalled writer takes rows away. A rule that counts bad rows can only fall silent then. One that reads missing rows
// as bad, or divides by a shrinking sample, also asks that the newest row be fresh.
func rules() []rule { return slices.Concat(fixedRules(), unusualRules(), templateRules()) }

func fixedRules() []rule {
	return []rule{
		{
			name: "subscriber-lost", title: "Subscriber lost", severity: "critical",
			queries: []window{recent(finding("subscriberLost").total("events", "clientid").top(offenders))}, condition: "$A >= 1", pending: 2 * time.Minute,
			summary:     "{{ $labels.clientid }} is no longer a live subscriber, and {{ $values.A.Value }} messages have since reached nobody",
			description: "It held its subscription for most of a day, and did not unsubscribe. Its messages are dropped, or wait in its session until that expires. The alert lasts until the topic has a subscriber again.",
			board:       client(), panel: "Findings", variable: "client", label: "clientid",
		},
		{
			name: "message-loss", title: "Message loss", severity: "critical",
			queries: []window{recent(losses.total("count", "clientid", "reason").top(offenders))}, condition: "$A >= 5", pending: time.Minute,
			summary:     "{{ $values.A.Value }} messages of {{ $labels.clientid }} were lost in 5 minutes ({{ $labels.reason }})",
			description: "The broker dropped messages that someone wanted. With queue_full, this client is too slow or has been away too long. Unrouted and intended drops are not counted.",
			board:       client(), panel: "Messages that may not have arrived", variable: "client", label: "clientid",
		},
		{
			name: "deny-rate", title: "Deny rate", severity: "warning",
			queries: []window{recent(denials.total("count", "clientid", "action").top(offenders))}, condition: "$A >= 10", pending: time.Minute,
			summary:     "{{ $labels.clientid }} was denied {{ $values.A.Value }} times in 5 minutes ({{ $labels.action }})",
			description: "The access rules keep refusing this client, and what it publishes is gone. If many clients fire at once, check the rules and their backend.",
			board:       client(), panel: "Findings", variable: "client", label: "clientid",
		},
		{
			name: "refused-logins", title: "Refused-login ratio", severity: "warning",
			queries:   []window{recent(refusals.total("ratio", "reason").atLeast(20)), recent(auditAge)},
			condition: "$A > 0.1 && $B < 120", pending: 2 * time.Minute,
			summary:     "{{ humanizePercentage $values.A.Value }} of logins were refused with {{ $labels.reason }}",
			description: "More than a tenth of at least 20 attempts in 5 minutes failed for one reason. Check for changed passwords, a ban, or an authentication backend that is down.",
			board:       access(), panel: "Refused logins by user",
		},
		{
			name: "password-guessing", title: "Password guessing", severity: "warning",
			queries:   []window{{finding("passwordGuessing").total("events", "username").top(offenders), time.Hour, 0}},
			condition: "$A >= 1", pending: time.Minute,
			summary:     "The password of {{ $labels.username }} was guessed at {{ $values.A.Value }} times in an hour",
			description: "Ten or more client ids or addresses that had never connected gave a bad password for this user. The finding says whether the user then logged in from a new address.",
			board:       overview(), panel: "Findings",
		},
		{
			name: "guessing-address", title: "Password guessing from one address", severity: "warning",
			// Attempts without an address would add up as if they came from one.
			queries:   []window{recent(refusals.where(where("class", "=", "credentials"), where("ip", "cidr", "0.0.0.0/0", "::/0")).total("count", "ip").top(offenders))},
			condition: "$A >= 10", pending: time.Minute,
			summary:     "{{ $values.A.Value }} logins with wrong credentials came from {{ $labels.ip }} in 5 minutes",
			description: "Many usernames or client ids mean guessing: ban the address. One of each is more likely a device with an old password.",
			board:       access(), panel: "Refused logins by user", variable: "address", label: "ip",
		},
		{
			name: "stalled-consumer", title: "Stalled consumer", severity: "critical",
			queries:   []window{recent(finding("notAcking").total("events", "subscriber").lookingBack(30 * 86_400).top(offenders))},
			condition: "$A >= 10", pending: time.Minute,
			summary:     "{{ $labels.subscriber }} left {{ $values.A.Value }} deliveries unacknowledged",
			description: "This subscriber got messages and did not acknowledge them within a minute. Once its in-flight window is full the broker queues the rest, and then drops them. The alert lasts until it acknowledges again or disconnects.",
			board:       client(), panel: "Messages that may not have arrived", variable: "client", label: "subscriber",
		},
		{
			name: "mass-disconnect", title: "Mass disconnect", severity: "critical",
			queries: []window{recent(finding("massDisconnect").total("events", "node"))}, condition: "$A >= 10", pending: time.Minute,
			summary:     "{{ $values.A.Value }} clients broke off from {{ $labels.node }} within 5 minutes",
			description: "A fifth or more of the clients that were online on this node lost their connection without saying goodbye. See whether they share a subnet or a reason. The alert lasts while as many are still offline.",
			board:       connections(), panel: "Disconnects",
		},
		{
			name: "duplicate-ids", title: "Duplicate client ids", severity: "warning",
			queries:   []window{{finding("duplicateClientId").total("events", "clientid").top(offenders), 10 * time.Minute, 0}},
			condition: "$A >= 1", pending: time.Minute,
			summary:     "Connections with the client id {{ $labels.clientid }} keep replacing each other",
			description: "Connections replaced each other in 10 minutes: 3 or more times from different addresses, or 10 from one. If several devices share the id, give each its own. If it is one device, stop it connecting while its old connection is up.",
			board:       client(), panel: "Sessions", variable: "client", label: "clientid",
		},
		{
			name: "fleet-quiet", title: "Fleet gone quiet", severity: "critical",
			queries:   []window{recent(finding("fleetQuiet").total("events").lookingBack(3 * 86_400)), recent(auditAge)},
			condition: "$A >= 1 && $B < 120",
			// After an outage the window takes this long to fill again.
			pending:     5 * time.Minute,
			summary:     "{{ $values.A.Value }} fewer clients are active than before, which is more than half",
			description: "Rows still arrive, so the audit works, but more than half of the fleet has stopped talking. Look for a site, a carrier or a broker node that is down.",
			board:       connections(), panel: "Connected but silent",
		},
		{
			name: "stale", title: "Audit stale", severity: "critical", watchesAudit: true,
			queries: []window{recent(auditAge)}, condition: fmt.Sprint("$A >= ", staleAfter.Seconds()), pending: 2 * time.Minute,
			summary:     "The audit table has had no new row for 5 minutes, or cannot be read",
			description: "The other EMQX Audit rules are blind until this ends. Run Save & test on the data source, then check the broker's connector and action. If both work, the whole fleet is silent.",
			board:       overview(), panel: "What the audit records",
		},
		{
			name: "blind", title: "Rule blind", severity: "warning",
			// It waits out the minute in which the rules recover after an outage.
			queries: []window{recent(blindRules.total("count", "rule").top(offenders))}, condition: "$A >= 1", pending: 5 * time.Minute,
			summary:     "The alert rule {{ $labels.rule }} cannot see: its query keeps failing",
			description: "Grafana shows that rule in its last state, and it cannot fire. Ask the question Alert health in Explore for the error. If the table does not record what the rule reads, record it or pause the rule.",
			board:       overview(), panel: "What the audit records",
		},
	}
}
