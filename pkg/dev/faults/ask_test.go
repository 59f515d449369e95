package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	answers "github.com/mqttaudit/emqx-audit/pkg/audit/answer"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/frames"
)

type object = map[string]any

// timeRange is wide enough to hold whole slices of time.
var timeRange = backend.TimeRange{From: recorded.From.Add(-time.Hour), To: recorded.To.Add(time.Hour)}

func raw(sql string) object { return object{"queryType": "sql", "rawSql": sql} }

func rawSeries(sql string) object { return object{"queryType": "sql", "view": "series", "rawSql": sql} }

var countDenials = object{"queryType": "denials", "view": "totals"}

// everyQuestion asks each question of the catalog in each of its views.
func everyQuestion() []object {
	const sql = `SELECT $__timeGroupAlias("timestamp"), "event", count(*) AS n FROM emqx_full_link_events WHERE $__timeFilter("timestamp") GROUP BY 1, 2 ORDER BY 1, 2`
	acked := slices.IndexFunc(recorded.FullLink.Rows, func(row testdb.Row) bool { return row["event"] == "message.acked" })
	queries := []object{raw(sql), rawSeries(sql)}
	for _, question := range plugin.NewCatalog().Questions {
		// The answer to alerts rightly changes when a fault hits an alert's query.
		if question.Name == "sql" || question.Name == "alerts" {
			continue
		}
		for _, view := range question.Views {
			query := object{"queryType": question.Name, "view": view.Name}
			if question.Name == "commands" {
				query["requestTopic"], query["replyTopic"] = "factory/+/q1", "factory/+/q2"
			}
			if question.Name == "trace" {
				query["filters"] = []object{{"field": "msg_id", "op": "=", "values": []any{recorded.FullLink.Rows[acked]["id"]}}}
			}
			if question.Name == "trace" && view.Name == answers.Rows {
				query["expectSubscribers"] = true
			}
			queries = append(queries, query)
		}
	}
	return queries
}

type source struct{ *plugin.Datasource }

// environment stops the clock, so that an answer does not depend on when it was asked.
func environment() plugin.Environment {
	stopped := plugin.Production
	stopped.Now = func() time.Time { return started }
	return stopped
}

func settingsOf(database testdb.Database, jsonData object) backend.DataSourceInstanceSettings {
	merged := object{"allowRawSql": true}
	maps.Copy(merged, jsonData)
	return database.Settings(merged)
}

func open(t *testing.T, database testdb.Database, jsonData object) source {
	return openIn(t, settingsOf(database, jsonData), environment())
}

func openIn(t *testing.T, settings backend.DataSourceInstanceSettings, environment plugin.Environment) source {
	opened := testdb.OpenDatasource(settings, environment)
	t.Cleanup(opened.Dispose)
	return source{opened}
}

type answer struct{ backend.DataResponse }

func (s source) ask(ctx context.Context, query object) answer { return s.send(ctx, query, nil) }

func (s source) alert(ctx context.Context, query object) answer {
	return s.send(ctx, query, map[string]string{"FromAlert": "true"})
}

func (s source) send(ctx context.Context, query object, headers map[string]string) answer {
	response := must(s.QueryData(ctx, &backend.QueryDataRequest{Headers: headers, Queries: []backend.DataQuery{
		{RefID: "A", JSON: must(json.Marshal(query)), Interval: time.Minute, TimeRange: timeRange},
	}}))
	return answer{response.Responses["A"]}
}

// start asks in the background. The test's end cancels the question.
func (s source) start(t *testing.T, query object) (<-chan answer, context.CancelFunc) {
	ctx, cancel := context.WithCancel(t.Context())
	answers := make(chan answer, 1)
	go func() { answers <- s.ask(ctx, query) }()
	return answers, cancel
}

func await[T any](t *testing.T, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(patience):
		require.FailNow(t, "nothing came")
	}
	return value
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shown is all that a viewer sees: the data and the notices, or else that there is an error and no data.
func (a answer) shown() string {
	var text string
	for _, frame := range a.Frames {
		if a.Error == nil {
			text += fmt.Sprintln(frame.Meta.Notices)
		}
		if len(frame.Fields) > 0 {
			text += string(must(json.Marshal(data.NewFrame(frame.Name, frame.Fields...))))
		}
	}
	if a.Error != nil {
		return failed + text
	}
	return text
}

const failed = "an error"

func (a answer) notices() []answers.Code { return a.Frames[0].Meta.Custom.(frames.Custom).Notices }

// cells are the first frame's rows.
func (a answer) cells(t *testing.T) [][]any {
	t.Helper()
	require.NoError(t, a.Error)
	rows := make([][]any, a.Frames[0].Rows())
	for row := range rows {
		for _, field := range a.Frames[0].Fields {
			value, present := field.ConcreteAt(row)
			if !present {
				value = nil
			}
			rows[row] = append(rows[row], value)
		}
	}
	return rows
}

func (s source) requireWorking(t *testing.T) {
	t.Helper()
	require.Equal(t, [][]any{{float64(rowsWhere("result", "deny"))}}, s.ask(t.Context(), countDenials).cells(t))
}

func (s source) health(t *testing.T) *backend.CheckHealthResult {
	return must(s.CheckHealth(t.Context(), &backend.CheckHealthRequest{}))
}

// exam is a query and its right answer.
type exam struct {
	query object
	right string
}

// assertRightOrFailed is for an answer that a fault may have struck. If it struck a search that only explains the answer,
// the answer says so, and only its first line, of notices, may differ.
func (e exam) assertRightOrFailed(t *testing.T, got answer) bool {
	t.Helper()
	if got.Error == nil && slices.Contains(got.notices(), answers.PartlySearched) {
		return assert.Equal(t, strings.SplitN(e.right, "\n", 2)[1], strings.SplitN(got.shown(), "\n", 2)[1], e.query)
	}
	return assert.Contains(t, []string{e.right, failed}, got.shown(), e.query)
}

// examsOf takes the answers of an undisturbed data source with no cache. The acceptance tests compare those with an
// independent model.
func examsOf(t *testing.T, database testdb.Database) []exam {
	calm := open(t, database, object{"cacheMegabytes": 0})
	defer calm.Dispose()
	calm.requireWorking(t)
	var exams []exam
	for _, query := range everyQuestion() {
		got := calm.ask(t.Context(), query)
		require.NoError(t, got.Error, query)
		exams = append(exams, exam{query, got.shown()})
	}
	return exams
}

func (s source) requireRight(t *testing.T, exams ...exam) {
	t.Helper()
	for _, e := range exams {
		got := s.ask(t.Context(), e.query)
		require.NoError(t, got.Error, e.query)
		require.Equal(t, e.right, got.shown(), e.query)
	}
}
