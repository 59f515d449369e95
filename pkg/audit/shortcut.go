package audit

import (
	"context"
	"errors"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// shortcut is a cheaper way to a population's rows, which names the few cases that it cannot judge.
type shortcut struct {
	// quick gives a case in doubt as a row with its key in doubtColumn, if that is asked for, and otherwise leaves it out.
	quick rowSource
	// doubted gives the true rows of those cases.
	doubted func(keys []string) rowSource
}

// doubtColumn is NULL to any source but a shortcut's.
const doubtColumn sqlgen.Expr = "NULLIF('doubt', 'doubt')"

// mostDoubts is how many cases are worth naming in a statement.
const mostDoubts = 2000

// fetchByShortcut gives the same partial results as the rollup's own statement, though a group may take several rows.
func (u rollup) fetchByShortcut(ctx context.Context, grid slice.Grid, send sender) (slice.Parts, error) {
	parts, doubts := slice.Parts{}, []string(nil)
	add := into(parts)
	quick := u
	quick.rows, quick.withDoubts = u.shortcut.quick, true
	at := 1 + len(u.groupBy)
	var kept tables.Row
	err := send(ctx, quick.statement(grid), func(row tables.Row) {
		if row[at] == nil {
			kept = append(append(kept[:0], row[:at]...), row[at+1:]...)
			add(kept)
		} else {
			doubts = append(doubts, string(row[at]))
		}
	})
	// Doubts alone can make the rows too many.
	if doubts == nil || err != nil && !errors.Is(err, errTooManyRows) {
		return parts, err
	}

	slices.Sort(doubts)
	switch doubted := u.shortcut.doubted(doubts); {
	case err != nil || len(doubts) > mostDoubts:
		clear(parts)
	case u.statistic.merges():
		u.rows, u.plus = doubted, nil
	default:
		clear(parts)
		u.rows = func(span slice.Span, columns []sqlgen.Expr) sqlgen.Expr {
			return u.shortcut.quick(span, columns) + "\nUNION ALL\n" + doubted(span, columns)
		}
	}
	err = send(ctx, u.statement(grid), add)
	return parts, err
}
