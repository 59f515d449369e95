package state

import (
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// The broker checks a will as it does any publish, and that row has the client's address. Only its time gives it away:
// it is written as the connection ends, or while the client is gone.

const (
	// WillMargin is how close to a disconnect the rows of its will are written, and usualWillMargin how close they
	// nearly always are.
	WillMargin      = timegrid.Second
	usualWillMargin = 10
	// briefConnection is the longest of a device that connects, publishes and closes its socket at once.
	briefConnection = 3 * timegrid.Second
	// LongestWillDelay is how far back a check's disconnect is looked for.
	LongestWillDelay = timegrid.Hour
)

// IsWillCheck holds on the rows of WithAbsences that are the check of a will.
const IsWillCheck sqlgen.Expr = "away_key IS NOT NULL"

// CheckKey names the connection of a publish check or, if it has no address, its client. It is NULL on other rows.
func CheckKey(rows mapper.Reader) sqlgen.Expr {
	checks := rows.Of(event.Authorized)
	return sqlgen.ValueIf(sqlgen.And(rows.Is(event.Authorized), checks.Where(filter.Is(event.Action, event.Publish))), connectionKey(checks.Value(event.Peername), checks.Value(event.ClientID)))
}

func connectionKey(peername, client sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("COALESCE(%s, '') || ' ' || %s", peername, client)
}

// WithAbsences is a FROM clause for a statement that selects at_ms, and CheckKey as check_key, in a window. It gives
// each of its rows once, for IsWillCheck to test. whose narrows the connects and disconnects that are read.
func WithAbsences(rows mapper.Reader, window mapper.Window, whose, statement sqlgen.Expr) sqlgen.Expr {
	changes, ends := rows.Of(event.Connected|event.Disconnected), rows.Of(event.Disconnected)
	// A client that timed out had been silent, so nothing just before is its own.
	margin := sqlgen.Case(
		sqlgen.When{If: ends.Where(filter.Is(event.Reason, event.KeepaliveTimeout)), Then: sqlgen.Int(WillMargin - 1)},
		sqlgen.When{If: sqlgen.Format("%s - %s > %s", ends.Millis(), ends.Value(event.ConnectedAt), sqlgen.Int(briefConnection)), Then: sqlgen.Int(usualWillMargin)},
		sqlgen.When{If: sqlgen.True, Then: sqlgen.Int(-WillMargin)})
	leavesWill := sqlgen.And(changes.Is(event.Disconnected), ends.Where(filter.IsNot(event.Reason, event.Normal), filter.IsNot(event.Class, event.Replaced)))
	steps := changes.Select(window.Widened(LongestWillDelay, WillMargin), whose, sqlgen.As(changes.Value(event.ClientID), "absent"), sqlgen.As(changes.Value(event.Peername), "peer"),
		sqlgen.As(changes.Millis(), "change_ms"), sqlgen.As(sqlgen.OneIf(changes.Is(event.Connected)), "is_connect"), sqlgen.As(sqlgen.ValueIf(leavesWill, changes.Millis()+" - "+margin), "away_ms"))
	absences := "SELECT absent, peer, away_ms, change_ms, lead(COALESCE(away_ms, change_ms)) OVER (PARTITION BY absent ORDER BY change_ms, is_connect) AS back_ms\nFROM " + sqlgen.Subquery(steps, "changes")
	// A check with no address meets all of its client's absences, so those after brief connections are left out for it.
	ended := sqlgen.Format(`SELECT %s AS away_key, away_ms, CASE WHEN back_ms < change_ms + %s THEN back_ms ELSE change_ms + %s END AS until_ms
FROM %s CROSS JOIN (SELECT 0 AS by_peer UNION ALL SELECT 1 AS by_peer) key_kinds
WHERE away_ms IS NOT NULL AND (by_peer = 1 AND peer <> '' OR by_peer = 0 AND away_ms < change_ms)`,
		connectionKey("CASE WHEN by_peer = 1 THEN peer END", "absent"), sqlgen.Int(LongestWillDelay), sqlgen.Int(LongestWillDelay), sqlgen.Subquery(absences, "absences"))
	return sqlgen.Format("%s RIGHT JOIN %s ON away_key = check_key AND at_ms >= away_ms AND at_ms < until_ms", sqlgen.Subquery(ended, "ended"), sqlgen.Subquery(statement, "activity"))
}
