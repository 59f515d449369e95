// Package scripted is a database that gives the rows a test tells it to. It is for faults that a real one cannot be made
// to have on demand, and for counting statements. Whether SQL is right is for pkg/dev/acceptance to check.
package scripted

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// DB is a fetch.Database.
type DB struct {
	// Answer gets a statement with its values written in. Each row is its cells with commas between, and NULL is null.
	Answer func(sql string) (rows []string, err error)
	// Tables are what the catalog holds.
	Tables []db.Table
	// Newest, unless it is 0, is the time of the newest row. The cache's checkpoints and counts are then answered here, unseen.
	Newest int64

	mutex sync.Mutex
	sent  []string
}

// Table has all the columns of a layout, and is named after it.
func Table(of *layout.Layout) mapper.Table {
	table := db.Table{Name: of.Name, Identity: of.Name, TimeColumn: "ts", TimeUnit: time.Millisecond, Columns: map[string]db.ColumnType{}}
	for _, source := range of.Sources {
		table.Columns[source.Column] = db.TextColumn
	}
	return mapper.Table{Table: table, Layout: of}
}

// Row reads a row in Answer's form.
func Row(text string) (row db.Row) {
	for cell := range strings.SplitSeq(text, ",") {
		if row = append(row, []byte(cell)); cell == "null" {
			row[len(row)-1] = nil
		}
	}
	return row
}

// Sent gives the statements since it was last called.
func (database *DB) Sent() (sent []string) {
	database.mutex.Lock()
	defer database.mutex.Unlock()
	sent, database.sent = database.sent, nil
	return sent
}

// Query asks Answer.
func (database *DB) Query(_ context.Context, statement sqlgen.Expr, read func(db.Row)) error {
	sql := statement.Inline(sqlgen.GreptimeDB)
	if database.Newest != 0 && strings.HasSuffix(sql, "DESC LIMIT 1") {
		read(Row(strconv.FormatInt(database.Newest, 10)))
		return nil
	} else if database.Newest != 0 && strings.Contains(sql, "AS offsets") {
		return nil
	}
	database.mutex.Lock()
	database.sent = append(database.sent, sql)
	database.mutex.Unlock()
	rows, err := database.Answer(sql)
	for _, row := range rows {
		read(Row(row))
	}
	return err
}

// Catalog lists Tables.
func (database *DB) Catalog(context.Context) (*db.Catalog, error) {
	return &db.Catalog{Tables: database.Tables}, nil
}

// TableBytes knows no size.
func (*DB) TableBytes(context.Context, string) (*int64, sqlgen.Expr, error) { return nil, "", nil }

// Interrupted is the context's error.
func (*DB) Interrupted(ctx context.Context) error { return ctx.Err() }

// LeftWaiting is the context's error.
func (*DB) LeftWaiting(ctx context.Context) error { return ctx.Err() }
