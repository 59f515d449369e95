package faults

import (
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestGreptimeDBsMemoryLimits(t *testing.T) {
	if !onGreptimeDB() {
		t.Skip("GREPTIME_BIN is not set")
	}
	ctx := t.Context()
	database, err := ownDatabase(t).Server.CreateDatabase(ctx, "fleet")
	require.NoError(t, err)
	from := timeRange.From.Truncate(time.Minute).UnixMilli()
	small := fleet.Fleet{Seed: 3, Devices: 500, Consumers: 5, Publishes: 8, Deliveries: 4}
	span := timegrid.Span{From: from, To: from + 2*timegrid.Hour}
	require.NoError(t, small.Load(ctx, database, fleet.Layouts["full-link"], span, io.Discard))
	var traced string
	small.Each(timegrid.Span{From: from + timegrid.Hour, To: from + timegrid.Hour + timegrid.Second}, func(e fleet.Event) {
		if e.Kind.String() == "message.acked" {
			traced = e.ID
		}
	})

	var exams []exam
	roomy := open(t, database, object{"cacheMegabytes": 0})
	for _, query := range []object{
		{"queryType": "events", "view": "series", "groupBy": []string{"event"}},
		{"queryType": "events", "view": "totals", "groupBy": []string{"topic"}},
		{"queryType": "events", "view": "totals", "groupBy": []string{"username"}, "measure": "distinctClients"},
		{"queryType": "ackRatio", "view": "totals", "groupBy": []string{"subscriber"}},
		{"queryType": "latency", "view": "totals", "groupBy": []string{"subscriber"}},
		{"queryType": "latency", "view": "rows", "limit": 20},
		{"queryType": "events", "limit": 20},
		{"queryType": "values", "field": "topic"},
		{"queryType": "clients"},
		{"queryType": "pipeline"},
		{"queryType": "trace", "limit": 20},
		{"queryType": "trace", "filters": []object{{"field": "msg_id", "values": []string{traced}}}},
	} {
		got := roomy.ask(ctx, query)
		require.NoError(t, got.Error, query)
		exams = append(exams, exam{query, got.shown()})
	}
	limit := func(section string) {
		require.NoError(t, database.Server.Reconfigure(ctx, func(config string) string {
			plain, _, _ := strings.Cut(config, "# limit")
			return plain + "# limit\n" + section
		}))
	}
	requireOutOfMemory := func(statement sqlgen.Expr) {
		_, err := execute(t, database.Config(), statement)
		require.Equal(t, db.OutOfMemory, db.FaultOf(err), err)
	}

	limit("[[region_engine]]\n[region_engine.mito]\nscan_memory_limit = \"3MB\"")
	requireOutOfMemory("SELECT max(topic) FROM emqx_full_link_events")
	uncached := open(t, database, object{"cacheMegabytes": 0, "timeoutSeconds": 600})
	require.Contains(t, uncached.health(t).Message, "newest row")
	uncached.requireRight(t, exams...)

	// All statements draw on one limit, so the panels of a dashboard take memory from each other.
	together := open(t, database, object{"timeoutSeconds": 600})
	var panels sync.WaitGroup
	for _, e := range exams {
		panels.Go(func() {
			got := together.ask(ctx, e.query)
			assert.Equal(t, e.right, got.shown(), "%v: %v", e.query, got.Error)
		})
	}
	panels.Wait()

	limit("[query]\nmemory_pool_size = \"2MB\"")
	requireOutOfMemory("SELECT count(DISTINCT id || clientid || topic) FROM emqx_full_link_events")
	uncached.requireRight(t, exams[3])

	limit("[[region_engine]]\n[region_engine.mito]\nscan_memory_limit = \"4KB\"")
	got := uncached.ask(ctx, exams[1].query)
	require.Equal(t, failed, got.shown())
	require.ErrorContains(t, got.Error, "ran out of memory even for one minute")
}
