package audit

import (
	"context"
	"errors"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// exportTotals gives a table of several numbers as it is, such as a bill. No one list of rows lies behind them.
func (a *Auditor) exportTotals(ctx context.Context, q query.Query) (*Export, error) {
	once, err := a.onlyAttempt(ctx)
	if err != nil {
		return nil, err
	}
	q.Limit = q.RowLimit
	run := once.run(q, a.fetcher.Open())
	chosen, err := once.chooseTable(ctx, run)
	if err == nil {
		err = once.fillFrom(ctx, run, chosen)
	}
	if err == nil && run.Result.Unrecorded {
		err = errors.New(run.Result.Notices[0].Text)
	}
	if err == nil {
		err = once.addColumns(ctx, run)
	}
	if err != nil {
		return nil, err
	} else if run.Result.IsCutByLimit() {
		return nil, ErrTooLongToExport
	}
	result := run.Result
	e := &Export{choice: chosen, Columns: append(append([]event.Field{}, q.GroupBy...), event.Field(result.Measure.Name))}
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
	return e, nil
}

func cellOf(number *float64) any {
	if number == nil {
		return nil
	}
	return *number
}
