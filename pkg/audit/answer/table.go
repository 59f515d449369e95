package answer

import (
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Table holds rows. A cell is nil, or a string, int64, float64, bool or time.Time as its column's definition says.
type Table struct {
	Columns []event.Field
	Rows    [][]any
	// IsCutBySize is set if rows within the query's limit were left out, as too large to hold.
	IsCutBySize bool
}

// Cell is a row's value in one of the table's columns.
func (t *Table) Cell(row []any, field event.Field) any { return row[slices.Index(t.Columns, field)] }

// Keeps reports whether a row passes the conditions, which must be on the table's columns.
func (t *Table) Keeps(row []any, conditions []filter.Condition) bool {
	return !slices.ContainsFunc(conditions, func(c filter.Condition) bool { return !c.KeepsCell(t.Cell(row, c.Field)) })
}

// SetTable answers with the table's rows, turned round if asked.
func (r *Result) SetTable(table *Table, reverse bool) {
	if reverse {
		slices.Reverse(table.Rows)
	}
	r.Table, r.Matched = table, r.Matched || len(table.Rows) > 0
}

// CellOf reads column i of a database's row as a cell of the field's type.
func CellOf(field event.Field, row db.Row, i int) any {
	switch kind := field.Definition().Type; {
	case row[i] == nil:
		return nil
	case kind == event.Number:
		return row.Int(i)
	case kind == event.Instant:
		return Instant(row.Int(i))
	case kind == event.Boolean:
		return string(row[i]) == "true"
	}
	return string(row[i])
}

// AppendCells reads a cell for each field.
func AppendCells(cells []any, fields []event.Field, row db.Row) []any {
	for i, field := range fields {
		cells = append(cells, CellOf(field, row, i))
	}
	return cells
}

// Widen adds columns. values gives those of the row at an index, as the database would write them.
func (t *Table) Widen(fields []event.Field, values func(row int) db.Row) *Table {
	t.Columns = slices.Concat(t.Columns, fields)
	for i := 0; i < len(t.Rows) && len(fields) > 0; i++ {
		t.Rows[i] = AppendCells(t.Rows[i], fields, values(i))
	}
	return t
}

// Reorder takes the same columns in another order.
func (t *Table) Reorder(columns []event.Field) {
	places := make([]int, len(columns))
	for i, field := range columns {
		places[i] = slices.Index(t.Columns, field)
	}
	before := make([]any, len(columns))
	for _, row := range t.Rows {
		copy(before, row)
		for i, place := range places {
			row[i] = before[place]
		}
	}
	t.Columns = columns
}

// TableOf makes a row of each of some things that can tell their cells.
func TableOf[T any](columns []event.Field, items []T, cell func(*T, event.Field) any) *Table {
	table := &Table{Columns: columns}
	for i := range items {
		cells := make([]any, len(columns))
		for j, field := range columns {
			cells[j] = cell(&items[i], field)
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

// CellIf is a value where it is known, and nil elsewhere.
func CellIf(known bool, value any) any {
	if !known {
		return nil
	}
	return value
}

// MeaningOf is the cell that explains a reason.
func MeaningOf(kind event.Kinds, reason string) any {
	explanation, known := event.Explain(kind, reason)
	return CellIf(known, explanation.Meaning)
}

// Instant is the time of epoch milliseconds.
func Instant(millis int64) time.Time { return time.UnixMilli(millis).UTC() }

// Seconds converts milliseconds.
func Seconds(millis int64) float64 { return float64(millis) / 1000 }
