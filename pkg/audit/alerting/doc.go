// Package alerting knows what the plugin can know of Grafana's alert rules: the queries of those that it ships, and which
// rules' queries have been failing.
//
// A rule that keeps its last state on an error looks healthy in Grafana while it cannot see. So [Failures] remembers such
// rules, and one more rule alerts on them.
package alerting
