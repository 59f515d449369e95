package journal

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

const listTables = `SELECT c.relname, json_agg(json_build_object('Name', a.attname, 'Type', format_type(a.atttypid, a.atttypmod)) ORDER BY a.attnum)
FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
WHERE c.relnamespace = current_schema()::regnamespace AND c.relkind IN ('r', 'v') GROUP BY 1 ORDER BY 1`

// takeSnapshot copies every table to the journal. It has a connection of its own, which no test counts or breaks.
func (r *Recorder) takeSnapshot() (name string, err error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, r.address+"&timezone=UTC")
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, listTables) // CollectRows gives the error.
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (table Table, err error) {
		err = row.Scan(&table.Name, &table.Columns)
		return table, err
	})
	if err != nil {
		return "", err
	}
	for i, table := range found {
		var content bytes.Buffer
		if _, err := conn.PgConn().CopyTo(ctx, &content, table.copyStatement()); err != nil {
			return "", err
		}
		file := digest(content.Bytes()) + ".csv"
		if err := r.journal.create(file, content.Bytes()); err != nil {
			return "", err
		}
		found[i].CSV = r.journal.path(file)
	}
	name = digest(fmt.Appendf(nil, "%q", found))
	return name, r.journal.encode(name+snapshotSuffix, found)
}

// copyStatement gives each time its zone.
func (t Table) copyStatement() string {
	items := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		if items[i] = (pgx.Identifier{column.Name}).Sanitize(); strings.HasPrefix(column.Type, "timestamp") {
			items[i] += "::timestamptz"
		}
	}
	return fmt.Sprintf("COPY (SELECT %s FROM %s) TO STDOUT (FORMAT csv, HEADER)", strings.Join(items, ", "), pgx.Identifier{t.Name}.Sanitize())
}
