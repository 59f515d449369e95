package audit

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// An editable statement is written for a range, a step and a clock that no real one comes near. Those are then replaced
// by macros, so that it follows the dashboard as the question did. A window moves a time by a day at most.
const (
	markedNow  = 4_000_000_000_000
	markedFrom = 5_000_000_000_000
	markedTo   = 6_000_000_000_000
	markedStep = 777_777_777_777
)

var (
	markedNumber  = regexp.MustCompile(`\b\d{12,13}\b`)
	markedInstant = regexp.MustCompile(`'2\d{3}-\d\d-\d\dT[\d:.]+Z'`)
)

// editable is the query as one raw SQL statement. It is blank if the query takes more than one.
func (r *run) editable() string {
	if r.question.population == nil || r.view.Aggregates() && !r.groupsStandAlone() {
		return ""
	}
	marked := &run{plan: r.plan, attempt: &attempt{auditor: r.auditor, now: markedNow}}
	marked.span = slice.Span{From: markedFrom, To: markedTo}
	p := r.question.population(marked)
	statement := marked.editableRows(p)
	if r.view.Aggregates() {
		statement = marked.editableNumbers(p)
	}
	return statement.Inline(r.schema.engine.Dialect, withMacros)
}

func (r *run) editableRows(p population) sqlgen.Expr {
	fields := listedFields(p.reader)[1:]
	items := append([]sqlgen.Expr{`at_time AS "time"`}, namedAs(fields)...)
	return sqlgen.Format("SELECT %s\nFROM %s\nWHERE %s\nORDER BY at_time DESC\nLIMIT %s",
		sqlgen.List(items...), subquery(p.rows(r.span, sqlgen.Each(fields, p.reader.Value)), "population"), p.listed, sqlgen.Int(r.limit))
}

func (r *run) editableNumbers(p population) sqlgen.Expr {
	u := rollup{population: p, groupBy: r.groupBy, statistic: r.measure.statistic}
	items, grid, millis := namedAs(r.groupBy), slice.Whole(r.span), sqlgen.Expr("$__range_ms")
	for i, column := range u.labelColumns() {
		// In a series, a column of numbers would be taken for a value.
		items[i] = named(sqlgen.AsText(column), quoted(r.groupBy[i]))
	}
	value, defined := r.measureInSQL()
	if r.view == Series {
		grid, millis = slice.Aligned(r.span, markedStep), "$__interval_ms"
		items = append([]sqlgen.Expr{named(sqlgen.FromMillis(sliceColumn), `"time"`)}, items...)
	}
	if r.measure.divisor == bySeconds {
		value = sqlgen.Format("CAST(%s AS DOUBLE PRECISION) * 1000 / %s", value, millis)
	}
	if !r.measure.IsRatio() {
		value = sqlgen.Format("COALESCE(%s, 0)", value)
	}
	statement := sqlgen.Format("SELECT %s\nFROM %s", sqlgen.List(append(items, named(value, sqlgen.Identifier(r.measure.Name)))...), subquery(u.statement(grid), "tallies"))
	if len(r.groupBy) > 0 {
		statement += "\nWHERE " + sqlgen.And(defined, r.hasEnoughSamples())
	}
	if r.view == Series {
		return statement + "\nORDER BY 1"
	}
	return sqlgen.Format("%s\nORDER BY %s\nLIMIT %s", statement, r.worstFirst(sqlgen.Int(len(items)+1), u), sqlgen.Int(r.limit))
}

func quoted(field event.Field) sqlgen.Expr {
	if !sqlgen.Quotable(string(field)) {
		field = field.Pattern()
	}
	return sqlgen.Identifier(string(field))
}

func namedAs(fields []event.Field) []sqlgen.Expr {
	items := columnNames(len(fields))
	for i, field := range fields {
		items[i] = named(items[i], quoted(field))
	}
	return items
}

func withMacros(text string) string {
	text = markedInstant.ReplaceAllStringFunc(text, func(literal string) string {
		at, _ := time.Parse("'"+time.RFC3339+"'", literal) // What does not parse is near no mark.
		for mark, macro := range map[int64]string{markedFrom: "$__timeFrom", markedTo: "$__timeTo"} {
			if offset, near := offsetFrom(mark, at.UnixMilli()); near && offset == 0 {
				return macro + "()"
			} else if near {
				return fmt.Sprintf("%s(%ds)", macro, offset/slice.Second)
			}
		}
		return literal
	})
	return markedNumber.ReplaceAllStringFunc(text, func(number string) string {
		millis, _ := strconv.ParseInt(number, 10, 64) // The pattern admits digits only.
		if millis == markedStep {
			return "$__interval_ms"
		}
		for mark, macro := range map[int64]string{markedFrom: "$__from", markedTo: "$__to", markedNow: "CAST(date_part('epoch', now()) * 1000 AS BIGINT)"} {
			if offset, near := offsetFrom(mark, millis); near && offset == 0 {
				return macro
			} else if near {
				return fmt.Sprintf("(%s %+d)", macro, offset)
			}
		}
		return number
	})
}

func offsetFrom(mark, millis int64) (offset int64, near bool) {
	return millis - mark, millis >= mark-slice.Day && millis <= mark+slice.Day
}
