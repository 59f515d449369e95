package presence

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Sessions lists and counts connections.
var Sessions = &query.Question{
	Name: "sessions", Title: "Sessions", Keywords: "uptime availability offline", Events: event.Connected,
	Meaning: "Each connect, paired with the disconnect that ended it. A client that is taken over stays online.",
	Offer: query.Offer{
		Views: []answer.View{answer.Rows, answer.Timeline, answer.Totals, answer.Series},
		Measures: []rollup.Measure{
			{Name: "online", Title: "Online", Meaning: "The sessions open at the end of the time range, or of each step.", Snapshot: true},
			{
				Name: "availability", Title: "Availability", Meaning: "The time online as a share of the time in which the state is known.",
				Unit: event.Fraction, Per: rollup.PerWhole, LowIsBad: true, Grain: timegrid.Minute,
			},
			uptime,
		},
		Options: []query.Option{query.Limit, query.Order, query.Timezone, query.Lookback},
	},
	Vocabulary: query.Vocabulary{
		Own:        []event.Field{event.Reason, event.Class, event.Duration, event.End},
		OwnValues:  map[event.Field][]string{event.Class: append(event.ClassesOf(event.Disconnected), event.NotKnown)},
		Filterable: connectFields,
		Groupable:  connectFields,
		Aliases:    query.Aliases{event.Client: event.ClientID, event.User: event.Username},
	},
	Requirements: query.Requirements{
		Needs:             []event.Field{event.ClientID},
		Joins:             event.Disconnected,
		Prefers:           []event.Field{event.Peername, event.Reason},
		Lacks:             lacksOwnFields,
		CountsUnconnected: true,
	},
	Method: query.Method{
		Answer: func(ctx context.Context, r *query.Run) error {
			if r.View == answer.Totals && r.Past().Empty() && len(r.GroupBy) == 0 {
				r.Result.Groups = []answer.Group{{}} // Nothing is known of a time that has not come, or that has no length.
				return nil
			}
			return run{r}.answer(ctx, ways{statements.answerSessions, run.sessionsFrom})
		},
	},
}

var uptime = rollup.Measure{
	Name: "uptime", Title: "Uptime", Meaning: "Availability, leaving out the time offline after a clean disconnect.",
	Unit: event.Fraction, Per: rollup.PerWhole, LowIsBad: true, Grain: timegrid.Minute,
}

// lacksOwnFields refuses a filter or an order on a column that the table gives no way to fill.
func lacksOwnFields(_ context.Context, r *query.Run, _ event.Kinds) (string, error) {
	sources := map[event.Field]event.Field{event.Reason: event.Reason, event.Class: event.Reason, event.Takeovers: event.Reason, event.Addresses: event.Peername}
	for _, own := range append(filter.FieldsOf(r.OnResult), r.SortBy) {
		if source := sources[own]; source != "" && !(run{r}).records(source) {
			return coverage.MissingField(r.Reader.Table, source, event.Disconnected), nil
		}
	}
	return "", nil
}

func (r run) records(field event.Field) bool {
	return r.Reader.Of(event.Disconnected).AvailableOn(field) != 0
}

var sessionColumns = []event.Field{
	event.Time, event.End, event.ClientID, event.Peername, event.Duration, event.Keepalive, event.Reason, event.Class, event.Meaning,
}

func (s Session) cells(client string) []any {
	var end, duration, reason, class, meaning any
	switch {
	case s.Closed != nil:
		end, duration = answer.Instant(s.Closed.At), answer.CellIf(s.Began(), answer.Seconds(s.Closed.At-s.Opened.At))
		if s.Closed.Reason != "" {
			reason, class, meaning = s.Closed.Reason, s.Closed.Class(), answer.MeaningOf(event.Disconnected, s.Closed.Reason)
		}
	case s.lost():
		reason, class = event.NotKnown, event.NotKnown
		meaning = "The client connected again, and no disconnect was recorded. An oversized MQTT 3.1.1 packet, an overload kill and a node failure leave none."
	case s.Began():
		meaning = "Still open at the end of the time range."
	default:
		meaning = "Still open at the end of the time range. Its connect is not in sight, so the time is when it was seen to be active."
	}
	opened := s.Opened
	return []any{answer.Instant(opened.At), end, client, answer.CellIf(opened.peer != "", opened.peer), duration, answer.CellIf(opened.Keepalive >= 0, int64(opened.Keepalive)), reason, class, meaning}
}

func (r run) keepsSession(client string, s Session) bool {
	return s.Opened.Wanted && (len(r.OnResult) == 0 || (&answer.Table{Columns: sessionColumns}).Keeps(s.cells(client), r.OnResult))
}

func (r run) sessionsFrom(ctx context.Context, found Histories) error {
	switch r.View {
	case answer.Rows:
		r.listSessions(found)
	case answer.Timeline:
		r.drawTimelines(found)
	default:
		return r.tallySessions(ctx, found)
	}
	return nil
}

type clientSession struct {
	client string
	Session
}

func (r run) listSessions(found Histories) {
	var list []clientSession
	for _, client := range found {
		for _, one := range client.Sessions() {
			if one.overlaps(r.Span) && r.keepsSession(client.Client, one) {
				list = append(list, clientSession{client.Client, one})
			}
		}
	}
	slices.SortFunc(list, func(b, a clientSession) int {
		return cmp.Or(cmp.Compare(a.Opened.At, b.Opened.At), cmp.Compare(a.client, b.client), cmp.Compare(a.next, b.next), cmp.Compare(a.Opened.peer, b.Opened.peer))
	})
	r.showSessions(list)
}

// showSessions takes them newest first.
func (r run) showSessions(list []clientSession) {
	table := &answer.Table{Columns: sessionColumns}
	for _, one := range answer.KeepNewest(r.Result, list, r.Limit) {
		table.Rows = append(table.Rows, one.cells(one.client))
	}
	r.Result.SetTable(table, r.Ascending)
}

type timeline struct {
	client    string
	stretches []stretch
}

// drawTimelines gives a lane to each client that has a session which the filters keep. The lane shows all its sessions.
func (r run) drawTimelines(found Histories) {
	var all []timeline
	for _, client := range found {
		line, kept := timeline{client: client.Client}, false
		for _, one := range client.Sessions() {
			parts := one.stretches(r.Past())
			line.stretches, kept = append(line.stretches, parts...), kept || len(parts) > 0 && r.keepsSession(client.Client, one)
		}
		if kept {
			all = append(all, line)
		}
	}
	slices.SortFunc(all, func(a, b timeline) int {
		return cmp.Or(cmp.Compare(len(b.stretches), len(a.stretches)), cmp.Compare(a.client, b.client))
	})
	r.showTimelines(all, len(all))
}

func (r run) showTimelines(first []timeline, count int) {
	for _, line := range answer.KeepFirstOf(r.Result, first, count, r.Limit, "least steady", "clients") {
		lane := answer.Lane{Client: line.client}
		slices.SortStableFunc(line.stretches, func(a, b stretch) int { return cmp.Compare(a.From, b.From) })
		if line.stretches[0].From > r.Span.From {
			line.stretches = slices.Insert(line.stretches, 0, stretch{Span: r.Span, phase: untold})
		}
		for _, part := range line.stretches {
			if last, state := len(lane.States)-1, part.phase.state(); last < 0 || lane.States[last] != state {
				lane.Times, lane.States = append(lane.Times, answer.Instant(part.From)), append(lane.States, state)
			}
		}
		r.Result.Lanes = append(r.Result.Lanes, lane)
	}
}
