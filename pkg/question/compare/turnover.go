package compare

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// WithLookback answers with the groups that are new in the range, or missing from it.
func WithLookback(ctx context.Context, r *query.Run) error {
	before := timegrid.Span{From: r.Span.From - r.Lookback, To: r.Span.From}
	// The groups have rows here, and none there.
	here, there := newComparison(r, r.Span), newComparison(whateverTheirProperties(r), before)
	spans := []*span{here.spans[0], there.spans[0]}
	if r.Turnover == query.Missing {
		here.spans[0], there.spans[0] = spans[1], spans[0]
	}
	var elsewhere intern.Table
	err := there.eachWithRows(ctx, func(key []byte, _ rollup.Reading) { elsewhere.Number(key) })
	if err != nil {
		return err
	}
	groups := here.newRanker()
	err = here.eachWithRows(ctx, func(key []byte, total rollup.Reading) {
		switch {
		case elsewhere.Find(narrowed(key, here.GroupBy, there.GroupBy)) > 0:
		case total.TooFew:
			groups.tooFew++
		default:
			groups.add(key, total.Number(), nil)
		}
	})
	if err != nil {
		return err
	}
	passOn(r, spans...)
	r.Notify(answer.Inform(answer.Lookback, "The time range is compared with the %s before it. Look back in the query sets that time.", answer.InWords(r.Lookback)))
	present(r, groups.ranked())
	return checkRecorded(ctx, r, before)
}

func (c *comparison) eachWithRows(ctx context.Context, visit func(key []byte, total rollup.Reading)) error {
	many, err := c.readTotals(ctx)
	if err != nil {
		return err
	}
	return c.eachGroup(ctx, many, func(key []byte, totals []rollup.Reading) {
		if totals[0].HasRows {
			visit(key, totals[0])
		}
	})
}

// whateverTheirProperties counts the rows of the clients that a query groups by, as one whose firmware has changed is
// neither new nor missing. It is a new pair with that firmware, though, if the query groups by both.
func whateverTheirProperties(r *query.Run) *query.Run {
	loose := *r
	isOfGrouped := func(field event.Field) bool {
		owner := asProperty(r, field).Owner()
		return owner != "" && slices.ContainsFunc(r.GroupBy, func(grouped event.Field) bool { return namesSameClient(r.Reader.Events, owner, grouped) })
	}
	_, loose.Conditions = filter.Split(r.Conditions, isOfGrouped)
	_, loose.OnProperties = filter.Split(r.OnProperties, isOfGrouped)
	if r.Turnover == query.Missing {
		loose.GroupBy = slices.DeleteFunc(slices.Clone(r.GroupBy), isOfGrouped)
	}
	loose.Measure, loose.MinSamples = rollup.Measure{}, 0
	return &loose
}

func namesSameClient(on event.Kinds, a, b event.Field) bool {
	names := func(end event.Field) bool {
		return event.OneOf(event.ClientID, end)(a) && event.OneOf(event.ClientID, end)(b)
	}
	return a == b || event.AboutPublisher.Has(on) && names(event.Publisher) || event.AboutSubscriber.Has(on) && names(event.Subscriber)
}

// narrowed is the key of a group's labels for just some of its fields.
func narrowed(key []byte, fields, some []event.Field) []byte {
	if len(some) == len(fields) {
		return key
	}
	var kept []string
	for i, label := range rollup.LabelsOf(key) {
		if slices.Contains(some, fields[i]) {
			kept = append(kept, label)
		}
	}
	return []byte(rollup.KeyOf(kept))
}

// checkRecorded says where a group may lack rows only because none were recorded.
func checkRecorded(ctx context.Context, r *query.Run, before timegrid.Span) error {
	probe, which := coverage.ProbeOf(r), "time range"
	if r.Turnover == query.New {
		probe.Span, which = before, "look-back"
	}
	hasRows, err := probe.HasAnyRow(ctx)
	if err != nil {
		return err
	}
	r.Notify(answer.Warn(answer.NoRows, "Table %q has no row at all in the %s, so every group counts as %s. Check that the broker was writing.", r.Reader.Name, which, r.Turnover).If(!hasRows))
	if isOldEnough, err := probe.HasRowBefore(ctx, before.From+max(before.Length()/10, 1)); err != nil || !isOldEnough {
		r.Notify(answer.Warn(answer.NoRows, "Table %q does not reach back to %s, so the look-back starts with its first row.", r.Reader.Name, answer.InUTC(before.From)).MisleadsIf(false))
		return err
	}
	hadBegun, err := recordsBy(ctx, r, before.To)
	r.Notify(answer.Warn(answer.PartlyRecorded, "Table %q has no %s rows from before the time range, so every group counts as new.", r.Reader.Name, r.Reader.Events).If(!hadBegun && r.Turnover == query.New))
	return err
}
