package db

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// GreptimeDB ignores the protocol's cancel request, and does not notice a closed socket until it has rows to send.
// Only KILL stops a statement, and KILL checks nobody's ownership.

const (
	// firstKillAfter lets a short statement end by itself, which is cheaper than a connection for KILL.
	firstKillAfter = 100 * time.Millisecond
	abandonTime    = 3 * time.Second
	processKey     = "process"
)

// process is how GreptimeDB's process list shows every statement of one connection. An id is used again after a
// restart; together with the client's address and port it is ours alone.
type process struct{ id, client string }

// findProcess has a statement look for itself in the list. A session's bare number would not do, since each front end
// of a cluster counts for itself.
func findProcess(ctx context.Context, conn *pgconn.PgConn) error {
	statement := sqlgen.Format(`SELECT "id", "client" FROM information_schema.process_list WHERE strpos("query", %s) > 0 LIMIT 2`, sqlgen.Literal(rand.Text()))
	var found []process
	err := execute(ctx, conn, statement, func([]Column) {}, func(row Row) { found = append(found, process{string(row[0]), string(row[1])}) })
	// Statements that arrive over HTTP all share the number 0.
	if len(found) == 1 && !strings.HasSuffix(found[0].id, "/0") {
		conn.CustomData()[processKey] = found[0]
	}
	return err
}

// abandon stops what a connection was running, and closes it. pgx has already begun to send a cancel request, which
// is all that PostgreSQL needs, and to wait for the server to hang up.
func (db *DB) abandon(conn *pgconn.PgConn) {
	defer conn.Conn().Close()
	ctx, cancel := context.WithTimeout(context.Background(), abandonTime)
	defer cancel()
	running, killable := conn.CustomData()[processKey].(process)
	if !killable && engineOf(conn.ParameterStatus).Dialect == sqlgen.GreptimeDB {
		return // With the socket closed, the statement at least ends at its first row.
	}
	// A statement is not listed while it is being planned, so one look is not enough.
	for pause := firstKillAfter; ; pause *= 3 {
		select {
		case <-conn.CleanupDone():
			return
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if !killable {
			continue
		}
		listed, err := db.kill(ctx, running)
		if listed || err != nil {
			kills.WithLabelValues(killOutcome(err)).Inc()
			return
		}
	}
}

// kill uses a connection of its own, since those of the pool may all be waiting for slow statements.
func (db *DB) kill(ctx context.Context, running process) (listed bool, err error) {
	select {
	case db.killer <- struct{}{}:
		defer func() { <-db.killer }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	conn, err := pgconn.ConnectConfig(ctx, &db.pool.Config().ConnConfig.Config)
	if err != nil {
		return false, err
	}
	defer conn.Conn().Close()
	defer conn.Close(ctx)

	look := sqlgen.Format(`SELECT "id" FROM information_schema.process_list WHERE "id" = %s AND "client" = %s LIMIT 1`, sqlgen.Bind(running.id), sqlgen.Bind(running.client))
	if err := execute(ctx, conn, look, func([]Column) {}, func(Row) { listed = true }); err != nil || !listed {
		return false, err
	}
	return true, conn.Exec(ctx, string("KILL "+sqlgen.Literal(running.id))).Close()
}

func killOutcome(err error) string {
	switch {
	case err == nil:
		return "killed"
	case isForbidden(err):
		return "forbidden"
	}
	return "failed"
}
