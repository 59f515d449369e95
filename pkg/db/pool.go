package db

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// keptForUrgent is how many of a pool's connections only urgent statements use, unless it has no others.
const keptForUrgent = 1

type urgentKey struct{}

// Urgent marks a context whose statements pass those that are waiting, and may use the connection kept for them.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

// IsUrgent reports whether the context descends from one that Urgent made.
func IsUrgent(ctx context.Context) bool { return ctx.Value(urgentKey{}) != nil }

// session is what is known of one connection.
type session struct {
	// heard is when the server last answered on it.
	heard time.Time
	// stopsByItself is set if closing the connection leaves nothing running.
	stopsByItself bool
	// process is blank unless the server lists the connection's statements.
	process process
	mayKill bool
}

const sessionKey = "session"

func sessionOf(conn *pgconn.PgConn) *session { return conn.CustomData()[sessionKey].(*session) }

const (
	// trustedIdle is far less than any proxy lets a connection be idle.
	trustedIdle = time.Second
	maxWakeTime = 2 * time.Second
)

// wake makes sure of an idle connection, which a proxy may have dropped without a word. A statement's own silence would
// tell nothing until the timeout. pgx's ping will not do, as GreptimeDB answers it with an error.
func (db *DB) wake(ctx context.Context, conn *pgconn.PgConn) error {
	own := sessionOf(conn)
	if time.Since(own.heard) < trustedIdle {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, min(maxWakeTime, db.config.Timeout/4))
	defer cancel()
	if err := execute(ctx, conn, "SELECT 1", func([]Column) {}, func(Row) {}); conn.IsClosed() {
		own.stopsByItself = true
		return err
	}
	return nil
}

// withConn lends a connection. It is dead if it broke by itself.
func (db *DB) withConn(ctx context.Context, use func(*pgconn.PgConn) error) (dead bool, err error) {
	if !db.enter() {
		return false, fail(Unavailable, nil, "the data source's settings have changed: try again")
	}
	defer db.busy.Done()
	waited := observeWait(ctx)
	vacate, err := db.queue(ctx)
	if err != nil {
		waited()
		return false, err
	}
	db.sent.Add(1)
	defer db.sent.Add(-1)
	pooled, err := db.pool.Acquire(ctx)
	if waited(); err != nil {
		vacate()
		return false, db.explainConnect(ctx, err)
	}
	connectionsInUse.Inc()
	defer func() { db.release(pooled, dead, vacate) }()
	conn := pooled.Conn().PgConn()
	if err := use(conn); err != nil {
		return conn.IsClosed() && ctx.Err() == nil, db.explainStatement(ctx, err)
	}
	return false, nil
}

func (db *DB) enter() bool {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	if !db.closed {
		db.busy.Add(1)
	}
	return !db.closed
}

// queue makes ordinary statements wait outside the pool, so that an urgent one finds the pool's own queue short.
func (db *DB) queue(ctx context.Context) (vacate func(), _ error) {
	if IsUrgent(ctx) {
		return func() {}, nil
	}
	db.queued.Add(1)
	defer db.queued.Add(-1)
	select {
	case db.ordinary <- struct{}{}:
		return func() { <-db.ordinary }, nil
	case <-ctx.Done():
		return nil, db.ended(ctx, inQueue)
	}
}

// release frees a connection's place once its statement has ended. So the server never runs more of them than the pool
// has places, even if it cannot be made to stop them.
func (db *DB) release(pooled *pgxpool.Conn, broke bool, vacate func()) {
	conn := pooled.Conn().PgConn()
	free := sync.OnceFunc(func() {
		if conn.IsClosed() {
			pooled.Hijack() // The pool would keep the place for as long as pgx waits for the server to hang up.
		} else {
			pooled.Release()
		}
		connectionsInUse.Dec()
		vacate()
	})
	isClosed := conn.IsClosed()
	if !isClosed || sessionOf(conn).stopsByItself {
		free()
	}
	if isClosed {
		db.busy.Go(func() {
			defer connectionsOpen.Dec()
			defer free()
			db.abandon(conn, broke)
		})
	}
}
