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
	// firstLookAfter lets a short statement end by itself, which is cheaper than a connection for KILL.
	firstLookAfter = 100 * time.Millisecond
	// stoppingTime is enough for a cancel request to arrive, and for a statement to be planned. Until it is, it is not listed.
	stoppingTime = 3 * time.Second
	// longestSilence is after how long a connection that gives no sign of its statement is taken to be lost.
	longestSilence = 10 * time.Minute
)

// process is how GreptimeDB's process list shows every statement of one connection. An id is used again after a
// restart; together with the client's address and port it is ours alone.
type process struct{ id, client string }

// findProcess has a statement look for itself in the list. A session's bare number would not do, since each front end
// of a cluster counts for itself.
func findProcess(ctx context.Context, conn *pgconn.PgConn) (process, error) {
	statement := sqlgen.Format(`SELECT "id", "client" FROM information_schema.process_list WHERE strpos("query", %s) > 0 LIMIT 2`, sqlgen.Literal(rand.Text()))
	var found []process
	err := execute(ctx, conn, statement, func([]Column) {}, func(row Row) { found = append(found, process{string(row[0]), string(row[1])}) })
	// Statements that arrive over HTTP all share the number 0.
	if len(found) == 1 && !strings.HasSuffix(found[0].id, "/0") {
		return found[0], err
	}
	return process{}, err
}

// abandon waits for the end of a connection's statement, which it stops if it may, and closes the connection. pgx has
// already begun to send a cancel request, which is all that PostgreSQL needs, and to wait for the server to hang up.
func (db *DB) abandon(conn *pgconn.PgConn, broke bool) {
	defer conn.Conn().Close()
	own, began, hangUp := sessionOf(conn), time.Now(), conn.CleanupDone()
	longest, seen := longestSilence, began
	if own.stopsByItself {
		longest, own.process = stoppingTime, process{}
	}
	for pause := firstLookAfter; time.Since(seen) < longest; pause = min(3*pause, stoppingTime/2) {
		select {
		case <-hangUp:
			// Unless the server hung up at once when it was told to, a proxy may have done so in its place.
			if hangUp = nil; own.process.id == "" || pause == firstLookAfter && !broke {
				return
			}
		case <-db.patience.Done():
			return
		case <-time.After(pause):
		}
		_ = conn.Conn().SetDeadline(time.Time{}) // pgx would wait for 15 seconds. This fails only on a closed socket.
		if own.process.id == "" {
			continue
		}
		switch listed, err := db.lookFor(own); {
		case listed && own.mayKill:
			if kills.WithLabelValues(killOutcome(err)).Inc(); err == nil {
				return
			}
			own.mayKill = false
		case listed:
			seen = time.Now()
		case hangUp == nil, err == nil && time.Since(began) > stoppingTime:
			return
		}
	}
}

// lookFor also kills the statement, if the session may. It uses a connection of its own, since those of the pool may all
// be waiting for slow statements.
func (db *DB) lookFor(own *session) (listed bool, err error) {
	ctx, cancel := context.WithTimeout(db.patience, stoppingTime)
	defer cancel()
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

	look := sqlgen.Format(`SELECT "id" FROM information_schema.process_list WHERE "id" = %s AND "client" = %s LIMIT 1`, sqlgen.Bind(own.process.id), sqlgen.Bind(own.process.client))
	if err := execute(ctx, conn, look, func([]Column) {}, func(Row) { listed = true }); err != nil || !listed || !own.mayKill {
		return listed, err
	}
	return true, conn.Exec(ctx, string("KILL "+sqlgen.Literal(own.process.id))).Close()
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
