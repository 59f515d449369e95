package gaps

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// notifyOfLookback says what the look-back is too short to see. The notice has no text where it cannot matter: the query
// names one client, and the look-back has a row that settles how that client entered the range, or nothing is older.
func notifyOfLookback(ctx context.Context, r *query.Run, settles sqlgen.Expr, unseen string) (err error) {
	onClient, _ := r.ConditionsOn(event.ClientID)
	matters := true
	if slices.ContainsFunc(onClient, func(c filter.Condition) bool { return c.Op == filter.Equal && len(c.Texts) == 1 }) {
		probe := coverage.ProbeOf(r)
		probe.Span = timegrid.Span{From: r.Span.From - r.Lookback, To: r.Span.From}
		if matters, err = probe.HasRowBefore(ctx, probe.Span.From); matters && err == nil {
			var settled bool
			settled, err = probe.HasRowInRange(ctx, sqlgen.And(r.Reader.Where(onClient...), settles))
			matters = !settled
		}
	}
	r.Notify(answer.Inform(answer.Lookback, "%s %s", unseen, answer.LookFurther).SaidIf(matters))
	return err
}
