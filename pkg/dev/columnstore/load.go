package columnstore

import (
	"context"
	"os"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/dev/datafusion"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// rowsPerGroup is GreptimeDB's default.
const rowsPerGroup = 102_400

// Create does nothing: a table exists from its first file.
func (*Server) Create(context.Context, ...testdb.Table) error { return nil }

// Settle does nothing: each file is complete.
func (*Server) Settle(context.Context, testdb.Table) error { return nil }

// BulkLoad writes a batch as one file, sorted as GreptimeDB's are: by the table's key, and then by time. No table may
// have been read yet.
func (s *Server) BulkLoad(ctx context.Context, batch *testdb.Batch) error {
	path, err := batch.WriteFile(os.TempDir())
	if err != nil {
		return err
	}
	defer os.Remove(path)
	rows := datafusion.CSV{Table: batch.Table.Name, Path: path, Key: batch.Table.Key}
	for _, column := range append([]testdb.Column{batch.Table.TimeColumn}, batch.Table.Columns...) {
		name, indexed := strings.CutSuffix(string(column.Type), " SKIPPING INDEX")
		rows.Columns = append(rows.Columns, datafusion.Column{Name: column.Name, Type: arrowTypes[name], Indexed: indexed})
	}
	return s.engine.Import(ctx, s.store, rows, rowsPerGroup)
}
