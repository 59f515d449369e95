package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend/log"
	"github.com/grafana/grafana-plugin-sdk-go/backend/tracing"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// journal keeps what is logged at any level.
type journal struct {
	log.Logger
	mutex sync.Mutex
	text  strings.Builder
}

func (j *journal) Debug(message string, args ...any) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	fmt.Fprintln(&j.text, message, args)
}

func (j *journal) Info(message string, args ...any)       { j.Debug(message, args...) }
func (j *journal) Warn(message string, args ...any)       { j.Debug(message, args...) }
func (j *journal) Error(message string, args ...any)      { j.Debug(message, args...) }
func (j *journal) FromContext(context.Context) log.Logger { return j }

// metric adds up the series of a metric that have all the label values. A histogram counts its observations.
func metric(name string, labelValues ...string) (sum float64) {
	for _, family := range must(prometheus.DefaultGatherer.Gather()) {
		for _, series := range family.GetMetric() {
			matches := family.GetName() == db.MetricPrefix+name
			for _, value := range labelValues {
				matches = matches && strings.Contains(series.String(), `"`+value+`"`)
			}
			if matches {
				sum += series.GetCounter().GetValue() + series.GetGauge().GetValue() + float64(series.GetHistogram().GetSampleCount())
			}
		}
	}
	return sum
}

func TestMetricsFollowTheWork(t *testing.T) {
	between := newProxy(t, public)
	s := open(t, public, object{"host": between.address, "maxConnections": 1})
	read := func() []float64 {
		return []float64{
			metric("question_duration_seconds", "sql", "ok"), metric("statement_duration_seconds", "ok"), metric("statement_duration_seconds", "cancelled"),
			metric("rows_read_total"), metric("pool_wait_seconds", "urgent"), metric("pool_connections_open"), metric("pool_connections_in_use"), metric("pool_waiting"),
		}
	}
	before := read()
	awaitChange := func(want ...float64) {
		t.Helper()
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			got := read()
			for i := range got {
				got[i] -= before[i]
			}
			assert.Equal(c, want, got)
		}, patience, tick)
	}
	require.Len(t, s.alert(t.Context(), raw("SELECT 1 AS a FROM emqx_full_link_events LIMIT 3")).cells(t), 3)
	awaitChange(1, 1, 0, 3, 1, 1, 0, 0)

	stuck, struck := when(rowWith("stuck"), silence)
	between.set(stuck)
	_, cancelFirst := s.start(t, raw("SELECT 'stuck' AS a"))
	await(t, struck)
	second, _ := s.start(t, raw("SELECT 1"))
	awaitChange(1, 1, 0, 3, 1, 1, 1, 1)

	cancelFirst()
	require.NoError(t, await(t, second).Error)
	between.dropAll()
	s.Dispose()
	awaitChange(2, 2, 1, 4, 1, 0, 0, 0)
}

func TestNoSecretOrPayloadIsLoggedMeasuredTracedOrInAnError(t *testing.T) {
	const payload, wrongPassword = "private-payload", "wrong-password"
	logged, spans := &journal{Logger: log.NewNullLogger()}, tracetest.NewInMemoryExporter()
	logger, tracer := log.DefaultLogger, tracing.DefaultTracer()
	log.DefaultLogger = logged
	tracing.InitDefaultTracer(trace.NewTracerProvider(trace.WithSyncer(spans)).Tracer("test"))
	defer func() {
		log.DefaultLogger = logger
		tracing.InitDefaultTracer(tracer)
	}()

	row := testdb.Row{testdb.Time: recorded.From.UnixMilli(), "event": "message.delivered", "clientid": "a", "payload": payload}
	database, err := public.Server.CreateDatabase(t.Context(), "private", recording.FullLinkTable(row))
	require.NoError(t, err)
	between := newProxy(t, database)
	s := open(t, database, object{"host": between.address, "payloadLength": 100, "cacheMegabytes": 0})
	search := object{"queryType": "events", "filters": []object{{"field": "payload", "op": "=", "values": []string{payload}}}}
	require.Contains(t, s.ask(t.Context(), search).shown(), payload)
	require.Error(t, s.ask(t.Context(), object{"queryType": payload}).Error)

	// Both engines quote the value that a cast fails on.
	cast := s.ask(t.Context(), raw("SELECT CAST(payload AS BIGINT) AS a FROM emqx_full_link_events"))
	require.Contains(t, cast.Frames[0].Meta.Notices[0].Text, payload)

	quoting, _ := when(rowWith(payload), func(client net.Conn, _ []byte) bool {
		return pass(client, must((&pgproto3.ErrorResponse{Severity: "ERROR", Code: "P0000", Message: "cannot parse " + payload}).Encode(nil)))
	})
	between.set(quoting)
	refused := settingsOf(database, nil)
	refused.DecryptedSecureJSONData["password"] = wrongPassword
	stranger := openIn(t, refused, environment())

	var errorTexts string
	for _, got := range []answer{cast, s.ask(t.Context(), search), stranger.ask(t.Context(), search)} {
		require.Error(t, got.Error)
		errorTexts += fmt.Sprintf("%v %+[1]v\n", got.Error)
	}
	for mention, text := range map[string]string{
		"error P0000":                errorTexts,
		"was refused":                stranger.health(t).Message,
		"Question ended":             logged.text.String(),
		"statement":                  string(must(json.Marshal(spans.GetSpans()))),
		"statement_duration_seconds": fmt.Sprint(must(prometheus.DefaultGatherer.Gather())),
	} {
		require.Contains(t, text, mention)
		for _, secret := range []string{payload, wrongPassword, database.Config().Password} {
			require.NotContains(t, text, secret)
		}
	}
}
