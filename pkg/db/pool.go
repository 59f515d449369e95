package db

import (
	"context"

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

// withConn lends a connection. It is dead if it broke by itself.
func (db *DB) withConn(ctx context.Context, use func(*pgconn.PgConn) error) (dead bool, err error) {
	if !db.enter() {
		return false, fail(Unavailable, nil, "the data source's settings have changed: try again")
	}
	defer db.busy.Done()
	pooled, leave, err := db.acquire(ctx)
	if err != nil {
		return false, err
	}
	defer leave()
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

// acquire makes ordinary statements queue outside the pool, so that an urgent one finds the pool's own queue short.
func (db *DB) acquire(ctx context.Context) (_ *pgxpool.Conn, leave func(), _ error) {
	defer observeWait(ctx)()
	vacate := func() {}
	if !IsUrgent(ctx) {
		select {
		case db.ordinary <- struct{}{}:
			vacate = func() { <-db.ordinary }
		case <-ctx.Done():
			return nil, nil, db.explainWait(ctx)
		}
	}
	pooled, err := db.pool.Acquire(ctx)
	if err != nil {
		vacate()
		return nil, nil, db.explainConnect(ctx, err)
	}
	connectionsInUse.Inc()
	return pooled, func() {
		db.release(pooled)
		connectionsInUse.Dec()
		vacate()
	}, nil
}

// release takes a broken or interrupted connection out of the pool, which would otherwise keep its place for as long
// as pgx waits for the server to hang up.
func (db *DB) release(pooled *pgxpool.Conn) {
	if !pooled.Conn().IsClosed() {
		pooled.Release()
		return
	}
	conn := pooled.Hijack().PgConn()
	db.busy.Go(func() {
		defer connectionsOpen.Dec()
		db.abandon(conn)
	})
}
