package db_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

func TestIdentityAndSize(t *testing.T) {
	ctx := t.Context()
	server, err := testdb.Start(ctx)
	require.NoError(t, err)
	defer server.Stop()
	table := recording.AuditTable()
	database, err := server.CreateDatabase(ctx, "storage", table)
	require.NoError(t, err)
	pool, err := db.Open(database.Config())
	require.NoError(t, err)
	defer pool.Close()
	identity := func() string {
		catalog, err := pool.Catalog(ctx)
		require.NoError(t, err)
		return catalog.Tables[0].Identity
	}
	size := func(name string) *int64 {
		size, _, err := pool.TableBytes(ctx, name)
		require.NoError(t, err)
		return size
	}

	first, empty := identity(), size(table.Name)
	require.NotNil(t, empty)
	require.NoError(t, database.Exec(ctx, `INSERT INTO mqtt_audit_logs ("timestamp", topic) VALUES (now(), 'a')`))
	require.NoError(t, database.Flush(ctx, table))
	require.Greater(t, *size(table.Name), *empty)
	require.Nil(t, size("absent"))
	require.Equal(t, first, identity())

	require.NoError(t, database.Exec(ctx, "DROP TABLE mqtt_audit_logs"))
	require.NoError(t, database.Create(ctx, table))
	require.NotEqual(t, first, identity())
}
