package acceptance

import (
	"fmt"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// badImage has devices with one id push each other off, each of them five times within so many seconds.
func badImage(devices int, seconds float64, isDated bool, reason string) []testdb.Row {
	peer := func(i int) string { return fmt.Sprintf("10.1.%d.%d:%d", i%devices/250, i%devices%250, 1+i/devices) }
	every := seconds / float64(5*devices)
	return times(5*devices, func(i float64) []testdb.Row {
		rows := []testdb.Row{connect(i*every, "image", peer(int(i))), disconnect((i+1)*every+0.002, "image", peer(int(i)), reason)}
		for _, one := range rows {
			if isDated {
				one["connected_at"] = second(i * every)
			}
		}
		return rows
	})
}

// The state is built before the timer starts, so this is nearly all the plugin's own work.
func BenchmarkDevicesThatShareOneID(b *testing.B) {
	for _, devices := range []int{1000, 10_000} {
		for name, rows := range map[string][]testdb.Row{
			"ten minutes": badImage(devices, 600, true, "discarded"), "five seconds": badImage(devices, 5, true, "discarded"),
			"no connected_at": badImage(devices, 600, false, "discarded"),
		} {
			b.Run(fmt.Sprint(devices, " in ", name), func(b *testing.B) {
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
