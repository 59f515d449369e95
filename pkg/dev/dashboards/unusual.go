package dashboards

import (
	"strings"
	"time"
)

// moreThanUsual wants two thirds more than usual in 3 minutes, which is long enough to even out a small count's ups and
// downs. Two short bursts could keep that true for the whole wait, so the last 2 minutes must also be a quarter over.
// The usual count is that of 15 minutes, which is steadier than that of 3.
func moreThanUsual(name string, a activity, description string) rule {
	counts := a.query.total("count")
	return rule{
		name: name, title: "Unusual " + strings.ToLower(a.name), severity: "warning",
		queries:   []window{{counts, 3 * time.Minute, 0}, {counts, 2 * time.Minute, 0}, {counts.against("expected"), 15 * time.Minute, 0}},
		condition: "$A >= 20 && $A >= $C / 3 - 2 && $B >= 10 && $B >= $C / 6", pending: 7 * time.Minute,
		summary:     a.name + ": {{ $values.A.Value }} in 3 minutes, where {{ $values.C.Value }} in 15 is usual at this time",
		description: description + " The Incident dashboard shows what the affected clients have in common.",
		board:       incident(), panel: a.name,
	}
}

// unusualRules compare with earlier days, and have no data until three of those have rows.
func unusualRules() []rule {
	counts, slowest := publishes.total("count"), latency.ofStage("known").total("p95")
	return []rule{
		moreThanUsual("unusual-losses", lossActivity, "The broker has dropped far more wanted messages than usual for 7 minutes."),
		moreThanUsual("unusual-denials", denialActivity, "The access rules have refused far more than usual for 7 minutes."),
		moreThanUsual("unusual-refusals", refusalActivity, "Far more logins than usual have been refused for 7 minutes."),
		moreThanUsual("unusual-breaks", breakActivity, "Far more connections than usual have ended without a goodbye for 7 minutes."),
		{
			name: "few-publishes", title: "Unusually few publishes", severity: "warning",
			// After an outage of the audit, $C is back to normal before the wait is over.
			queries: []window{
				{counts.against("change"), 7 * time.Minute, 0}, {counts.against("score"), 7 * time.Minute, 0}, {counts.against("change"), 2 * time.Minute, 0}, recent(auditAge),
			},
			condition: "$A < 0.65 && $B < -3 && $C < 0.8 && $D < 120", pending: 2 * time.Minute,
			summary:     "The fleet publishes {{ humanizePercentage $values.A.Value }} of what is usual at this time",
			description: "Rows still arrive, so the audit works, but a third or more of the usual messages do not. The Incident dashboard shows who has gone quiet.",
			board:       incident(), panel: "Gone quiet",
		},
		{
			name: "flood", title: "Client floods", severity: "warning",
			// A back end that always sends most is a part of the usual. A burst leaves the 2 minutes before the wait is over.
			queries:   []window{{publishes.total("count", "clientid").having(">=", 60).top(offenders), 2 * time.Minute, 0}, {counts.against("expected"), 10 * time.Minute, 0}},
			condition: "$A >= $B * 0.4", pending: 5 * time.Minute,
			summary:     "{{ $labels.clientid }} published {{ $values.A.Value }} messages in 2 minutes, where the whole fleet usually has {{ $values.B.Value }} in 10",
			description: "For 5 minutes, this client alone has published at least twice as much as the whole fleet usually does at this time. Look for a loop in its firmware, and limit or ban it on the broker.",
			board:       client(), panel: "Messages", variable: "client", label: "clientid",
		},
		{
			name: "slow-delivery", title: "Slow delivery", severity: "warning",
			// One backlog leaves the window before the wait is over. With 40 deliveries, it takes three slow ones.
			queries:   []window{{slowest, 6 * time.Minute, 0}, {slowest.against("expected"), 30 * time.Minute, 0}, {acks.total("acked"), 6 * time.Minute, 0}},
			condition: "$A >= 10000 && $A >= $B * 4 && $C >= 40", pending: 7 * time.Minute,
			summary:     "One delivery in 20 takes {{ $values.A.Value }} ms or more, where {{ $values.B.Value }} ms is usual at this time",
			description: "For 7 minutes, the p95 from the broker's receiving a message to its ack has been at least 10 seconds, and four times the usual. Look for a subscriber that has fallen behind, or an overloaded node.",
			board:       delivery(), panel: "Who is slow",
		},
	}
}

// templateRules are shipped paused, as only their user knows which clients they suit.
func templateRules() []rule {
	missed := ask("gaps").total("missed", "clientid").top(offenders)
	missed.Every = "60"
	logins := accepted.total("count", "clientid", "ip").only("new").lookingBack(6 * 86_400).top(offenders)
	return []rule{
		{
			name: "missed-reports", title: "Missed reports", severity: "warning", paused: true,
			// After an outage of the audit, its gaps take this long to leave the window.
			queries: []window{recent(missed), recent(auditAge)}, condition: "$A >= 3 && $B < 120", pending: 5 * time.Minute,
			summary:     "{{ $labels.clientid }} missed {{ $values.A.Value }} reports in 5 minutes",
			description: "This client should publish regularly, and has stopped. The alert lasts until it publishes again. To retire a device, leave it out with a filter, or set Look back in the query.",
			board:       client(), panel: "Missed reports", variable: "client", label: "clientid",
		},
		{
			name: "unanswered-commands", title: "Unanswered commands", severity: "warning", paused: true,
			// A stalled writer takes the replies of the last commands away, and the age passes its limit before the wait is over.
			queries:   []window{recent(commandsOn(requestTopic, replyTopic, "30").total("unanswered", "target").top(offenders)), recent(auditAge)},
			condition: "$A >= 1 && $B < 120", pending: 2 * time.Minute,
			summary:     "{{ $values.A.Value }} commands to {{ $labels.target }} got no reply in 5 minutes",
			description: "No reply came within the reply window. The Commands dashboard shows whether each was sent, delivered and acknowledged.",
			board:       commands(), panel: "Failed commands", variable: "target", label: "target",
		},
		{
			name: "new-address", title: "Login from a new address", severity: "warning", paused: true,
			queries: []window{recent(logins)}, condition: "$A >= 1",
			summary:     "{{ $labels.clientid }} connected from {{ $labels.ip }}, which is new for it",
			description: "This client did not connect from this address in the query's look-back. It may be new, have moved, or have had its credentials copied.",
			board:       client(), panel: "Sessions", variable: "client", label: "clientid",
		},
	}
}
