package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
)

var sessions = Question{
	Name: "sessions", Title: "Sessions", Events: event.Connected,
	Meaning: "Each connect, paired with the disconnect that ended it. A client that is taken over stays online.",
	Views:   []View{Rows, Timeline, Totals, Series},
	Measures: []Measure{
		{Name: "online", Title: "Online", Meaning: "The sessions open at the end of the time range, or of each step.", numerator: ofCounted, snapshot: true},
		{
			Name: "availability", Title: "Availability", Meaning: "The time online as a share of the time in which the state is known.",
			Unit: event.Fraction, numerator: ofCounted, divisor: byWhole, success: true,
		},
	},
	Options:   []Option{limitOption, orderOption, timezoneOption, lookbackOption},
	Own:       []event.Field{event.Reason, event.Class, event.Duration, event.End},
	ownValues: map[event.Field][]string{event.Class: append(event.ClassesOf(event.Disconnected), event.NotKnown)},
	filtersBy: connectFields, groupsBy: connectFields,
	aliases: aliases{event.Client: event.ClientID},
	needs:   []event.Field{event.ClientID, event.Peername},
	joins:   event.Disconnected, joinsNeed: []event.Field{event.Reason},
	answer: (*run).answerSessions,
}

var sessionColumns = []event.Field{
	event.Time, event.End, event.ClientID, event.Peername, event.Duration, event.Keepalive, event.Reason, event.Class, event.Meaning,
}

func (s session) cells(client string) []any {
	var end, duration, reason, class, meaning any
	switch {
	case s.closed != nil:
		end, duration = instant(s.closed.at), cellIf(s.began, seconds(s.closed.at-s.opened.at))
		if s.closed.reason != "" {
			reason, class, meaning = s.closed.reason, s.closed.class(), meaningOf(event.Disconnected, s.closed.reason)
		}
	case s.lost():
		reason, class = event.NotKnown, event.NotKnown
		meaning = "The client connected again, and no disconnect was recorded. An oversized MQTT 3.1.1 packet, an overload kill and a node failure leave none."
	case s.began:
		meaning = "Still open at the end of the time range."
	default:
		meaning = "Still open at the end of the time range. Its connect is not in sight, so the time is when it was seen to be active."
	}
	opened := s.opened
	return []any{instant(opened.at), end, client, cellIf(opened.peer != "", opened.peer), duration, cellIf(opened.keepalive >= 0, int64(opened.keepalive)), reason, class, meaning}
}

func (r *run) keepsSession(client string, s session) bool {
	return s.opened.wanted && (len(r.onResult) == 0 || (&Table{Columns: sessionColumns}).keeps(s.cells(client), r.onResult))
}

// past is the part of the range that has happened.
func (r *run) past() slice.Span { return slice.Span{From: r.span.From, To: r.end()} }

func (r *run) answerSessions(ctx context.Context) error {
	found, err := r.readHistories(ctx)
	if err != nil {
		return err
	}
	all := slices.SortedFunc(maps.Values(found), func(a, b *history) int { return cmp.Compare(a.client, b.client) })
	switch r.view {
	case Rows:
		r.listSessions(all)
	case Timeline:
		r.drawTimelines(all)
	default:
		return r.tallySessions(ctx, all)
	}
	return nil
}

func (r *run) listSessions(all []*history) {
	type listed struct {
		client string
		session
	}
	var list []listed
	for _, client := range all {
		for _, one := range client.sessions() {
			if one.overlaps(r.span) && r.keepsSession(client.client, one) {
				list = append(list, listed{client.client, one})
			}
		}
	}
	slices.SortStableFunc(list, func(a, b listed) int { return cmp.Compare(a.opened.at, b.opened.at) })
	slices.Reverse(list)
	table := &Table{Columns: sessionColumns}
	for _, one := range keepNewest(r, list) {
		table.Rows = append(table.Rows, one.cells(one.client))
	}
	r.setTable(table)
}

