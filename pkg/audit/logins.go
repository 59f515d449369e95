package audit

import (
	"context"
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

var loginFailures = counting{
	name: "loginFailures", title: "Refused logins", events: event.Logins,
	meaning:  "Connection attempts that the broker refused, each once: wrong credentials, bans and bad CONNECT packets.",
	only:     []filter.Condition{{Field: event.Reason, Op: filter.NotEqual, Texts: event.AcceptedCodes()}},
	ratio:    "Refused attempts as a share of all attempts.",
	populate: loginAttempts,
	lacks:    (*run).lacksOnConnacks,
}.question()

// lacksOnConnacks looks for a field that only authentication rows have. Where there are connacks, those are not counted.
func (*run) lacksOnConnacks(_ context.Context, c coverage) (string, error) {
	for _, field := range c.fields() {
		if c.held.Has(event.Connack) && !c.reader.Carries(field).Has(event.Connack) {
			return fmt.Sprintf("table %q has no %s on %s events, which are what counts as an attempt. Remove %s from the query.", c.reader.Name, field, event.Connack, field), nil
		}
	}
	return "", nil
}

// connackWindow is how soon after an authentication row a connack row shows that connacks are being recorded.
const connackWindow = 5 * slice.Second

// loginAttempts counts connack rows, and authentication rows only where connacks are not recorded. A wrong password
// writes both rows and a ban only a connack, so neither kind alone nor their sum is right. The rows are not paired by
// client: one that sent an empty id has a different id on each.
func loginAttempts(c counting, r *run) population {
	outcome, others := r.splitConditions()
	reader := r.reader
	// A row whose result is missing is not known to be a refusal.
	refused := sqlgen.And(reader.Value(event.Reason)+" IS NOT NULL", reader.Where(append(outcome, c.only...)...))
	isConnack := reader.Is(event.Connack)
	return population{
		reader: reader,
		listed: countedColumn,
		reach:  reach{after: connackWindow},
		rows: func(span slice.Span, columns []sqlgen.Expr) sqlgen.Expr {
			return sqlgen.Format(`SELECT %s, %s
FROM (
SELECT %s, %s AS wanted, %s AS refused, %s AS is_connack,
min(CASE WHEN %s THEN %s END) OVER (ORDER BY %s DESC) AS next_connack_ms
FROM %s
WHERE %s
) logins
WHERE wanted AND at_ms < %s AND (is_connack OR next_connack_ms IS NULL OR next_connack_ms > at_ms + %s)`,
				projected(len(columns)), flags("refused", sqlgen.Unless("refused"), "NOT is_connack"),
				projection(reader, columns), reader.Where(others...), refused, isConnack,
				isConnack, reader.Millis(), reader.Millis(),
				reader.From(),
				sqlgen.And(reader.During(slice.Span{From: span.From, To: span.To + connackWindow}), reader.Is(event.Logins)),
				sqlgen.Int(span.To), sqlgen.Int(connackWindow))
		},
		caveats: func(all tally) []Notice {
			return noticeIf(all.flagged, warn(Substituted, "Where table %q has no connack rows, authentication rows are counted instead, so bans and bad CONNECTs are missing. %s",
				reader.Name, howToRecord[event.Connack]))
		},
	}
}
