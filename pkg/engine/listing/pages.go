package listing

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Pages reads all of a list's rows in a span, oldest first.
type Pages struct {
	list   List
	cursor *fetch.Cursor
	all    marks
}

// Pages starts before the first row. The list must have been Sifted.
func (l List) Pages(fetcher *fetch.Fetcher, span timegrid.Span) *Pages {
	order := l.order(true)
	return &Pages{list: l, cursor: fetcher.NewCursor(span, func(window timegrid.Span) sqlgen.Expr { return l.statement(window) + "\nORDER BY " + order })}
}

// Unread is the time whose rows have not all been handed over.
func (p *Pages) Unread() timegrid.Span { return p.cursor.Unread() }

// Next hands over the next rows, which may be none. take ends the page early by returning false.
func (p *Pages) Next(ctx context.Context, take func(cells []any) bool) error {
	return p.cursor.Next(ctx, func(row db.Row) bool {
		if !p.list.sieve.Passes(row) {
			return true
		}
		return take(p.list.decode(row, &p.all))
	})
}

// Notify adds the notices of the rows so far.
func (p *Pages) Notify(result *answer.Result) { p.list.notify(result, p.all) }

// order is causal, and leaves no two different rows tied.
func (l List) order(oldestFirst bool) sqlgen.Expr {
	var direction, nulls sqlgen.Expr = "", " NULLS FIRST"
	if !oldestFirst {
		direction, nulls = " DESC", " DESC NULLS LAST"
	}
	names := l.selected()
	keys := []sqlgen.Expr{names[0] + direction}
	if name := slices.Index(l.fields, event.Event); name >= 0 {
		var ranks []sqlgen.When
		rank := func(condition sqlgen.Expr, name, reason string) {
			ranks = append(ranks, sqlgen.When{If: condition, Then: sqlgen.Int(event.CausalRank(name, reason))})
		}
		is := func(column int, value string) sqlgen.Expr { return names[column] + " = " + sqlgen.Literal(value) }
		if reason, disconnected := slices.Index(l.fields, event.Reason), event.Disconnected.String(); reason >= 0 {
			rank(sqlgen.And(is(name, disconnected), is(reason, event.Discarded)), disconnected, event.Discarded)
		}
		for _, known := range event.All.Names() {
			rank(is(name, known), known, "")
		}
		rank(sqlgen.True, "", "")
		keys = append(keys, sqlgen.Case(ranks...)+direction)
	}
	_, joined := l.joined(l.Reader)
	for _, name := range slices.Concat(names[1:], joined) {
		keys = append(keys, sqlgen.Bytewise(sqlgen.AsText(name))+nulls)
	}
	return sqlgen.List(append(keys, "flagged")...)
}
