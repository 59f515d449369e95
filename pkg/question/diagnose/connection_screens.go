package diagnose

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/question/presence"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// These are the tests of connections.go in SQL.

// connectionsWhere is the connects or disconnects that pass the conditions.
func (r *run) connectionsWhere(kind event.Kinds, conditions ...filter.Condition) rollup.Population {
	reader := r.Reader.Of(kind)
	return rollup.Selection(reader, sqlgen.And(reader.Value(event.ClientID)+" <> ''", reader.Where(conditions...)), sqlgen.True)
}

func screenTimeouts(reasons []string) screen {
	return atLeast(fewestRepeats, func(r *run) rollup.Population {
		return r.connectionsWhere(event.Disconnected, append([]filter.Condition{filter.Is(event.Reason, reasons...)}, r.Conditions...)...)
	})
}

func screenFlapping(_ context.Context, r *run) (sqlgen.Expr, error) {
	rows := sqlgen.Format("SELECT c1, at_ms - %s AS took\nFROM %s", earlier("at_ms", flappingConnects-1, "at_ms"), r.ofClients(r.connectionsWhere(event.Connected, r.Conditions...)))
	return having(sqlgen.Subquery(rows, "runs"), "min(took) < "+sqlgen.Int(flappingWindow)), nil
}

// screenDuplicates needs only three rows at a time: of any more from two addresses, some three in a row are from two.
func screenDuplicates(_ context.Context, r *run) (sqlgen.Expr, error) {
	onClient, others := r.ConditionsOn(event.ClientID)
	replaced := r.connectionsWhere(event.Disconnected, append(onClient, filter.Is(event.Class, event.Replaced))...)
	const order = "at_ms, c2"
	within := func(count int) sqlgen.Expr {
		return sqlgen.Format("at_ms - %s <= %s", earlier("at_ms", count-1, order), sqlgen.Int(takeoverWindow))
	}
	rows := sqlgen.Format("SELECT c1, c3 AS wanted, (%s AND (c2 <> %s OR c2 <> %s) OR %s) AS crowded\nFROM %s", within(fewestRepeats), earlier("c2", 1, order), earlier("c2", 2, order),
		within(takeoversFromOneAddress), r.ofClients(replaced, "COALESCE("+replaced.Reader.Value(event.IP)+", '')", replaced.Reader.Where(others...)))
	return having(sqlgen.Subquery(rows, "runs"), sqlgen.And(anyRow("crowded"), anyRow("wanted"))), nil
}

func screenIdleTimers(ctx context.Context, r *run) (sqlgen.Expr, error) {
	paired, err := presence.Paired(ctx, &r.Run)
	const length = "closed_ms - COALESCE(connect_ms, start_ms)"
	cut := sqlgen.Format("SELECT client AS c1, start_ms, peer, %s AS lasted\nFROM %s\nWHERE %s", length, sqlgen.Subquery(paired, "paired"), sqlgen.And(
		"end_wanted", "closed_ms >= "+sqlgen.Int(r.Span.From), length+" >= "+sqlgen.Int(shortestIdleTimer),
		"end_class = "+sqlgen.Literal(event.Network), "NOT "+sqlgen.In("end_reason", sqlgen.Each(brokersTimeouts, sqlgen.Literal))))
	rows := sqlgen.Format("SELECT c1, start_ms, peer, lasted * 100 <= %s * %s AS alike\nFROM %s", earlier("lasted", fewestRepeats-1, "lasted"), sqlgen.Int(100+idleTimerPercent), sqlgen.Subquery(cut, "cut"))
	return having(sqlgen.Subquery(rows, "runs"), anyRow("alike")), err
}
