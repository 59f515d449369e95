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
	connects := &newestConnects{}
	if slices.ContainsFunc(r.GroupBy, isOfConnect) {
		if connects, err = openConnects(ctx, r); err != nil {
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
	groups := r.NewGroups()
	add := func(one suspect, count int64) {
		own[event.ClientID], own[event.Subscriber] = one.client, one.client
		groups.Of(answer.Labels(connects.labels(one, projection, r.GroupBy))...).Total.Numerator += count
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
		r.Notify(got.cutNotice(finding).MisleadsIf(!slices.ContainsFunc(r.GroupBy, isTheClient)))
	}
	r.Notify(connects.notice())
	return r.Present(groups)
}
