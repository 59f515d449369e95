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
	// willMargin is how close to a disconnect the rows of its will are written, and usualWillMargin how close they
	// nearly always are.
	willMargin      = timegrid.Second
	usualWillMargin = 10
	// briefConnection is the longest of a device that connects, publishes and closes its socket at once.
	briefConnection = 3 * timegrid.Second
	// longestWillDelay is how far back a check's disconnect is looked for.
	longestWillDelay = timegrid.Hour
)

// WillMargins are how far before and after a window WithAbsences reads.
const WillMarginBefore, WillMarginAfter = longestWillDelay, willMargin

// IsWillCheck holds on the rows of WithAbsences that are the check of a will.
const IsWillCheck sqlgen.Expr = "away_key IS NOT NULL"

// CheckKey names the connection of a publish check. It is NULL on other rows.
func CheckKey(rows mapper.Reader) sqlgen.Expr {
	checks := rows.Of(event.Authorized)
	return sqlgen.ValueIf(sqlgen.And(rows.Is(event.Authorized), checks.Where(filter.Is(event.Action, event.Publish))), connectionKey(checks))
}

func checksHaveAddresses(rows mapper.Reader) bool {
	return rows.StoredOn(event.Peername).Has(event.Authorized | event.Connected | event.Disconnected)
}

func connectionKey(rows mapper.Reader) sqlgen.Expr {
	if !checksHaveAddresses(rows) {
		return rows.Value(event.ClientID)
	}
	return sqlgen.Format("COALESCE(%s, '') || ' ' || %s", rows.Value(event.Peername), rows.Value(event.ClientID))
}

// WithAbsences is a FROM clause for a statement that selects at_ms, and CheckKey as check_key, in a window. It gives
// each of its rows once, for IsWillCheck to test. whose narrows the connects and disconnects that are read.
func WithAbsences(rows mapper.Reader, window mapper.Window, whose, statement sqlgen.Expr) sqlgen.Expr {
	changes, ends := rows.Of(event.Connected|event.Disconnected), rows.Of(event.Disconnected)
	hasReason := func(reasons ...string) sqlgen.Expr { return ends.Where(filter.Is(event.Reason, reasons...)) }
	age := sqlgen.Format("COALESCE(%s - %s, 0)", ends.Millis(), ends.Value(event.ConnectedAt))
	// A client that timed out had been silent, so nothing just before is its own.
	margin := sqlgen.Case(
		sqlgen.When{If: hasReason(event.KeepaliveTimeout), Then: sqlgen.Int(willMargin - 1)},
		sqlgen.When{If: age + " > " + sqlgen.Int(briefConnection), Then: sqlgen.Int(usualWillMargin)},
		sqlgen.When{If: sqlgen.True, Then: sqlgen.Int(-willMargin)})
	leavesWill := sqlgen.And(changes.Is(event.Disconnected), ends.Where(filter.IsNot(event.Reason, event.Normal), filter.IsNot(event.Class, event.Replaced)))
	if !checksHaveAddresses(rows) {
		// All of a client's checks then meet all of its absences, so those must be few.
		leavesWill = sqlgen.And(leavesWill, sqlgen.Or(hasReason(event.KeepaliveTimeout), age+" > "+sqlgen.Int(briefConnection)))
	}
	steps := changes.Select(window.Widened(WillMarginBefore, WillMarginAfter), whose, sqlgen.As(connectionKey(changes), "away_key"), sqlgen.As(changes.Millis(), "change_ms"),
		sqlgen.As(sqlgen.OneIf(changes.Is(event.Connected)), "is_connect"), sqlgen.As(sqlgen.ValueIf(leavesWill, changes.Millis()+" - "+margin), "away_ms"))
	absences := sqlgen.Format("SELECT away_key, away_ms, change_ms, lead(COALESCE(away_ms, change_ms)) OVER (PARTITION BY away_key ORDER BY change_ms, is_connect) AS back_ms\nFROM %s",
		sqlgen.Subquery(steps, "changes"))
	ended := sqlgen.Format("SELECT away_key, away_ms, CASE WHEN back_ms < change_ms + %s THEN back_ms ELSE change_ms + %s END AS until_ms\nFROM %s\nWHERE away_ms IS NOT NULL",
		sqlgen.Int(longestWillDelay), sqlgen.Int(longestWillDelay), sqlgen.Subquery(absences, "absences"))
	return sqlgen.Format("%s RIGHT JOIN %s ON away_key = check_key AND at_ms >= away_ms AND at_ms < until_ms", sqlgen.Subquery(ended, "ended"), sqlgen.Subquery(statement, "activity"))
}
