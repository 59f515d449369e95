package acceptance

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/grafana/dataplane/sdata/numeric"
	"github.com/grafana/dataplane/sdata/timeseries"
	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

type query struct {
	QueryType   string   `json:"queryType"`
	View        string   `json:"view,omitempty"`
	Measure     string   `json:"measure,omitempty"`
	Table       string   `json:"table,omitempty"`
	GroupBy     []string `json:"groupBy,omitempty"`
	Filters     []where  `json:"filters,omitempty"`
	Limit       int      `json:"limit,omitempty"`
	Order       string   `json:"order,omitempty"`
	MinSamples  int      `json:"minSamples,omitempty"`
	Timezone    string   `json:"timezone,omitempty"`
	AckWindow   int      `json:"ackWindowSeconds,omitempty"`
	Field       string   `json:"field,omitempty"`
	Stage       string   `json:"stage,omitempty"`
	SortBy      string   `json:"sortBy,omitempty"`
	Lookback    int      `json:"lookbackSeconds,omitempty"`
	Follow      int      `json:"followSeconds,omitempty"`
	Retained    string   `json:"retained,omitempty"`
	Expect      bool     `json:"expectSubscribers,omitempty"`
	Baseline    string   `json:"baseline,omitempty"`
	Against     string   `json:"against,omitempty"`
	Periods     int      `json:"periods,omitempty"`
	Period      int      `json:"periodSeconds,omitempty"`
	Only        string   `json:"only,omitempty"`
	Every       int      `json:"everySeconds,omitempty"`
	Messages    int      `json:"messages,omitempty"`
	EmptyText   string   `json:"emptyText,omitempty"`
	Purpose     string   `json:"purpose,omitempty"`
	AdHoc       []where  `json:"adhocFilters,omitempty"`
	Requests    string   `json:"requestTopic,omitempty"`
	Replies     string   `json:"replyTopic,omitempty"`
	ReplyWindow int      `json:"replyWindowSeconds,omitempty"`
	MinLength   string   `json:"minSeconds,omitempty"`
	Unseen      bool     `json:"includeUnseen,omitempty"`
	Target      string   `json:"uptimeTarget,omitempty"`
	MonthsBack  string   `json:"monthsBack,omitempty"`
	Show        []string `json:"show,omitempty"`
	Having      *test    `json:"having,omitempty"`
	Beside      []string `json:"beside,omitempty"`

	// The range is the recording's unless it is given. step must be one of the usual steps.
	from, to time.Time
	step     time.Duration
}

type test struct {
	Op    string  `json:"op"`
	Value float64 `json:"value"`
}

// where is a filter. Its op may start with "not ".
type where struct {
	Field  string   `json:"field"`
	Op     string   `json:"op"`
	Values []string `json:"values"`
}

func (w where) MarshalJSON() ([]byte, error) {
	op, isTurned := strings.CutPrefix(w.Op, "not ")
	keys := map[string]any{"field": w.Field, "op": op, "values": w.Values}
	if isTurned {
		keys["not"] = true
	}
	return json.Marshal(keys)
}

func filters(field, op string, values ...string) []where { return []where{{field, op, values}} }

func total(question string, groupBy ...string) query {
	return query{QueryType: question, View: "totals", GroupBy: groupBy}
}

func list(question string) query { return query{QueryType: question, View: "rows"} }

func (q query) where(field, op string, values ...string) query {
	q.Filters = append(filters(field, op, values...), q.Filters...)
	return q
}

func (q query) of(measure string) query {
	q.Measure = measure
	return q
}

func (q query) showing(fields ...string) query {
	q.Show = fields
	return q
}

func (q query) beside(numbers ...string) query {
	q.Beside = numbers
	return q
}

func (q query) having(op string, value float64) query {
	q.Having = &test{op, value}
	return q
}

func (q query) on(table testdb.Table) query {
	q.Table = table.Name
	return q
}

func (q query) between(from, to int64) query {
	q.from, q.to = time.UnixMilli(from), time.UnixMilli(to)
	return q
}

