package acceptance

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

var update = flag.Bool("update", false, "rewrite the files in testdata/sql")

// TestTheSQLIsAsPinned shows a reviewer what a change does to the statements, in GreptimeDB's spelling. It does not show
// that they are right: the comparison with the model does.
func TestTheSQLIsAsPinned(t *testing.T) {
	noon := time.Date(2026, 1, 15, 12, 0, 0, 0, time.UTC)
	fixed := recording.Load(noon)
	layouts := fixed.Layouts()
	// A baseline leaves out the periods that have no row.
	for hours := range 3 {
		layouts[0].Rows = append(layouts[0].Rows, row(noon.Add(-time.Duration(hours+1)*time.Hour).UnixMilli(), "client.ping"))
	}
	for i := range layouts {
		layouts[i].Options = "'append_mode'='true'" // A TTL would have deleted the rows.
	}
	db, now := calledGreptimeDB{connectTo(t, newDatabase(t, layouts...).Config())}, noon.Add(10*time.Minute).UnixMilli()
	message := fixed.Audit.Rows[0]["msg_id"].(string)
	pinned := map[string]struct {
		query
		mostRows int
		// short asks about a quarter of an hour, whose earlier periods are read with one statement.
		short bool
	}{
		"counts-shared":          {query: query{QueryType: "drops", GroupBy: []string{"reason"}}},
		"counts-by-topic":        {query: total("drops", "topic.2").of("ratio").where("topic", "topic", "factory/#").where("client", "!=", "o'brien")},
		"counts-by-event":        {query: total("events", "event", "node")},
		"counts-ranked":          {query: query{QueryType: "drops", GroupBy: []string{"topic"}, Limit: 2}, mostRows: 6},
		"counts-lifecycle":       {query: total("disconnects", "class").where("ip", "cidr", "203.0.113.0/24").on(fixed.Lifecycle)},
		"distinct-clients":       {query: query{QueryType: "denials", Measure: "distinctClients", GroupBy: []string{"action"}}},
		"per-client":             {query: total("denials").of("perClient")},
		"logins":                 {query: query{QueryType: "loginFailures", Measure: "ratio"}},
		"publishes-from-checks":  {query: total("publishes", "publisher")},
		"rows":                   {query: list("drops").where("qos", ">", "0").where("topic", "contains", "50%")},
		"ack-ratio":              {query: query{QueryType: "ackRatio"}},
		"ack-ratio-with-resends": {query: query{QueryType: "ackRatio", View: "totals", GroupBy: []string{"topic"}, AckWindow: 2}},
		"delivery-ratio":         {query: total("ackRatio", "subscriber").of("deliveryRatio")},
		"latency":                {query: query{QueryType: "latency"}},
		"latency-by-group":       {query: query{QueryType: "latency", View: "totals", Stage: "total", GroupBy: []string{"publisher"}}.on(fixed.Audit)},
		"latency-slowest":        {query: query{QueryType: "latency", View: "rows", Stage: "device"}},
		"trace-by-id":            {query: list("trace").where("msg_id", "=", message)},
		"trace-by-subscriber":    {query: query{QueryType: "trace", Limit: 2}.where("subscriber", "=", "noack-never")},
		"sessions":               {query: query{QueryType: "sessions", View: "totals", GroupBy: []string{"username"}, Lookback: 60}.where("clientid", "prefix", "keep")},
		"diagnose":               {query: query{QueryType: "diagnose", Lookback: 60}},
		"one-client":             {query: list("events").where("client", "=", "slow-sub")},
		"one-client-by-property": {query: query{QueryType: "drops", View: "totals", GroupBy: []string{"client.username"}, Lookback: 60}.where("publisher", "prefix", "queue")},
		"baseline":               {query: query{QueryType: "drops", View: "totals", GroupBy: []string{"topic"}, Baseline: "expected", Periods: 3, Period: 3600}, short: true},
		"evidence":               {query: query{QueryType: "trace", View: "evidence", Limit: 2}.where("subscriber", "=", "noack-never")},
		"subscriptions":          {query: query{QueryType: "trace", Expect: true, Lookback: 60}.where("msg_id", "=", message)},
		"unseen-client":          {query: list("lifecycle").where("client", "=", "nobody")},
		"age-of-a-client":        {query: total("pipeline").where("client", "=", "slow-sub")},
		"pipeline":               {query: list("pipeline")},
		"values":                 {query: query{QueryType: "values", Field: "attr.site"}},
	}
	files, err := filepath.Glob("testdata/sql/*")
	require.NoError(t, err)
	for _, file := range files {
		require.Contains(t, pinned, strings.TrimSuffix(filepath.Base(file), ".sql"), "no query makes this file")
	}
	for name, one := range pinned {
		settings := cached(1<<20, &now)
		settings.OfferSQL, settings.Slicing.MostRows = true, cmp.Or(one.mostRows, settings.Slicing.MostRows)
		one.step = 5 * time.Minute
		asked := one.between(now-timegrid.Hour, now)
		asked.Purpose = "editAsSql"
		if one.short {
			asked = asked.between(now-15*timegrid.Minute-timegrid.Second/2, now-timegrid.Second/2)
		}
		got := asker(t, db, settings)(asked)
		require.NoError(t, got.Error, name)

		// Some statements are sent together, in no order.
		parts := append([]string{"-- " + one.String()}, slices.Sorted(strings.SplitSeq(got.sql(), "\n\n"))...)
		if editable := got.custom().SQL; editable != "" {
			parts = append(parts, "-- Edit as SQL\n"+editable+";")
		}
		text, path := strings.Join(parts, "\n\n")+"\n", filepath.Join("testdata", "sql", name+".sql")
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
		}
		want, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, string(want), text, "if the change to %s is meant, run this test with -update", path)
	}
}
