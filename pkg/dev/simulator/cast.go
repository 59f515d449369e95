package main

import (
	"fmt"
	"slices"
)

// The logins of provisioning/emqx/users.csv.
var (
	device  = login{"device", "device-demo"}
	backend = login{"backend", "backend-demo"}
)

const (
	sensorCount = 20
	readings    = "factory/+/temp"
)

// twin is in both casts, so that it connects from two addresses.
var twin = actor{id: "twin", login: device, pause: 20, act: reports(5, forever)}

var casts = map[string][]actor{
	"fleet": slices.Concat(sensors(), []actor{
		twin,
		{id: "historian", login: backend, subscribes: readings, act: stays(forever)},
		{id: "slow-consumer", login: backend, subscribes: "factory/sensor-01/temp", ackAfter: 2, act: stays(forever)},
		// Its in-flight window fills, and then its queue. A fresh session starts that over.
		{id: "stuck-consumer", login: backend, subscribes: readings, ackAfter: forever, act: stays(300)},
		{id: "flapper", login: device, pause: 2, vanishes: true, act: stays(1)},
		{id: "behind-nat", login: device, pause: 5, vanishes: true, act: reports(15, 45)},
		{id: "frozen", login: device, keepalive: 10, pause: 30, act: freezes},
		{id: "old-password", login: login{device.user, "expired"}, pause: 40},
		{id: "wrong-topic", login: device, act: sends("factory/sensor-01/temp", 0, 10, forever)},
		{id: "sleeper", login: device, subscribes: "cmd/sleeper/#", keepsSession: true, pause: 90, act: stays(30)},
		{id: "scheduler", login: backend, act: sends("cmd/sleeper/ping", 0, 10, forever)},
		{id: "misspeller", login: backend, act: sends("cmd/sensr-01/reboot", 1, 20, forever)},
	}),
	"outsiders": {
		twin,
		{id: "scanner-1", login: login{"admin", "admin"}, pause: 10},
		{id: "scanner-2", login: login{backend.user, "123456"}, pause: 10},
	},
}

func sensors() []actor {
	all := make([]actor, sensorCount)
	for i := range all {
		all[i] = actor{id: fmt.Sprintf("sensor-%02d", i+1), login: device, act: reports(5, forever)}
	}
	return all
}

func stays(duration seconds) func(*connection) {
	return func(c *connection) { c.wait(duration) }
}

func sends(topic string, qos byte, every, duration seconds) func(*connection) {
	return func(c *connection) {
		for elapsed := seconds(0); elapsed < duration; elapsed += every {
			c.client.Publish(topic, qos, false, fmt.Sprintf(`{"uptime":%d}`, elapsed))
			if !c.wait(every) {
				return
			}
		}
	}
}

func reports(every, duration seconds) func(*connection) {
	return func(c *connection) { sends("factory/"+c.id+"/temp", 1, every, duration)(c) }
}

// freezes sends nothing more, not even pings, until the broker gives up on it.
func freezes(c *connection) {
	c.socket.muted.Store(true)
	c.wait(forever)
}
