package counting

import (
	"context"
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// connackWindow is how soon after an authentication row a connack row shows that connacks are being recorded.
const connackWindow = 5 * timegrid.Second

// loginAttempts counts connack rows, and authentication rows only where connacks are not recorded. A wrong password
// writes both rows and a ban only a connack, so neither kind alone nor their sum is right. The rows are not paired by
// client: one that sent an empty id has a different id on each.
func loginAttempts(d declaration, r *query.Run) rollup.Population {
	outcome, others := filter.Split(r.Conditions, r.NumeratorOnly)
	reader, isConnack := r.Reader, r.Reader.Is(event.Connack)
	// A row whose result is missing is not known to be a refusal.
	refusal := sqlgen.And(reader.Value(event.Reason)+" IS NOT NULL", reader.Where(d.only...))
	refused := sqlgen.And(refusal, reader.Where(outcome...))
	return rollup.Population{
		Reader: reader, Listed: rollup.InNumerator, Margin: fetch.Margin{Before: connackWindow, After: connackWindow},
		Join: state.Join{IsOwn: sqlgen.Or(refusal, sqlgen.Unless(isConnack)), OwnAttributes: attributesOfAttempt(reader)},
		Rows: func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
			if !r.Measure.IsRatio() && (len(r.GroupBy) > 0 || len(r.OnProperties) > 0 || r.View == answer.Traits) {
				// Otherwise every client that got in would be a group.
				columns = sqlgen.Each(columns, func(column sqlgen.Expr) sqlgen.Expr { return sqlgen.ValueIf(refused, column) })
			}
			logins := reader.Select(window.Widened(connackWindow, connackWindow), sqlgen.True, reader.Projection(columns...), sqlgen.Format(
				"%s AS wanted, %s AS refused, %s AS is_connack,\nmin(CASE WHEN %s THEN %s END) OVER (ORDER BY %s DESC) AS next_connack_ms",
				reader.Where(others...), refused, isConnack, isConnack, reader.Millis(), reader.Millis()))
			return sqlgen.Format("SELECT %s, %s\nFROM %s\nWHERE wanted AND at_ms >= %s AND at_ms < %s AND (is_connack OR next_connack_ms IS NULL OR next_connack_ms > at_ms + %s)",
				mapper.Projected(columns), rollup.Flags("refused", sqlgen.Unless("refused"), "NOT is_connack"), sqlgen.Subquery(logins, "logins"), window.Start(), window.End(), sqlgen.Int(connackWindow))
		},
		Caveats: func(all rollup.Tally) []answer.Notice {
			return []answer.Notice{answer.Warn(answer.Substituted, "Where table %q has no connack rows, authentication rows are counted instead, so bans and bad CONNECTs are missing. %s",
				reader.Name, coverage.HowToRecord[event.Connack]).If(all.NoticeCount > 0)}
		},
	}
}

// attributesOfAttempt are a row's own, or else those of the authentication row just before it. A connack has none.
func attributesOfAttempt(reader mapper.Reader) sqlgen.Expr {
	client, peer := reader.Value(event.ClientID), reader.Value(event.Peername)
	// One window over all clients is quicker than one for each.
	previous := func(value sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Format("lag(%s) OVER (ORDER BY %s, %s, %s, %s)", value, client, peer, reader.Millis(), reader.Is(event.Connack))
	}
	isSame := sqlgen.Format("%s = %s AND %s = %s AND %s >= %s - %s", previous(client), client, previous(peer), peer, previous(reader.Millis()), reader.Millis(), sqlgen.Int(connackWindow))
	return sqlgen.Format("COALESCE(%s, %s)", reader.Attributes(), sqlgen.ValueIf(isSame, previous(reader.Attributes())))
}

// lacksOnConnacks looks for a field that only authentication rows have. Where there are connacks, those are not counted.
func lacksOnConnacks(_ context.Context, r *query.Run, held event.Kinds) (string, error) {
	for _, field := range r.Fields() {
		if held.Has(event.Connack) && !r.Reader.AvailableOn(field).Has(event.Connack) {
			return fmt.Sprintf("table %q has no %s on %s events, which are what counts as an attempt. Remove %s from the query.", r.Reader.Name, field, event.Connack, field), nil
		}
	}
	return "", nil
}
