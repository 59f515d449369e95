package acceptance

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// trueCommand is what really became of one. took is 0 unless it was answered in time.
type trueCommand struct {
	id, target, device, firmware, outcome string
	at, took                              int64
	isAcked                               bool
}

// commandedFleet is three hours of a back end that commands 24 devices. Nothing in its ledger is read from its rows.
type commandedFleet struct {
	dice
	ledger []trueCommand
	rows   []testdb.Row
}

// commandedDevice has an id of its own, or that of its target. One that correlates takes several commands at once.
type commandedDevice struct {
	id, target string
	correlates bool
	qos        int
	upgrade    int64
}

const (
	backendID, loggerID = "backend", "logger"
	replyWindow         = 30 * timegrid.Second
)

func commandsStart() int64 { return simulatedDay(5) }

func commandsOn(view string, groupBy ...string) query {
	return query{QueryType: "commands", View: view, GroupBy: groupBy, Requests: "cmd/+/req", Replies: "cmd/+/res"}
}

func simulateCommands(seed uint64) *commandedFleet {
	f, start := &commandedFleet{dice: roll(seed)}, commandsStart()
	f.connect(start-timegrid.Hour, backendID, "server", "cmd/#")
	f.connect(start-timegrid.Hour, loggerID, "server", "#")
	for n := range 24 {
		d := commandedDevice{target: fmt.Sprint("unit_", n), correlates: n%2 == 0, qos: min(n%6, 1), upgrade: start + f.Int64N(4*timegrid.Hour)}
		if d.id = d.target; n%3 == 1 {
			d.id = fmt.Sprint("meter ", n)
		}
		f.connect(start-timegrid.Hour, d.id, "1.4", "cmd/"+d.target+"/#")
		f.connect(d.upgrade, d.id, "2.0", "cmd/"+d.target+"/#")
		for at := start + f.Int64N(timegrid.Minute); at < start+3*timegrid.Hour; at += 3*replyWindow + f.Int64N(20*timegrid.Minute) {
			for burst := range int64(1 + f.IntN(3)*map[bool]int{true: 1}[d.correlates]) {
				f.command(d, at+burst*7)
			}
		}
	}
	// The broker sends some rows twice, and in no order.
	f.rows = append(f.rows, keeping(f.rows, func(testdb.Row) bool { return f.IntN(15) == 0 })...)
	f.Shuffle(len(f.rows), func(i, j int) { f.rows[i], f.rows[j] = f.rows[j], f.rows[i] })
	return f
}

func (f *commandedFleet) connect(at int64, id, firmware, topic string) {
	own := []any{"clientid", id, "peername", fmt.Sprint("10.0.0.1:", 1024+at%60_000), "client_attrs", fmt.Sprintf(`{"fw":%q}`, firmware)}
	f.rows = append(f.rows, row(at, connected, append(own, "connected_at", at, "clean_start", false, "expiry_interval", 86_400)...), row(at, subscribed, append(own, "topic", topic, "qos", 1)...))
}

// publish gives a function that writes the message's other rows. The logger gets every message.
func (f *commandedFleet) publish(at int64, id, from, topic string, more ...any) func(after int64, name, to string, more ...any) {
	message := []any{"id", id, "topic", topic, "qos", 1, "publish_received_at", at}
	f.rows = append(f.rows, row(at, publish, append(append(message[:8:8], "clientid", from), more...)...))
	then := func(after int64, name, to string, more ...any) {
		f.rows = append(f.rows, row(at+after, name, append(append(message[:8:8], "clientid", to, "from_clientid", from), more...)...))
	}
	for _, bystander := range []string{loggerID, backendID} {
		then(0, delivered, bystander)
		then(2, acked, bystander)
	}
	return then
}

func (f *commandedFleet) command(d commandedDevice, at int64) {
	c := trueCommand{id: messageID(at, len(f.rows)), target: d.target, device: d.id, firmware: map[bool]string{false: "1.4", true: "2.0"}[at >= d.upgrade], at: at}
	c.outcome = f.pick("answered", "answered", "answered", "answered", "unanswered", "unanswered", "unacked", "dropped", "notSent")
	tags := []any{"peername", "10.0.0.1:1"}
	if d.correlates {
		tags = append(tags, "correlation_data", c.id[16:])
	}
	then := f.publish(at, c.id, backendID, "cmd/"+d.target+"/req", tags...)
	reply := func(after int64) {
		f.publish(at+after, messageID(at+after, len(f.rows)), d.id, "cmd/"+d.target+"/res", tags...)
	}
	if d.qos == 0 && c.outcome == "unacked" {
		c.outcome = "unanswered"
	}
	switch c.outcome {
	case "dropped":
		then(f.Int64N(replyWindow), deliveryDropped, d.id, "reason", "queue_full")
	case "notSent":
		then(replyWindow+1+f.Int64N(replyWindow), delivered, d.id, "qos", d.qos)
	case "unacked":
		then(1, delivered, d.id)
		then(10*timegrid.Second, delivered, d.id)
	default:
		if then(1, delivered, d.id, "qos", d.qos); d.qos > 0 {
			then(40, acked, d.id)
			c.isAcked = true
		}
	}
	switch {
	case c.outcome == "answered":
		c.took = []int64{50 + f.Int64N(900), f.Int64N(replyWindow) + 1, replyWindow}[f.IntN(3)]
		reply(c.took)
	case c.outcome == "unanswered" && f.IntN(2) == 0:
		reply(replyWindow + 1)
	case c.outcome == "unacked":
		// The device's will is on its reply topic.
		f.publish(at+20*timegrid.Second, messageID(at-timegrid.Hour, len(f.rows)), d.id, "cmd/"+d.target+"/res")
	}
	f.ledger = append(f.ledger, c)
}
