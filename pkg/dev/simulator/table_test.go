package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

var assignment = regexp.MustCompile(`(\w+)=(?:\$\{\w+\})+(i?)`)

func writeSyntax(t *testing.T) string {
	return regexp.MustCompile(`write_syntax = "(.*)"`).FindStringSubmatch(stackFile(t, "base.hocon"))[1]
}

// mainDefinition leaves out the companion's, which Set-up's tests hold to it.
func mainDefinition(t *testing.T) string {
	definition, _, _ := strings.Cut(stackFile(t, "table.sql"), ";")
	return definition
}

func shippedColumns(t *testing.T) (columns []testdb.Column) {
	for _, column := range regexp.MustCompile(`"(\w+)" ((?:STRING|BIGINT|BOOLEAN)[A-Z ]*)`).FindAllStringSubmatch(mainDefinition(t), -1) {
		columns = append(columns, testdb.Column{Name: column[1], Type: sqlgen.Expr(column[2])})
	}
	return columns
}

// GreptimeDB refuses a whole batch if one value's type differs from its column's, or if its tags are not the table's key.
func TestTheBrokerWritesTheTablesColumnsWithTheirTypes(t *testing.T) {
	written := map[string]bool{}
	for _, field := range assignment.FindAllStringSubmatch(writeSyntax(t), -1) {
		written[field[1]] = field[2] == "i"
	}
	defined := map[string]bool{}
	for _, column := range shippedColumns(t) {
		defined[column.Name] = column.Type == "BIGINT"
	}
	require.Len(t, defined, 29)
	require.Equal(t, defined, written)
	require.Equal(t, "emqx_full_link_events,event=${event}", strings.Fields(writeSyntax(t))[0])
	require.Contains(t, mainDefinition(t), `PRIMARY KEY ("event")`)
}

func TestTheRecordingsRecommendedTableIsTheShippedOne(t *testing.T) {
	tested := recording.RecommendedTable()
	require.Equal(t, shippedColumns(t), tested.Columns)
	require.Contains(t, mainDefinition(t), fmt.Sprintf("PRIMARY KEY (%q)\n) WITH (%s)", strings.Join(tested.Key, ","), tested.Options))
}

func TestGreptimeDBTakesTheEventAsATagOnlyInATableWithThatKey(t *testing.T) {
	if os.Getenv("GREPTIME_BIN") == "" {
		t.Skip("GREPTIME_BIN is not set")
	}
	ctx := t.Context()
	server, err := testdb.Start(ctx)
	require.NoError(t, err)
	defer server.Stop()
	// EMQX sends its rows over gRPC, and names the time column, which the line protocol cannot.
	shipped := strings.Replace(mainDefinition(t), `"timestamp"`, "greptime_timestamp", 1)
	values := map[string]string{}
	for _, column := range shippedColumns(t) {
		values[column.Name] = map[sqlgen.Expr]string{"STRING": `"x"`, "STRING SKIPPING INDEX": `"x"`, "BIGINT": "1i", "BOOLEAN": "true"}[column.Type]
	}
	filled := func(syntax string) string {
		syntax = strings.NewReplacer(",event=${event} ", ",event=client.connected ", "${timestamp}", fmt.Sprint(time.Now().UnixMilli())).Replace(syntax)
		return assignment.ReplaceAllStringFunc(syntax, func(field string) string {
			name, _, _ := strings.Cut(field, "=")
			return name + "=" + values[name]
		})
	}
	asTag, asField := filled(writeSyntax(t)), filled(strings.Replace(writeSyntax(t), ",event=${event} ", " event=${event},", 1))

	for name, c := range map[string]struct{ definition, taken, refused string }{
		"keyed":   {shipped, asTag, asField},
		"unkeyed": {strings.Replace(shipped, ",\n  PRIMARY KEY (\"event\")", "", 1), asField, asTag},
	} {
		database, err := server.CreateDatabase(ctx, name)
		require.NoError(t, err)
		require.NoError(t, database.Exec(ctx, sqlgen.Expr(c.definition)))
		require.ErrorContains(t, database.WriteLines(ctx, c.refused), "semantic type", name)
		require.NoError(t, database.WriteLines(ctx, c.taken+"\n"+c.taken), name)

		pool, err := db.Open(database.Config())
		require.NoError(t, err)
		var rows int64
		require.NoError(t, pool.Query(ctx, "SELECT count(*) FROM emqx_full_link_events", func(row db.Row) { rows = row.Int(0) }))
		pool.Close()
		require.EqualValues(t, 2, rows, "events of one millisecond must not overwrite each other")
	}
}