func (q query) withDefaults() query {
	q.from, q.to, q.step = cmp.Or(q.from, recorded.From), cmp.Or(q.to, recorded.To), cmp.Or(q.step, 15*time.Second)
	return q
}

// The recording has no commands, but these topics take turns as if they were.
const recordedRequests, recordedReplies = "factory/+/q1", "factory/+/q2"

func (q query) String() string {
	if q.QueryType == "commands" && q.Requests == "" {
		q.Requests, q.Replies = recordedRequests, recordedReplies
	}
	encoded, _ := json.Marshal(q)
	return string(encoded)
}

func (q query) dataQuery() backend.DataQuery {
	q = q.withDefaults()
	return backend.DataQuery{RefID: "A", JSON: []byte(q.String()), Interval: q.step, TimeRange: backend.TimeRange{From: q.from, To: q.to}}
}

func rawQuery(text string) backend.DataQuery {
	return backend.DataQuery{RefID: "A", JSON: []byte(text), TimeRange: backend.TimeRange{From: recorded.From, To: recorded.To}}
}

type source struct{ *plugin.Datasource }

func open(t *testing.T, database testdb.Database, jsonData map[string]any) source {
	return openIn(t, database.Settings(jsonData), plugin.Production)
}

func openIn(t *testing.T, settings backend.DataSourceInstanceSettings, environment plugin.Environment) source {
	opened := testdb.OpenDatasource(settings, environment)
	t.Cleanup(opened.Dispose)
	return source{opened}
}

type answer struct {
	backend.DataResponse
	t *testing.T
}

func (s source) send(t *testing.T, q backend.DataQuery, headers map[string]string) answer {
	t.Helper()
	response, err := s.QueryData(t.Context(), &backend.QueryDataRequest{Queries: []backend.DataQuery{q}, Headers: headers})
	require.NoError(t, err)
	return answer{response.Responses[q.RefID], t}
}

func (s source) ask(t *testing.T, q query) answer {
	t.Helper()
	return s.send(t, q.dataQuery(), nil).valid(q.String())
}

// valid holds every answer to what Grafana's expression engine would accept.
func (a answer) valid(asked string) answer {
	a.t.Helper()
	require.NoError(a.t, a.Error, "%s\n%s", asked, a.sql())
	require.NotEmpty(a.t, a.sql(), asked)
	_, err := a.Frames.MarshalArrow()
	require.NoError(a.t, err, asked)
	requireRead := func(err, warning error, unread int, noData bool) {
		require.NoError(a.t, errors.Join(err, warning), asked)
		require.Zero(a.t, unread, asked)
		require.Equal(a.t, a.empty(), noData, asked)
	}
	switch a.Frames[0].Meta.Type {
	case data.FrameTypeNumericLong:
		reader, err := numeric.CollectionReaderFromFrames(a.Frames)
		require.NoError(a.t, err, asked)
		numbers, err := reader.GetCollection(false)
		requireRead(err, numbers.Warning, len(numbers.RemainderIndices), numbers.NoData())
	case data.FrameTypeTimeSeriesMulti:
		reader, err := timeseries.CollectionReaderFromFrames(a.Frames)
		require.NoError(a.t, err, asked)
		series, err := reader.GetCollection(false)
		requireRead(err, series.Warning, len(series.RemainderIndices), series.NoData())
	}
	return a
}

func (a answer) empty() bool { return len(a.Frames) == 1 && len(a.Frames[0].Fields) == 0 }

func (a answer) sql() string { return a.Frames[0].Meta.ExecutedQueryString }

// custom reads meta.custom as a browser would.
func (a answer) custom() (custom struct {
	Table   string
	Notices []string
	SQL     string
},
) {
	encoded, err := json.Marshal(a.Frames[0].Meta.Custom)
	require.NoError(a.t, err)
	require.NoError(a.t, json.Unmarshal(encoded, &custom))
	return custom
}

