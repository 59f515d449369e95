package acceptance

import (
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

const dyingNode = "emqx@node-c"

// simulation plays six days of a broker with three nodes. One of them dies at crash, and is back an hour later.
type simulation struct {
	truth
	dice
	crash int64
}

// habit is how a kind of device behaves. Its name is their username.
type habit struct {
	user    string
	devices int
	// longest is the most that one connection lasts, or 0 for no limit.
	longest    int64
	persistent bool
}

var habits = []habit{
	{user: "steady", devices: 60},
	{user: "roamer", devices: 16, longest: 14 * timegrid.Hour},
	{user: "sleeper", devices: 16, longest: 12 * timegrid.Hour, persistent: true},
}

// simulatedDevice is a client, with the session that the broker holds for it.
type simulatedDevice struct {
	habit
	id            string
	upgrade, dies int64
	held          map[string]*trueSubscription
}

func simulate(seed uint64, crash int64) *simulation {
	s := &simulation{truth: truth{forgotten: map[string]int64{}}, dice: roll(seed), crash: crash}
	for _, kind := range habits {
		for n := range kind.devices {
			d := &simulatedDevice{habit: kind, id: fmt.Sprint(kind.user, "-", n), upgrade: never, dies: never, held: map[string]*trueSubscription{}}
			if n%3 > 0 {
				d.upgrade = s.between(simulatedDay(1.2), simulatedDay(5.5))
			}
			// By then it has connected twice or for a day, so it is no visitor.
			if n%8 == 5 {
				d.dies = s.between(simulatedDay(1.5), simulatedDay(5.5))
			}
			s.live(d)
		}
	}
	for range 60 {
		s.visit()
	}
	// The node writes a row in its last millisecond. Otherwise no table could say when it died.
	lost := slices.IndexFunc(s.connections, func(c *trueConnection) bool { return c.reason == "node_lost" })
	s.acts = append(s.acts, trueAct{s.connections[lost], crash, publish, "data/last"})
	return s
}

func (s *simulation) between(from, to int64) int64 { return from + s.Int64N(to-from) }

func (s *simulation) live(d *simulatedDevice) {
	var last *trueConnection
	for start := s.between(simulatedDay(0), simulatedDay(0.08)); start < min(d.dies, simulatedDay(6)); {
		c := s.connect(d, start)
		if last != nil && last.end == start {
			s.replace(last, c)
		}
		s.resume(d, last, c)
		start = s.decideEnd(d, c)
		s.work(d, c)
		last = c
	}
	s.expire(d, last, never)
}

func (s *simulation) connect(d *simulatedDevice, start int64) *trueConnection {
	c := &trueConnection{
		id: d.id, user: d.user, firmware: "1.4", node: s.pick("emqx@node-a", "emqx@node-b"), ip: fmt.Sprint("10.0.0.", s.IntN(8)),
		start: start, end: never, cleanStart: true,
	}
	if start >= d.upgrade {
		c.firmware = "2.0"
	}
	// No row says what became of a dead node's stored sessions, so it gets none.
	down := s.crash <= start && start < s.crash+timegrid.Hour
	if d.persistent {
		c.cleanStart, c.expirySeconds = s.IntN(6) == 0, []int64{600, 7200, 2 * 86_400}[s.IntN(3)]
	} else if !down && s.IntN(5) < 2 {
		c.node = dyingNode
	}
	s.connections = append(s.connections, c)
	return c
}

// replace ends a connection that was still open when its client connected again.
func (s *simulation) replace(old, c *trueConnection) {
	switch {
	case !c.cleanStart:
		old.end, old.reason = c.start+s.between(1, 4), "takenover"
	case old.expirySeconds > 0:
		old.end, old.reason = c.start-1, "discarded"
	default:
		old.reason = "discarded"
	}
}

// decideEnd ends a connection by whatever comes first, and says when the client connects again.
func (s *simulation) decideEnd(d *simulatedDevice, c *trueConnection) (next int64) {
	next = never
	endAt := func(end int64, reason string, away int64) {
		if c.start < end && end < min(c.end, simulatedDay(6)) {
			c.end, c.reason, next = end, reason, end+away
		}
	}
	if d.longest > 0 {
		end := c.start + s.between(timegrid.Minute, d.longest)
		away := s.between(timegrid.Second, []int64{timegrid.Minute, 4 * timegrid.Hour}[s.IntN(2)])
		if s.IntN(4) == 0 {
			away = 0
		}
		endAt(end, s.pick("normal", "tcp_closed", "keepalive_timeout"), away)
	}
	endAt(d.upgrade, "normal", s.between(20*timegrid.Second, 3*timegrid.Minute))
	endAt(d.dies, "keepalive_timeout", timegrid.Day)
	if c.node == dyingNode {
		away := s.between(2*timegrid.Second, 4*timegrid.Minute)
		if s.IntN(6) == 0 {
			away = 30 * timegrid.Day
		}
		endAt(s.crash, "node_lost", away)
	}
	return next
}

// resume settles what is left of the session when a connection begins.
func (s *simulation) resume(d *simulatedDevice, last, c *trueConnection) {
	if last != nil && last.end < c.start {
		s.expire(d, last, c.start)
	}
	if c.cleanStart {
		d.dropAll(c.start, "cleanStart")
	}
}

// expire ends the session of a client that is away until back, if the broker does not wait that long.
func (s *simulation) expire(d *simulatedDevice, last *trueConnection, back int64) {
	switch runsOut := last.end + last.expirySeconds*timegrid.Second; {
	case last.end == never:
	case last.expirySeconds == 0:
		d.dropAll(last.end, "disconnect")
	case runsOut <= back:
		d.dropAll(runsOut, "expiry")
	}
}

func (d *simulatedDevice) dropAll(millis int64, by string) {
	for _, held := range d.held {
		held.end, held.endedBy = millis, by
	}
	clear(d.held)
}

// work is what a client does on one connection.
func (s *simulation) work(d *simulatedDevice, c *trueConnection) {
	until := min(c.end, simulatedDay(6)) - 1
	if until-c.start < timegrid.Second {
		return
	}
	// A resumed session need not subscribe again.
	if len(d.held) == 0 || s.IntN(3) == 0 {
		s.subscribe(d, c, c.start+s.Int64N(50), s.pick("cmd/all", "cmd/"+d.id))
	}
	if s.IntN(4) == 0 {
		s.subscribe(d, c, c.start+100, "config/#")
	}
	if held := d.held["config/#"]; held != nil && s.IntN(2) == 0 {
		held.end, held.endedBy = s.between(c.start+200, until), "unsubscribe"
		delete(d.held, held.topic)
		s.acts = append(s.acts, trueAct{c, held.end, unsubscribed, held.topic})
	}
	// A third of the steady devices only listen.
	if d.user == "steady" && d.upgrade == never {
		return
	}
	for range 1 + (until-c.start)/(12*timegrid.Hour) {
		s.acts = append(s.acts, trueAct{c, s.between(c.start, until), s.pick(publish, publish, authz), "data/" + d.id})
	}
	if s.IntN(8) == 0 {
		s.acts = append(s.acts, trueAct{c, c.start, s.pick(publish, authz), "hello/" + d.id})
	}
}

func (s *simulation) subscribe(d *simulatedDevice, c *trueConnection, millis int64, topic string) {
	s.acts = append(s.acts, trueAct{c, millis, subscribed, topic})
	if d.held[topic] == nil {
		d.held[topic] = &trueSubscription{id: d.id, user: d.user, topic: topic, start: millis, end: never}
		s.holds = append(s.holds, d.held[topic])
	}
}

// visit is a browser tab. Some leave a session behind for 36 hours, and are remembered until it is gone.
func (s *simulation) visit() {
	d := &simulatedDevice{habit: habit{user: "browser"}, id: fmt.Sprintf("tab-%08x", s.Uint32()), held: map[string]*trueSubscription{}}
	start := s.between(simulatedDay(0), simulatedDay(5.9))
	c := &trueConnection{
		id: d.id, user: d.user, firmware: "web", node: "emqx@node-a", ip: "192.0.2.1", cleanStart: true,
		start: start, end: start + s.between(timegrid.Minute, 2*timegrid.Hour), reason: s.pick("normal", "tcp_closed"),
	}
	if s.IntN(6) == 0 {
		c.expirySeconds = 36 * 3600
	}
	s.connections = append(s.connections, c)
	s.work(d, c)
	s.expire(d, c, never)
	s.forgotten[d.id] = c.end + max(timegrid.Day, c.expirySeconds*timegrid.Second)
}

// written are the rows as the broker sends them: in no order, and some twice.
func (s *simulation) written() []testdb.Row {
	rows := s.rows()
	rows = append(rows, keeping(rows, func(r testdb.Row) bool {
		return isConnectionEvent(r) && (r["event"] != disconnected || r["reason"] == "keepalive_timeout") && s.IntN(8) == 0
	})...)
	s.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}
