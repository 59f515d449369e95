// Package dashboards generates the shipped dashboards and alert rules.
//
// # Alerts when the audit fails
//
// No data counts as Normal, and on an error a rule keeps its last state, so an outage neither raises nor resolves an alert.
// Audit stale and Rule blind report it for the rest. The rules that watch lasting trouble need no memory of earlier runs, so
// a restart of Grafana does not end them. If the broker's buffer does not outlast an outage of the database, acks are lost,
// and Stalled consumer can fire for a few minutes after it. Trouble that came at the same time on 3 or more of the 6 days
// before counts as usual.
//
// # The trials
//
// The trials plant trouble in seeded fleets, and count how often the shipped rules and panels are right. A short form runs
// with the tests, and the full one takes hours:
//
//	go test ./pkg/dev/dashboards -run Trial -trials -v -timeout 6h
//
// For the rules, a fleet has six days of history, a calm week with short bursts, and then a day with a 12-minute surge every
// 40 minutes. In a flood one device sends ten times the fleet's messages, and in slow delivery one delivery in five waits 45
// seconds. Longer bursts, or days that differ more, give more false alarms than these.
//
// For traits, a cohort is 1% to 30% of the fleet, and its clients have 5 times the others' chance to be hit. For gaps, each
// device reports once a minute, up to 12 seconds early or late, and skips reports at random.
package dashboards
