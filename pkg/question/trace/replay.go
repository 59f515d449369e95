package trace

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/delivery"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// mostNamed is the most clients that a statement names. For more, it reads all.
const mostNamed = 1000

// replayed says whom some messages may have been replayed to, and when.
type replayed struct {
	delivery.Replays
	// subscribers is nil for too many to name.
	subscribers []string
	span        timegrid.Span
}

// findReplays is nil if none of the messages can have been replayed, which spares most traces the search for subscribes.
func (r tracer) findReplays(ctx context.Context, ids []string, window mapper.Window) (*replayed, error) {
	replays, err := delivery.ReplaysOf(ctx, r.Run, timegrid.Day)
	if err != nil || !replays.AreSeen() {
		return nil, err
	}
	sent, found := r.Reader.Of(event.Delivered), &replayed{Replays: replays, span: timegrid.Span{From: timegrid.AllTime.To}}
	var out db.Output
	subscriber, first, last := out.As(sent.Value(event.Subscriber), "subscriber"), out.As("min("+sent.Millis()+")", "first_ms"), out.As("max("+sent.Millis()+")", "last_ms")
	statement := sent.Select(window, sqlgen.And(sent.Where(filter.Is(event.MessageID, ids...)), replays.MayBeOne()), out.List()) + "\nGROUP BY 1\nLIMIT " + sqlgen.Int(mostNamed+1)
	err = r.Session.Send(ctx, statement, func(row db.Row) {
		found.subscribers = append(found.subscribers, string(row[subscriber]))
		found.span = timegrid.Span{From: min(found.span.From, row.Int(first)), To: max(found.span.To, row.Int(last)+1)}
	})
	switch {
	case found.subscribers == nil:
		return nil, err
	case len(found.subscribers) > mostNamed:
		found.subscribers, found.span = nil, window.Span
	}
	return found, err
}

// mark selects some items of message rows, and as replay what tells each replay's rows from the pair's others. A replay
// has the resends, acks and drops that follow it.
func (p *replayed) mark(reader mapper.Reader, window mapper.Window, where, items sqlgen.Expr) sqlgen.Expr {
	if p == nil {
		return reader.Select(window, where, items, sqlgen.As(sqlgen.AsInteger("NULL"), "replay"))
	}
	rows := reader.Select(window, where, items, sqlgen.As(p.Flag(), "retain_flag"), sqlgen.As(reader.Birth(), "birth"))
	return sqlgen.Format("SELECT traced.*, max(%s) OVER (PARTITION BY message, subscriber ORDER BY at_ms) AS replay\nFROM %s",
		sqlgen.ValueIf("sent_at IS NOT NULL", p.Cause("retain_flag", "birth")), p.Joined(sqlgen.Subquery(rows, "traced"), mapper.Fixed(p.span), p.subscribers))
}
