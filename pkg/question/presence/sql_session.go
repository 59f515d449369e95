package presence

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// This file is session.go in SQL.

func lesser(a, b sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("CASE WHEN %s < %s THEN %s ELSE %s END", b, a, b, a)
}

func is(of basis) sqlgen.Expr { return "basis = " + sqlgen.Int(of) }

// signs puts the connections and the activity of each client in one list. opened_ms is NULL on a row that is no session.
func (s statements) signs(extent reach) sqlgen.Expr {
	noNumber, noText, zero := sqlgen.AsInteger("NULL"), sqlgen.AsText("NULL"), sqlgen.AsInteger("0")
	type column struct{ name, ofPair, ofActivity sqlgen.Expr }
	columns := []column{
		{"client", "client", "client"},
		{"start_ms", "start_ms", noNumber},
		{"peer", "peer", "''"},
		{"basis", sqlgen.Format("CASE WHEN connect_ms IS NOT NULL THEN %s WHEN start_ms IS NOT NULL THEN %s ELSE %s END", sqlgen.Int(announced), sqlgen.Int(dated), sqlgen.Int(undated)), sqlgen.Int(active)},
		{"opened_ms", lesser("COALESCE(connect_ms, start_ms, closed_ms)", "closed_ms"), "opened_ms"},
		{"closed_ms", "closed_ms", noNumber},
		{"left_cleanly", "clean_ms = closed_ms", sqlgen.False},
		{"end_reason", "end_reason", noText},
		{"end_class", "end_class", noText},
		{"asked_keepalive", "asked_keepalive", noNumber},
		{"unannounced_ms", noNumber, "unannounced_ms"},
		{"wanted_logins", zero, "wanted_logins"},
		{"connects", "connects", zero},
		{"disconnects", "disconnects", zero},
		{"takeovers", "takeovers", zero},
	}
	for _, name := range append(s.labels(), "reading", "seen_ms") {
		columns = append(columns, column{name, name, name})
	}
	both := sqlgen.Format("SELECT %s\nFROM %s\nUNION ALL\nSELECT %s\nFROM %s",
		sqlgen.List(sqlgen.Each(columns, func(c column) sqlgen.Expr { return sqlgen.As(c.ofPair, c.name) })...), sqlgen.Subquery(s.paired(), "paired"),
		sqlgen.List(sqlgen.Each(columns, func(c column) sqlgen.Expr { return sqlgen.As(c.ofActivity, c.name) })...), sqlgen.Subquery(s.activities(extent), "activities"))
	if s.stamped {
		return both
	}
	return withUndated(both, sqlgen.Each(columns, func(c column) sqlgen.Expr { return c.name }))
}

// withUndated is the part of History.withActivity that is about disconnects without a beginning.
func withUndated(signs sqlgen.Expr, columns []sqlgen.Expr) sqlgen.Expr {
	marked := sqlgen.Format("SELECT signs.*, min(%s) OVER (PARTITION BY client) AS first_connect_ms, min(unannounced_ms) OVER (PARTITION BY client) AS active_ms\nFROM %s",
		sqlgen.ValueIf(is(announced), "opened_ms"), sqlgen.Subquery(signs, "signs"))
	marked = sqlgen.Format("SELECT known.*, min(%s) OVER (PARTITION BY client) AS first_undated_ms\nFROM %s",
		sqlgen.ValueIf(sqlgen.And(is(undated), "closed_ms + "+sqlgen.Int(willMargin)+" >= active_ms"), "closed_ms"), sqlgen.Subquery(marked, "known"))
	const endsActivity = "first_undated_ms IS NOT NULL"
	columns[slices.Index(columns, "opened_ms")] = sqlgen.As(sqlgen.Case(
		sqlgen.When{If: sqlgen.And(is(undated), "closed_ms = first_undated_ms"), Then: lesser("closed_ms", "active_ms")},
		sqlgen.When{If: sqlgen.Or(sqlgen.And(is(undated), "closed_ms >= first_connect_ms"), sqlgen.And(is(active), endsActivity, "opened_ms = active_ms")), Then: sqlgen.AsInteger("NULL")},
		sqlgen.When{If: sqlgen.True, Then: "opened_ms"}), "opened_ms")
	return sqlgen.Format("SELECT %s\nFROM %s", sqlgen.List(columns...), sqlgen.Subquery(marked, "marked"))
}

// sessions is History.Sessions, as a source. It adds next_ms, next_basis, ended_ms (when the first stretch ends), the
// phases during and after it, and whether the session overlaps the range.
func (s statements) sessions(extent reach) sqlgen.Expr {
	partition, rows := sqlgen.Expr("client, opened_ms IS NULL"), sqlgen.Subquery(s.signs(extent), "judged")
	if extent == sessionsOnly {
		partition, rows = "client", rows+"\nWHERE opened_ms IS NOT NULL"
	}
	count, forever := sqlgen.Int(bases), sqlgen.Int(never)
	// One number holds the next session's time and basis, as each window function costs as much as the sort.
	ordered := sqlgen.Format("SELECT judged.*, COALESCE(lead(opened_ms * %s + basis) OVER (PARTITION BY %s\nORDER BY CASE WHEN %s THEN start_ms ELSE opened_ms END, %s, COALESCE(closed_ms, %s), %s), %s) AS next_up\nFROM %s",
		count, partition, is(announced), is(dated), forever, sqlgen.Bytewise("peer"), sqlgen.Int(never*bases), rows)
	followed := sqlgen.Format("SELECT ordered.*, next_up / %s AS next_ms, next_up %% %s AS next_basis\nFROM %s", count, count, sqlgen.Subquery(ordered, "ordered"))
	roamed := sqlgen.Format("closed_ms IS NULL AND next_basis = %s AND next_ms <= opened_ms", sqlgen.Int(dated))
	return sqlgen.Subquery(sqlgen.Format(`SELECT followed.*, %s AS ended_ms, CASE WHEN closed_ms IS NULL AND next_ms < %s THEN %s ELSE %s END AS during,
CASE WHEN next_basis > %s THEN %s WHEN left_cleanly THEN %s ELSE %s END AS afterwards,
COALESCE(opened_ms < %s AND COALESCE(closed_ms, next_ms) >= %s AND NOT (%s), FALSE) AS in_range
FROM %s`, lesser("next_ms", "closed_ms"), forever, sqlgen.Int(unended), sqlgen.Int(connected), sqlgen.Int(dated), sqlgen.Int(untold), sqlgen.Int(away), sqlgen.Int(cutOff),
		sqlgen.Int(s.Span.To), sqlgen.Int(s.Span.From), roamed, sqlgen.Subquery(followed, "followed")), "sessions")
}

// isUntold holds for a session that lacks a field which the query reads.
var isUntold = "(in_range AND reading >= " + sqlgen.Int(missingFieldsCode) + ")"

// sessionCells are the columns that sessionOf reads.
var sessionCells = []sqlgen.Expr{"basis", "opened_ms", "peer", "asked_keepalive", "closed_ms", "end_reason", "next_ms", "next_basis"}

func sessionOf(row db.Row) Session {
	found := Session{basis: basis(row.Int(0)), Opened: Connection{At: row.Int(1), peer: string(row[2]), Keepalive: keepaliveOf(row, 3)}, next: row.Int(6), nextBasis: basis(row.Int(7))}
	if row[4] != nil {
		found.Closed = &Connection{At: row.Int(4), Reason: string(row[5])}
	}
	return found
}
