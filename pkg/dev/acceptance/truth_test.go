package acceptance

import (
	"fmt"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// never is the end of what has not ended.
const never = math.MaxInt64

// truth is what really happened on a simulated broker. Rows are made from it, and nothing in it is read from rows.
type truth struct {
	// connections are in order of time for each client.
	connections []*trueConnection
	holds       []*trueSubscription
	acts        []trueAct
	// forgotten says when each visitor leaves the fleet.
	forgotten map[string]int64
}

type trueConnection struct {
	id, user, firmware, node, ip string
	start, end                   int64
	reason                       string
	cleanStart                   bool
	expirySeconds                int64
}

type trueSubscription struct {
	id, user, topic, endedBy string
	start, end               int64
}

// trueAct is a subscribe, an unsubscribe, a publish or a denial.
type trueAct struct {
	by           *trueConnection
	time         int64
	event, topic string
}

func (c *trueConnection) peer() string { return fmt.Sprintf("%s:%d", c.ip, 1024+c.start%60_013) }

func (c *trueConnection) property(name string) string {
	return map[string]string{
		"": "", "clientid": c.id, "client.username": c.user, "client.attr.fw": c.firmware, "client.node": c.node, "client.ip": c.ip,
	}[name]
}

func (c *trueConnection) row(millis int64, name string, pairs ...any) testdb.Row {
	own := []any{"clientid", c.id, "username", c.user, "peername", c.peer(), "node", c.node}
	if name != delivered && name != acked {
		own = append(own, "client_attrs", fmt.Sprintf(`{"fw":%q}`, c.firmware))
	}
	return row(millis, name, append(own, pairs...)...)
}

// endWritten is false for an open connection, and for one that died with its node.
func (c *trueConnection) endWritten() bool { return c.end != never && c.reason != "node_lost" }

// rows are the connect, and the disconnect if the broker wrote one.
func (c *trueConnection) rows() []testdb.Row {
	rows := []testdb.Row{
		c.row(c.start, connected, "connected_at", c.start, "keepalive", 60, "clean_start", c.cleanStart, "expiry_interval", c.expirySeconds),
	}
	if c.endWritten() {
		rows = append(rows, c.row(c.end, disconnected, "connected_at", c.start, "disconnected_at", c.end, "reason", c.reason))
	}
	return rows
}

func (c *trueConnection) act(millis int64, name, topic string) testdb.Row {
	switch name {
	case publish:
		return c.row(millis, name, "topic", topic, "qos", 0, "id", messageID(millis, int(c.start%60_013)), "publish_received_at", millis)
	case authz:
		return c.row(millis, name, "topic", topic, "action", "publish", "result", "deny", "authz_source", "file")
	}
	return c.row(millis, name, "topic", topic, "qos", 1)
}

func (w truth) rows() (rows []testdb.Row) {
	for _, c := range w.connections {
		rows = append(rows, c.rows()...)
	}
	for _, act := range w.acts {
		rows = append(rows, act.by.act(act.time, act.event, act.topic))
	}
	return rows
}

// longLived is the recommended table, with a TTL that takes none of these rows.
func longLived(rows ...testdb.Row) testdb.Table {
	table := recording.RecommendedTable(rows...)
	table.Options = "'append_mode'='true', 'ttl'='400d'"
	return table
}

func isConnectionEvent(r testdb.Row) bool {
	return slices.Contains([]any{connected, disconnected, subscribed, unsubscribed}, r["event"])
}

func stampOf(r testdb.Row) int64 { return r[testdb.Time].(int64) }

func keeping[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !keep(one) })
}

func (w truth) ofUser(user string) truth {
	w.connections = keeping(w.connections, func(c *trueConnection) bool { return c.user == user })
	w.holds = keeping(w.holds, func(s *trueSubscription) bool { return s.user == user })
	w.acts = keeping(w.acts, func(a trueAct) bool { return a.by.user == user })
	return w
}

// newest is each client's last connection before an instant.
func (w truth) newest(instant int64) map[string]*trueConnection {
	byClient := map[string]*trueConnection{}
	for _, c := range w.connections {
		if c.start < instant {
			byClient[c.id] = c
		}
	}
	return byClient
}

func (w truth) online(instant int64, property string) map[string]float64 {
	counts := map[string]float64{}
	for _, c := range w.newest(instant) {
		if c.end >= instant {
			counts[c.property(property)]++
		}
	}
	return counts
}

func (w truth) leavesFleet(id string) int64 {
	if instant, visitor := w.forgotten[id]; visitor {
		return instant
	}
	return never
}

// share is availability or uptime. The time offline belongs to the connection that ended.
func (w truth) share(measure, property string, from, to int64) map[string]float64 {
	inRange := func(start, end int64) float64 { return float64(max(0, min(end, to)-max(start, from))) }
	up, known := map[string]float64{}, map[string]float64{}
	for i, c := range w.connections {
		next := w.leavesFleet(c.id)
		if i+1 < len(w.connections) && w.connections[i+1].id == c.id {
			next = w.connections[i+1].start
		}
		group, online := c.property(property), inRange(c.start, min(c.end, next))
		up[group] += online
		known[group] += online
		if measure == "availability" || c.reason != "normal" {
			known[group] += inRange(c.end, next)
		}
	}
	shares := map[string]float64{}
	for group, millis := range known {
		if millis > 0 {
			shares[group] = up[group] / millis
		}
	}
	return shares
}

// endBefore gives the cells of an end and its cause, which are empty if it had not come by then.
func endBefore(to, end int64, cause string) []string {
	if end >= to {
		return []string{"", ""}
	}
	return []string{ms(end), cause}
}

func (w truth) sessionLines(from, to int64) []string {
	lines := []string{}
	for _, c := range w.connections {
		if c.start < to && c.end >= from {
			lines = append(lines, joinLabels(append([]string{c.id, c.peer(), ms(c.start)}, endBefore(to, c.end, c.reason)...)))
		}
	}
	return lines
}

func (w truth) subscriptionLines(from, to int64) []string {
	lines := []string{}
	for _, s := range w.holds {
		if s.start < to && s.end >= from {
			lines = append(lines, joinLabels(append([]string{s.id, s.topic, ms(s.start)}, endBefore(to, s.end, s.endedBy)...)))
		}
	}
	return lines
}

// counted is what a counting question counts in a range. Keepalive timeouts are left out, as some are written twice.
func (w truth) counted(question string, from, to int64) []trueAct {
	acts := keeping(w.acts, func(a trueAct) bool {
		return a.event == authz && question == "denials" || a.event == publish && question == "publishes"
	})
	for _, c := range w.connections {
		if question == "disconnects" && c.endWritten() && c.reason != "keepalive_timeout" {
			acts = append(acts, trueAct{by: c, time: c.end})
		}
	}
	return keeping(acts, func(a trueAct) bool { return from <= a.time && a.time < to })
}

func countActs(acts []trueAct, property string, from, to int64) map[string]float64 {
	counts := map[string]float64{}
	for _, act := range acts {
		if from <= act.time && act.time < to {
			counts[act.by.property(property)]++
		}
	}
	return counts
}

// simulatedDay is a time in the six simulated days. They start at midnight, so every run cuts them into days alike.
func simulatedDay(days float64) int64 {
	return (at(0)/timegrid.Day-6)*timegrid.Day + int64(days*float64(timegrid.Day))
}
