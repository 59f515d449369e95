package fetch

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// recountLength is how much of the newest settled time is counted twice. Rows that are too late land there, and
// counting all that is cached would cost much of what the cache saves.
const recountLength = timegrid.Hour

// checkpoint is how far a table's rows had all arrived in one minute.
type checkpoint struct {
	// due is where the clock alone would end the settled time.
	due int64
	// counted ends where the settled time does, and held that many rows before any of its end was cached.
	counted timegrid.Span
	rows    int64
}

// Slicer is the table's, at the time of the session. Once a minute it looks at the table to see how far that has settled.
func (s *Session) Slicer(ctx context.Context, table mapper.Table) (Slicer, error) {
	slicer := Slicer{Policy: s.Slicing}
	if !s.cache.On() || table.Identity == "" {
		return slicer, nil
	}
	due := s.ClosedUntil()
	latest, err := Share(ctx, s.DB, &s.settling, table.Key(), func(ctx context.Context) (checkpoint, error) { return s.settle(ctx, table, due) })
	if slicer.Settled.To = min(due, latest.counted.To); table.TTL > 0 {
		slicer.Settled.From = s.Now - table.TTL.Milliseconds()
	}
	return slicer, err
}

// settle ends the settled time at the table's newest row at the latest: after an outage, the broker still holds the rows
// that follow it. It drops the cache if rows have come or gone since the last checkpoint.
func (s *Session) settle(ctx context.Context, table mapper.Table, due int64) (checkpoint, error) {
	stored, _ := s.checkpoints.Load(table.Key())
	last, _ := stored.(checkpoint)
	if last.due >= due {
		return last, nil
	}
	send := func(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
		return s.query(ctx, statement, 1, take)
	}
	// A row from the future tells nothing of what has arrived.
	newest, err := NewestTimeOfFirst(ctx, send, table, []timegrid.Span{{From: due, To: s.Now + 1}, {To: due}}, sqlgen.True)
	next := checkpoint{due: due}
	if newest != nil {
		end := min(due, *newest)
		next.counted = timegrid.Span{From: end - recountLength, To: end}
	}
	count := func(span timegrid.Span) (rows int64) {
		for _, part := range table.Parts() {
			if err == nil && !span.Empty() {
				err = InHalves(ctx, send, span, part.Count, func(row db.Row) { rows += row.Int(0) }, nil)
			}
		}
		return rows
	}
	// In this order, a row that arrives between the two counts shows in the second.
	next.rows = count(next.counted)
	changed := count(last.counted) != last.rows
	if err != nil {
		return checkpoint{}, err
	}
	// Rows that the TTL takes are no news.
	if expiring := table.TTL > 0 && last.counted.From < s.Now-table.TTL.Milliseconds(); changed && !expiring {
		s.Forget()
	}
	// What is cached from here on must hold every row that was counted, and an earlier search may have missed some.
	s.spellings.Remove(s.spellingsKey(table))
	s.checkpoints.Store(table.Key(), next)
	return next, nil
}
