package plugin

import (
	"context"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/export"
	"github.com/mqttaudit/emqx-audit/pkg/question/rawsql"
)

// exportedRows are those of a question or of raw SQL.
type exportedRows struct {
	columns []string
	// span is the range that was asked for, unless the query names a month of its own.
	span timegrid.Span
	// next hands over some rows, and reports whether more may follow. take returns false to ask for a pause.
	next func(ctx context.Context, take func(cells []any) bool) (more bool, err error)
	// describe follows the last row.
	describe func(context.Context, *export.Origin) error
}

func (d *Datasource) exportedRows(ctx context.Context, question string, request query.Request) (rows exportedRows, err error) {
	if strings.EqualFold(question, rawsql.Question.Name) {
		return d.exportedSQL(ctx, request)
	}
	all, err := d.auditor.Export(ctx, request)
	if err != nil {
		return rows, err
	}
	for _, column := range all.Columns {
		rows.columns = append(rows.columns, string(column))
	}
	rows.span = all.Span
	rows.next, rows.describe = all.Next, func(ctx context.Context, origin *export.Origin) error {
		result, empty, err := all.Finish(ctx)
		if err == nil {
			origin.Table, origin.Notices, origin.Empty = result.TableName, result.Notices, empty
		}
		return err
	}
	return rows, nil
}

// exportedSQL keeps the statement's own order.
func (d *Datasource) exportedSQL(ctx context.Context, request query.Request) (rows exportedRows, err error) {
	if err := d.settings.refuseRawSQL(); err != nil {
		return rows, err
	}
	rows.span = timegrid.Span{From: request.From.UnixMilli(), To: request.To.UnixMilli()}
	got, err := rawsql.Ask(ctx, d.db, request)
	if err != nil {
		return rows, err
	} else if slices.ContainsFunc(got.Notices, func(n answer.Notice) bool { return n.Code == answer.Truncated }) {
		return rows, audit.ErrTooLongToExport
	}
	frame, notices := got.Frames[0], got.Notices
	for _, field := range frame.Fields {
		rows.columns = append(rows.columns, field.Name)
	}
	rows.next = func(_ context.Context, take func([]any) bool) (bool, error) {
		cells := make([]any, len(frame.Fields))
		for row := range frame.Rows() {
			for i, field := range frame.Fields {
				value, known := field.ConcreteAt(row)
				cells[i] = answer.CellIf(known, value)
			}
			take(cells)
		}
		frame = nil
		return false, nil
	}
	rows.describe = func(_ context.Context, origin *export.Origin) error {
		origin.Notices = notices
		return nil
	}
	return rows, nil
}
