package subscription

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// States holds the moments at which some clients connected and disconnected, oldest first.
type States map[string][]int64

// ReadStates reads what tells whether the clients were online at any time in a span.
func ReadStates(ctx context.Context, r *query.Run, clients []string, span timegrid.Span) (States, error) {
	states := States{}
	if len(clients) == 0 || !r.Reader.Holds().Has(connections) {
		return states, nil
	}
	h := history{reader: r.Reader, span: span.Widened(r.Lookback, 0), clients: r.Reader.Of(connections).Where(filter.Is(event.ClientID, distinct(clients)...)), topics: sqlgen.True}
	// Of the look-back, only each client's last change is needed.
	rows := h.changes(h.events(connections))
	rows = selectFrom(rows, "changes", "client", "moment", sqlgen.As(ofNext("moment"), "next_moment"))
	statement := selectFrom(rows, "followed", "client", "moment") + "\nWHERE " + sqlgen.Unless("next_moment < "+momentOf(span.From, expiryStep))
	err := r.Session.SendWhole(ctx, statement, func(row db.Row) { states[string(row[0])] = append(states[string(row[0])], row.Int(1)) })
	for _, moments := range states {
		slices.Sort(moments)
	}
	return states, err
}

// At is a client's state when a message was published at this time.
func (s States) At(client string, millis int64) string {
	switch next, _ := slices.BinarySearch(s[client], millis*perMilli+publishStep); {
	case next == 0:
		return event.NotKnown
	case s[client][next-1]%perMilli == connectStep:
		return event.Online
	}
	return event.Offline
}
