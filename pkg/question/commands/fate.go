package commands

import (
	"cmp"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// stageEvents are those on a command's way to its device.
const stageEvents = event.AboutSubscriber | event.MessageDropped

// stage is how far a command got on its way to one subscriber.
type stage byte

const (
	notSent stage = iota
	wasDropped
	// wasSent had QoS 1 or 2, and wasSentOnce QoS 0, which is never acknowledged.
	wasSent
	wasSentOnce
	wasAcked
)

// fate has no subscriber if the broker dropped the command before routing it.
type fate struct {
	stage              stage
	subscriber, reason string
}

// step is a row of one of the stageEvents.
type step struct {
	at             int64
	kind           event.Kinds
	client, reason string
	expectsAck     bool
}

// fatesOf sums up a command's steps up to a time, by subscriber in order.
func fatesOf(steps []step, until int64) (fates []fate) {
	steps = slices.DeleteFunc(steps, func(one step) bool { return one.at > until })
	for i := range steps {
		if steps[i].kind == event.MessageDropped {
			steps[i].client = "" // That is the publisher.
		}
	}
	// Within a millisecond, a drop follows the send that it gives up.
	slices.SortFunc(steps, func(a, b step) int {
		return cmp.Or(cmp.Compare(a.client, b.client), cmp.Compare(a.at, b.at), cmp.Compare(b.kind, a.kind), cmp.Compare(a.reason, b.reason))
	})
	for i, one := range steps {
		if i == 0 || one.client != steps[i-1].client {
			fates = append(fates, fate{subscriber: one.client})
		}
		fates[len(fates)-1].take(one)
	}
	return fates
}

func (f *fate) take(next step) {
	switch {
	case next.kind == event.Acked:
		f.stage = wasAcked
	case next.kind == event.Delivered && next.expectsAck:
		f.stage = max(f.stage, wasSent)
	case next.kind == event.Delivered:
		f.stage = max(f.stage, wasSentOnce)
	case f.stage == notSent, f.stage == wasSent && event.ClassOf(next.kind, next.reason) == event.Loss:
		f.stage, f.reason = wasDropped, next.reason
	}
}
