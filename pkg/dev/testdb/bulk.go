package testdb

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// Batch is many rows of one table, as CSV, which both engines load in bulk.
type Batch struct {
	Table  Table
	text   bytes.Buffer
	writer *csv.Writer
	record []string
	rows   int
}

// NewBatch starts an empty batch.
func NewBatch(table Table) *Batch {
	b := &Batch{Table: table, record: []string{table.TimeColumn.Name}}
	for _, column := range table.Columns {
		b.record = append(b.record, column.Name)
	}
	b.writer = csv.NewWriter(&b.text)
	_ = b.writer.Write(b.record) // A bytes.Buffer cannot fail.
	return b
}

// Add takes a cell for each of the table's columns. An empty one is NULL.
func (b *Batch) Add(millis int64, cells []string) {
	b.record[0] = time.UnixMilli(millis).UTC().Format("2006-01-02T15:04:05.000Z")
	copy(b.record[1:], cells)
	_ = b.writer.Write(b.record)
	b.rows++
}

// Len is the number of rows.
func (b *Batch) Len() int { return b.rows }

// WriteFile puts the batch in a new file, which the caller removes.
func (b *Batch) WriteFile(folder string) (path string, err error) {
	file, err := os.CreateTemp(folder, "batch-*.csv")
	if err != nil {
		return "", err
	}
	b.writer.Flush()
	_, err = b.text.WriteTo(file)
	return file.Name(), errors.Join(err, file.Close())
}

// BulkLoad adds a batch to its table. GreptimeDB reads it from a file, so it must run on this machine.
func (d Database) BulkLoad(ctx context.Context, b *Batch) error {
	b.writer.Flush()
	name := sqlgen.Identifier(b.Table.Name)
	if d.Server.Dialect == sqlgen.PostgreSQL {
		defer d.noteChange()
		conn, err := pgconn.Connect(ctx, d.url())
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		_, err = conn.CopyFrom(ctx, &b.text, fmt.Sprintf("COPY %s FROM STDIN (FORMAT csv, HEADER)", name))
		return err
	}
	path, err := b.WriteFile(d.Server.folder)
	if err != nil {
		return err
	}
	defer os.Remove(path)
	return d.Exec(ctx, sqlgen.Format("COPY %s FROM %s WITH (FORMAT = 'csv')", name, sqlgen.Literal(path)))
}

// Settle leaves a bulk-loaded table as a long-running one would be. PostgreSQL gets the indexes that stand for
// GreptimeDB's time index and skipping indexes, and may group in memory as GreptimeDB does.
func (d Database) Settle(ctx context.Context, table Table) error {
	name := sqlgen.Identifier(table.Name)
	if d.Server.Dialect == sqlgen.GreptimeDB {
		return d.Flush(ctx, table)
	}
	statements := []sqlgen.Expr{sqlgen.Format("CREATE INDEX ON %s (%s)", name, sqlgen.Identifier(table.TimeColumn.Name))}
	for _, column := range table.Columns {
		if column.Name == "clientid" {
			statements = append(statements, sqlgen.Format("CREATE INDEX ON %s (clientid)", name))
		}
	}
	for _, setting := range []sqlgen.Expr{"work_mem = '1GB'", "random_page_cost = 1.1"} {
		statements = append(statements, sqlgen.Format("ALTER DATABASE %s SET %s", sqlgen.Identifier(d.Name), setting))
	}
	return d.Exec(ctx, append(statements, "VACUUM ANALYZE "+name)...)
}
