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

// Outages lists and counts the time that lowers uptime.
var Outages = &query.Question{
	Name: "outages", Title: "Outages", Keywords: "downtime offline sla", Events: event.Connected,
	Meaning: "The times when a client of the fleet was offline, other than after a clean disconnect, each with its cause.",
	Offer: query.Offer{
		Views: query.MinLength.Views,
		Measures: []rollup.Measure{
			{Name: "count", Title: "Outages", Meaning: "The outages that lie in the time range, in whole or in part."},
			downtime,
			{Name: "longest", Title: "Longest outage", Meaning: "The most seconds that one outage has in the time range.", Unit: event.Seconds, CountsMillis: true, Statistic: rollup.SampleMax},
			{Name: "mean", Title: "Mean outage", Meaning: "The downtime divided by the outages.", Unit: event.Seconds, CountsMillis: true, Statistic: rollup.SampleSum, Per: rollup.PerNumerator},
		},
		Options: []query.Option{query.MinLength, query.SortBy, query.Limit, query.Order, query.Retirement.In(answer.Rows, answer.Totals)},
		Columns: outageColumns,
	},
	Vocabulary: query.Vocabulary{
		Own:        Sessions.Own,
		OwnValues:  map[event.Field][]string{event.Class: event.ClassesOf(event.Disconnected)},
		Filterable: connectFields,
		Showable:   connectFields,
		Groupable: func(field event.Field) bool {
			return connectFields(field) || field == event.Reason || field == event.Class
		},
		Aliases: Sessions.Aliases,
	},
	Requirements: query.Requirements{
		Needs: Sessions.Needs,
		// Without a reason, a goodbye looks like a failure.
		Joins: event.Disconnected, JoinsNeed: []event.Field{event.Reason},
		Prefers:           []event.Field{event.Peername},
		CountsUnconnected: true,
	},
	Method: query.Method{
		Answer: func(ctx context.Context, r *query.Run) error {
			if r.View == answer.Rows {
				return listOutages(ctx, r)
			}
			return tallyOutages(ctx, r)
		},
		Affected: func(ctx context.Context, r *query.Run, take func([]byte, state.Row)) error {
			return eachOutage(ctx, r, func(one *outage, of state.Subject) { take(one.client, of.Connect) })
		},
	},
}

var downtime = rollup.Measure{
	Name: "downtime", Title: "Downtime", Meaning: "The outages' seconds that lie in the time range, added up.", Unit: event.Seconds, CountsMillis: true, Grain: timegrid.Minute,
}

var outageColumns = []event.Field{event.Time, event.End, event.ClientID, event.Duration, event.Reason, event.Class, event.Meaning}

// outage follows a session. Its span ends with the range at the latest.
type outage struct {
	listed
	timegrid.Span
	isOver bool
}

func (o *outage) cell(field event.Field) any {
	switch field {
	case event.Time:
		return answer.Instant(o.From)
	case event.End:
		return answer.CellIf(o.isOver, answer.Instant(o.To))
	case event.Duration:
		return answer.Seconds(o.Length())
	}
	return o.listed.cell(field)
}

// eachOutage hands over those that touch the range and pass the filters. One is valid only during the call.
func eachOutage(ctx context.Context, r *query.Run, visit func(*outage, state.Subject)) error {
	past := r.Past()
	if past.Empty() {
		return nil
	}
	// One that begins just before the range's end may yet be long enough.
	known := timegrid.Span{To: min(past.To+r.MinLength, r.Session.Now)}
	further := *r
	further.Span.To = known.To
	s, err := selectFrom(ctx, &further, state.Request{InParts: true})
	if err != nil {
		return err
	}
	s.Run = r
	defer s.notifyOfGaps()
	var one outage
	return s.fleet.Each(ctx, func(client *state.History) {
		for i := range client.Sessions {
			session := &client.Sessions[i]
			s.countUnannounced(client, session)
			after := session.Stretches(known)[1]
			if after.Phase != state.CutOff || after.Within(past).Empty() || after.Length() < r.MinLength || !s.keepsRow(client, session) {
				continue
			}
			one = outage{listed{client.Client(), *session}, timegrid.Span{From: after.From, To: min(after.To, past.To)}, after.To < past.To}
			if !keepsCells(r.OnResult, one.cell) {
				continue
			}
			if s.readsProperties && session.Basis != state.Announced {
				s.gaps.unconnected++
			}
			if subject := subjectOf(client, session); s.ofConnect.Keeps(subject) {
				visit(&one, subject)
			}
		}
	})
}

func listOutages(ctx context.Context, r *query.Run) error {
	first := topk.New(r.Limit+1, query.Ranked(r, (*outage).cell, func(b, a *outage) int {
		return cmp.Or(cmp.Compare(a.From, b.From), bytes.Compare(a.client, b.client))
	}))
	err := eachOutage(ctx, r, func(one *outage, _ state.Subject) { first.Add(*one) })
	shown := first.First()
	r.ShowRows(r.WithShown(answer.TableOf(outageColumns, shown, (*outage).cell), func(i int) state.Subject { return subjectOf(nil, &shown[i].Session) }, nil))
	return err
}

func tallyOutages(ctx context.Context, r *query.Run) error {
	var current *outage
	labels := state.Project(nil, r.GroupBy, func(field event.Field) func() []byte {
		if !r.Question.Owns(field) {
			return nil
		}
		return func() []byte {
			if text, isKnown := current.cell(field).(string); isKnown {
				return []byte(text)
			}
			return nil
		}
	})
	tallies := rollup.Tallies{Statistic: r.Measure.Statistic}
	err := eachOutage(ctx, r, func(one *outage, of state.Subject) {
		counts := rollup.Tally{Numerator: 1, Statistic: one.Within(r.Span).Length()}
		if r.Measure == downtime {
			counts.Numerator = counts.Statistic
		}
		current = one
		tallies.Add(labels.Labels(of), counts)
	})
	if err != nil {
		return err
	}
	return r.Present(r.WorstOf(&tallies))
}
