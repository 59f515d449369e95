package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

type modelSession struct {
	start int64
	// connect and disconnect are nil where there is no such row.
	connect, disconnect fact
}

func (s modelSession) end() int64 {
	if s.disconnect == nil {
		return math.MaxInt64
	}
	return s.disconnect.millis()
}

// began is false if the session's start is only when it was seen.
func (s modelSession) began() bool { return s.connect != nil || s.disconnect != nil }

type modelClient struct {
	facts    []fact
	sessions []modelSession
	lastSeen int64
	// A session that ended before retiredBefore takes the client out of the fleet.
	retiredBefore int64
}

// isWillCheck holds for a publish check that is written as its connection breaks off, or before its client is back.
func isWillCheck(f fact, changes []fact) bool {
	return f["action"] == "publish" && slices.ContainsFunc(changes, func(e fact) bool {
		from := e.millis() + 1000
		if e["reason"] == "keepalive_timeout" {
			from = e.millis() - 999
		} else if e["connected_at"] != "" && e.millis()-e.number("connected_at") > 3000 {
			from = e.millis() - 10
		}
		isOwn := f["peername"] == e["peername"] || f["peername"] == "" && from < e.millis()
		return e.is(disconnected) && e["reason"] != "normal" && e["class"] != "replaced" && isOwn && f.millis() >= from &&
			!slices.ContainsFunc(changes, func(next fact) bool {
				return next.millis() <= f.millis() && (next.millis() > e.millis() || next.millis() == e.millis() && next.is(connected))
			})
	})
}

// clients are those that have had a session by the range's end. It is for histories of less than a day in which no node is
// lost, whose disconnects all have connected_at, and whose sessions all have a port of their own.
func (m model) clients(q query) map[string]*modelClient {
	clients := map[string]*modelClient{}
	for _, f := range m.inOrder() {
		if id := f["clientid"]; id != "" && f.millis() < q.to.UnixMilli() && !f.is(delivered, deliveryDropped) {
			clients[id] = cmp.Or(clients[id], &modelClient{})
			clients[id].facts = append(clients[id].facts, f)
		}
	}
	changes := map[string][]fact{}
	for _, f := range m.only(func(f fact) bool { return f.is(connected, disconnected) }) {
		changes[f["clientid"]] = append(changes[f["clientid"]], f)
	}
	publishersHaveAddresses := m.has(publish, "peername") || m.has(messageDropped, "peername")
	for id, client := range clients {
		if q.Lookback > 0 {
			client.retiredBefore = q.from.UnixMilli() - 1000*int64(q.Lookback)
		}
		var connects, active []int64
		lastDisconnect := int64(0)
		for _, f := range client.facts {
			switch {
			case isWill(f) && !f.is(acked) || isWillCheck(f, changes[id]):
				continue
			case f.is(connected):
				connects = append(connects, f.millis())
			case f.is(disconnected):
				if lastDisconnect = f.millis(); f["class"] != "clean" {
					continue
				}
			case f.is(authn, connack):
			case f.is(publish, messageDropped) && f["peername"] == "":
				if publishersHaveAddresses {
					continue
				}
			default:
				active = append(active, f.millis())
			}
			client.lastSeen = f.millis()
		}
		client.pair()
		client.addUnopened(connects, active, lastDisconnect)
		client.sortSessions()
		if client.sessions == nil {
			delete(clients, id)
		}
	}
	return clients
}

// addUnopened adds a session for activity that no connect or disconnect accounts for.
func (c *modelClient) addUnopened(connects, active []int64, lastDisconnect int64) {
	if active != nil && (connects == nil || active[0]+1000 < connects[0]) {
		covered := func(at int64) bool {
			return slices.ContainsFunc(c.sessions, func(s modelSession) bool { return s.connect == nil && s.start <= at && at-1000 <= s.end() })
		}
		if last := active[len(active)-1]; connects == nil && active[0] <= lastDisconnect+1000 && last > lastDisconnect+1000 {
			c.sessions = append(c.sessions, modelSession{start: last})
		} else if !covered(active[0]) {
			c.sessions = append(c.sessions, modelSession{start: active[0]})
		}
	}
}

