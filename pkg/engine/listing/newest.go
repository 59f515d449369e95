package listing

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

type listedRow struct {
	millis int64
	cells  []any
	// rank and then text order the rows of one millisecond.
	rank int
	text []byte
	marks
}

// Newest gives the newest rows of a span, newest first, and adds their notices to the result.
func Newest(ctx context.Context, session *fetch.Session, p rollup.Population, span timegrid.Span, limit int, result *answer.Result) (*answer.Table, error) {
	l, err := Of(p).Sifted(ctx, span)
	if err != nil {
		return nil, err
	}
	rows, err := l.read(ctx, session, span, limit)
	if err != nil {
		return nil, err
	}
	table := &answer.Table{Columns: l.Columns()}
	var all marks
	for _, row := range answer.KeepNewest(result, rows, limit) {
		table.Rows = append(table.Rows, row.cells)
		all.add(row.marks)
	}
	l.notify(result, all)
	return table, nil
}

// The newest minutes often hold all the rows that are shown, so a list is read from its end in ever longer parts.
const (
	firstSearch = 2 * timegrid.Minute
	mostGrowth  = 16
)

// nextSearch is the length of the next part: half as much again as would fill the list at the rate so far.
func nextSearch(searched int64, found, limit int) int64 {
	growth := min(max(1.5*float64(limit+1-found)/float64(found), 1), mostGrowth)
	return int64(growth * float64(searched))
}

// read gives at least the newest limit+1 rows.
func (l List) read(ctx context.Context, session *fetch.Session, span timegrid.Span, limit int) (rows []listedRow, err error) {
	keep := func(row db.Row) { rows = append(rows, l.sortable(row)) }
	enough, length := func() bool { return len(rows) > limit }, firstSearch
	send := l.sieve.First(session, func() int { return limit + 1 - len(rows) })
	for rest := span; err == nil && !enough(); length = nextSearch(span.To-rest.To, len(rows), limit) {
		searched := timegrid.Span{From: rest.To - length, To: rest.To}
		if 2*length >= rest.Length() {
			searched = rest
		}
		err = fetch.InHalves(ctx, send, searched, func(span timegrid.Span) sqlgen.Expr {
			return l.statement(span) + "\nORDER BY at_time DESC"
		}, keep, enough)
		if rest.To = searched.From; rest.Empty() {
			break
		}
	}
	if err == nil && len(rows) > limit && rows[limit].millis == rows[limit-1].millis {
		tied := rows[limit].millis
		rows = slices.DeleteFunc(rows, func(row listedRow) bool { return row.millis == tied })
		err = session.SendWhole(ctx, l.statement(timegrid.Span{From: tied, To: tied + 1}), func(row db.Row) {
			if l.sieve.Passes(row) {
				keep(row)
			}
		})
	}
	slices.SortFunc(rows, func(a, b listedRow) int {
		return cmp.Or(cmp.Compare(b.millis, a.millis), cmp.Compare(b.rank, a.rank), bytes.Compare(b.text, a.text))
	})
	return rows, err
}

func (l List) sortable(row db.Row) listedRow {
	cells, marked := l.decode(row)
	return listedRow{row.Int(0), cells, event.CausalRank(l.text(row, event.Event), l.text(row, event.Reason)), bytes.Join(row[:len(l.fields)], []byte{0}), marked}
}
