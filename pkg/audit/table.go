package audit

import (
	"fmt"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// Table holds rows. A cell is nil, or a string, int64, float64, bool or time.Time as its column's definition says.
type Table struct {
	Columns []event.Field
	Rows    [][]any
}

func (t *Table) cell(row []any, field event.Field) any { return row[slices.Index(t.Columns, field)] }

// keeps reports whether a row passes the conditions, which must be on the table's columns.
func (t *Table) keeps(row []any, conditions []filter.Condition) bool {
	return !slices.ContainsFunc(conditions, func(c filter.Condition) bool { return !c.KeepsCell(t.cell(row, c.Field)) })
}

// keepNewest cuts rows that are sorted newest first down to the limit.
func keepNewest[T any](r *run, rows []T) []T {
	if len(rows) <= r.limit {
		return rows
	}
	r.notify(warn(Truncated, "Only the newest %d rows are shown. Add a filter, shorten the time range, or raise the limit.", r.limit))
	return rows[:r.limit]
}

// keepFirst cuts a list, sorted as the words say, down to the limit.
func keepFirst[T any](r *run, items []T, which, what string) []T {
	if len(items) <= r.limit {
		return items
	}
	r.notify(warn(Truncated, "Only the %s %d of %d %s are shown. Add a filter, or raise the limit.", which, r.limit, len(items), what))
	return items[:r.limit]
}

// setTable answers with rows that are in descending order.
func (r *run) setTable(table *Table) {
	if r.ascending {
		slices.Reverse(table.Rows)
	}
	r.result.Table, r.matched = table, r.matched || len(table.Rows) > 0
}

// countRows answers with the number of a table's rows in each group. labels gives a row's value of a field.
func countRows[T any](r *run, rows []T, labelOf func(T, event.Field) string) error {
	groups := newMerged(statistic{})
	for _, row := range rows {
		labels := make([]string, len(r.groupBy))
		for i, field := range r.groupBy {
			labels[i] = labelOf(row, field)
		}
		groups.group(labels).total.counted++
	}
	return r.present(groups)
}

func cell(field event.Field, row tables.Row, i int) any {
	if row[i] == nil {
		return nil
	}
	switch field.Definition().Type {
	case event.Number:
		return row.Int(i)
	case event.Instant:
		return instant(row.Int(i))
	case event.Boolean:
		return string(row[i]) == "true"
	default:
		return string(row[i])
	}
}

// cellIf is a value where it is known, and nil elsewhere.
func cellIf(known bool, value any) any {
	if !known {
		return nil
	}
	return value
}

func meaningOf(kind event.Kinds, reason string) any {
	explanation, known := event.Explain(kind, reason)
	return cellIf(known, explanation.Meaning)
}

func instant(millis int64) time.Time { return time.UnixMilli(millis).UTC() }

func seconds(millis int64) float64 { return float64(millis) / 1000 }

// inUTC writes a time for a sentence, which does not know its reader's zone.
func inUTC(millis int64) string { return instant(millis).Format("2006-01-02 15:04:05 UTC") }

// inWords writes a length of time for a sentence.
func inWords(millis int64) string {
	length := time.Duration(millis) * time.Millisecond
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}} {
		if length > 0 && length%unit.length == 0 {
			return plural(int64(length/unit.length), unit.name)
		}
	}
	return fmt.Sprintf("%g s", seconds(millis))
}

// plural writes a count with its noun, which must take a plain s.
func plural[N int | int64](count N, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