// pair makes the sessions. A disconnect with no connect makes one if it says when it began, or comes before every connect.
func (c *modelClient) pair() {
	for _, f := range c.facts {
		if f.is(connected) {
			c.sessions = append(c.sessions, modelSession{start: f.millis(), connect: f})
		}
	}
	for _, f := range c.facts {
		if !f.is(disconnected) {
			continue
		}
		i := slices.IndexFunc(c.sessions, func(s modelSession) bool {
			return s.connect != nil && s.connect["peername"] == f["peername"] && s.start <= f.millis() && s.disconnect == nil
		})
		followsConnect := slices.ContainsFunc(c.sessions, func(s modelSession) bool { return s.connect != nil && s.start <= f.millis() })
		switch isRepeat := slices.ContainsFunc(c.sessions, func(s modelSession) bool { return maps.Equal(s.disconnect, f) }); {
		case isRepeat:
		case i >= 0:
			c.sessions[i].disconnect = f
		case f["connected_at"] != "" || !followsConnect:
			c.sessions = append(c.sessions, modelSession{start: min(cmp.Or(f.number("connected_at"), f.millis()), f.millis()), disconnect: f})
		}
	}
	c.sortSessions()
}

func (c *modelClient) sortSessions() {
	slices.SortStableFunc(c.sessions, func(a, b modelSession) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end(), b.end()))
	})
}

// newestAt is the place of the newest session that has begun, or -1.
func (c *modelClient) newestAt(at int64) int {
	newest := -1
	for i, s := range c.sessions {
		if s.start <= at {
			newest = i
		}
	}
	return newest
}

func (c *modelClient) isInFleet(at int64) bool {
	newest := c.newestAt(at)
	return newest >= 0 && c.sessions[newest].end() >= c.retiredBefore
}

// stateAt is that of the newest session. open is set if it looked open, though its end was never seen.
func (c *modelClient) stateAt(at int64) (state string, open bool) {
	newest := c.newestAt(at)
	hasNext := newest+1 < len(c.sessions)
	switch {
	case newest < 0:
		return "unknown", false
	case c.sessions[newest].disconnect == nil && hasNext:
		return "unknown", true
	case at < c.sessions[newest].end():
		return "online", true
	case !c.isInFleet(at):
		return "unknown", false
	case hasNext && !c.sessions[newest+1].began():
		return "unknown", false
	}
	return "offline", false
}

// changes lists the instants in a span from which a state may be new.
func (c *modelClient) changes(from, to int64) []int64 {
	instants := []int64{from}
	for _, s := range c.sessions {
		instants = append(instants, s.start, s.end())
	}
	slices.Sort(instants)
	return slices.DeleteFunc(slices.Compact(instants), func(at int64) bool { return at < from || at >= to })
}

// listed gives the client's sessions that may have been open in the range, as rows.
func (c *modelClient) listed(id string, q query) (rows []fact) {
	for i, s := range c.sessions {
		line, until := fact{"time": ms(s.start), "clientid": id, "peername": cmp.Or(s.connect["peername"], s.disconnect["peername"])}, s.end()
		if s.disconnect != nil {
			line["end"], line["duration"] = ms(s.end()), fmt.Sprint(float64(s.end()-s.start)/1000)
			line["reason"], line["class"] = s.disconnect["reason"], s.disconnect["class"]
		} else if i+1 < len(c.sessions) {
			line["reason"], line["class"], until = "unknown", "unknown", c.sessions[i+1].start
		}
		if until >= q.from.UnixMilli() {
			rows = append(rows, line)
		}
	}
	return rows
}

func sessionMeasure(name string, clients []*modelClient, from, to int64) any {
	lengths, open := map[string]float64{}, 0.0
	for _, client := range clients {
		instants := append(client.changes(from, to), to)
		for i, at := range instants[:len(instants)-1] {
			state, _ := client.stateAt(at)
			if name == "uptime" && state == "offline" && client.sessions[client.newestAt(at)].disconnect["class"] == "clean" {
				continue
			}
			lengths[state] += float64(instants[i+1] - at)
		}
		if _, isOpen := client.stateAt(to - 1); isOpen {
			open++
		}
	}
	if name == "online" {
		return open
	}
	return divide(lengths["online"], lengths["online"]+lengths["offline"])
}

func (m model) recordsSessions() bool {
	return slices.ContainsFunc(m.facts, func(f fact) bool { return f.is(disconnected) })
}

func (m model) recordsReasons() bool {
	return slices.ContainsFunc(m.facts, func(f fact) bool { return f.is(disconnected) && f["reason"] != "" })
}

