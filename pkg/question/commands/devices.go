package commands

import (
	"context"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// A logger that subscribes to every command acknowledges those that never reached their device. So a command's fate is
// that of the client that it was meant for, wherever the table shows which that is.

// devices finds those clients. It reads the fleet only when a command's own rows do not tell.
type devices struct {
	*query.Run
	open func() (*state.Fleet, error)
	each func(*state.Fleet, func(*state.History)) error
	// fleet is nil, and subscribed too, until it is needed. err is the first failure to read either.
	fleet      *state.Fleet
	subscribed map[string][]holder
	err        error
	history    state.History
	// naming are the places of the levels that name a device in a command's topic.
	naming []int
}

// holder is a client's subscription to the commands of one target.
type holder struct {
	client string
	state.Subscription
}

func newDevices(ctx context.Context, r *query.Run) *devices {
	d := &devices{
		Run: r,
		open: func() (*state.Fleet, error) {
			return r.State().Open(ctx, state.Request{Span: r.Span, Subscriptions: true})
		},
		each: func(fleet *state.Fleet, visit func(*state.History)) error { return fleet.Each(ctx, visit) },
	}
	for place, level := range filter.WildcardsOf(r.Requests) {
		if level == "+" || level == "#" && d.naming == nil {
			d.naming = append(d.naming, place)
		}
	}
	return d
}

// hasFleet opens it the first time. A table without connects has none.
func (d *devices) hasFleet() bool {
	if d.fleet == nil && d.err == nil && d.Reader.Holds().Has(event.Connected) {
		d.fleet, d.err = d.open()
	}
	return d.fleet != nil && d.err == nil
}

// historyOf is valid until the next call. It is empty if there is no fleet.
func (d *devices) historyOf(client string) *state.History {
	if !d.hasFleet() {
		return &state.History{}
	}
	d.fleet.Lookup([]byte(client), &d.history)
	return &d.history
}

// fateOf takes the client that replied, or whose id the target holds, or that subscribed to this target by name. With
// none of those it takes the subscriber that the command got furthest with.
func (d *devices) fateOf(one pair) fate {
	ids := append([]string{one.target}, strings.Split(one.target, "/")...)
	slices.Reverse(ids[1:])
	if one.reply != nil {
		ids = slices.Insert(ids, 0, one.reply.publisher)
	}
	for _, id := range ids {
		if own := furthest(one.fates, func(subscriber string) bool { return subscriber == id }); own.subscriber != "" {
			return own
		}
	}
	meant := d.subscribersTo(one.message)
	for i := 0; i < len(ids) && meant == nil; i++ {
		// One that replied did get the command, so a client with no row of it has a gateway.
		if sessions := d.historyOf(ids[i]).Sessions; one.reply == nil && len(sessions) > 0 && sessions[0].Start <= one.at {
			meant = ids[i : i+1]
		}
	}
	if meant == nil {
		// A back end that subscribes to its replies with # gets its own commands too.
		return furthest(one.fates, func(subscriber string) bool { return subscriber != one.publisher })
	}
	own := furthest(one.fates, func(subscriber string) bool { return slices.Contains(meant, subscriber) })
	if own.subscriber == "" {
		own.subscriber = slices.Min(meant)
	}
	return own
}

// furthest is that of the subscribers that pass a test, or else the drop of the whole message, or else the zero value.
func furthest(fates []fate, passes func(subscriber string) bool) (best fate) {
	for _, one := range fates {
		if one.subscriber == "" || passes(one.subscriber) && (one.stage > best.stage || best.subscriber == "") {
			best = one
		}
	}
	return best
}

// nameIn joins the naming levels of a topic or filter, unless one is a wildcard or missing.
func (d *devices) nameIn(levels filter.Wildcards) (name string, isNamed bool) {
	for _, place := range d.naming {
		if place >= len(levels) || levels[place] == "+" || levels[place] == "#" {
			return "", false
		}
		name += levels[place] + "/"
	}
	return name, name != ""
}

// subscribersTo gives the clients whose subscription named a command's target, and may have covered it.
func (d *devices) subscribersTo(one *message) (clients []string) {
	if d.subscribed == nil && d.hasFleet() {
		d.subscribed = map[string][]holder{}
		d.err = d.each(d.fleet, func(client *state.History) {
			for _, held := range client.Subscriptions {
				if name, isNamed := d.nameIn(filter.WildcardsOf(string(held.Filter()))); isNamed {
					d.subscribed[name] = append(d.subscribed[name], holder{string(client.Client()), held})
				}
			}
		})
	}
	name, _ := d.nameIn(strings.Split(one.topic, "/"))
	for _, held := range d.subscribed[name] {
		if may, _ := held.Covers(one.at, one.at); may && held.client != one.publisher {
			if _, matches := filter.WildcardsOf(string(held.Filter())).AppendMatched(nil, []byte(one.topic)); matches {
				clients = append(clients, held.client)
			}
		}
	}
	return clients
}
