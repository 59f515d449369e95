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
	answer := func(columns int, rowsOf func(ctx context.Context, table string) ([][]*string, error)) wire.PreparedStatements {
		return prepared(query, make([]datafusion.Column, columns), func(ctx context.Context, _ []string) (all [][]*string, err error) {
			names, err := s.store.Tables()
			for i := 0; i < len(names) && err == nil; i++ {
				var rows [][]*string
				rows, err = rowsOf(ctx, names[i])
				all = append(all, rows...)
			}
			return all, err
		})
	}
	// The tables never change, so any identity will do.
	identity := []*string{new("1"), new("0"), new("0")}
	switch {
	case strings.Contains(query.Query, "FROM information_schema.columns"):
		return answer(4, s.columnsOf)
	case strings.HasPrefix(query.Query, "SELECT table_name, create_options"):
		return answer(5, func(_ context.Context, table string) ([][]*string, error) {
			return [][]*string{append([]*string{&table, new("append_mode=true")}, identity...)}, nil
		})
	case strings.HasPrefix(query.Query, "SELECT table_id"):
		return answer(3, func(context.Context, string) ([][]*string, error) { return [][]*string{identity}, nil })
	}
	return answer(1, func(context.Context, string) ([][]*string, error) { return nil, nil })
}

func (s *Server) columnsOf(ctx context.Context, table string) (rows [][]*string, err error) {
	columns, err := s.engine.Describe(ctx, s.store, ("SELECT * FROM " + sqlgen.Identifier(table)).Render(sqlgen.GreptimeDB))
	for i, column := range columns {
		role := "FIELD"
		if i == 0 {
			role = "TIMESTAMP"
		}
		rows = append(rows, []*string{&table, &column.Name, new(catalogTypes[column.Type]), &role})
	}
	return rows, err
}
