package gaps

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// notifyOfRetired says whom a query's own look-back leaves out. The notice has no text where it cannot matter: the query
// names one client, and the look-back has a report of it, or nothing is older.
func (f *finder) notifyOfRetired(ctx context.Context) (err error) {
	if !f.HasLookback {
		return nil
	}
	matters := true
	if slices.ContainsFunc(f.reports.Clients, func(c filter.Condition) bool { return c.Op == filter.Equal && len(c.Texts) == 1 }) {
		probe := coverage.ProbeOf(f.Run)
		probe.Span = timegrid.Span{From: f.Span.From - f.Lookback, To: f.Span.From}
		if matters, err = probe.HasRowBefore(ctx, probe.Span.From); matters && err == nil {
			var reported bool
			reported, err = probe.HasRowInRange(ctx, sqlgen.And(f.Reader.Is(f.Reader.Events), f.Where(f.Question.Only...), sqlgen.Unless(f.Reader.IsWill())))
			matters = !reported
		}
	}
	f.Notify(answer.Inform(answer.Lookback, "A client that has not published since %s before the time range is not seen. %s", answer.InWords(f.Lookback), answer.LookFurther).SaidIf(matters))
	return err
}
