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
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var _ = register(Finding{
	Code: "massDisconnect", Title: "Mass disconnect", Severity: event.Critical, rank: 102, isOnRequest: true,
	reads: &query.Question{
		Events:       event.Connected,
		Requirements: query.Requirements{Needs: []event.Field{event.ClientID, event.Node}, Joins: event.Disconnected, JoinsNeed: []event.Field{event.Reason}},
	},
	Meaning: "Within 5 minutes, 10 or more of a node's clients, and a fifth or more, broke off. That was in the last 5 minutes, or as many are still offline.",
	advice:  "See whether they share a subnet, a firmware or a reason: ask disconnects for its traits.",
	find:    findMassDisconnects,
})

// nodeMinutes counts one node's clients in the minutes before the end of the range. Minute 0 is the last.
type nodeMinutes struct {
	// gone has those that broke off in a minute and have not come back. began and ended count sessions.
	gone, began, ended map[int64]int64
	// justBroken counts those that broke off in the last window.
	justBroken int64
}

// nodeCensus counts the clients of each node, up to an end.
type nodeCensus struct {
	end     int64
	nodes   map[string]*nodeMinutes
	nodeOf  state.Column
	filters *state.Projection
}

func (c nodeCensus) minuteOf(at int64) int64 { return max(c.end-1-at, 0) / timegrid.Minute }

// of is nil for a row that the filters leave out.
func (c nodeCensus) of(row state.Row) *nodeMinutes {
	name := c.nodeOf(row)
	if !c.filters.Keeps(state.Subject{Row: row}) {
		return nil
	} else if c.nodes[string(name)] == nil {
		c.nodes[string(name)] = &nodeMinutes{gone: map[int64]int64{}, began: map[int64]int64{}, ended: map[int64]int64{}}
	}
	return c.nodes[string(name)]
}

func (c nodeCensus) add(client *state.History) {
	var brokeFrom []*nodeMinutes
	broke := func(row state.Row, at int64) {
		if at < c.end-fleetWindow {
			return
		} else if node := c.of(row); node != nil && !slices.Contains(brokeFrom, node) {
			node.justBroken, brokeFrom = node.justBroken+1, append(brokeFrom, node)
		}
	}
	for _, row := range client.Rows {
		if row.IsDisconnect() && !row.IsClean() {
			broke(row, row.At())
		}
	}
	for i := range client.Sessions {
		one := &client.Sessions[i]
		node := c.of(cmp.Or(one.Closed, one.Opened))
		if node == nil {
			continue
		} else if one.Loss != nil {
			broke(one.Opened, one.End)
		}
		if node.began[c.minuteOf(one.Start)]++; min(one.End, one.Next) != state.Never {
			node.ended[c.minuteOf(min(one.End, one.Next))]++
		}
		if one.Ended() && !one.LeftCleanly() && one.Next == state.Never && client.Seen <= one.End && one.End >= c.end-state.LapseMemory {
			node.gone[c.minuteOf(one.End)]++
		}
	}
}

func findMassDisconnects(ctx context.Context, r *search) (verdict, error) {
	fleet, err := r.Fleet(ctx, state.Request{Activity: true, Origins: true, LastSeen: true})
	if err != nil {
		return verdict{}, err
	}
	_, onRow := r.ConditionsOn(event.ClientID)
	census, picker := nodeCensus{r.Past().To, map[string]*nodeMinutes{}, state.NewColumn(event.Node), state.Project(onRow, nil, nil)}, r.picker()
	err = fleet.Unfolded().Each(ctx, func(client *state.History) {
		if picker.picks(client) {
			census.add(client)
		}
	})
	found := newSuspects(r.few)
	for name, node := range census.nodes {
		if broken, online, minute := node.worst(census.minuteOf(fleet.Horizon())); broken > 0 {
			evidence := fmt.Sprintf("Node %s had %d clients online, and %d broke off in the 5 minutes to %s", name, online, broken, answer.InUTC(census.end-minute*timegrid.Minute))
			if minute > 0 {
				evidence += ", and are still offline"
			}
			found.Add(suspect{weight: broken, evidence: evidence + ".", about: map[event.Field]string{event.Node: name}})
		}
	}
	return found.verdict(), err
}

// worst gives the largest burst that counts, how many were online before it, and its last minute. Of the time before the
// horizon some sessions have been folded away, so at least as many are taken to have been online as then.
func (n *nodeMinutes) worst(horizon int64) (broken, online, minute int64) {
	const window = fleetWindow / timegrid.Minute
	changes := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(n.began)), maps.Keys(n.ended)))))
	// after[i] is how many were online once the changes of that minute and all earlier ones had happened.
	after := make([]int64, len(changes)+1)
	for i, at := range slices.Backward(changes) {
		after[i] = after[i+1] + n.began[at] - n.ended[at]
	}
	onlineBefore := func(minute int64) int64 {
		index, _ := slices.BinarySearch(changes, minute)
		return after[index]
	}
	for _, last := range append([]int64{0}, slices.Sorted(maps.Keys(n.gone))...) {
		var count int64
		for at := range window {
			count += n.gone[last+at]
		}
		if last == 0 {
			count = n.justBroken
		}
		before := max(onlineBefore(last+window), onlineBefore(min(last+window, horizon)))
		if count > broken && count >= fewestOfFleet && before > 0 && 5*count >= before {
			broken, online, minute = count, before, last
		}
	}
	return broken, online, minute
}
