package audit

import (
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// The pieces that the questions' statements have in common.

func named(value, name sqlgen.Expr) sqlgen.Expr { return sqlgen.Format("%s AS %s", value, name) }

func subquery(statement, name sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("(\n%s\n) %s", statement, name)
}

// rowsOf selects from the rows of the reader's events in a span.
func rowsOf(reader scan.Reader, span slice.Span, where sqlgen.Expr, items ...sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("SELECT %s\nFROM %s\nWHERE %s", sqlgen.List(items...), reader.From(), sqlgen.And(reader.During(span), reader.Is(reader.Events), where))
}

// projection selects a row's time as at_time and at_ms, and the columns as c1, c2...
func projection(reader scan.Reader, columns []sqlgen.Expr) sqlgen.Expr {
	items := []sqlgen.Expr{named(reader.Time(), "at_time"), named(reader.Millis(), "at_ms")}
	for i, name := range columnNames(len(columns)) {
		items = append(items, named(columns[i], name))
	}
	return sqlgen.List(items...)
}

// projected lists the names that projection gives.
func projected(columns int) sqlgen.Expr {
	return sqlgen.List(append([]sqlgen.Expr{"at_time", "at_ms"}, columnNames(columns)...)...)
}

func columnNames(count int) []sqlgen.Expr {
	names := make([]sqlgen.Expr, count)
	for i := range names {
		names[i] = "c" + sqlgen.Int(i+1)
	}
	return names
}

const sliceColumn sqlgen.Expr = "slice_ms"

// sliceStart selects the start of the slice that holds at_ms.
func sliceStart(grid slice.Grid) sqlgen.Expr {
	if only := grid.SliceAt(grid.From); only.Covers(grid.Span) {
		return named(sqlgen.AsInteger(sqlgen.Int(only.From)), sliceColumn)
	}
	start := sqlgen.Format("at_ms / %s * %s", sqlgen.Int(grid.Width), sqlgen.Int(grid.Width))
	if offset := grid.Origin % grid.Width; offset != 0 {
		start = sqlgen.Format("at_ms - (at_ms - (%s)) %% %s", sqlgen.Int(grid.Origin), sqlgen.Int(grid.Width))
	}
	if !grid.Inner.Empty() {
		start = sqlgen.Format("CASE WHEN at_ms >= %s AND at_ms < %s THEN at_ms / %s * %s ELSE %s END",
			sqlgen.Int(grid.Inner.From), sqlgen.Int(grid.Inner.To), sqlgen.Int(grid.Wide), sqlgen.Int(grid.Wide), start)
	}
	return named(start, sliceColumn)
}

// bySlice selects a slice's start, the keys and the aggregates, from a source that has at_ms.
func bySlice(grid slice.Grid, keys []sqlgen.Expr, aggregates, source sqlgen.Expr) sqlgen.Expr {
	selected := append(append([]sqlgen.Expr{sliceStart(grid)}, keys...), aggregates)
	statement := sqlgen.Format("SELECT %s\nFROM %s", sqlgen.List(selected...), source)
	if len(keys) == 0 && grid.SliceAt(grid.From).Covers(grid.Span) {
		return statement
	}
	// Even a constant start is a key, or DataFusion would take it for the first of those that follow it.
	return statement + "\nGROUP BY " + sqlgen.List(append([]sqlgen.Expr{sliceColumn}, keys...)...)
}
