package presence

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/answer"
	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/probe"
	"github.com/mqttaudit/emqx-audit/pkg/query"
	"github.com/mqttaudit/emqx-audit/pkg/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
)

// Sessions lists and counts connections.
var Sessions = &query.Question{
	Name: "sessions", Title: "Sessions", Events: event.Connected,
	Meaning: "Each connect, paired with the disconnect that ended it. A client that is taken over stays online.",
	Views:   []answer.View{answer.Rows, answer.Timeline, answer.Totals, answer.Series},
	Measures: []rollup.Measure{
		{Name: "online", Title: "Online", Meaning: "The sessions open at the end of the time range, or of each step.", Snapshot: true},
		{
			Name: "availability", Title: "Availability", Meaning: "The time online as a share of the time in which the state is known.",
			Unit: event.Fraction, Per: rollup.PerWhole, LowIsBad: true,
		},
	},
	Options:    []query.Option{query.Limit, query.Order, query.Timezone, query.Lookback},
	Own:        []event.Field{event.Reason, event.Class, event.Duration, event.End},
	OwnValues:  map[event.Field][]string{event.Class: append(event.ClassesOf(event.Disconnected), event.NotKnown)},
	Filterable: connectFields, Groupable: connectFields,
	Aliases: query.Aliases{event.Client: event.ClientID, event.User: event.Username},
	Needs:   []event.Field{event.ClientID},
	Joins:   event.Disconnected, Prefers: []event.Field{event.Peername, event.Reason}, Lacks: lacksOwnFields,
	Answer: func(ctx context.Context, r *query.Run) error { return run{r}.answerSessions(ctx) },
}

