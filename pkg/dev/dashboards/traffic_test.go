package dashboards_test

import (
	"fmt"
	"maps"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// traffic writes made-up rows in the full-link layout.
type traffic struct {
	rows []testdb.Row
	// at is the time of the next row.
	at       time.Time
	messages int
}

const fleetSize = 20

func device(number int) string { return fmt.Sprintf("device-%02d", number%fleetSize) }

func (f *traffic) write(event, client string, rest ...testdb.Row) {
	row := testdb.Row{testdb.Time: f.at.UnixMilli(), "event": event, "clientid": client, "node": "emqx@a"}
	for _, columns := range rest {
		maps.Copy(row, columns)
	}
	f.rows, f.at = append(f.rows, row), f.at.Add(time.Millisecond)
}

func (f *traffic) message(publisher string) testdb.Row {
	f.messages++
	return testdb.Row{"id": fmt.Sprintf("%016X%016X", f.at.UnixMicro(), f.messages), "from_clientid": publisher, "topic": "t", "qos": int64(1)}
}

func (f *traffic) deliver(publisher, subscriber string, acked bool) {
	message := f.message(publisher)
	if f.write("message.delivered", subscriber, message); acked {
		f.write("message.acked", subscriber, message)
	}
}

func (f *traffic) drop(event, client, reason string) {
	f.write(event, client, f.message("sender"), testdb.Row{"reason": reason})
}

func (f *traffic) check(client, result string) {
	f.write("client.check_authz_complete", client, testdb.Row{"action": "publish", "topic": "t", "result": result})
}

func (f *traffic) login(client, ip, result string) {
	from := testdb.Row{"peername": ip + ":40000"}
	if result == "success" {
		f.write("client.connected", client, from)
	}
	f.write("client.connack", client, from, testdb.Row{"reason_code": result})
}

func (f *traffic) leave(client, ip, reason string) {
	f.write("client.disconnected", client, testdb.Row{"peername": ip + ":40000", "reason": reason})
}

// report has a device publish every 12 seconds for a minute, unless it is past the number that still talk.
func (f *traffic) report(start time.Time, minute, talking int) {
	for slot := range 5 {
		if number := (5*minute + slot) % fleetSize; number < talking {
			f.at = start.Add(time.Duration(12*slot+6) * time.Second)
			f.check(device(number), "allow")
			f.deliver(device(number), "sink", true)
		}
	}
}

// grumble adds a minute of the small troubles that a healthy fleet has too.
func (f *traffic) grumble(start time.Time, minute int) {
	f.at = start.Add(50 * time.Second)
	for range 2 {
		f.drop("message.dropped", device(0), "no_subscribers")
		f.drop("delivery.dropped", device(0), "no_local")
	}
	// It replaces itself from one address 8 times in 10 minutes, which is just reconnecting.
	if minute%5 != 0 {
		f.leave(device(1), "10.0.0.1", "discarded")
	}
	f.login(device(1), "10.0.0.1", "success")
	switch minute % 5 {
	case 0:
		f.check(device(2), "deny")
	case 1:
		f.login(device(2), "10.0.0.2", "bad_username_or_password")
	case 2:
		f.leave(device(2), "10.0.0.2", "tcp_closed")
	case 3:
		f.drop("delivery.dropped", "sink", "expired")
	case 4:
		f.deliver(device(2), "sink", false)
	}
}

// warmUp writes one of each event that a working fleet has, so that the table is seen to record them.
func (f *traffic) warmUp() {
	f.login("first", "10.0.0.1", "success")
	f.write("session.subscribed", "first", testdb.Row{"topic": "first"})
	f.check("first", "allow")
	f.deliver("first", "first", true)
	f.leave("first", "10.0.0.1", "normal")
}
