package db

import (
	"bytes"
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

const ownRelations sqlgen.Expr = "pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = current_schema()"

// identityColumns tell a table from an earlier one of its name. PostgreSQL's file number also changes on TRUNCATE, and
// its count of columns includes dropped ones.
var identityColumns = sqlgen.ByDialect("table_id, CAST(create_time AS BIGINT) AS created, CAST(update_time AS BIGINT) AS altered", "c.oid, c.relfilenode, c.relnatts")

// readRelations adds PostgreSQL's identities, and names the tables that were not found.
func (db *DB) readRelations(ctx context.Context, found map[string]*Table) (hidden []string, _ error) {
	statement := sqlgen.Format("SELECT c.relname, %s FROM %s AND c.relkind IN ('r', 'p', 'v', 'f') ORDER BY 1 LIMIT %s", identityColumns, ownRelations, sqlgen.Int(maxCatalogRows))
	err := db.Query(ctx, statement, func(row Row) {
		if table := found[string(row[0])]; table != nil {
			table.Identity = identity(row[1:])
		} else {
			hidden = append(hidden, string(row[0]))
		}
	})
	if !tolerable(err) {
		return nil, err
	}
	return hidden, nil
}

// IdentityQuery asks for one table's identity, which is far cheaper than the catalog. It gives no row if the table is gone.
func IdentityQuery(name string) sqlgen.Expr {
	source := sqlgen.ByDialect("information_schema.tables WHERE table_schema = current_schema() AND table_name", ownRelations+" AND c.relname")
	return sqlgen.Format("SELECT %s FROM %s = %s LIMIT 1", identityColumns, source, sqlgen.Bind(name))
}

// HasIdentity reports whether a row of IdentityQuery is this table's.
func (t Table) HasIdentity(row Row) bool { return t.Identity == identity(row) }

func identity(parts Row) string { return string(bytes.Join(parts, []byte("/"))) }

// sizeQuery gives NULL or no row for what has no storage of its own, such as a view. GreptimeDB's disk_size includes
// the write-ahead log; data_length would be 0 until the first flush.
func sizeQuery(name string) sqlgen.Expr {
	return sqlgen.ByDialect(
		"SELECT CAST(sum(r.disk_size) AS BIGINT) AS bytes FROM information_schema.region_statistics r JOIN information_schema.tables t ON t.table_id = r.table_id "+
			"WHERE t.table_schema = current_schema() AND r.region_role = 'Leader' AND t.table_name",
		"SELECT pg_total_relation_size(c.oid) AS bytes FROM "+ownRelations+" AND c.relkind IN ('r', 'm') AND c.relname",
	) + sqlgen.Format(" = %s LIMIT 1", sqlgen.Bind(name))
}

// TableBytes is a table's size on disk, indexes included, or nil where the login cannot see it.
func (db *DB) TableBytes(ctx context.Context, name string) (*int64, sqlgen.Expr, error) {
	var size *int64
	statement := sizeQuery(name)
	err := db.Query(ctx, statement, func(row Row) {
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