// lacksOwnFields refuses a filter or an order on a column that the table gives no way to fill.
func lacksOwnFields(_ context.Context, r *query.Run, _ event.Kinds) (string, error) {
	sources := map[event.Field]event.Field{event.Reason: event.Reason, event.Class: event.Reason, event.Takeovers: event.Reason, event.Addresses: event.Peername}
	for _, own := range append(filter.FieldsOf(r.OnResult), r.SortBy) {
		if source := sources[own]; source != "" && !(run{r}).records(source) {
			return probe.MissingField(r.Reader.Table, source, event.Disconnected), nil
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
		end, duration = answer.Instant(s.Closed.At), answer.CellIf(s.Began, answer.Seconds(s.Closed.At-s.Opened.At))
		if s.Closed.Reason != "" {
			reason, class, meaning = s.Closed.Reason, s.Closed.Class(), answer.MeaningOf(event.Disconnected, s.Closed.Reason)
		}
	case s.lost():
		reason, class = event.NotKnown, event.NotKnown
		meaning = "The client connected again, and no disconnect was recorded. An oversized MQTT 3.1.1 packet, an overload kill and a node failure leave none."
	case s.Began:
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

func (r run) answerSessions(ctx context.Context) error {
	found, err := r.readHistories(ctx)
	if err != nil {
		return err
	}
	all := slices.SortedFunc(maps.Values(found), func(a, b *History) int { return cmp.Compare(a.Client, b.Client) })
	switch r.View {
	case answer.Rows:
		r.listSessions(all)
	case answer.Timeline:
		r.drawTimelines(all)
	default:
		return r.tallySessions(ctx, all)
	}
	return nil
}

func (r run) listSessions(all []*History) {
	type listed struct {
		client string
		Session
	}
	var list []listed
	for _, client := range all {
		for _, one := range client.Sessions() {
			if one.overlaps(r.Span) && r.keepsSession(client.Client, one) {
				list = append(list, listed{client.Client, one})
			}
		}
	}
	slices.SortStableFunc(list, func(a, b listed) int { return cmp.Compare(a.Opened.At, b.Opened.At) })
	slices.Reverse(list)
	table := &answer.Table{Columns: sessionColumns}
	for _, one := range answer.KeepNewest(r.Result, list, r.Limit) {
		table.Rows = append(table.Rows, one.cells(one.client))
	}
	r.Result.SetTable(table, r.Ascending)
}

// drawTimelines gives a lane to each client that has a session which the filters keep. The lane shows all its sessions.
func (r run) drawTimelines(all []*History) {
	var lanes []answer.Lane
	for _, client := range all {
		lane, kept := answer.Lane{Client: client.Client}, false
		add := func(at int64, state string) {
			if last := len(lane.States) - 1; last < 0 || lane.States[last] != state {
				lane.Times, lane.States = append(lane.Times, answer.Instant(at)), append(lane.States, state)
			}
		}
		eachStretch(client.Sessions(), r.Past(), func(one Session, part stretch) {
			if lane.States == nil && part.From > r.Span.From {
				add(r.Span.From, event.NotKnown)
			}
			add(part.From, part.state)
			kept = kept || r.keepsSession(client.Client, one)
		})
		if kept {
			lanes = append(lanes, lane)
		}
	}
	slices.SortStableFunc(lanes, func(a, b answer.Lane) int { return cmp.Compare(len(b.States), len(a.States)) })
	r.Result.Lanes = answer.KeepFirst(r.Result, lanes, r.Limit, "least steady", "clients")
}

func (r run) tallySessions(ctx context.Context, all []*History) error {
	if r.View == answer.Totals && r.Past().Empty() && len(r.GroupBy) == 0 {
		r.Result.Groups = []answer.Group{{}} // Nothing is known of a time that has not come, or that has no length.
		return nil
	}
	groups, spans := r.NewGroups(), []slice.Span{r.Past()}
	if r.View == answer.Series {
		spans = nil
		for i := 0; i < groups.Buckets.Len() && groups.Buckets.Covered(i).From < r.Past().To; i++ {
			spans = append(spans, groups.Buckets.Covered(i).Within(r.Past()))
		}
	}
	tallyAll := func(into func(*rollup.Group) *rollup.Group, add func(*rollup.Group, int, rollup.Tally)) error {
		for i := 0; i < len(all) && ctx.Err() == nil; i++ {
			eachStretch(all[i].Sessions(), r.Past(), func(one Session, part stretch) {
				if !r.keepsSession(all[i].Client, one) {
					return
				}
				group := into(groups.Of(r.sessionLabels(all[i].Client, one)...))
				first, _ := slices.BinarySearchFunc(spans, part.From, func(span slice.Span, at int64) int { return cmp.Compare(span.To, at+1) })
				for bucket := first; group != nil && bucket < len(spans) && spans[bucket].From < part.To; bucket++ {
					add(group, bucket, r.tallyOf(one, part, spans[bucket]))
				}
			})
		}
		return ctx.Err()
	}
	// A series is worked out for the groups that are shown, as a fleet has too many clients to do so for each.
	groups.FillBuckets = func(shown []*rollup.Group, rest *rollup.Group) error {
		own := map[*rollup.Group]*rollup.Group{}
		for _, group := range shown {
			own[group] = group
		}
		return tallyAll(func(group *rollup.Group) *rollup.Group { return cmp.Or(own[group], rest) }, groups.AddToBucket)
	}
	err := tallyAll(func(group *rollup.Group) *rollup.Group { return group }, func(group *rollup.Group, _ int, part rollup.Tally) { group.Total = groups.Add(group.Total, part) })
	return cmp.Or(err, r.Present(groups))
}

// tallyOf is what a stretch adds to a span that it overlaps.
func (r run) tallyOf(one Session, part stretch, span slice.Span) rollup.Tally {
	switch overlap := part.Within(span).Length(); {
	case r.Measure.Snapshot:
		// A session whose end went unrecorded looked open until the next began.
		if part.Holds(span.To-1) && (part.state == event.Online || one.lost()) {
			return rollup.Tally{Numerator: 1}
		}
	case part.state == event.Online:
		return rollup.Tally{Numerator: overlap}
	case part.state == event.Offline:
		return rollup.Tally{Remainder: overlap}
	}
	return rollup.Tally{}
}

func (r run) sessionLabels(client string, one Session) []string {
	if at := slices.Index(r.GroupBy, event.ClientID); at >= 0 {
		return slices.Insert(slices.Clone(one.Opened.labels), at, answer.Label(client))
	}
	return one.Opened.labels
}
