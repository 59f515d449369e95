package cohorts

import (
	"context"
	"iter"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// census holds, for each client, the rows that gave it its properties in the range.
type census struct {
	// troubles are those that the affected had at their trouble, by the clients' numbers less 1.
	ids      intern.Table
	troubles [][]source
	// sources has those of one client after another's.
	sources []source
	// everyone counts the fleet and the affected, and unconnected those of the affected that have no source.
	everyone, affected, unconnected int64
}

type source struct {
	state.Row
	isTrouble, isOwn bool
	// isFirst starts a client. That one isTroubled if the client is affected at all.
	isFirst, isTroubled bool
}

func withSource(sources []source, one source) []source {
	if !one.Exists() || slices.ContainsFunc(sources[max(len(sources)-recentSources, 0):], func(old source) bool { return old.HasPropertiesOf(one.Row) }) {
		return sources
	}
	return append(sources, one)
}

// recentSources is how many of a client's rows a new one is compared with. One that is kept twice only costs time.
const recentSources = 4

func readAffected(ctx context.Context, r *query.Run, bases []event.Field) (*census, error) {
	c := &census{}
	if r.Question.Affected != nil {
		return c, r.Question.Affected(ctx, r, func(client []byte, connect state.Row) { c.addTrouble(client, source{Row: connect}) })
	}
	unjoined, err := troublesOf(ctx, r)
	if err != nil {
		return c, err
	}
	trouble := r.Joined(unjoined)
	properties := make([]event.Field, len(bases))
	for i, base := range bases {
		properties[i] = event.PropertyOf(event.ClientID, state.Holder(base)) // A change of any attribute gives a client another connect.
	}
	rows, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: unjoined}, r.Span)
	if r.Notify(trouble.Notices(rows.All())...); err != nil || rows.All().Of(trouble.ListedPart()) == 0 || len(properties) == 0 {
		return c, err
	}
	err = rollup.EachJoined(ctx, r.Session, trouble, properties, r.Span, func(row rollup.JoinedRow) {
		// The properties are all of the row's own client, which is therefore the first of its owners.
		if client := row.Clients[0]; row.Kept && client != nil && row.Of(trouble.ListedPart()) > 0 {
			c.addTrouble(client, source{Row: row.Connects[0], isOwn: row.IsOwn})
		}
	})
	return c, err
}

func troublesOf(ctx context.Context, r *query.Run) (rollup.Population, error) {
	if r.Question.Troubles != nil {
		return r.Question.Troubles(ctx, r)
	}
	return r.Question.Population(r), nil
}

func (c *census) addTrouble(client []byte, one source) {
	index := int(c.ids.Number(client)) - 1
	if index == len(c.troubles) {
		c.troubles, c.affected = append(c.troubles, nil), c.affected+1
	}
	one.isTrouble = true
	c.troubles[index] = withSource(c.troubles[index], one)
}

// peersOf gives the clients that the affected are compared with. The filters that pick clients narrow those too, and those
// on properties are left for the caller.
func peersOf(ctx context.Context, r *query.Run) (_ *state.Fleet, onClient []filter.Condition, _ error) {
	narrowed, same := *r, query.Aliases{}
	if event.AboutSubscriber.Has(r.Reader.Events) || r.Question.Aliases[event.ClientID] == event.Subscriber {
		same[event.Subscriber] = event.ClientID
	}
	narrowed.Conditions = same.Apply(slices.DeleteFunc(slices.Clone(r.Conditions), func(c filter.Condition) bool { return c.Others != nil }))
	onClient, _ = filter.Split(same.Apply(r.OnProperties), func(field event.Field) bool { return field.Owner() == event.ClientID })
	fleet, err := narrowed.Fleet(ctx, state.Request{Activity: true})
	return fleet, onClient, err
}

func (c *census) addFleet(ctx context.Context, fleet *state.Fleet, onClient []filter.Condition) error {
	picks, isAdded := state.Project(onClient, nil, nil), make([]bool, len(c.troubles))
	var own []source
	err := fleet.Each(ctx, func(client *state.History) {
		number, isInFleet := c.ids.Find(client.Client()), false
		if own = own[:0]; number > 0 {
			own, isAdded[number-1] = append(own, c.troubles[number-1]...), true
		}
		for i := range client.Sessions {
			if one := &client.Sessions[i]; one.Tenure().To > fleet.Span.From && picks.Keeps(state.Subject{Connect: one.Connect()}) {
				own, isInFleet = withSource(own, source{Row: one.Connect()}), true
			}
		}
		if isInFleet || number > 0 {
			c.add(own, number > 0)
		}
	})
	for i, troubles := range c.troubles {
		if !isAdded[i] {
			c.add(troubles, true)
		}
	}
	c.ids, c.troubles = intern.Table{}, nil // Counting takes long, and needs only the sources.
	return err
}

func (c *census) add(sources []source, isAffected bool) {
	if c.everyone++; isAffected && (len(sources) == 0 || !sources[0].isTrouble) {
		c.unconnected++
	}
	if len(sources) > 0 {
		sources[0].isFirst, sources[0].isTroubled = true, isAffected
		c.sources = append(c.sources, sources...)
	}
}

// cohort is the clients that had one value of a property.
type cohort struct {
	clients, affected int64
	// troubled counts those that were affected under any value.
	troubled int64
}

// cohorts are a property's.
type cohorts struct {
	values intern.Table
	// byValue is by the values' numbers. The first is for the clients that connected without one.
	byValue []tally
}

// tally is a cohort in little room, as there may be one for each client. last is the client that was counted last.
type tally struct{ clients, affected, troubled, last int32 }

func (t tally) cohort() cohort { return cohort{int64(t.clients), int64(t.affected), int64(t.troubled)} }

// count takes a field of the connects.
func (c *census) count(ctx context.Context, field event.Field) (*cohorts, error) {
	found, column := &cohorts{byValue: make([]tally, 1)}, state.NewColumn(field)
	client, isTroubled := int32(0), false
	for one := range c.eachSource(ctx) {
		if one.isFirst {
			client, isTroubled = client+1, one.isTroubled
		}
		value := found.values.Number(column(one.Row))
		if int(value) == len(found.byValue) {
			found.byValue = append(found.byValue, tally{})
		}
		// A refused login lacks what only a connect would tell, which is no trait. A client's troubles come first.
		own := &found.byValue[value]
		if own.last == client || value == 0 && one.isOwn {
			continue
		}
		own.clients, own.last = own.clients+1, client
		if one.isTrouble {
			own.affected++
		}
		if isTroubled {
			own.troubled++
		}
	}
	return found, ctx.Err()
}

// checkEvery is how many sources are read between two looks at the context.
const checkEvery = 1 << 12

// eachSource stops early if the context ends.
func (c *census) eachSource(ctx context.Context) iter.Seq[source] {
	return func(yield func(source) bool) {
		for i, one := range c.sources {
			if i%checkEvery == 0 && ctx.Err() != nil || !yield(one) {
				return
			}
		}
	}
}
