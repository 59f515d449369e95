package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var _ = register(Finding{
	Code: "nodeLost", Title: "Node lost", Severity: event.Critical, rank: 100,
	reads: &query.Question{
		Events:       event.Connected,
		Requirements: query.Requirements{Needs: []event.Field{event.ClientID, event.Node}, Joins: event.Disconnected},
	},
	Meaning: "A broker node stopped and wrote no disconnects: within 10 minutes, 10 or more of its clients, and half or more, connected again without one.",
	advice: "Find out why the node stopped: see its log, its memory and its host. If it kept running, its rule stopped writing, so check that. " +
		"To list the clients that did not come back, ask clients for the state offline, with a filter on this node.",
	find: findLostNodes,
})

// victims counts the clients whose sessions a loss ended.
type victims struct{ back, gone int64 }

func findLostNodes(ctx context.Context, r *search) (verdict, error) {
	fleet, err := r.Fleet(ctx, state.Request{})
	if err != nil {
		return verdict{}, err
	}
	byLoss := map[*state.Loss]*victims{}
	for _, loss := range fleet.Losses {
		if loss.At < r.Span.To && loss.Reconnects.To > r.Span.From {
			byLoss[loss] = &victims{}
		}
	}
	if len(byLoss) == 0 {
		return verdict{}, nil
	}
	// The sessions that a loss ended may lie before the range. A client that has been active since has not gone.
	since := r.Run
	since.Span.From = min(r.Span.From, slices.MinFunc(slices.Collect(maps.Keys(byLoss)), func(a, b *state.Loss) int { return cmp.Compare(a.At, b.At) }).At)
	if fleet, err = since.Fleet(ctx, state.Request{Activity: true, InParts: len(r.OnProperties) == 0}); err != nil {
		return verdict{}, err
	}
	_, onRow := r.ConditionsOn(event.ClientID)
	filters, picker := state.Project(onRow, nil, nil), r.picker()
	err = fleet.Each(ctx, func(client *state.History) {
		for i := range client.Sessions {
			one := &client.Sessions[i]
			switch count := victimsOf(byLoss, one.Loss); {
			case count == nil || !filters.Keeps(state.Subject{Row: one.Opened}) || !picker.picks(client):
			case one.Next == state.Never:
				count.gone++
			default:
				count.back++
			}
		}
	})
	found := newSuspects(r.few)
	for loss, count := range byLoss {
		if all := count.back + count.gone; all > 0 {
			found.Add(suspect{weight: all, about: map[event.Field]string{event.Node: loss.Node}, evidence: fmt.Sprintf(
				"Node %s wrote its last row at %s, and no disconnects. Of its %s, %d came back and %d did not.",
				loss.Node, answer.InUTC(loss.At), answer.Plural(all, "client"), count.back, count.gone)})
		}
	}
	return found.verdict(), err
}

// victimsOf is nil for no loss, and for one that is not counted. The store may have found a loss again since it was listed.
func victimsOf(byLoss map[*state.Loss]*victims, ended *state.Loss) *victims {
	if ended == nil {
		return nil
	}
	for loss, count := range byLoss {
		if loss.Node == ended.Node && loss.At == ended.At {
			return count
		}
	}
	return nil
}
