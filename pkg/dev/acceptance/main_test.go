package acceptance

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend/log"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

var (
	server   *testdb.Server
	recorded = recording.Load(time.Now().Add(-time.Hour))
	// public holds the recording in the four layouts. No test changes it.
	public testdb.Database
)

func TestMain(m *testing.M) {
	if err := runWithDatabase(m); err != nil {
		fmt.Fprintln(os.Stderr, "The tests need a database:", err)
		os.Exit(1)
	}
}

func runWithDatabase(m *testing.M) (err error) {
	log.DefaultLogger = log.NewNullLogger()
	debug.SetGCPercent(400) // The model makes much garbage, and keeps little.
	if server, err = testdb.Start(context.Background()); err != nil {
		return err
	}
	defer server.Stop()
	if public, err = server.CreateDatabase(context.Background(), "public", recorded.Layouts()...); err != nil {
		return err
	}
	m.Run()
	return nil
}

var databases atomic.Int64

func newDatabase(t *testing.T, tables ...testdb.Table) testdb.Database {
	t.Helper()
	database, err := server.CreateDatabase(t.Context(), fmt.Sprintf("test%d", databases.Add(1)), tables...)
	require.NoError(t, err)
	return database
}

// at is a time in the recording's range, for made-up rows.
func at(offset time.Duration) int64 { return recorded.From.Add(offset).UnixMilli() }

// row is a made-up row, from pairs of column and value.
func row(millis int64, name string, pairs ...any) testdb.Row {
	made := testdb.Row{testdb.Time: millis, "event": name}
	for i := 0; i < len(pairs); i += 2 {
		value := pairs[i+1]
		if number, ok := value.(int); ok {
			value = int64(number)
		}
		made[pairs[i].(string)] = value
	}
	return made
}

func ms(millis int64) string { return fmt.Sprint(millis) }