// drawTimelines gives a lane to each client that has a session which the filters keep. The lane shows all its sessions.
func (r *run) drawTimelines(all []*history) {
	var lanes []Lane
	for _, client := range all {
		lane, kept := Lane{Client: client.client}, false
		add := func(at int64, state string) {
			if last := len(lane.States) - 1; last < 0 || lane.States[last] != state {
				lane.Times, lane.States = append(lane.Times, instant(at)), append(lane.States, state)
			}
		}
		eachStretch(client.sessions(), r.past(), func(one session, part stretch) {
			if lane.States == nil && part.From > r.span.From {
				add(r.span.From, event.NotKnown)
			}
			add(part.From, part.state)
			kept = kept || r.keepsSession(client.client, one)
		})
		if kept {
			lanes = append(lanes, lane)
		}
	}
	slices.SortStableFunc(lanes, func(a, b Lane) int { return cmp.Compare(len(b.States), len(a.States)) })
	r.result.Lanes = keepFirst(r, lanes, "least steady", "clients")
}

func (r *run) tallySessions(ctx context.Context, all []*history) error {
	groups := newMerged(statistic{})
	// A series is worked out for the groups that are shown, as a fleet has too many clients to do so for each.
	tallyAll := func(into func(*history, session) *mergedGroup, spans []slice.Span, add func(*mergedGroup, int, tally)) {
		for _, client := range all {
			if ctx.Err() != nil {
				return
			}
			visit := func(one session, part stretch) {
				if !r.keepsSession(client.client, one) {
					return
				}
				group := into(client, one)
				first, _ := slices.BinarySearchFunc(spans, part.From, func(span slice.Span, at int64) int { return cmp.Compare(span.To, at+1) })
				for i := first; group != nil && i < len(spans) && spans[i].From < part.To; i++ {
					add(group, i, r.tallyOf(one, part, spans[i]))
				}
			}
			eachStretch(client.sessions(), r.past(), visit)
		}
	}
	groupOf := func(client *history, one session) *mergedGroup {
		return groups.group(r.sessionLabels(client.client, one))
	}
	if r.view == Totals && r.past().Empty() && len(r.groupBy) == 0 {
		r.result.Groups = []Group{{}} // Nothing is known of a time that has not come, or that has no length.
		return nil
	}
	if r.view == Totals {
		tallyAll(groupOf, []slice.Span{r.past()}, func(group *mergedGroup, _ int, part tally) { group.total = groups.add(group.total, part) })
		return cmp.Or(ctx.Err(), r.present(groups))
	}

	var buckets []slice.Span
	for i := range r.buckets.Len() {
		if covered := r.buckets.Covered(i).Within(r.past()); !covered.Empty() {
			buckets = append(buckets, covered)
		}
	}
	tallyAll(groupOf, buckets, func(group *mergedGroup, _ int, part tally) { group.total = groups.add(group.total, part) })
	if len(r.groupBy) == 0 {
		groups.group([]string{})
	}
	list := r.rank(groups, groups)
	shown := map[*mergedGroup]bool{}
	for _, group := range list[:min(len(list), r.limit)] {
		shown[group.own] = true
	}
	var rest *mergedGroup
	if len(list) > r.limit {
		r.notifyOfCut(len(list))
		if list = list[:r.limit]; r.sumsTheRest() {
			list = append(list, r.theRest())
			rest = list[r.limit].own
		}
	}
	if err := r.checkPoints(len(list)); err != nil {
		return err
	}
	tallyAll(func(client *history, one session) *mergedGroup {
		if group := groupOf(client, one); shown[group] {
			return group
		}
		return rest
	}, buckets, groups.addToBucket)
	return cmp.Or(ctx.Err(), r.divideAndFill(list))
}

// tallyOf is what a stretch adds to a span that it overlaps.
func (r *run) tallyOf(one session, part stretch, span slice.Span) tally {
	switch overlap := part.Within(span).Length(); {
	case r.measure.snapshot:
		// A session whose end went unrecorded looked open until the next began.
		if part.Holds(span.To-1) && (part.state == event.Online || one.lost()) {
			return tally{counted: 1}
		}
	case part.state == event.Online:
		return tally{counted: overlap}
	case part.state == event.Offline:
		return tally{others: overlap}
	}
	return tally{}
}

func (r *run) sessionLabels(client string, one session) []string {
	if at := slices.Index(r.groupBy, event.ClientID); at >= 0 {
		return slices.Insert(slices.Clone(one.opened.labels), at, label(client))
	}
	return one.opened.labels
}
