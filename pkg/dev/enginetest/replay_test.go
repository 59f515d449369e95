//go:build datafusion

package enginetest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/enginetest"
	"github.com/mqttaudit/emqx-audit/pkg/dev/journal"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

func connects(clients ...string) testdb.Table {
	table := recording.FullLinkTable()
	table.Name = "t"
	for i, client := range clients {
		table.Rows = append(table.Rows, testdb.Row{testdb.Time: int64(1500 + i), "event": "client.connected", "clientid": client, "qos": int64(i)})
	}
	return table
}

func TestTheCheckCanFail(t *testing.T) {
	server, err := testdb.Start(t.Context())
	require.NoError(t, err)
	defer server.Stop()
	databases := 0
	// replay sends a statement before and after a write, and checks both.
	replay := func(statement sqlgen.Expr) (string, error) {
		folder := t.TempDir()
		t.Setenv(journal.FolderVariable, folder)
		databases++
		database, err := server.CreateDatabase(t.Context(), fmt.Sprint("case", databases), connects("dev_1", "dev_2"))
		require.NoError(t, err)
		pool, err := db.Open(database.Config())
		require.NoError(t, err)
		defer pool.Close()
		require.NoError(t, pool.Query(t.Context(), statement, func(db.Row) {}))
		require.NoError(t, database.Insert(t.Context(), connects("dev_3")))
		require.NoError(t, pool.Query(t.Context(), statement, func(db.Row) {}))
		var out strings.Builder
		err = enginetest.Replay(t.Context(), journal.Journal(folder), nil, &out)
		return out.String(), err
	}

	out, err := replay(sqlgen.Format("SELECT %s, clientid, username FROM t WHERE clientid <> %s", sqlgen.EpochMillis(`"timestamp"`, time.Millisecond), sqlgen.Bind("dev_1")))
	require.NoError(t, err, out)
	require.Contains(t, out, "2 passed, 0 failed")

	for statement, difference := range map[sqlgen.Expr]string{
		// Faults in GreptimeDB's spelling, which no test on PostgreSQL can see.
		"SELECT " + sqlgen.EpochMillis(`"timestamp"`, time.Microsecond) + " FROM t":                          "lacks the row",
		"SELECT qos FROM t WHERE clientid = " + sqlgen.ByDialect(sqlgen.Bind("dev_1"), sqlgen.Bind("dev_2")): "lacks the row",
		"SELECT qos FROM t ORDER BY qos" + sqlgen.ByDialect(" DESC", ""):                                     "row 1 is",
		"SELECT " + sqlgen.ByDialect("CAST(qos AS DOUBLE)", "qos") + " FROM t":                               "is a whole number on PostgreSQL",
		// Traps of DataFusion's own.
		"SELECT max(CAST(qos AS BIGINT)), max(qos) FROM t": "DataFusion refused it",
		"SELECT qos / 10 AS tens, kind, count(qos) FROM (SELECT lower(event) AS kind, clientid, qos FROM (" +
			"SELECT clientid, min(event) AS event, min(qos) AS qos FROM t GROUP BY 1) a) b GROUP BY tens, kind": "has 2 rows, and PostgreSQL 1",
	} {
		out, err := replay(statement)
		require.Error(t, err, statement)
		require.Contains(t, out, difference, statement)
		require.Contains(t, out, "0 passed, 2 failed", statement)
	}

	require.ErrorContains(t, enginetest.Replay(t.Context(), journal.Journal(t.TempDir()), nil, &strings.Builder{}), "nothing was checked")
}
