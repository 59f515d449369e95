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
	rows   rowSource
	// shortcut may be nil.
	shortcut *shortcut
	reach
	// longest is the most time that one statement should cover, or 0 for a day.
	longest int64
	// listed is the flag of the rows that the rows view shows.
	listed sqlgen.Expr
	// caveats gives the notices that a tally of all its rows calls for. It may be nil.
	caveats func(all tally) []Notice
	// plus is a population of other events, whose tallies are added to these. It may be nil.
	plus *population
	// shared is a rollup that other questions read too, and from which the tallies of rows follow. It may be nil.
	shared *sharedRollup
}

// rowSource selects a population's rows in a span. Its columns are at_time, at_ms, those asked for as c1, c2..., and the
// flags. A population that is measured also has a sample, which is NULL unless the row is counted.
type rowSource func(span slice.Span, columns []sqlgen.Expr) sqlgen.Expr

// The flags say under which part of a tally a row falls.
const (
	countedColumn sqlgen.Expr = "is_counted"
	otherColumn   sqlgen.Expr = "is_other"
	flaggedColumn sqlgen.Expr = "is_flagged"
	sampleColumn  sqlgen.Expr = "sample"
)

func flags(isCounted, isOther, isFlagged sqlgen.Expr) sqlgen.Expr {
	return sqlgen.List(named(isCounted, countedColumn), named(isOther, otherColumn), named(isFlagged, flaggedColumn))
}

// selection is the rows of the reader's events that pass a condition.
func selection(reader scan.Reader, where, isCounted sqlgen.Expr) population {
	return population{
		reader: reader,
		listed: countedColumn,
		rows: func(span slice.Span, columns []sqlgen.Expr) sqlgen.Expr {
			return rowsOf(reader, span, where, projection(reader, columns), flags(isCounted, sqlgen.Unless(isCounted), sqlgen.False))
		},
	}
}

func (r *run) notifyOf(p population, all tally) {
	if p.caveats != nil {
		r.notify(p.caveats(all)...)
	}
}

// noticeIf is a list of one notice, or of none if there is nothing to count.
func noticeIf(count int64, notice Notice) []Notice {
	if count == 0 {
		return nil
	}
	return []Notice{notice}
}
