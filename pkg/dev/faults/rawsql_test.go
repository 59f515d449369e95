package faults

import (
	"fmt"
	"testing"
	"time"

	answers "github.com/mqttaudit/emqx-audit/pkg/audit/answer"

	"github.com/grafana/dataplane/sdata/timeseries"
	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/config"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

func TestRawRowsAreTyped(t *testing.T) {
	got := open(t, public, nil).ask(t.Context(), raw(`SELECT CAST(9007199254740993 AS BIGINT) AS a, CAST(1.5 AS DOUBLE PRECISION) AS b, CAST(2.25 AS DECIMAL(5, 2)) AS c,
		true AS d, CAST('2026-01-02T03:04:05.678Z' AS TIMESTAMP) AS e, CAST('2026-01-02' AS DATE) AS f, 'x' AS g, CAST(NULL AS BIGINT) AS h,
		CAST('NaN' AS DOUBLE PRECISION) AS i, row_number() OVER () AS j`))
	cells := got.cells(t)[0]
	require.Equal(t, []any{
		int64(9007199254740993), 1.5, 2.25, true, time.Date(2026, 1, 2, 3, 4, 5, 678e6, time.UTC), time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC), "x", nil, nil,
	}, cells[:9])
	require.EqualValues(t, 1, cells[9])
	require.Equal(t, data.FrameTypeTable, got.Frames[0].Meta.Type)
	require.Contains(t, got.Frames[0].Meta.ExecutedQueryString, "LIMIT 10001")
	require.Empty(t, got.notices())
}

func TestTimeMacrosWorkInAlerts(t *testing.T) {
	want := map[string]float64{}
	for _, row := range recorded.FullLink.Rows {
		want[fmt.Sprint(row["event"], time.UnixMilli(row[testdb.Time].(int64)).Truncate(time.Minute).Unix())]++
	}
	got := open(t, public, nil).alert(t.Context(), rawSeries(`SELECT $__timeGroupAlias("timestamp", $__interval), "event", count(*) AS n
		FROM emqx_full_link_events WHERE $__timeFilter("timestamp") AND "timestamp" >= $__timeFrom() AND "timestamp" < '${__to:date:iso}' GROUP BY 1, 2`))
	require.NoError(t, got.Error)
	read := must(must(timeseries.CollectionReaderFromFrames(got.Frames)).GetCollection(true))
	require.NoError(t, read.Warning)
	points := map[string]float64{}
	for _, series := range read.Refs {
		for i := range series.TimeField.Len() {
			points[fmt.Sprint(series.GetLabels()["event"], series.TimeField.At(i).(time.Time).Unix())] = must(series.ValueField.FloatAt(i))
		}
	}
	require.Equal(t, want, points)
}

func TestALeftoverVariableIsReported(t *testing.T) {
	s := open(t, public, nil)
	count := func(condition string) object {
		return raw("SELECT count(*) FROM emqx_full_link_events WHERE " + condition)
	}
	require.ErrorContains(t, s.alert(t.Context(), count("clientid IN ($client)")).Error, "variable $client")

	quoted := count("clientid = '${client}'")
	require.Equal(t, []answers.Code{"unexpandedVariable"}, s.ask(t.Context(), quoted).notices())
	inAlert := s.alert(t.Context(), quoted)
	require.ErrorContains(t, inAlert.Error, "${client}")
	require.Equal(t, failed, inAlert.shown())

	require.NoError(t, s.alert(t.Context(), count("topic LIKE '$SYS/%' OR topic = '$share/g/a' OR clientid = E'${client}'")).Error)
}