func (a answer) codes() []string { return a.custom().Notices }

func (a answer) noticeText() string {
	var texts []string
	for _, notice := range a.Frames[0].Meta.Notices {
		texts = append(texts, notice.Text)
	}
	return strings.Join(texts, "\n")
}

// line is one total or one series. Its numbers are float64 or nil.
type line struct {
	Labels  string
	Numbers []any
}

func joinLabels(labels []string) string { return strings.Join(labels, " | ") }

func number(field *data.Field, i int) any {
	if value, ok := field.ConcreteAt(i); ok {
		return value
	}
	return nil
}

func (a answer) totalLines() (lines []line) {
	if a.empty() {
		return nil
	}
	require.Len(a.t, a.Frames, 1)
	fields := a.Frames[0].Fields
	for i := range a.Frames[0].Rows() {
		var labels []string
		for _, field := range fields[:len(fields)-1] {
			labels = append(labels, field.At(i).(string))
		}
		lines = append(lines, line{joinLabels(labels), []any{number(fields[len(fields)-1], i)}})
	}
	return lines
}

func (a answer) totals() map[string]any {
	byLabel := map[string]any{}
	for _, found := range a.totalLines() {
		require.NotContains(a.t, byLabel, found.Labels)
		byLabel[found.Labels] = found.Numbers[0]
	}
	return byLabel
}

// value is an ungrouped total.
func (a answer) value() any {
	a.t.Helper()
	lines := a.totalLines()
	require.Len(a.t, lines, 1, a.noticeText())
	return lines[0].Numbers[0]
}

func (a answer) seriesLines(groupBy ...string) (lines []line) {
	if a.empty() {
		return nil
	}
	for _, frame := range a.Frames {
		values := frame.Fields[1]
		require.Len(a.t, values.Labels, len(groupBy))
		var labels []string
		for _, field := range groupBy {
			labels = append(labels, values.Labels[field])
		}
		found := line{Labels: joinLabels(labels)}
		for i := range values.Len() {
			found.Numbers = append(found.Numbers, number(values, i))
		}
		lines = append(lines, found)
	}
	return lines
}

func (a answer) times() (millis []int64) {
	for i := range a.Frames[0].Rows() {
		millis = append(millis, a.Frames[0].Fields[0].At(i).(time.Time).UnixMilli())
	}
	return millis
}

// rows gives each cell as text, with times in epoch milliseconds, and leaves out the null ones.
func (a answer) rows() []fact {
	rows := make([]fact, a.Frames[0].Rows())
	for i := range rows {
		rows[i] = fact{}
		for _, field := range a.Frames[0].Fields {
			switch value := number(field, i).(type) {
			case nil:
			case time.Time:
				rows[i][field.Name] = fmt.Sprint(value.UnixMilli())
			case json.RawMessage:
				rows[i][field.Name] = string(value)
			default:
				rows[i][field.Name] = fmt.Sprint(value)
			}
		}
	}
	return rows
}

func (a answer) column(name string) []string {
	cells := []string{}
	for _, found := range a.rows() {
		cells = append(cells, found[name])
	}
	return cells
}

// pick gives the named cells of each row, joined.
func pick(rows []fact, names ...string) []string {
	lines := []string{}
	for _, found := range rows {
		var cells []string
		for _, name := range names {
			cells = append(cells, found[name])
		}
		lines = append(lines, joinLabels(cells))
	}
	return lines
}

func (a answer) pick(names ...string) []string { return pick(a.rows(), names...) }

func (a answer) requireNotRecorded(mentions ...string) {
	a.t.Helper()
	require.True(a.t, a.empty(), "an unrecorded answer has no numbers")
	require.Equal(a.t, []string{"notRecorded"}, a.codes())
	for _, word := range append(mentions, a.custom().Table) {
		require.Contains(a.t, a.noticeText(), word)
	}
}

// of narrows an answer to one of its frames.
func (a answer) of(frame *data.Frame) answer {
	a.Frames = data.Frames{frame}
	return a
}
