package fleet

import (
	"fmt"
	"math/rand/v2"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// A back end sends commands, and the devices reply, on these topics.
const (
	RequestTopic = "cmd/+/req"
	ReplyTopic   = "cmd/+/res"
	Commander    = "command-service"
)

// failedIn is how many commands there are to each that fails in each way.
const failedIn = 100

// fateOfCommand draws an outcome.
func fateOfCommand(draw *rand.Rand) string {
	failures := []string{event.OutcomeUnanswered, event.OutcomeUnacked, event.OutcomeDropped, event.OutcomeNotSent}
	if n := draw.IntN(failedIn); n < len(failures) {
		return failures[n]
	}
	return event.OutcomeAnswered
}

// command makes the rows of one to a device, which is given as its connection at that time. The last is 2 seconds later at most.
func command(device Event, outcome string, draw *rand.Rand, emit func(Event)) {
	backend := Event{At: device.At, Client: Commander, User: "backend", Peer: "10.0.9.2:50000"}
	correlation := fmt.Sprintf("%016X", draw.Uint64())
	publish := func(from Event, topic, truth string) Event {
		emit(from.checked(topic, event.Allow))
		from.Kind, from.Topic, from.Publisher, from.ReceivedAt = event.Published, topic, from.Client, from.At
		from.ID, from.Correlation, from.Outcome = fmt.Sprintf("%016X%016X", from.At*1000, draw.Uint64()), correlation, truth
		from.Size, from.PublisherUser = len(topic)+len(correlation), from.User
		emit(from)
		return from
	}
	reaching := func(to, message Event) Event {
		message.Client, message.User, message.Peer, message.Profile, message.Outcome = to.Client, to.User, to.Peer, to.Profile, ""
		return message
	}
	sent := reaching(device, publish(backend, "cmd/"+device.Client+"/req", outcome))
	switch outcome {
	case event.OutcomeNotSent:
		return
	case event.OutcomeDropped:
		emit(sent.then(1, event.DeliveryDropped, event.QueueFull))
		return
	}
	if emit(sent.then(1, event.Delivered, "")); outcome == event.OutcomeUnacked {
		return
	}
	took := 20 + draw.Int64N(80)
	if emit(sent.then(took, event.Acked, "")); outcome == event.OutcomeUnanswered {
		return
	}
	device.At += took + draw.Int64N(1+draw.Int64N(timegrid.Second))
	reply := reaching(backend, publish(device, "cmd/"+device.Client+"/res", ""))
	emit(reply.then(1, event.Delivered, ""))
	emit(reply.then(3, event.Acked, ""))
}
