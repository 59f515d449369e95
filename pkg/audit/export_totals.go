package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// takeTotals exports the table that a query shows, where no one list of rows lies behind it.
func (e *Export) takeTotals(ctx context.Context, once attempt, run query.Run) error {
	run.Limit, e.Limit = run.RowLimit, run.RowLimit
	result := run.Result
	if err := cmp.Or(once.fillFrom(ctx, run, e.choice), unrecorded(result)); err != nil {
		return err
	} else if err := once.addColumns(ctx, run); err != nil {
		return err
	} else if result.IsCutByLimit() {
		return ErrTooLongToExport
	}
	e.Columns = append(slices.Clone(run.GroupBy), event.Field(result.Measure.Name))
	for _, more := range result.Beside {
		e.Columns = append(e.Columns, event.Field(more.Name))
	}
	for row, group := range result.Groups {
		var cells []any
		for _, label := range group.Labels {
			cells = append(cells, answer.CellIf(label != answer.NoValue, answer.Unlabel(label)))
		}
		cells = append(cells, cellOf(group.Total))
		for _, more := range result.Beside {
			cells = append(cells, cellOf(more.Totals[row]))
		}
		e.whole = append(e.whole, cells)
	}
	return nil
}

func cellOf(number *float64) any {
	if number == nil {
		return nil
	}
	return *number
}
