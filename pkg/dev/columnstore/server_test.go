//go:build datafusion

package columnstore_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/columnstore"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// Otherwise the benchmark would time PostgreSQL's spelling, or the plugin with no cache, and nothing would fail.
func TestThePluginTakesItForGreptimeDBWithTablesThatMayBeCached(t *testing.T) {
	server, err := columnstore.Start(t.Context(), t.TempDir(), 1)
	require.NoError(t, err)
	defer server.Stop()
	small := fleet.Fleet{Seed: 1, Devices: 500, Consumers: 3, Publishes: 2, Deliveries: 1}
	require.NoError(t, small.Load(t.Context(), server, fleet.Layouts["full-link"], timegrid.Span{From: timegrid.Day, To: timegrid.Day + timegrid.Minute}, io.Discard))

	database, err := testdb.Attach(t.Context(), server.Port, "")
	require.NoError(t, err)
	pool, err := db.Open(database.Config())
	require.NoError(t, err)
	defer pool.Close()
	catalog, err := pool.Catalog(t.Context())
	require.NoError(t, err)
	require.Equal(t, sqlgen.GreptimeDB, catalog.Engine.Dialect)
	require.Len(t, catalog.Tables, 1)
	require.NotEmpty(t, catalog.Tables[0].Identity)
}

func TestAFileIsSortedByTheKeyAndThenByTime(t *testing.T) {
	for want, key := range map[string][]string{"a2 a4 b1 b3": {"event"}, "b1 a2 b3 a4": nil} {
		server, err := columnstore.Start(t.Context(), t.TempDir(), 1)
		require.NoError(t, err)
		defer server.Stop()
		batch := testdb.NewBatch(testdb.Table{
			Name: "t", TimeColumn: testdb.Column{Name: "at", Type: "TIMESTAMP"}, Columns: []testdb.Column{{Name: "event", Type: "STRING"}}, Key: key,
		})
		for _, at := range []int64{3, 4, 1, 2} {
			batch.Add(at, []string{[]string{"a", "b"}[at%2]})
		}
		require.NoError(t, server.BulkLoad(t.Context(), batch))

		database, err := testdb.Attach(t.Context(), server.Port, "")
		require.NoError(t, err)
		pool, err := db.Open(database.Config())
		require.NoError(t, err)
		defer pool.Close()
		var stored []string
		require.NoError(t, pool.Query(t.Context(), `SELECT event, CAST("at" AS BIGINT) FROM t`, func(row db.Row) { stored = append(stored, string(row[0])+string(row[1])) }))
		require.Equal(t, want, strings.Join(stored, " "))
		require.Zero(t, server.Running())
	}
}

func TestALargeResultKeepsItsNullsAndBlanks(t *testing.T) {
	server, err := columnstore.Start(t.Context(), t.TempDir(), 1)
	require.NoError(t, err)
	defer server.Stop()
	database, err := testdb.Attach(t.Context(), server.Port, "")
	require.NoError(t, err)
	pool, err := db.Open(database.Config())
	require.NoError(t, err)
	defer pool.Close()

	seen, texts := map[int64]bool{}, []*string{nil, new(""), new("text")}
	require.NoError(t, pool.Query(t.Context(), `SELECT value, CASE value % 3 WHEN 1 THEN '' WHEN 2 THEN 'text' END AS t FROM range(20001)`, func(row db.Row) {
		seen[row.Int(0)] = true
		require.Equal(t, texts[row.Int(0)%3], row.Text(1))
	}))
	require.Len(t, seen, 20001)
}
