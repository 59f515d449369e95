package columnstore

import (
	"context"
	"strings"

	wire "github.com/jeroenrinzema/psql-wire"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/datafusion"
)

// DataFusion has no catalog like GreptimeDB's, so the plugin's few statements about it are answered here.

// arrowTypes are by GreptimeDB's name, in a table's definition, and catalogTypes give its name in the catalog.
var (
	arrowTypes   = map[string]string{"TIMESTAMP": "timestamp[ms]", "STRING": "string", "BIGINT": "int64", "BOOLEAN": "bool"}
	catalogTypes = map[string]string{"timestamp[ms]": "TimestampMillisecond", "string": "String", "int64": "Int64", "bool": "Boolean"}
)

func (s *Server) parseCatalog(query wire.Query) wire.PreparedStatements {
	answer := func(columns int, rowsOf func(ctx context.Context, table string) ([][]any, error)) wire.PreparedStatements {
		return prepared(query, make([]datafusion.Column, columns), func(ctx context.Context, _ []string, writer wire.DataWriter) error {
			names, err := s.store.Tables()
			for i := 0; i < len(names) && err == nil; i++ {
				var rows [][]any
				if rows, err = rowsOf(ctx, names[i]); err == nil {
					err = wire.WriteRows(writer, rows)
				}
			}
			return err
		})
	}
	// The tables never change, so any identity will do.
	identity := []any{"1", "0", "0"}
	switch {
	case strings.Contains(query.Query, "FROM information_schema.columns"):
		return answer(4, s.columnsOf)
	case strings.HasPrefix(query.Query, "SELECT table_name, create_options"):
		return answer(5, func(_ context.Context, table string) ([][]any, error) {
			return [][]any{append([]any{table, "append_mode=true"}, identity...)}, nil
		})
	case strings.HasPrefix(query.Query, "SELECT table_id"):
		// This one names its table, and so has one row however many tables there are.
		return prepared(query, make([]datafusion.Column, len(identity)), func(_ context.Context, _ []string, writer wire.DataWriter) error {
			return writer.Row(identity)
		})
	}
	return answer(1, func(context.Context, string) ([][]any, error) { return nil, nil })
}

func (s *Server) columnsOf(ctx context.Context, table string) (rows [][]any, err error) {
	columns, err := s.engine.Describe(ctx, s.store, ("SELECT * FROM " + sqlgen.Identifier(table)).Render(sqlgen.GreptimeDB))
	for i, column := range columns {
		role := "FIELD"
		if i == 0 {
			role = "TIMESTAMP"
		}
		rows = append(rows, []any{table, column.Name, catalogTypes[column.Type], role})
	}
	return rows, err
}