func TestLargeResultsAreCutWithANotice(t *testing.T) {
	const all = `SELECT "timestamp" FROM emqx_full_link_events ORDER BY 1 DESC`
	truncated := []answers.Code{answers.Truncated}
	s := open(t, public, object{"rowLimit": 50})
	for _, sql := range []string{all, all + " LIMIT 51", all + " LIMIT 1000", all + " LIMIT 500 + 500", all + " OFFSET 1"} {
		got := s.ask(t.Context(), raw(sql))
		require.Len(t, got.cells(t), 50, sql)
		require.Equal(t, truncated, got.notices(), sql)
		require.ErrorContains(t, s.alert(t.Context(), raw(sql)).Error, "first 50 rows")
	}
	require.Empty(t, s.ask(t.Context(), raw(all+" LIMIT 50")).notices())

	grafanas := config.WithGrafanaConfig(t.Context(), config.NewGrafanaCfg(map[string]string{config.SQLRowLimit: "7"}))
	for _, query := range []object{raw(all), {"queryType": "events"}} {
		got := s.ask(grafanas, query)
		require.Len(t, got.cells(t), 7)
		require.Contains(t, got.notices(), answers.Truncated)
	}

	// 32 MiB hold 33 rows of a million bytes.
	wide := s.ask(t.Context(), raw(`SELECT repeat('x', 1000000) AS a FROM emqx_full_link_events`))
	require.Len(t, wide.cells(t), 33)
	require.Equal(t, truncated, wide.notices())
	s.requireWorking(t)
}

func TestRawSeriesKeepTheirLabelsApart(t *testing.T) {
	s := open(t, public, nil)
	const rows = `SELECT CAST(at AS TIMESTAMP) AS at, who, n FROM (VALUES ('2026-01-01T00:01:00Z', '(none)', 2), ('2026-01-01T00:00:00Z', '(none)', 1),
		('2026-01-01T00:00:00Z', NULL, 3)) AS v (at, who, n)`
	got := map[string][]float64{}
	for _, frame := range s.ask(t.Context(), rawSeries(rows)).Frames {
		for i := range frame.Rows() {
			who := frame.Fields[1].Labels["who"]
			got[who] = append(got[who], must(frame.Fields[1].FloatAt(i)))
		}
	}
	require.Equal(t, map[string][]float64{`"(none)"`: {1, 2}, "(none)": {3}}, got)

	empty := s.alert(t.Context(), rawSeries(rows+" WHERE n > 9"))
	require.NoError(t, empty.Error)
	require.True(t, must(must(timeseries.CollectionReaderFromFrames(empty.Frames)).GetCollection(true)).NoData())
}

func TestMistakesInRawQueriesAreTheirAuthors(t *testing.T) {
	s := open(t, public, nil)
	filters := []object{{"field": "clientid", "op": "=", "values": []string{"a"}}}
	for mention, query := range map[string]object{
		"rejected the SQL":       raw("SELECT 1 +* FROM"),
		"absent":                 raw("SELECT absent FROM emqx_full_link_events"),
		"needs a time column":    rawSeries("SELECT 1"),
		"same time and labels":   rawSeries(`SELECT $__timeGroupAlias("timestamp"), qos FROM emqx_full_link_events`),
		"is NULL":                rawSeries("SELECT CAST(NULL AS TIMESTAMP) AS a, 1 AS b"),
		"years 1678 to 2261":     raw("SELECT CAST('9999-01-01' AS DATE) AS a"),
		"filters do not apply":   {"queryType": "sql", "rawSql": "SELECT 1", "filters": filters},
		"choose one of rows, se": {"queryType": "sql", "rawSql": "SELECT 1", "view": "logs"},
		"update the plugin":      {"queryType": "sql", "rawSql": "SELECT 1", "version": 2},
	} {
		got := s.ask(t.Context(), query)
		require.ErrorContains(t, got.Error, mention)
		require.Equal(t, failed, got.shown())
		require.Equal(t, backend.StatusBadRequest, got.Status)
		require.Equal(t, backend.ErrorSourceDownstream, got.ErrorSource)
	}
	require.Equal(t, []answers.Code{"filterIgnored"}, s.ask(t.Context(), object{"queryType": "sql", "rawSql": "SELECT 1", "adhocFilters": filters}).notices())
}
