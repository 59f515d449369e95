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
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// mostBytes is what a list holds: a little less than a response may.
const mostBytes = 30 << 20

type listedRow struct {
	row    db.Row
	millis int64
	// key is the cell that the list is sorted by. rank and then the text order the rows of one millisecond.
	key  any
	rank int
}

// reading is the first rows of a list.
type reading struct {
	List
	// limit is lowered where that many rows do not fit. rows has one more if there are more.
	limit int
	rows  []listedRow
}

// Newest gives the newest rows of a span, newest first, and adds their notices to the result.
func Newest(ctx context.Context, session *fetch.Session, p rollup.Population, span timegrid.Span, limit int, result *answer.Result) (*answer.Table, error) {
	return Of(p).First(ctx, session, span, limit, result)
}

// First is Newest in the list's own order.
func (l List) First(ctx context.Context, session *fetch.Session, span timegrid.Span, limit int, result *answer.Result) (*answer.Table, error) {
	l, err := l.Sifted(ctx, span)
	if err != nil {
		return nil, err
	}
	r := &reading{List: l, limit: limit}
	if err := r.read(ctx, session, span); err != nil {
		return nil, err
	}
	table := &answer.Table{Columns: l.Columns(), IsCutBySize: r.limit < limit && len(r.rows) > r.limit}
	if table.IsCutBySize {
		r.rows = r.rows[:r.limit]
		result.Notify(answer.Warn(answer.Truncated, "Only %d rows are shown, as a list may hold %d MB. To see the rest, add a filter, shorten the time range, or export them.", r.limit, mostBytes>>20))
	}
	var all marks
	for _, one := range Keep(result, r.rows, l.sort, limit) {
		table.Rows = append(table.Rows, l.decode(one.row, &all))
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

// read lets the database sort by as little as it can, and then settles the millisecond that the limit cuts through.
func (r *reading) read(ctx context.Context, session *fetch.Session, span timegrid.Span) (err error) {
	var keys []sqlgen.Expr
	if r.sort.Field == "" {
		err = r.readNewest(ctx, session, span)
	} else {
		keys, err = r.readSorted(ctx, session, span)
	}
	if err != nil || len(r.rows) <= r.limit || r.compareRoughly(r.rows[r.limit-1], r.rows[r.limit]) != 0 {
		return err
	}
	tied := r.rows[r.limit].millis
	r.rows = slices.DeleteFunc(r.rows, func(one listedRow) bool { return one.millis == tied })
	statement := r.statement(timegrid.Span{From: tied, To: tied + 1}) + "\nORDER BY " + sqlgen.List(append(keys, r.order(r.isOldestFirst()))...)
	err = r.sieve.FirstThatFit(session, r.lacking, mostBytes)(ctx, statement, r.keep)
	r.trim()
	return err
}

func (r *reading) readNewest(ctx context.Context, session *fetch.Session, span timegrid.Span) (err error) {
	enough := func() bool {
		r.trim()
		return r.lacking() == 0
	}
	send := r.sieve.FirstThatFit(session, r.lacking, mostBytes)
	for rest, length := span, firstSearch; err == nil && r.lacking() > 0; length = nextSearch(span.To-rest.To, len(r.rows), r.limit) {
		searched := timegrid.Span{From: rest.To - length, To: rest.To}
		if 2*length >= rest.Length() {
			searched = rest
		}
		err = fetch.InHalves(ctx, send, searched, func(span timegrid.Span) sqlgen.Expr {
			return r.statement(span) + "\nORDER BY at_time DESC"
		}, r.keep, enough)
		if rest.To = searched.From; rest.Empty() {
			break
		}
	}
	return err
}

// readSorted gives the sort's key too.
func (r *reading) readSorted(ctx context.Context, session *fetch.Session, span timegrid.Span) ([]sqlgen.Expr, error) {
	key, err := r.sortKey()
	if err != nil {
		return nil, err
	}
	keys, order := []sqlgen.Expr{key}, sqlgen.List(key, "at_ms DESC")
	if r.sort.Field == event.Time {
		keys, order = nil, key
	}
	return keys, fetch.InHalves(ctx, r.sieve.FirstThatFit(session, func() int { return r.limit + 1 }, mostBytes), span, func(span timegrid.Span) sqlgen.Expr {
		return r.statement(span) + "\nORDER BY " + order
	}, r.keep, func() bool {
		r.trim()
		return false
	})
}

func (r *reading) lacking() int { return r.limit + 1 - len(r.rows) }

func (r *reading) isOldestFirst() bool { return r.sort == Sort{event.Time, true} }

func (r *reading) keep(row db.Row) {
	one := listedRow{row: row, millis: row.Int(0), rank: event.CausalRank(r.text(row, event.Event), r.text(row, event.Reason))}
	if place := slices.Index(r.fields, r.sort.Field); place >= 0 {
		one.key = answer.CellOf(r.sort.Field, row, place)
	} else if r.sort.Field == event.Meaning {
		one.key = answer.MeaningOf(event.KindOf(r.text(row, event.Event)), r.text(row, event.Reason))
	}
	r.rows = append(r.rows, one)
}

// compareRoughly is the order in which the database first gives the rows.
func (r *reading) compareRoughly(a, b listedRow) int {
	return cmp.Or(r.sort.Compare(a.key, b.key), cmp.Compare(b.millis, a.millis))
}

// trim puts the rows in order, and keeps those that fit and one more.
func (r *reading) trim() {
	slices.SortFunc(r.rows, func(a, b listedRow) int {
		if order := r.compareRoughly(a, b); order != 0 {
			return order
		}
		if !r.isOldestFirst() {
			a, b = b, a
		}
		return cmp.Or(cmp.Compare(a.rank, b.rank), slices.CompareFunc(a.row, b.row, bytes.Compare))
	})
	held := 0
	for i := 0; i < min(len(r.rows), r.limit); i++ {
		if held += state.BytesOf(r.rows[i].row); held > mostBytes {
			r.limit = max(i, 1)
		}
	}
	r.rows = slices.Delete(r.rows, min(len(r.rows), r.limit+1), len(r.rows))
}
