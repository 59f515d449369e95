package query_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const rowLimit = 500

func parse(text string) (query.Query, error) {
	return query.Parse(query.Request{JSON: []byte(text), From: time.Unix(1e9, 0), To: time.Unix(1e9+3600, 0), RowLimit: rowLimit}, audit.Questions)
}

func TestAnErrorNamesTheKeyThatItIsAbout(t *testing.T) {
	for text, want := range map[string]string{
		`{"queryType": "dropz"}`:                                                                                "queryType",
		`{"queryType": "drops", "view": "pie"}`:                                                                 "view",
		`{"queryType": "drops", "measure": "p95"}`:                                                              "measure",
		`{"queryType": "drops", "groupBy": "time"}`:                                                             "groupBy",
		`{"queryType": "clients", "view": "totals", "groupBy": "qos"}`:                                          "groupBy",
		`{"queryType": "drops", "timezone": "Mars/Olympus"}`:                                                    "timezone",
		`{"queryType": "values", "field": "client"}`:                                                            "field",
		`{"queryType": "latency", "stage": "x", "limit": -1, "order": "up"}`:                                    "limit order stage",
		`{"queryType": "drops", "filters": [{"field": "qos"}, {"field": "qos", "values": "high"}]}`:             "filters[1]",
		`{"queryType": "pipeline", "filters": [{"field": "topic"}, {"field": "topic", "values": "a/b"}]}`:       "filters[1]",
		`{"queryType": "drops", "adhocFilters": [{"field": "qos", "values": "high"}]}`:                          "adhocFilters[0]",
		`{"queryType": "drops", "filters": [{"field": "qos", "values": "high"}, {"field": "x"}], "limit": "y"}`: "filters[0] filters[1] limit",
		`{"queryType": "drops", "filters": [{"field": "clientid", "error": "$client has no values"}]}`:          "filters[0]",
		`{"queryType": "drops", "view": "totals", "groupBy": "time", "only": "new"}`:                            "groupBy",
		`{"queryType": "gaps", "everySeconds": "500ms", "lookbackSeconds": "-1h", "ackWindowSeconds": "2d"}`:    "ackWindowSeconds everySeconds lookbackSeconds",
	} {
		_, err := parse(text)
		require.Error(t, err, text)
		problems := lenient.Problems(err)
		require.Equal(t, want, strings.Join(slices.Sorted(maps.Keys(problems)), " "), text)
		for _, problem := range problems {
			require.ErrorContains(t, err, problem)
		}
	}
}

func TestALengthOfTimeMayHaveAUnit(t *testing.T) {
	const text = `{"queryType": "clients", "view": "totals", "baseline": "score", "lookbackSeconds": %q, "periodSeconds": %[1]q,
		"followSeconds": %[1]q, "filters": {"field": "silent", "op": ">", "values": %[1]q}}`
	for typed, want := range map[string]time.Duration{"60": time.Minute, "60s": time.Minute, "1h30m": 90 * time.Minute, "1d": 24 * time.Hour, "2w": 336 * time.Hour} {
		q, err := parse(fmt.Sprintf(text, typed))
		require.NoError(t, err)
		for _, got := range []int64{q.Lookback, q.Period, q.Follow} {
			require.Equal(t, want.Milliseconds(), got, typed)
		}
		require.Equal(t, []float64{want.Seconds()}, q.OnResult[0].Numbers, typed)
	}
}

// FuzzQuery holds that any text is refused, or becomes a query within the limits whose filters and groups can be written.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{
		`{"queryType": "drops", "view": "totals", "groupBy": ["reason", "topic.2"], "limit": "10", "filters": [{"field": "topic", "op": "topic", "values": ["a/+"]}]}`,
		`{"queryType": "clients", "sortBy": "silent", "filters": {"field": "silent", "op": ">", "values": 60}, "adhocFilters": [{"field": "ip", "op": "cidr", "values": "::1/64"}]}`,
		`{"queryType": "latency", "stage": "total", "timezone": "asia/kolkata", "intervalMs": 1000, "filters": [{"field": "attr.a", "op": "=~", "values": ["(?i)\\bx{2,}"]}]}`,
		`{"queryType": "values", "field": "subnet", "filters": [{"field": "topic", "op": "covers", "values": ["$SYS/a"]}]}`,
	} {
		f.Add(seed)
	}
	db := &scripted.DB{Answer: func(string) ([]string, error) { return nil, nil }}
	fetcher := fetch.New(db, fetch.Settings{Now: time.Now})
	f.Fuzz(func(t *testing.T, text string) {
		q, err := parse(text)
		if err != nil {
			require.NotEmpty(t, err.Error())
			return
		}
		require.True(t, q.Limit > 0 && q.Limit <= rowLimit)
		require.Contains(t, q.Question.Views, q.View)
		run, err := coverage.Of(t.Context(), query.Run{Query: q, Reader: mapper.Reader{Table: scripted.Table(layout.All[0])}, Session: fetcher.Open()})
		require.NoError(t, err)
		db.Sent()
		statement := sqlgen.List(append(sqlgen.Each(slices.DeleteFunc(q.GroupBy, q.Question.Owns), run.Reader.Value), run.Where())...).Render(sqlgen.GreptimeDB)
		require.NotContains(t, statement.SQL, ";")
		require.NotContains(t, strings.Join(statement.Args, ""), "\x00")
	})
}
