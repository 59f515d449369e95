package fetch

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// checkpoint is how far a table's rows had arrived in one minute. due is where the clock alone would end the settled time.
type checkpoint struct{ due, settled int64 }

// Slicer is the table's, at the time of the session. Once a minute it looks at the table to see how far that has settled.
func (s *Session) Slicer(ctx context.Context, table mapper.Table) (Slicer, error) {
	slicer := Slicer{Policy: s.Slicing}
	if !s.cache.On() || table.Identity == "" {
		return slicer, nil
	}
	due := s.ClosedUntil()
	latest, err := Share(ctx, s.DB, &s.settling, table.Key(), func(ctx context.Context) (checkpoint, error) { return s.settle(ctx, table, due) })
	if slicer.Settled.To = min(due, latest.settled); table.TTL > 0 {
		slicer.Settled.From = s.Now - table.TTL.Milliseconds()
	}
	return slicer, err
}

// settle ends the settled time at the table's newest row at the latest: after an outage, the broker still holds the rows
// that follow it.
func (s *Session) settle(ctx context.Context, table mapper.Table, due int64) (checkpoint, error) {
	stored, _ := s.checkpoints.Load(table.Key())
	if last, _ := stored.(checkpoint); last.due >= due {
		return last, nil
	}
	send := func(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
		return s.query(ctx, statement, 1, take)
	}
	// A row from the future tells nothing of what has arrived.
	newest, err := NewestTimeOfFirst(ctx, send, table, []timegrid.Span{{From: due, To: s.Now + 1}, {To: due}}, sqlgen.True)
	if err != nil {
		return checkpoint{}, err
	}
	next := checkpoint{due: due}
	if newest != nil {
		next.settled = min(due, *newest)
	}
	s.checkpoints.Store(table.Key(), next)
	return next, nil
}