func anyField(string) bool { return true }

// compareSessions is for ranges that end in the past.
func compareSessions(t *testing.T, got answer, m model, q query, context string) bool {
	t.Helper()
	if !m.recordsSessions() || q.Filters != nil && !m.recordsReasons() {
		got.requireNotRecorded()
		return false
	}
	clients, from, to := m.clients(q), q.from.UnixMilli(), q.to.UnixMilli()
	all := slices.Collect(maps.Values(clients))
	switch {
	case q.View == "rows":
		var want []fact
		for id, client := range clients {
			want = append(want, model{facts: client.listed(id, q)}.only(func(f fact) bool { return keepsAll(q.Filters, f, anyField) })...)
		}
		columns := []string{"time", "end", "clientid", "peername", "duration", "reason", "class"}
		require.ElementsMatch(t, pick(want, columns...), got.pick(columns...), context)
	case q.View == "timeline":
		want := map[string][]string{}
		for id, client := range clients {
			last := ""
			for _, at := range client.changes(from, to) {
				if state, _ := client.stateAt(at); state != last && slices.ContainsFunc(client.changes(from, to), client.isInFleet) {
					want[id], last = append(want[id], fmt.Sprint(at, " ", state)), state
				}
			}
		}
		require.Equal(t, want, got.lanes(), context)
	case q.View == "series":
		want := line{}
		for _, start := range bucketStarts(q) {
			want.Numbers = append(want.Numbers, sessionMeasure(q.Measure, all, max(start, from), min(start+q.step.Milliseconds(), to)))
		}
		require.Equal(t, []line{want}, got.seriesLines(), context)
	case q.GroupBy == nil:
		require.Equal(t, sessionMeasure(q.Measure, all, from, to), got.value(), context)
	default:
		want := map[string]any{}
		for id, client := range clients {
			if value := sessionMeasure(q.Measure, []*modelClient{client}, from, to); value != nil {
				want[id] = value
			}
		}
		require.Equal(t, want, got.totals(), context)
	}
	return len(clients) > 0
}

func (a answer) lanes() map[string][]string {
	lanes := map[string][]string{}
	for _, frame := range a.Frames {
		for _, change := range (answer{t: a.t}).of(frame).rows() {
			id := frame.Fields[1].Labels["clientid"]
			lanes[id] = append(lanes[id], change["time"]+" "+change["state"])
		}
	}
	return lanes
}

func compareClients(t *testing.T, got answer, m model, q query, context string) bool {
	t.Helper()
	if !m.recordsSessions() {
		got.requireNotRecorded()
		return false
	}
	var want []fact
	byState := map[string]any{}
	for id, client := range m.clients(q) {
		inRange := func(test func(fact) bool) string {
			return fmt.Sprint(len(model{facts: client.facts}.only(func(f fact) bool { return q.covers(f) && test(f) })))
		}
		addresses := map[string]bool{}
		for _, listed := range client.listed(id, q) {
			if listed["peername"] != "" {
				addresses[addressOf(listed["peername"]).String()] = true
			}
		}
		line := fact{
			"clientid": id, "addresses": fmt.Sprint(len(addresses)), "connects": inRange(func(f fact) bool { return f.is(connected) }),
			"disconnects": inRange(func(f fact) bool { return f.is(disconnected) }), "takeovers": inRange(func(f fact) bool { return f["class"] == "replaced" }),
		}
		if line["state"], _ = client.stateAt(q.to.UnixMilli() - 1); client.lastSeen != 0 {
			line["last_seen"], line["silent"] = ms(client.lastSeen), fmt.Sprint(float64(q.to.UnixMilli()-client.lastSeen)/1000)
		}
		if !m.recordsReasons() {
			delete(line, "takeovers")
		}
		if len(addresses) == 0 && client.listed(id, q) != nil {
			delete(line, "addresses")
		}
		if client.isInFleet(q.to.UnixMilli()-1) && keepsAll(q.Filters, line, anyField) {
			want = append(want, line)
			add(byState, line["state"], 1)
		}
	}
	if columns := []string{"clientid", "state", "last_seen", "silent", "connects", "disconnects", "takeovers", "addresses"}; q.View == "rows" {
		require.ElementsMatch(t, pick(want, columns...), got.pick(columns...), context)
	} else {
		require.Equal(t, byState, got.totals(), context)
	}
	return len(want) > 0
}
