package faults

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend/log"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

var (
	started = time.Now()
	// recorded is old enough to be cached.
	recorded = recording.Load(started.Add(-3 * time.Hour))
	// public holds the recording's full-link table. No test changes it.
	public testdb.Database
)

// patience is how long a test waits for something that must happen.
const (
	patience = 30 * time.Second
	tick     = 10 * time.Millisecond
)

func TestMain(m *testing.M) {
	log.DefaultLogger = log.NewNullLogger()
	code, err := runWithDatabase(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func runWithDatabase(m *testing.M) (int, error) {
	ctx := context.Background()
	server, err := testdb.Start(ctx)
	if err != nil {
		return 1, err
	}
	defer server.Stop()
	if public, err = server.CreateDatabase(ctx, "public", recorded.FullLink); err != nil {
		return 1, err
	}
	return m.Run(), nil
}

// ownDatabase is like public, on a server that the test may restart.
func ownDatabase(t *testing.T) testdb.Database {
	server, err := testdb.Start(t.Context())
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	database, err := server.CreateDatabase(t.Context(), "public", recorded.FullLink)
	require.NoError(t, err)
	return database
}

func onGreptimeDB() bool { return public.Server.Dialect == sqlgen.GreptimeDB }

// rowsWhere counts the recording's rows that have a value in a column.
func rowsWhere(column string, value any) (count int) {
	for _, row := range recorded.FullLink.Rows {
		if row[column] == value {
			count++
		}
	}
	return count
}
