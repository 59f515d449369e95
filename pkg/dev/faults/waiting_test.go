package faults

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
)

func soon(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestAQuestionThatTimesOutInAQueueSaysWhich(t *testing.T) {
	between := newProxy(t, public)
	s := open(t, public, object{"host": between.address, "maxConnections": 1})
	defer between.dropAll()
	stuck, struck := when(rowWith("stuck"), silence)
	between.set(stuck)
	s.start(t, raw("SELECT 'stuck' AS a"))
	await(t, struck)
	require.ErrorContains(t, s.ask(soon(t), raw("SELECT 'stuck' AS a")).Error, "the database gave no answer", "it shares the statement that runs")
	require.ErrorContains(t, s.ask(soon(t), countDenials).Error, "other questions held the connections")

	waiting := metric("pool_waiting")
	s.start(t, raw("SELECT 2"))
	require.Eventually(t, func() bool { return metric("pool_waiting") > waiting }, patience, tick)
	require.ErrorContains(t, s.ask(soon(t), raw("SELECT 2")).Error, "other questions held the connections", "it shares one that is queued")
	got := s.ask(soon(t), raw("SELECT 3"))
	require.ErrorContains(t, got.Error, "turn did not come in time, as other questions held the connections")
	require.Equal(t, backend.StatusTimeout, got.Status)
}

func TestTimeThatRunsOutInThePluginIsNotBlamedOnTheDatabase(t *testing.T) {
	database := must(db.Open(public.Config()))
	defer database.Close()
	for name, afterLongWork := range map[string]func(context.Context) error{
		"a loop that looks at the time": func(ctx context.Context) error { return ctx.Err() },
		"the next statement":            func(ctx context.Context) error { return database.Query(ctx, "SELECT 1", func(db.Row) {}) },
	} {
		_, err := fetch.Share(soon(t), database, &cache.Flights[bool]{}, "", func(ctx context.Context) (bool, error) {
			<-ctx.Done()
			return false, afterLongWork(ctx)
		})
		require.Equal(t, db.TimedOut, db.FaultOf(err), name)
		require.ErrorContains(t, err, "the plugin could not work out the answer", name)
	}
}

func TestAViewerWhoJoinsLateHasTheWholeTimeout(t *testing.T) {
	t.Parallel()
	between := newProxy(t, public)
	s, query := open(t, public, object{"host": between.address, "timeoutSeconds": 2}), raw("SELECT 'stuck' AS a")
	defer between.dropAll()
	stuck, struck := when(rowWith("stuck"), silence)
	between.set(stuck)
	first, _ := s.start(t, query)
	await(t, struck)
	between.set(pass)
	time.Sleep(time.Second)
	require.Equal(t, [][]any{{"stuck"}}, s.ask(t.Context(), query).cells(t))
	require.ErrorContains(t, await(t, first).Error, "no answer within 2s")
}

func TestConnectionsThatAProxyDroppedSilentlyAreReplaced(t *testing.T) {
	t.Parallel()
	between := newProxy(t, public)
	s := open(t, public, object{"host": between.address, "timeoutSeconds": 4, "maxConnections": 6})
	defer between.dropAll()
	// No statement ends until five have begun, so each has a connection of its own.
	var begun, viewers sync.WaitGroup
	begun.Add(5)
	together, _ := when(rowWith("together"), func(client net.Conn, message []byte) bool {
		begun.Done()
		begun.Wait()
		return pass(client, message)
	})
	between.set(together)
	for i := range 5 {
		viewers.Go(func() { assert.NoError(t, s.ask(t.Context(), raw(fmt.Sprint("SELECT 'together' AS a", i))).Error) })
	}
	viewers.Wait()

	dropped := map[any]bool{}
	for client := range between.clients.Range {
		dropped[client] = true
	}
	var tried atomic.Int64
	between.set(func(client net.Conn, message []byte) bool {
		if dropped[client] {
			tried.Add(1)
		}
		return !dropped[client] && pass(client, message)
	})
	time.Sleep(1100 * time.Millisecond)
	require.Equal(t, [][]any{{float64(rowsWhere("result", "deny"))}}, s.alert(t.Context(), countDenials).cells(t))
	require.EqualValues(t, 1, tried.Load(), "the other four are not waited for")
}

func TestALockedTableHoldsUpNoOtherDataSource(t *testing.T) {
	if onGreptimeDB() {
		t.Skip("GreptimeDB has no locks")
	}
	database := must(public.Server.CreateDatabase(t.Context(), "locked", recorded.FullLink))
	config := database.Config()
	locker := must(pgx.Connect(t.Context(), fmt.Sprintf("host=%s port=%d dbname=%s user=%s password=%s", config.Host, config.Port, config.Database, config.User, config.Password)))
	defer locker.Close(t.Context())
	locked := open(t, database, nil)
	must(locker.Exec(t.Context(), "BEGIN; LOCK TABLE emqx_full_link_events"))
	waiting := metric("memory_waiting")
	for _, query := range everyQuestion() {
		locked.start(t, query)
	}
	require.Eventually(t, func() bool { return metric("memory_waiting") > waiting }, patience, tick, "every turn is taken")
	other := open(t, public, object{"timeoutSeconds": 10})
	other.requireWorking(t)
	require.NotEmpty(t, other.ask(t.Context(), object{"queryType": "sessions"}).cells(t))
}

func TestAColumnThatChangesItsTypeHasTheCatalogReadAgain(t *testing.T) {
	if onGreptimeDB() {
		t.Skip("the changes are in PostgreSQL's words")
	}
	database := must(public.Server.CreateDatabase(t.Context(), "retyped", recorded.FullLink))
	var exams []exam
	calm := open(t, database, nil)
	for _, query := range []object{
		{"queryType": "events"},
		{"queryType": "disconnects", "view": "logs"},
		{"queryType": "sessions"},
		{"queryType": "trace", "limit": 20},
		{"queryType": "latency", "view": "totals", "stage": "broker"},
		{"queryType": "disconnects", "view": "totals", "groupBy": []string{"client.keepalive"}},
	} {
		exams = append(exams, exam{query, calm.ask(t.Context(), query).shown()})
	}
	// Each has a data source of its own, so that it is the first to meet the change.
	sources := make([]source, len(exams))
	for i := range sources {
		sources[i] = open(t, database, object{"maxConnections": 1})
		sources[i].requireWorking(t)
	}
	require.NoError(t, database.Exec(t.Context(), `ALTER TABLE emqx_full_link_events ALTER connected_at TYPE numeric(20, 2), ALTER disconnected_at TYPE numeric(20, 2),
		ALTER publish_received_at TYPE numeric(20, 2), ALTER qos TYPE text, ALTER expiry_interval TYPE numeric(12, 2)`))
	for i, e := range exams {
		sources[i].requireRight(t, e, e)
	}
}
