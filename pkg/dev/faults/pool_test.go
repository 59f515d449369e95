package faults

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// execute runs a statement without the plugin, and gives the first cell of each row.
func execute(t *testing.T, config db.Config, statement sqlgen.Expr) (cells []string, err error) {
	database := must(db.Open(config))
	defer database.Close()
	err = database.Query(t.Context(), statement, func(row db.Row) { cells = append(cells, string(row[0])) })
	return cells, err
}

// endless runs for hours unless it is stopped.
func endless(name string) object {
	return raw(fmt.Sprintf(`WITH t AS (SELECT "timestamp" AS at, length("event") AS n FROM emqx_full_link_events)
		SELECT count(a.at) AS %s FROM t a, t b, t c, t d WHERE a.n * b.n * c.n * d.n %% 97 = 1`, name))
}

func running(t *testing.T, name string) int { return must(public.Running(t.Context(), name)) }

func awaitRunning(t *testing.T, name string, count int) {
	t.Helper()
	require.Eventually(t, func() bool { return running(t, name) == count }, patience, 5*tick, name)
}

func TestACancelledQuestionStopsOnTheServerAndNoOtherDoes(t *testing.T) {
	s := open(t, public, object{"timeoutSeconds": 120})
	others, cancelOther := s.start(t, endless("bystander"))
	awaitRunning(t, "bystander", 1)
	answers, cancel := s.start(t, endless("unwanted"))
	awaitRunning(t, "unwanted", 1)

	cancel()
	require.ErrorIs(t, await(t, answers).Error, context.Canceled)
	awaitRunning(t, "unwanted", 0)
	require.Equal(t, 1, running(t, "bystander"))
	require.Empty(t, others)
	cancelOther()
	awaitRunning(t, "bystander", 0)
}

func TestAQuestionThatTimesOutStopsOnTheServer(t *testing.T) {
	answers, _ := open(t, public, object{"timeoutSeconds": 3}).start(t, endless("overdue"))
	awaitRunning(t, "overdue", 1)
	got := await(t, answers)
	require.ErrorContains(t, got.Error, "no answer within 3s")
	require.Equal(t, backend.StatusTimeout, got.Status)
	awaitRunning(t, "overdue", 0)
}

func TestAlertsDoNotWaitBehindDashboards(t *testing.T) {
	between := newProxy(t, public)
	s := open(t, public, object{"host": between.address, "maxConnections": 3})
	defer between.dropAll()
	stuck, struck := when(rowWith("stuck"), silence)
	between.set(stuck)
	for i := range 20 {
		_, cancel := s.start(t, raw(fmt.Sprintf("SELECT 'stuck' AS a%d", i)))
		defer cancel()
	}
	await(t, struck)
	await(t, struck)

	require.Equal(t, [][]any{{float64(rowsWhere("result", "deny"))}}, s.alert(t.Context(), countDenials).cells(t))
	require.EqualValues(t, 3, between.opened.Load())
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	require.ErrorContains(t, s.ask(ctx, raw("SELECT 1")).Error, "other questions held the connections")
}

func TestAStatementThatTimesOutInTheQueueSaysSo(t *testing.T) {
	config := public.Config()
	config.MaxConnections = 1
	database := must(db.Open(config))
	defer database.Close()
	require.NoError(t, database.Query(t.Context(), "SELECT 1", func(db.Row) {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		require.ErrorContains(t, database.Query(ctx, "SELECT 2", func(db.Row) {}), "other questions held the connections")
	}))
}

func TestConnectionsDoNotPileUp(t *testing.T) {
	between := newProxy(t, public)
	for _, most := range []int64{2, 4} {
		before := between.opened.Load()
		s := open(t, public, object{"host": between.address, "maxConnections": most, "cacheMegabytes": 0})
		var viewers sync.WaitGroup
		for i := range 100 {
			viewers.Go(func() {
				ask := []func(context.Context, object) answer{s.ask, s.alert}[i%2]
				assert.NoError(t, ask(t.Context(), countDenials).Error)
			})
		}
		viewers.Wait()
		require.LessOrEqual(t, between.opened.Load()-before, most)
		s.Dispose()
		require.Eventually(t, func() bool { return between.open.Load() == 0 }, patience, tick)
		require.ErrorContains(t, s.ask(t.Context(), raw("SELECT 1")).Error, "settings have changed")
	}
}

// pgx pings a connection that has been idle for a second. GreptimeDB answers that with an error.
func TestAnIdleConnectionIsKeptAndNotPinged(t *testing.T) {
	between := newProxy(t, public)
	watch, pings := when(func(message []byte) bool { return message[0] == emptyQuery }, pass)
	between.set(watch)
	s := open(t, public, object{"host": between.address, "maxConnections": 1})
	s.requireWorking(t)
	time.Sleep(1100 * time.Millisecond)
	require.Equal(t, backend.HealthStatusOk, s.health(t).Status)
	require.Empty(t, pings)
	require.EqualValues(t, 1, between.opened.Load())
}

func TestZeroOrBlankInANumericSettingStillConnects(t *testing.T) {
	for _, name := range []string{"timeoutSeconds", "maxConnections", "rowLimit", "payloadLength", "cacheMegabytes", "lateSeconds"} {
		for _, value := range []any{0, ""} {
			t.Run(fmt.Sprintf("%s=%v", name, value), func(t *testing.T) { open(t, public, object{name: value}).requireWorking(t) })
		}
	}
}
