package fleet

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// A whole Daily fleet has two services that subscribe: one to all that the devices report, and one to their alarms.
var (
	ingest  = Event{Client: "ingest", User: "backend", Peer: "10.0.9.3:50000", Topic: "fleet/#"}
	archive = Event{Client: "archive", User: "backend", Peer: "10.0.9.4:50000", Topic: "+/+/alarm/#"}
	sender  = Event{Client: Commander, User: "backend", Peer: "10.0.9.2:50000", Topic: ReplyTopic}
)

const tlsListener = "10.0.0.1:8883"

// Arrivals are the rows of every client's first connection.
func (d Daily) Arrivals(at int64) (rows []Event) {
	emit := d.made(func(e Event) { rows = append(rows, e) })
	for device := range d.Devices {
		emit(d.Event(device, at, event.Connected, ""))
	}
	for _, service := range []Event{ingest, archive, sender} {
		service.At, service.Listener, service.Profile = at, tlsListener, Profile{`{"tenant":"operator"}`, "true", "0", "5"}
		arrive(service, func(e Event) { rows = append(rows, e) })
	}
	return rows
}

// arrive logs a client in, and subscribes it to its Topic.
func arrive(who Event, emit func(Event)) {
	filter := who.Topic
	who.Topic, who.ConnectedAt = "", who.At
	emit(who.then(0, event.Authenticated, "success"))
	emit(who.then(0, event.Connected, ""))
	emit(who.then(1, event.Connack, "success"))
	who.At, who.Action, who.Topic = who.At+subscribesAfter, "subscribe", filter
	emit(who.checked(filter, event.Allow))
	emit(who.then(0, event.Subscribed, ""))
}

// named gives a device's event the username of its site. Those with the oldest firmware do not use TLS.
func (d Daily) named(e Event) Event {
	traits := d.Traits(e.device)
	if e.User = traits["client.username"]; traits["client.attr.fw"] != "1.9.0" {
		e.Listener = tlsListener
	}
	return e
}

// made turns each of the devices' bare events into all of its rows.
func (d Daily) made(emit func(Event)) func(Event) {
	return func(e Event) {
		switch e = d.named(e); e.Kind {
		case event.Connected:
			site := e.User[len("site-"):]
			expires := time.Date(2027, time.January, 1+d.dice(forDetails, int64(e.device)).IntN(730), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
			e.Profile.Attributes = strings.TrimSuffix(e.Profile.Attributes, "}") +
				fmt.Sprintf(`,"site":%q,"tenant":%q,"cert_expires":%q}`, site, []string{"north", "south", "east", "west"}[site[1]%4], expires)
			e.Topic = "cmd/" + e.Client + "/req"
			arrive(e, emit)
		case event.Published, event.DeliveryDropped:
			d.send(e, emit)
		case event.Connack:
			emit(e.then(0, event.Authenticated, e.Reason))
			emit(e.then(1, event.Connack, e.Reason))
		default:
			emit(e)
		}
	}
}

// send publishes a message, and takes it to its subscribers unless it is to be dropped. Most take some tens of
// milliseconds, and one in a hundred takes seconds.
func (d Daily) send(e Event, emit func(Event)) {
	draw, isDropped, subscribers := d.dice(forMessages, e.At+int64(e.device)), e.Kind == event.DeliveryDropped, []Event{ingest}
	e.Size, e.PublisherUser, e.ReceivedAt = 150+draw.IntN(100), e.User, e.At
	switch draw.IntN(20) {
	case 0:
		e.Topic, e.Size, subscribers = fmt.Sprintf("fleet/%s/alarm/%d", e.Client, draw.IntN(500)), 60, []Event{ingest, archive}
	case 1:
		e.Topic, e.Size = "fleet/"+e.Client+"/log", 2000+draw.IntN(6000)
	}
	emit(e.then(0, 0, "").checked(e.Topic, event.Allow))
	emit(e.then(0, event.Published, ""))
	for _, to := range subscribers {
		sent := e
		if sent.Client, sent.User, sent.Peer = to.Client, to.User, to.Peer; isDropped {
			emit(sent)
			continue
		}
		waited, took := 1+draw.Int64N(3), int64(30*math.Exp(0.6*draw.NormFloat64()))
		if draw.IntN(100) == 0 {
			took += draw.Int64N(20 * timegrid.Second)
		}
		for _, surge := range d.Surges {
			if surge.Holds(e.At) && draw.IntN(5) == 0 {
				waited += surge.Delay
			}
		}
		emit(sent.then(waited, event.Delivered, ""))
		emit(sent.then(waited+took, event.Acked, ""))
	}
}
