package dashboards_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/log"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// These tests read the shipped files, as Grafana does, and know nothing of the generator's types.
const projectRoot = "../../.."

var (
	server   *testdb.Server
	recorded = recording.Load(time.Now().Add(-time.Hour))
	tables   = append(recorded.Layouts(), recorded.Recommended)
	public   testdb.Database
)

func TestMain(m *testing.M) {
	log.DefaultLogger = log.NewNullLogger()
	var err error
	if server, err = testdb.Start(context.Background()); err == nil {
		if public, err = server.CreateDatabase(context.Background(), "public", tables...); err == nil {
			m.Run()
		}
		server.Stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "The tests need a database:", err)
		os.Exit(1)
	}
}

type simulatedWeek struct {
	testdb.Database
	span timegrid.Span
}

var createWeek = sync.OnceValues(func() (made simulatedWeek, err error) {
	made.Database, made.span, err = fleet.CreateWeek(context.Background(), server, recorded.To.UnixMilli())
	return made, err
})

func week(t *testing.T) simulatedWeek {
	made, err := createWeek()
	require.NoError(t, err)
	return made
}

func projectFile(t *testing.T, path string) []byte {
	content, err := os.ReadFile(filepath.Join(projectRoot, path))
	require.NoError(t, err)
	return content
}

// source is a data source whose clock a test sets.
type source struct {
	*plugin.Datasource
	now time.Time
	// later, unless it is zero, is what the plugin takes as the time instead, so that it can cache all that a rule reads.
	later time.Time
}

func open(t *testing.T, settings backend.DataSourceInstanceSettings) *source {
	s, environment := &source{now: time.Now()}, plugin.Production
	environment.Now = func() time.Time { return cmp.Or(s.later, s.now) }
	s.Datasource = testdb.OpenDatasource(settings, environment)
	t.Cleanup(s.Dispose)
	return s
}

func (s *source) ask(t *testing.T, model any, from, to time.Time, headers map[string]string) backend.DataResponse {
	encoded, err := json.Marshal(model)
	require.NoError(t, err)
	query := backend.DataQuery{RefID: "A", JSON: encoded, MaxDataPoints: 120, TimeRange: backend.TimeRange{From: from, To: to}}
	response, err := s.QueryData(t.Context(), &backend.QueryDataRequest{Queries: []backend.DataQuery{query}, Headers: headers})
	require.NoError(t, err)
	return response.Responses["A"]
}
