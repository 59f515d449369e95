package compare

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// WithLookback answers with the groups that are new in the range, or missing from it.
func WithLookback(ctx context.Context, r *query.Run) error {
	c := newComparison(r)
	c.spans = append(c.spans, newSpan(timegrid.Span{From: r.Span.From - r.Lookback, To: r.Span.From}))
	found, err := c.rank(ctx, func() rule { return turnover(r.Query) })
	if err != nil {
		return err
	}
	c.present(found)
	r.Notify(answer.Inform(answer.Lookback, "The time range is compared with the %s before it. Look back in the query sets that time.", answer.InWords(r.Lookback)))

	// A group is new or missing because one span has none of its rows.
	probe, which := coverage.ProbeOf(r), "time range"
	if r.Turnover == query.New {
		probe.Span, which = c.spans[1].whole.Span, "look-back"
	}
	recorded, err := probe.HasAnyRow(ctx)
	if err != nil {
		return err
	}
	r.Notify(answer.Warn(answer.NoRows, "Table %q has no row at all in the %s, so every group counts as %s. Check that the broker was writing.", r.Reader.Name, which, r.Turnover).If(!recorded))
	return c.checkEarlier(ctx)
}
