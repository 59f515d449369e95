package presence

import (
	"bytes"
	"cmp"
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/engine/topk"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Sessions lists and counts connections.
var Sessions = &query.Question{
	Name: "sessions", Title: "Sessions", Keywords: "uptime availability offline billing usage concurrent", Events: event.Connected,
	Meaning: "Each connect, paired with the disconnect that ended it. A client that is taken over stays online.",
	Offer: query.Offer{
		Views: []answer.View{answer.Rows, answer.Timeline, answer.Totals, answer.Series},
		Measures: []rollup.Measure{
			{Name: "online", Title: "Online", Meaning: "The sessions open at the end of the time range, or of each step.", Snapshot: true},
			{
				Name: "availability", Title: "Availability", Meaning: "The time online as a share of the time in which the state is known.",
				Unit: event.Fraction, Per: rollup.PerWhole, LowIsBad: true, Grain: timegrid.Minute,
			},
			uptime, begun, connected, peak,
			lengthMeasure("p50", 50, "Half"), lengthMeasure("p95", 95, "95 in 100"),
			{
				Name: query.UptimeTarget.Measure, Title: "Downtime still allowed", Unit: event.Seconds, Shows: rollup.Allowance, CountsMillis: true, LowIsBad: true, Grain: timegrid.Minute,
				Meaning: "The seconds that the clients, added up, may still be down before their uptime over the whole time range misses the target. Below 0, it has.",
			},
		},
		Options: []query.Option{query.SortBy, query.Limit, query.Order, query.Timezone, query.Retirement, query.UptimeTarget},
		Columns: sessionColumns,
	},
	Vocabulary: query.Vocabulary{
		Own:        []event.Field{event.Reason, event.Class, event.Duration, event.End},
		OwnValues:  map[event.Field][]string{event.Class: append(event.ClassesOf(event.Disconnected), event.NotKnown)},
		Filterable: connectFields,
		Showable:   connectFields,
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
			return answerSessions(ctx, r)
		},
	},
}

var uptime = rollup.Measure{
	Name: "uptime", Title: "Uptime", Meaning: "Availability, leaving out the time offline after a clean disconnect.",
	Unit: event.Fraction, Per: rollup.PerWhole, LowIsBad: true, Grain: timegrid.Minute,
}

func answerSessions(ctx context.Context, r *query.Run) error {
	s, err := selectFrom(ctx, r, state.Request{InParts: r.View != answer.Timeline})
	if err != nil {
		return err
	}
	switch {
	case r.View == answer.Rows:
		err = s.listSessions(ctx)
	case r.View == answer.Timeline:
		err = s.drawTimelines(ctx)
	case r.Measure == peak:
		err = s.findPeaks(ctx)
	case r.Measure.Statistic != rollup.Statistic{}:
		err = s.measureLengths(ctx)
	default:
		err = s.tallySessions(ctx)
	}
	s.notifyOfGaps()
	return err
}

// keeps reports whether a session passes the filters. It counts the gaps too, so it takes each session once.
func (s *selection) keeps(client *state.History, one *state.Session) bool {
	if one.Tenure().To <= s.Span.From && !one.Overlaps(s.Span) {
		return false
	}
	if s.countUnannounced(client, one); !s.keepsRow(client, one) || len(s.OnResult) > 0 && !keepsCells(s.OnResult, listed{client.Client(), *one}.cell) {
		return false
	}
	if s.readsProperties && one.Basis != state.Announced && one.Overlaps(s.Span) {
		s.gaps.unconnected++
	}
	return s.ofConnect.Keeps(subjectOf(client, one))
}

var sessionColumns = []event.Field{
	event.Time, event.End, event.ClientID, event.Peername, event.Duration, event.Keepalive, event.Reason, event.Class, event.Meaning,
}

// listed is a session as the rows view shows it.
type listed struct {
	client []byte
	state.Session
}

func (l listed) cell(field event.Field) any {
	switch field {
	case event.Time:
		return answer.Instant(l.Start)
	case event.End:
		return answer.CellIf(l.Ended(), answer.Instant(l.End))
	case event.ClientID:
		return string(l.client)
	case event.Peername:
		return answer.CellIf(l.Basis != state.Active && l.Opened.IP() != nil, string(l.Opened.Peername()))
	case event.Duration:
		return answer.CellIf(l.Ended() && l.Began(), answer.Seconds(l.End-l.Start))
	case event.Keepalive:
		return keepaliveOf(&l.Session)
	case event.Reason:
		return answer.CellIf(l.Reason() != "", l.Reason())
	case event.Class:
		return answer.CellIf(l.Reason() != "", l.Class())
	}
	switch {
	case l.Ended():
		return answer.MeaningOf(event.Disconnected, l.Reason())
	case l.IsUnended():
		return "The client connected again, and no disconnect was recorded. An oversized MQTT 3.1.1 packet and an overload kill leave none."
	case l.Began():
		return "Still open at the end of the time range."
	}
	return "Still open at the end of the time range. Its connect is not in the table, so the time is when it was seen to be active."
}

// isListed reports whether a session is among the rows that are asked for.
func (s *selection) isListed(one *state.Session) bool {
	switch measure := s.Behind.Measure; {
	case measure.Statistic != rollup.Statistic{}:
		return hasLengthIn(one, s.Past())
	case measure == begun:
		return !startOf(one, s.Past())[0].Empty()
	case measure.Snapshot && s.Behind.View == answer.Totals:
		return weightsOf(measure).at(s.Past().To, one.Stretches(s.Past())).Numerator > 0
	}
	return one.Overlaps(s.Span)
}

func (s *selection) listSessions(ctx context.Context) error {
	newest := topk.New(s.Limit+1, query.Ranked(s.Run, (*listed).cell, func(b, a *listed) int {
		if order := cmp.Or(cmp.Compare(a.Start, b.Start), bytes.Compare(a.client, b.client), cmp.Compare(a.Next, b.Next)); order != 0 {
			return order
		}
		return bytes.Compare(a.Opened.Peername(), b.Opened.Peername())
	}))
	err := s.fleet.Each(ctx, func(client *state.History) {
		for i := range client.Sessions {
			if one := &client.Sessions[i]; s.isListed(one) && s.keeps(client, one) {
				newest.Add(listed{client.Client(), *one})
			}
		}
	})
	shown := newest.First()
	s.ShowRows(s.WithShown(answer.TableOf(sessionColumns, shown, (*listed).cell), func(i int) state.Subject { return subjectOf(nil, &shown[i].Session) }, nil))
	return err
}
