//go:build datafusion

package columnstore_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/columnstore"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// Otherwise the benchmark would time PostgreSQL's spelling, or the plugin with no cache, and nothing would fail.
func TestThePluginTakesItForGreptimeDBWithTablesThatMayBeCached(t *testing.T) {
	server, err := columnstore.Start(t.Context(), t.TempDir(), 1)
	require.NoError(t, err)
	defer server.Stop()
	small := fleet.Fleet{Seed: 1, Devices: 500, Consumers: 3, Publishes: 2, Deliveries: 1}
	require.NoError(t, small.Load(t.Context(), server, fleet.Layouts["full-link"], slice.Span{From: slice.Day, To: slice.Day + slice.Minute}, io.Discard))

	database, err := testdb.Attach(t.Context(), server.Port, "")
	require.NoError(t, err)
	db, err := tables.Open(database.Config())
	require.NoError(t, err)
	defer db.Close()
	catalog, err := db.Catalog(t.Context())
	require.NoError(t, err)
	require.Equal(t, sqlgen.GreptimeDB, catalog.Engine.Dialect)
	require.Len(t, catalog.Tables, 1)
	require.NotEmpty(t, catalog.Tables[0].Identity)
}
