package testdb

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// Table is a table's definition, in GreptimeDB's words, and its rows.
type Table struct {
	Name string
	// TimeColumn is the time index. A row holds its value as epoch milliseconds under the key "timestamp".
	TimeColumn Column
	Columns    []Column
	// Key names the columns of the primary key. It and Options are left out on PostgreSQL.
	Key     []string
	Options sqlgen.Expr
	Rows    []Row
}

// Column has a type such as STRING SKIPPING INDEX or TIMESTAMP(9).
type Column struct {
	Name string
	Type sqlgen.Expr
}

// WithIndexes is the table with a skipping index on each of these columns, and no other index.
func (t Table) WithIndexes(names ...string) Table {
	t.Columns = slices.Clone(t.Columns)
	for i, column := range t.Columns {
		plain, _, _ := strings.Cut(string(column.Type), " ")
		if t.Columns[i].Type = sqlgen.Expr(plain); slices.Contains(names, column.Name) {
			t.Columns[i].Type += " SKIPPING INDEX"
		}
	}
	return t
}

// Row maps a column to a string, int64 or bool. A missing key is NULL.
type Row map[string]any

// Time is the key of a row's time.
const Time = "timestamp"

var postgresTypes = strings.NewReplacer(
	"STRING", "TEXT", "DOUBLE", "DOUBLE PRECISION", "TIMESTAMP(9)", "TIMESTAMP(6)", "TIMESTAMP(", "TIMESTAMP(", "TIMESTAMP", "TIMESTAMP(3)",
	" SKIPPING INDEX", "", " FULLTEXT INDEX", "")

// Create adds tables with their rows.
func (d Database) Create(ctx context.Context, content ...Table) error {
	for _, table := range content {
		if err := d.Exec(ctx, table.definition(d.Server.Dialect)); err != nil {
			return err
		}
		if err := d.Insert(ctx, table); err != nil {
			return err
		}
	}
	return nil
}

var greptimeClauses = regexp.MustCompile(` TIME INDEX|,\s*PRIMARY KEY \([^)]*\)| WITH \([^)]*\)`)

// Define runs a CREATE TABLE that is written for GreptimeDB. PostgreSQL gets it with its own types, and no key or options.
func (d Database) Define(ctx context.Context, definition string) error {
	if d.Server.Dialect == sqlgen.PostgreSQL {
		definition = postgresTypes.Replace(greptimeClauses.ReplaceAllString(definition, ""))
	}
	return d.Exec(ctx, sqlgen.Expr(definition))
}

func (t Table) definition(dialect sqlgen.Dialect) sqlgen.Expr {
	parts := sqlgen.Each(append([]Column{t.TimeColumn}, t.Columns...), func(column Column) sqlgen.Expr {
		if dialect == sqlgen.PostgreSQL {
			column.Type = sqlgen.Expr(postgresTypes.Replace(string(column.Type)))
		}
		return sqlgen.Identifier(column.Name) + " " + column.Type
	})
	var options sqlgen.Expr
	if dialect == sqlgen.GreptimeDB {
		parts[0] += " TIME INDEX"
		if t.Key != nil {
			parts = append(parts, sqlgen.Format("PRIMARY KEY (%s)", sqlgen.List(sqlgen.Each(t.Key, sqlgen.Identifier)...)))
		}
		if t.Options != "" {
			options = " WITH (" + t.Options + ")"
		}
	}
	return sqlgen.Format("CREATE TABLE %s (%s)%s", sqlgen.Identifier(t.Name), sqlgen.List(parts...), options)
}

const rowsPerInsert = 200

// Insert adds the table's rows to a table that exists.
func (d Database) Insert(ctx context.Context, table Table) error {
	names := sqlgen.Each(append([]Column{table.TimeColumn}, table.Columns...), func(c Column) sqlgen.Expr { return sqlgen.Identifier(c.Name) })
	var statements []sqlgen.Expr
	for batch := range slices.Chunk(table.Rows, rowsPerInsert) {
		tuples := sqlgen.Each(batch, func(row Row) sqlgen.Expr {
			values := sqlgen.Each(table.Columns, func(column Column) sqlgen.Expr { return d.value(row[column.Name]) })
			return sqlgen.Format("(%s, %s)", sqlgen.Timestamp(time.UnixMilli(row[Time].(int64))), sqlgen.List(values...))
		})
		statements = append(statements, sqlgen.Format("INSERT INTO %s (%s) VALUES %s", sqlgen.Identifier(table.Name), sqlgen.List(names...), sqlgen.List(tuples...)))
	}
	if d.Server.Dialect == sqlgen.PostgreSQL {
		statements = append(statements, "ANALYZE "+sqlgen.Identifier(table.Name))
	}
	return d.Exec(ctx, statements...)
}

func (d Database) value(value any) sqlgen.Expr {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case string:
		return sqlgen.Bind(d.Server.Stored(value))
	case int64, bool:
		return sqlgen.Expr(fmt.Sprint(value))
	}
	panic(fmt.Sprintf("testdb: cannot store a %T", value))
}

// Stored is a text as the server keeps it. PostgreSQL's text cannot hold NUL.
func (s *Server) Stored(text string) string {
	if s.Dialect == sqlgen.PostgreSQL {
		return strings.ReplaceAll(text, "\x00", "\uFFFD")
	}
	return text
}

// Flush moves GreptimeDB's rows from memory to files, which it reads by other code. It does nothing on PostgreSQL.
func (d Database) Flush(ctx context.Context, content ...Table) error {
	if d.Server.Dialect != sqlgen.GreptimeDB {
		return nil
	}
	return d.Exec(ctx, sqlgen.Each(content, func(table Table) sqlgen.Expr {
		return sqlgen.Format("ADMIN flush_table(%s)", sqlgen.Literal(string(sqlgen.Identifier(table.Name))))
	})...)
}
