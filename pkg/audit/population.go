package audit

import (
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// population is the things that a question is about, as rows: drops, login attempts, deliveries. Each belongs to one
// instant, and is the same whichever span it is asked for in, so the tallies of adjacent spans add up.
type population struct {
	// reader writes the columns that are handed to rows.
	reader scan.Reader
	// rows selects those of a span. Its columns are at_time, at_ms, those asked for as c1, c2..., and the flags.
	rows func(span slice.Span, columns []sqlgen.Expr) sqlgen.Expr
	// listed is the flag of the rows that the rows view shows.
	listed sqlgen.Expr
	// flagNotice is called if any row was flagged.
	flagNotice func(flagged int64) Notice
}

// The flags say under which part of a tally a row falls.
const (
	countedColumn sqlgen.Expr = "is_counted"
	otherColumn   sqlgen.Expr = "is_other"
	flaggedColumn sqlgen.Expr = "is_flagged"
)

func flags(isCounted, isOther, isFlagged sqlgen.Expr) sqlgen.Expr {
	return sqlgen.List(named(isCounted, countedColumn), named(isOther, otherColumn), named(isFlagged, flaggedColumn))
}

func named(value, name sqlgen.Expr) sqlgen.Expr { return sqlgen.Format("%s AS %s", value, name) }

// projection selects a row's time and the columns, under the names that population.rows promises.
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
