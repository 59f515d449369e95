package mapper

import (
	"cmp"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Window is the time that a statement reads.
type Window struct {
	timegrid.Span
	// Symbolic makes From and To offsets from the ends of a dashboard's range, which raw SQL's macros stand for.
	Symbolic bool
	// parts, unless it is nil, is all of the span that is read.
	parts []timegrid.Span
}

// Symbolic is the window of a dashboard's range.
var Symbolic = Window{Symbolic: true}

// Fixed is the window of a span.
func Fixed(span timegrid.Span) Window { return Window{Span: span} }

// Among is the window of some spans, which are in order.
func Among(spans []timegrid.Span) Window {
	w := Window{parts: append([]timegrid.Span{}, spans...)}
	if len(spans) > 0 {
		w.Span = timegrid.Span{From: spans[0].From, To: spans[len(spans)-1].To}
	}
	return w
}

func (w Window) spans() []timegrid.Span {
	if w.parts == nil {
		return []timegrid.Span{w.Span}
	}
	return w.parts
}

// Widened moves the window's ends outwards.
func (w Window) Widened(before, after int64) Window {
	wider := Window{Span: w.Span.Widened(before, after), Symbolic: w.Symbolic, parts: slices.Clone(w.parts)}
	for i, part := range w.parts {
		wider.parts[i] = part.Widened(before, after)
	}
	return wider
}

// Start is the window's start in epoch milliseconds.
func (w Window) Start() sqlgen.Expr { return w.millis("$__from", w.From) }

// End is the window's end in epoch milliseconds.
func (w Window) End() sqlgen.Expr { return w.millis("$__to", w.To) }

func (w Window) millis(macro sqlgen.Expr, at int64) sqlgen.Expr {
	switch {
	case !w.Symbolic:
		return sqlgen.Int(at)
	case at == 0:
		return macro
	}
	return sqlgen.Format("(%s + %s)", macro, sqlgen.Int(at))
}

// Within holds for the rows of a window.
func (t Table) Within(w Window) sqlgen.Expr {
	if w.parts != nil {
		return t.DuringAny(w.parts)
	}
	if !w.Symbolic {
		return t.During(w.Span)
	}
	if t.CountsTime() {
		return sqlgen.Format("%s >= %s AND %s < %s", t.Millis(), w.Start(), t.Millis(), w.End())
	}
	offset := func(millis int64) sqlgen.Expr {
		if millis == 0 {
			return ""
		}
		return sqlgen.Int(millis/timegrid.Second) + "s"
	}
	return sqlgen.Format("%s >= $__timeFrom(%s) AND %s < $__timeTo(%s)", t.Time(), offset(w.From), t.Time(), offset(w.To))
}

// Select selects from the rows of the reader's events in a window.
func (r Reader) Select(w Window, where sqlgen.Expr, items ...sqlgen.Expr) sqlgen.Expr {
	selected := sqlgen.List(items...)
	rows, where := r.scans(r.arms(w), sqlgen.And(r.Within(w), r.Is(r.Events)), where, selected)
	return sqlgen.Format("SELECT %s\nFROM %s\nWHERE %s", selected, rows+reads(w.spans()...), where)
}

// Projection selects a row's time as at_time and at_ms, and the columns as c1, c2 and so on.
func (r Reader) Projection(columns ...sqlgen.Expr) sqlgen.Expr {
	items := []sqlgen.Expr{sqlgen.As(r.timestamp(), "at_time"), sqlgen.As(r.Millis(), "at_ms")}
	for i, name := range sqlgen.Columns(len(columns)) {
		items = append(items, sqlgen.As(columns[i], name))
	}
	return sqlgen.List(items...)
}

// Projected lists the names that Projection gives.
func Projected(columns []sqlgen.Expr) sqlgen.Expr {
	return sqlgen.List(append([]sqlgen.Expr{"at_time", "at_ms"}, sqlgen.Columns(len(columns))...)...)
}

// ColumnName names a field's column for a person to read.
func ColumnName(field event.Field) sqlgen.Expr {
	if !sqlgen.Quotable(string(field)) {
		field = field.Pattern()
	}
	return sqlgen.Identifier(string(field))
}

// Slices is a window cut into slices.
type Slices struct {
	Window
	// Step selects the start of the slice that holds at_ms. It is blank if there is one slice, which starts at Origin.
	Step, Origin sqlgen.Expr
}

// SlicesOf writes a grid in SQL.
func SlicesOf(grid timegrid.Grid) Slices {
	if only := grid.SliceAt(grid.From); only.Covers(grid.Span) {
		return Slices{Window: Fixed(grid.Span), Origin: sqlgen.Int(only.From)}
	}
	step := sqlgen.Format("at_ms / %s * %s", sqlgen.Int(grid.Width), sqlgen.Int(grid.Width))
	if grid.Origin%grid.Width != 0 {
		step = sqlgen.Format("at_ms - (at_ms - (%s)) %% %s", sqlgen.Int(grid.Origin), sqlgen.Int(grid.Width))
	}
	if !grid.Inner.Empty() {
		step = sqlgen.Format("CASE WHEN at_ms >= %s AND at_ms < %s THEN at_ms / %s * %s ELSE %s END",
			sqlgen.Int(grid.Inner.From), sqlgen.Int(grid.Inner.To), sqlgen.Int(grid.Wide), sqlgen.Int(grid.Wide), step)
	}
	return Slices{Window: Fixed(grid.Span), Step: step}
}

// Column selects the start of a row's slice as slice_ms.
func (s Slices) Column() sqlgen.Expr {
	return sqlgen.As(cmp.Or(s.Step, sqlgen.AsInteger(s.Origin)), "slice_ms")
}

// Aggregate selects a slice's start, the keys and the aggregates, from a source that has at_ms.
func (s Slices) Aggregate(keys []sqlgen.Expr, aggregates, source sqlgen.Expr) sqlgen.Expr {
	statement := sqlgen.Format("SELECT %s, %s\nFROM %s", sqlgen.List(append([]sqlgen.Expr{s.Column()}, keys...)...), aggregates, source)
	if len(keys) == 0 && s.Step == "" {
		return statement
	}
	// Even a constant start is a key, or DataFusion would take it for the first of those that follow it.
	return statement + "\nGROUP BY " + sqlgen.List(append([]sqlgen.Expr{"slice_ms"}, keys...)...)
}

// Earliest selects the time of the oldest row that passes a condition.
func (t Table) Earliest(where sqlgen.Expr) sqlgen.Expr { return t.firstBy("ASC", where) }

// Latest selects the time of the newest row that passes a condition.
func (t Table) Latest(where sqlgen.Expr) sqlgen.Expr { return t.firstBy("DESC", where) }

func (t Table) firstBy(order, where sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("SELECT %s AS at_ms %s ORDER BY %s %s LIMIT 1", t.Millis(), t.search(sqlgen.And(t.Time()+" IS NOT NULL", where)), t.Time(), order)
}

// AnyRow selects 1 if a row passes a condition.
func (t Table) AnyRow(where sqlgen.Expr) sqlgen.Expr {
	return "SELECT 1 AS found " + t.search(where) + " LIMIT 1"
}

// search is the FROM and WHERE of a statement that needs only the time of the rows that pass a condition.
func (t Table) search(where sqlgen.Expr) sqlgen.Expr {
	rows, left := Reader{Table: t}.scans([]arm{{t.scoped(), sqlgen.True}}, sqlgen.True, where, t.Time())
	return sqlgen.Format("FROM %s WHERE %s", rows+reads(timegrid.AllTime), left)
}
