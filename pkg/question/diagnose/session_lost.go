package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// subscribeTime is how long after its connect a client may take to subscribe.
const subscribeTime = 10 * timegrid.Second

var _ = register(Finding{
	Code: "sessionLost", Title: "Session lost", Severity: event.Warning, rank: 205,
	reads: &query.Question{
		Events: event.Connected,
		Requirements: query.Requirements{
			Needs: []event.Field{event.ClientID, event.CleanStart, event.ExpiryInterval}, Joins: event.StateChanges &^ event.Connected,
		},
	},
	Meaning: "The client asked to keep its session, came back after that had expired, and has not subscribed again.",
	advice: "Have the client subscribe whenever its CONNACK says that no session is present. If it tries, check that this is not denied. " +
		"To keep its messages too, raise its session expiry interval, or mqtt.session_expiry_interval for MQTT 3, above its longest time offline.",
	find: findLostSessions,
})

func findLostSessions(ctx context.Context, r *search) (verdict, error) {
	fleet, err := r.Fleet(ctx, state.Request{})
	if err != nil {
		return verdict{}, err
	}
	_, onRow := r.ConditionsOn(event.ClientID)
	found, filters, picker := newSuspects(r.few), state.Project(onRow, nil, nil), r.picker()
	cleanStart := state.NewColumn(event.CleanStart)
	err = fleet.EachHolder(ctx, func(client *state.History, held []state.Holding) {
		last := slices.MaxFunc(held, func(a, b state.Holding) int { return cmp.Compare(a.GoneBy, b.GoneBy) })
		newest := client.Newest()
		if newest == nil || !newest.Connect().Exists() || newest.Start < last.GoneBy || last.To < r.Span.To-state.LapseMemory || !newest.Overlaps(r.Span) {
			return
		}
		back := slices.IndexFunc(client.Sessions, func(one state.Session) bool { return one.Start >= last.GoneBy })
		// An MQTT 5 client that sets no expiry interval asks for its session, and the broker keeps none.
		wasNotKept := last.EndedBy == event.ByDisconnect && slices.Contains([]string{"false", "f"}, string(cleanStart(newest.Opened)))
		hadTime := r.Past().To-client.Sessions[back].Start >= subscribeTime
		if last.EndedBy != event.ByExpiry && !wasNotKept || !hadTime || !filters.Keeps(state.Subject{Row: newest.Opened}) || !picker.picks(client) {
			return
		}
		var lost []string
		for i, one := range held {
			if one.GoneBy == last.GoneBy && state.IsNewest(held, i) {
				lost = append(lost, string(one.Filter))
			}
		}
		if shown := found.Add(suspect{client: string(client.Client()), weight: int64(len(lost))}); shown != nil {
			slices.Sort(lost)
			shown.evidence = fmt.Sprintf("It left at %s, and its session expired %s. It is back, has not subscribed again, and gets nothing on %s.",
				answer.InUTC(last.To), expiredAfter(last), answer.Listed(lost))
		}
	})
	return found.verdict(), err
}

func expiredAfter(last state.Holding) string {
	if last.GoneBy == last.To {
		return "at once"
	}
	return answer.InWords(last.GoneBy-last.To) + " later"
}
