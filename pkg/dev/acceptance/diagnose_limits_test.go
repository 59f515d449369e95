package acceptance

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	queries "github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// badImage has devices with one id push each other off, each of them five times within so many seconds.
func badImage(devices int, seconds float64, isDated bool) []testdb.Row {
	peer := func(i int) string { return fmt.Sprintf("10.1.%d.%d:%d", i%devices/250, i%devices%250, 1+i/devices) }
	every := seconds / float64(5*devices)
	return times(5*devices, func(i float64) []testdb.Row {
		rows := []testdb.Row{connect(i*every, "image", peer(int(i))), disconnect((i+1)*every+0.002, "image", peer(int(i)), "discarded")}
		for _, one := range rows {
			if isDated {
				one["connected_at"] = second(i * every)
			}
		}
		return rows
	})
}

// crowds has, for so many devices, the rows that are the most work for each finding.
func crowds(devices int) map[string][]testdb.Row {
	broken, lost, guesses := newScene(), newScene(), newScene()
	lost.join(-aDay, "sensor", 0)
	for i := range devices {
		id, at := fmt.Sprint("d", i), 500*float64(i)/float64(devices)
		broken.join(at, "image", 0, "cmd/"+id)
		broken.leave(at+0.02, "image", "tcp_closed")
		lost.join(-aDay, id, 0, "cmd/"+id)
		lost.leave(at, id, "tcp_closed")
		for n := range 5 {
			lost.write(at+1+float64(n), messageDropped, "sensor", "id", fmt.Sprint(id, "-", n), "topic", "cmd/"+id, "reason", "no_subscribers")
			guesses.write(at, connack, fmt.Sprint(id, "-", n), "username", "admin", "reason_code", "bad_username_or_password", "peername", fmt.Sprint("10.", n, ".", i/250, ".", i%250, ":1"))
		}
	}
	guesses.join(0, "admin", 0)
	return map[string][]testdb.Row{
		"one id in ten minutes": badImage(devices, 600, true), "one id in five seconds": badImage(devices, 5, true), "one id and no connected_at": badImage(devices, 600, false),
		"one id that subscribes": broken.rows, "lost subscribers": lost.rows, "guesses": guesses.rows,
	}
}

// The state and the cache are filled before the timer starts, so this is mostly the plugin's own work.
func BenchmarkDiagnosingACrowd(b *testing.B) {
	for _, devices := range []int{1000, 10_000} {
		for name, rows := range crowds(devices) {
			b.Run(fmt.Sprint(devices, " ", name), func(b *testing.B) {
				database, err := server.CreateDatabase(b.Context(), fmt.Sprint("bench", databases.Add(1)), recording.FullLinkTable(rows...))
				require.NoError(b, err)
				s := testdb.OpenDatasource(database.Settings(nil), plugin.Production)
				defer s.Dispose()
				ask := func() {
					response, err := s.QueryData(b.Context(), &backend.QueryDataRequest{Queries: []backend.DataQuery{list("diagnose").between(second(0), second(700)).dataQuery()}})
					require.NoError(b, err)
					require.NoError(b, response.Responses["A"].Error)
				}
				for ask(); b.Loop(); {
					ask()
				}
			})
		}
	}
}

// cancelling ends a question's context once so many statements have been answered.
type cancelling struct {
	*db.DB
	left   atomic.Int64
	cancel func()
}

func (database *cancelling) Query(ctx context.Context, statement sqlgen.Expr, read func(db.Row)) error {
	err := database.DB.Query(ctx, statement, read)
	if database.left.Add(-1) == 0 {
		database.cancel()
	}
	return err
}

func TestADiagnosisThatIsCancelledStopsAndBlamesNobody(t *testing.T) {
	rows, _ := findingCases(t)
	pool, now, q := connectTo(t, newDatabase(t, recording.FullLinkTable(rows...)).Config()), second(3000), list("diagnose").during(0, 1000)
	stopped := 0
	for statements := int64(1); ; statements += 3 {
		ctx, cancel := context.WithCancel(t.Context())
		database := &cancelling{DB: pool, cancel: cancel}
		database.left.Store(statements)
		_, err := audit.New(database, cached(0, &now)).Ask(ctx, queries.Request{JSON: []byte(q.String()), From: q.from, To: q.to, RowLimit: 10_000})
		if cancel(); err == nil {
			require.GreaterOrEqual(t, database.left.Load(), int64(0), "it went on to the end")
			break
		}
		require.Equal(t, db.Cancelled, db.FaultOf(err), err)
		require.NotContains(t, err.Error(), "database")
		stopped++
	}
	require.Greater(t, stopped, 5)
}

func TestTheSessionsOfDevicesThatShareOneIDArePairedByAddress(t *testing.T) {
	const devices = 40
	for _, isDated := range []bool{true, false} {
		sessions := madeUp(t, badImage(devices, 100, isDated)...).ask(t, list("sessions").during(0, 200))
		require.Len(t, sessions.rows(), 5*devices)
		for _, one := range sessions.pick("duration", "reason") {
			require.Regexp(t, `^0\.50[12] \| discarded$`, one)
		}
	}
}
