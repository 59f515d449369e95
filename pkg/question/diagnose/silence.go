package diagnose

import (
	"context"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	// traffic is what crosses a connection, in either direction.
	traffic = state.OwnActivity | event.Delivered
	// lastGasp is the time before a disconnect whose rows do not end a silence: its will, or the write that found the link dead.
	lastGasp = timegrid.Second
)

// silences are one client's times of at least shortestIdleTimer without traffic.
type silences struct {
	// fatal has the lengths of those that a disconnect ended, by its time. survived counts the others by their whole seconds.
	fatal, survived map[int64]int64
}

// readSilences reads those of some clients in a span. A silence that began before the span is left out.
func (r *search) readSilences(ctx context.Context, clients []string, span timegrid.Span) (map[string]*silences, error) {
	// The companion outlives the traffic, which would pass for silence.
	rows := mapper.Reader{Table: r.Reader.Parts()[0], Events: traffic | event.Connected | event.Disconnected}
	where, isEnd := sqlgen.True, sqlgen.OneIf(rows.Is(event.Disconnected))
	if len(clients) <= mostNamed {
		where = rows.Where(filter.Is(event.ClientID, slices.Sorted(slices.Values(clients))...))
	}
	moments := rows.Select(mapper.Fixed(span), where, rows.Projection(rows.Value(event.ClientID)), sqlgen.As(isEnd, "is_end"), sqlgen.As(sqlgen.OneIf(rows.Is(event.Connected)), "is_start"))
	inOrder := sqlgen.Format("OVER (PARTITION BY c1 ORDER BY at_ms - is_end * %s, is_end DESC, is_start DESC)", sqlgen.Int(lastGasp))
	gaps := sqlgen.Format("SELECT c1, at_ms, is_end, is_start, at_ms - lag(at_ms) %s AS silence_ms, lag(is_end) %s AS was_offline\nFROM %s", inOrder, inOrder, sqlgen.Subquery(moments, "moments"))
	var out db.Output
	client, end := out.Add("c1"), out.As("at_ms * is_end", "end_ms")
	length := out.As("CASE WHEN is_end = 1 THEN silence_ms ELSE silence_ms / 1000 END", "length")
	count := out.As(sqlgen.AsInteger("count(at_ms)"), "silences")
	statement := sqlgen.Format("SELECT %s\nFROM %s\nWHERE silence_ms >= %s AND is_start = 0 AND was_offline = 0\nGROUP BY 1, 2, 3",
		out.List(), sqlgen.Subquery(gaps, "gaps"), sqlgen.Int(shortestIdleTimer))

	found := map[string]*silences{}
	for _, id := range clients {
		found[id] = nil
	}
	err := r.Session.SendToReduce(ctx, statement, func(row db.Row) {
		own, isWanted := found[string(row[client])]
		if !isWanted {
			return
		} else if own == nil {
			own = &silences{map[int64]int64{}, map[int64]int64{}}
			found[string(row[client])] = own
		}
		if at := row.Int(end); at > 0 {
			own.fatal[at] = row.Int(length)
		} else {
			own.survived[row.Int(length)] = row.Int(count)
		}
	})
	maps.DeleteFunc(found, func(_ string, own *silences) bool { return own == nil })
	return found, err
}
