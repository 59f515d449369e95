package question

import (
	"context"
	"errors"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Alerts is the health of the alert rules.
var Alerts = &query.Question{
	Name: "alerts", Title: "Alert health", Events: event.All,
	Meaning: "The alert rules whose query on this data source failed at its last run. Such a rule cannot fire. The time range does not apply.",
	Offer: query.Offer{
		Views:      []answer.View{answer.Rows, answer.Totals},
		Measures:   []rollup.Measure{{Name: "count", Title: "Blind rules", Meaning: "How many rules cannot see."}},
		Options:    []query.Option{query.Limit},
		Columns:    blindColumns,
		NoBaseline: true,
	},
	Vocabulary:   query.Vocabulary{Own: []event.Field{event.Rule}, Filterable: event.OneOf(), Groupable: event.OneOf(event.Rule)},
	Requirements: query.Requirements{AnyTable: true},
	Method:       query.Method{Answer: listBlindRules},
}

var blindColumns = []event.Field{event.Time, event.Rule, event.Meaning}

func listBlindRules(ctx context.Context, r *query.Run) error {
	// In an outage every rule fails, and one other reports that. Failing here too keeps it to that one.
	if _, err := coverage.ProbeOf(r).HasRowInRange(ctx, sqlgen.True); err != nil {
		return err
	}
	// So it is with a table that has no row.
	if hasRow, err := coverage.ProbeOf(r).HasRowBefore(ctx, timegrid.AllTime.To); err != nil {
		return err
	} else if !hasRow && r.ForAlert {
		return errors.New(coverage.NoRows(r.Reader.Table, "at all").Text)
	}
	table := &answer.Table{Columns: blindColumns}
	var tallies rollup.Tallies
	for _, failure := range r.Failures.Current(answer.Instant(r.Session.Now)) {
		if row := []any{answer.Instant(failure.At.UnixMilli()), failure.Rule, failure.Cause}; table.Keeps(row, r.OnResult) {
			table.Rows = append(table.Rows, row)
			tallies.Add(slices.Repeat(db.Row{[]byte(failure.Rule)}, len(r.GroupBy)), rollup.Tally{Numerator: 1})
		}
	}
	if r.Result.Matched = true; r.View == answer.Totals {
		return r.Present(r.WorstOf(&tallies))
	}
	table.Rows = answer.KeepFirst(r.Result, table.Rows, r.Limit, "first", "rules")
	r.Result.Table = table
	return nil
}
