package acceptance

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// relay passes connections on to the database and counts them.
type relay struct {
	address      string
	opened, open atomic.Int64
	// muted swallows what the database sends.
	muted atomic.Bool
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func newRelay(t *testing.T) *relay {
	r := &relay{}
	r.address = serve(t, func(client net.Conn) {
		r.opened.Add(1)
		r.open.Add(1)
		defer r.open.Add(-1)
		database, err := net.Dial("tcp", public.Config().Address())
		if err != nil {
			return
		}
		defer database.Close()
		go func() {
			defer client.Close()
			_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
				if r.muted.Load() {
					return len(p), nil
				}
				return client.Write(p)
			}), database)
		}()
		_, _ = io.Copy(database, client)
	})
	return r
}

func TestOnePoolThatClosesOnDispose(t *testing.T) {
	between := newRelay(t)
	s := source{testdb.OpenDatasource(public.Settings(map[string]any{"host": between.address, "maxConnections": "2"}), plugin.Production)}
	var viewers sync.WaitGroup
	answers := make([]answer, 100)
	for i := range answers {
		own := total("denials").dataQuery()
		own.TimeRange.To = own.TimeRange.To.Add(time.Duration(i) * time.Millisecond) // Or they would all share one answer.
		viewers.Go(func() { answers[i] = s.send(t, own, nil) })
	}
	viewers.Wait()
	for _, got := range answers {
		require.Equal(t, 26.0, got.valid("denials").value())
	}
	require.LessOrEqual(t, between.opened.Load(), int64(2))

	s.Dispose()
	require.Eventually(t, func() bool { return between.open.Load() == 0 }, 10*time.Second, 10*time.Millisecond)
}

// tracerFunc is called before each statement.
type tracerFunc func()

func (f tracerFunc) TraceStatement(sqlgen.Expr) (func(db.Row), func([]db.Column, error)) {
	f()
	return func(db.Row) {}, func([]db.Column, error) {}
}

func TestMoreViewersThanTurnsStillShareTheirStatements(t *testing.T) {
	var sent atomic.Int64
	environment := plugin.Production
	environment.Tracer = tracerFunc(func() {
		sent.Add(1)
		time.Sleep(50 * time.Millisecond) // The other viewers ask meanwhile.
	})
	s := source{plugin.New(public.Settings(map[string]any{"maxConnections": 1, "cacheMegabytes": 0}), environment)}
	defer s.Dispose()
	view := func(count int) int64 {
		var viewers sync.WaitGroup
		answers := make([]answer, count)
		for i := range answers {
			viewers.Go(func() { answers[i] = s.send(t, total("denials").dataQuery(), nil) })
		}
		viewers.Wait()
		for _, got := range answers {
			require.Equal(t, 26.0, got.valid("denials").value())
		}
		return sent.Swap(0)
	}
	one := view(1)
	require.Positive(t, one)
	require.LessOrEqual(t, view(100), 3*one)
}

func TestASilentDatabaseTimesOutWithTheSQL(t *testing.T) {
	between := newRelay(t)
	s := open(t, public, map[string]any{"host": between.address, "timeoutSeconds": 2, "cacheMegabytes": 0})
	s.ask(t, total("denials"))

	between.muted.Store(true)
	failed := s.send(t, total("denials").dataQuery(), nil)
	require.ErrorContains(t, failed.Error, "no answer within 2s")
	require.Equal(t, backend.StatusTimeout, failed.Status)
	require.True(t, failed.empty())
	require.Contains(t, failed.sql(), `FROM "emqx_full_link_events"`)

	between.muted.Store(false)
	require.Equal(t, 26.0, s.ask(t, total("denials")).value())
}

func TestTheFirstQuestionAfterARestartIsAnswered(t *testing.T) {
	own, err := testdb.Start(t.Context())
	require.NoError(t, err)
	t.Cleanup(own.Stop)
	database, err := own.CreateDatabase(t.Context(), "public", recording.FullLinkTable(row(at(0), disconnected)))
	require.NoError(t, err)
	s := open(t, database, nil)
	require.Equal(t, 1.0, s.ask(t, total("disconnects")).value())

	require.NoError(t, own.Restart(t.Context()))
	require.Equal(t, 1.0, s.ask(t, total("disconnects")).value())
}

func TestPostgresVariablesInTheEnvironmentAreIgnored(t *testing.T) {
	for name, value := range map[string]string{
		"PGHOST": "127.0.0.1,127.0.0.1", "PGPORT": "1", "PGDATABASE": "other", "PGUSER": "other", "PGSSLMODE": "verify-full", "PGSSLROOTCERT": "/absent",
		"PGOPTIONS": "-c search_path=other", "PGTZ": "Asia/Tokyo", "PGTARGETSESSIONATTRS": "standby",
	} {
		t.Setenv(name, value)
	}
	require.Equal(t, 26.0, open(t, public, nil).ask(t, total("denials")).value())
}
