package tables

import (
	"bytes"
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

const ownRelations sqlgen.Expr = "pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = current_schema()"

// readRelations adds PostgreSQL's identities. The file's number also changes on TRUNCATE, and the count of columns
// includes dropped ones.
func (db *DB) readRelations(ctx context.Context, found map[string]*Table) error {
	statement := sqlgen.Format("SELECT c.relname, c.oid, c.relfilenode, c.relnatts FROM %s LIMIT %s", ownRelations, sqlgen.Int(maxCatalogRows))
	err := db.Query(ctx, statement.Render(), func(row Row) {
		if table := found[string(row[0])]; table != nil {
			table.Identity = identity(row[1:])
		}
	})
	if !tolerable(err) {
		return err
	}
	return nil
}

func identity(parts Row) string { return string(bytes.Join(parts, []byte("/"))) }

// sizeQueries give NULL or no row for what has no storage of its own, such as a view. GreptimeDB's disk_size includes
// the write-ahead log; data_length would be 0 until the first flush.
var sizeQueries = map[sqlgen.Dialect]sqlgen.Expr{
	sqlgen.GreptimeDB: "SELECT CAST(sum(r.disk_size) AS BIGINT) AS bytes FROM information_schema.region_statistics r " +
		"JOIN information_schema.tables t ON t.table_id = r.table_id " +
		"WHERE t.table_schema = current_schema() AND t.table_name = %s AND r.region_role = 'Leader' LIMIT 1",
	sqlgen.PostgreSQL: "SELECT pg_total_relation_size(c.oid) AS bytes FROM " + ownRelations + " AND c.relname = %s AND c.relkind IN ('r', 'm') LIMIT 1",
}

// TableBytes is a table's size on disk, indexes included, or nil where the login cannot see it.
func (db *DB) TableBytes(ctx context.Context, name string) (*int64, sqlgen.Statement, error) {
	engine, err := db.engine(ctx)
	if err != nil {
		return nil, sqlgen.Statement{}, err
	}
	var size *int64
	statement := sqlgen.Format(sizeQueries[engine.Dialect], sqlgen.Bind(name)).Render()
	err = db.Query(ctx, statement, func(row Row) {
		if row[0] != nil {
			size = new(row.Int(0))
		}
	})
	switch {
	case err == nil:
		return size, statement, nil
	case tolerable(err):
		return nil, statement, nil
	}
	return nil, statement, err
}
