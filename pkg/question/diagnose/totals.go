package diagnose

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var (
	countMeasure  = rollup.Measure{Name: "count", Title: "Findings", Meaning: "How many findings there are. A client has each at most once."}
	eventsMeasure = rollup.Measure{Name: "events", Title: "Events", Meaning: "What lies behind the findings: the lost messages, unacked deliveries, refusals or disconnects that each counts."}
)

// isTheClient takes in subscriber, which is the label that an alert on a consumer has.
var isTheClient = event.OneOf(event.ClientID, event.Subscriber)

// isOfConnect holds for the groups that a client's newest connect gives.
func isOfConnect(field event.Field) bool {
	return field.Owner() == event.ClientID || field == event.Username || field == event.Node
}

// isByClient reports whether the totals need to know who has each finding.
func isByClient(r *query.Run) bool {
	return r.Measure.Name == eventsMeasure.Name || slices.ContainsFunc(r.GroupBy, isTheClient) || slices.ContainsFunc(r.GroupBy, isOfConnect)
}

func (got report) tally(ctx context.Context, r *query.Run) (err error) {
	var fleet *state.Fleet
	if slices.ContainsFunc(r.GroupBy, isOfConnect) {
		if fleet, err = r.Fleet(ctx, state.Request{}); err != nil {
			return err
		}
	}
	var own map[event.Field]string
	projection := state.Project(nil, r.GroupBy, func(field event.Field) func() []byte {
		if isOfConnect(field) {
			return nil
		}
		return func() []byte { return append([]byte(nil), own[field]...) }
	})
	groups, history, unconnected := r.NewGroups(), &state.History{}, int64(0)
	add := func(one suspect, count int64) {
		var connect state.Row
		if own[event.ClientID], own[event.Subscriber] = one.client, one.client; fleet != nil && one.client != "" {
			fleet.Lookup([]byte(one.client), history)
			if connect = history.NewestConnect(); !connect.Exists() {
				unconnected++
			}
		}
		labels := projection.Labels(state.Subject{Row: connect, Connect: connect})
		for i, field := range r.GroupBy {
			if value, isAbout := one.about[field.Base()]; isAbout {
				labels[i] = []byte(value)
			}
		}
		groups.Of(answer.Labels(labels)...).Total.Numerator += count
	}
	for _, finding := range graded {
		own = map[event.Field]string{event.SeverityField: string(finding.Severity), event.Finding: finding.Code}
		found := got.found[finding]
		if !isByClient(r) {
			add(suspect{}, int64(found.count))
			continue
		}
		for _, one := range found.suspects {
			if ctx.Err() != nil {
				return ctx.Err()
			} else if r.Measure.Name != eventsMeasure.Name {
				one.weight = 1
			}
			add(one, one.weight)
		}
		r.Notify(answer.Warn(answer.Truncated, "Of the %d clients with the finding %q, only the worst %d are counted. Add a filter.", found.count, finding.Title, len(found.suspects)).
			MisleadsIf(!slices.ContainsFunc(r.GroupBy, isTheClient)).If(found.count > len(found.suspects)))
	}
	r.Notify(query.NoConnect("findings", unconnected, event.ClientID))
	return r.Present(groups)
}
