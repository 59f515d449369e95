package tables

import (
	"context"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// DB is a pool of connections to one database.
type DB struct {
	config Config
	pool   *pgxpool.Pool
}

// Open prepares the pool. It does not connect yet.
func Open(config Config) (*DB, error) {
	poolConfig, err := config.poolConfig()
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), poolConfig)
	if err != nil {
		return nil, err
	}
	return &DB{config: config, pool: pool}, nil
}

// Close waits for running statements and then closes every connection.
func (db *DB) Close() { db.pool.Close() }

// Row holds a result's values as text; nil is NULL. It is valid only until the function that receives it returns.
type Row [][]byte

// Text is value i, or nil for NULL.
func (r Row) Text(i int) *string {
	if r[i] == nil {
		return nil
	}
	return new(string(r[i]))
}

// Int is value i, which the statement must have cast to BIGINT. NULL, the sum of no rows, is 0.
func (r Row) Int(i int) int64 {
	if r[i] == nil {
		return 0
	}
	n, err := strconv.ParseInt(string(r[i]), 10, 64)
	if err != nil {
		panic("tables: a column that was read as a whole number is not one")
	}
	return n
}

// Query runs a statement and hands each row to read. On an error, the rows seen so far are not the whole result.
func (db *DB) Query(ctx context.Context, statement sqlgen.Statement, read func(Row)) error {
	started := false
	run := func(conn *pgconn.PgConn) error {
		return execute(ctx, conn, statement, func(row Row) {
			started = true
			read(row)
		})
	}
	dead, err := db.withConn(ctx, run)
	if dead && !started {
		// Connections are never pinged, so after a restart all the idle ones are dead.
		db.pool.Reset()
		_, err = db.withConn(ctx, run)
	}
	return err
}

func (db *DB) withConn(ctx context.Context, use func(*pgconn.PgConn) error) (dead bool, err error) {
	pooled, err := db.pool.Acquire(ctx)
	if err != nil {
		return false, db.explainConnect(ctx, err)
	}
	defer pooled.Release()
	conn := pooled.Conn().PgConn()
	if err := use(conn); err != nil {
		return conn.IsClosed() && ctx.Err() == nil, db.explainStatement(ctx, err)
	}
	return false, nil
}

// execute uses an unnamed statement with typed parameters: the one way that works on every version of GreptimeDB.
func execute(ctx context.Context, conn *pgconn.PgConn, statement sqlgen.Statement, read func(Row)) error {
	args := make([][]byte, len(statement.Args))
	for i, arg := range statement.Args {
		args[i] = append([]byte{}, arg...) // Never nil, which would be NULL.
	}
	result := conn.ExecParams(ctx, statement.SQL, args, slices.Repeat([]uint32{pgtype.TextOID}, len(args)), nil, nil)
	for result.NextRow() {
		read(result.Values())
	}
	_, err := result.Close()
	return err
}
