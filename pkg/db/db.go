package db

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// DB is a pool of connections to one database.
type DB struct {
	config Config
	pool   *pgxpool.Pool
	// ordinary has a place for each statement that is not urgent and may use the pool.
	ordinary chan struct{}
	// killer has one place, for the connection outside the pool that looks for abandoned statements.
	killer chan struct{}
	turns  turns
	// queued counts the statements that wait for a place in ordinary, and sent those that are past it.
	queued, sent atomic.Int64
	// patience ends soon after the pool is closed, and with it the waits for abandoned statements.
	patience context.Context
	giveUp   context.CancelFunc

	// mutex orders closed and additions to busy, which counts statements and the stopping of abandoned ones.
	mutex  sync.Mutex
	closed bool
	busy   sync.WaitGroup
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
	patience, giveUp := context.WithCancel(context.Background())
	return &DB{
		patience: patience, giveUp: giveUp, config: config, pool: pool, ordinary: make(chan struct{}, max(config.MaxConnections-keptForUrgent, 1)),
		killer: make(chan struct{}, 1), turns: turns{places: semaphore.NewWeighted(allPlaces)},
	}, nil
}

// Close waits for running statements and then closes every connection.
func (db *DB) Close() {
	db.mutex.Lock()
	db.closed = true
	db.mutex.Unlock()
	defer time.AfterFunc(stoppingTime, db.giveUp).Stop()
	db.busy.Wait()
	db.pool.Close()
}

// Row holds a result's values as text; nil is NULL. It is valid only until the function that receives it returns.
type Row [][]byte

// Clone gives a row that stays valid.
func (r Row) Clone() Row {
	cloned := make(Row, len(r))
	for i, cell := range r {
		cloned[i] = slices.Clone(cell)
	}
	return cloned
}

// Text is value i, or nil for NULL.
func (r Row) Text(i int) *string {
	if r[i] == nil {
		return nil
	}
	return new(string(r[i]))
}

// Float is nil for NULL.
func (r Row) Float(i int) *float64 {
	if r[i] == nil {
		return nil
	}
	n, err := strconv.ParseFloat(string(r[i]), 64)
	if err != nil {
		panic(misread)
	}
	return &n
}

// Int is value i, which the statement must have cast to BIGINT. NULL, the sum of no rows, is 0.
func (r Row) Int(i int) int64 {
	if r[i] == nil {
		return 0
	}
	n, err := strconv.ParseInt(string(r[i]), 10, 64)
	if err != nil {
		panic(misread)
	}
	return n
}

// Column describes a column of a result.
type Column struct {
	Name string
	// OID is PostgreSQL's number for its type.
	OID uint32
}

// Sender runs a statement, and hands each row to take.
type Sender func(ctx context.Context, statement sqlgen.Expr, take func(Row)) error

// Query runs a statement and hands each row to read. On an error, the rows seen so far are not the whole result.
// It returns as soon as the context ends, or the configured timeout passes.
func (db *DB) Query(ctx context.Context, statement sqlgen.Expr, read func(Row)) error {
	return db.QueryColumns(ctx, statement, func([]Column) {}, read)
}

// QueryColumns is Query for a statement whose columns are not known. It hands them to describe before any row.
func (db *DB) QueryColumns(ctx context.Context, statement sqlgen.Expr, describe func([]Column), read func(Row)) error {
	if db.config.Tracer == nil {
		return db.query(ctx, statement, describe, read)
	}
	var columns []Column
	traceRow, endTrace := db.config.Tracer.TraceStatement(statement)
	err := db.query(ctx, statement, func(described []Column) {
		columns = described
		describe(described)
	}, func(row Row) {
		traceRow(row)
		read(row)
	})
	endTrace(columns, err)
	return err
}

func (db *DB) query(ctx context.Context, statement sqlgen.Expr, describe func([]Column), read func(Row)) error {
	if ctx.Err() != nil {
		return db.Interrupted(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, db.config.Timeout)
	defer cancel()
	ctx, finish := observeStatement(ctx)
	rows := 0
	run := func(conn *pgconn.PgConn) error {
		return db.turns.run(ctx, func() error {
			if err := db.wake(ctx, conn); err != nil {
				return err
			}
			defer func() { sessionOf(conn).heard = time.Now() }()
			return execute(ctx, conn, statement, describe, func(row Row) {
				rows++
				read(row)
			})
		})
	}
	dead, err := db.withConn(ctx, run)
	if dead && rows == 0 {
		// Whatever ended this one, such as a restart or a proxy, has ended the other idle ones too.
		db.pool.Reset()
		retries.Inc()
		_, err = db.withConn(ctx, run)
	}
	finish(rows, err)
	return err
}

// execute uses an unnamed statement with typed parameters: the one way that works on every version of GreptimeDB.
func execute(ctx context.Context, conn *pgconn.PgConn, text sqlgen.Expr, describe func([]Column), read func(Row)) error {
	statement := text.Render(engineOf(conn.ParameterStatus).Dialect)
	args := make([][]byte, len(statement.Args))
	for i, arg := range statement.Args {
		args[i] = append([]byte{}, arg...) // Never nil, which would be NULL.
	}
	// Text is the same bytes in either format, but GreptimeDB 1.0 reads two quotes in a text-format parameter as one.
	result := conn.ExecParams(ctx, statement.SQL, args, slices.Repeat([]uint32{pgtype.TextOID}, len(args)), []int16{pgtype.BinaryFormatCode}, nil)
	var columns []Column
	for _, field := range result.FieldDescriptions() {
		columns = append(columns, Column{field.Name, field.DataTypeOID})
	}
	describe(columns)
	for result.NextRow() {
		read(result.Values())
	}
	_, err := result.Close()
	// Both engines describe the columns before they read a row.
	if err != nil && columns != nil {
		return whileReading{err}
	}
	return err
}
