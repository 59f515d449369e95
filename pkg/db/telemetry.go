package db

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// Metrics and spans hold counts, times and the names of faults. They never hold SQL, a value or an error's text.

// MetricPrefix starts the name of each of the plugin's metrics.
const MetricPrefix = "grafana_plugin_emqx_audit_"

// SecondsBuckets suit times from a cached answer to the default timeout.
var SecondsBuckets = []float64{.005, .025, .1, .25, 1, 2.5, 10, 30, 60}

var (
	statementSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: MetricPrefix + "statement_duration_seconds", Help: "Time that statements took, waiting included.", Buckets: SecondsBuckets,
	}, []string{"outcome"})
	waitSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: MetricPrefix + "pool_wait_seconds", Help: "Time spent getting a connection.", Buckets: SecondsBuckets,
	}, []string{"priority"})
	rowsRead = promauto.NewCounter(prometheus.CounterOpts{Name: MetricPrefix + "rows_read_total", Help: "Rows received from databases."})
	retries  = promauto.NewCounter(prometheus.CounterOpts{Name: MetricPrefix + "retries_total", Help: "Statements sent again after a dead connection."})
	kills    = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: MetricPrefix + "kills_total", Help: "Attempts to stop an abandoned statement on GreptimeDB.",
	}, []string{"outcome"})
	connectionsOpen  = promauto.NewGauge(prometheus.GaugeOpts{Name: MetricPrefix + "pool_connections_open", Help: "Open connections."})
	connectionsInUse = promauto.NewGauge(prometheus.GaugeOpts{Name: MetricPrefix + "pool_connections_in_use", Help: "Connections that are running a statement."})
	waiting          = promauto.NewGauge(prometheus.GaugeOpts{Name: MetricPrefix + "pool_waiting", Help: "Statements that are waiting for a connection."})
)

// observeStatement starts a span under the context's own, if it has one.
func observeStatement(ctx context.Context) (_ context.Context, finish func(rows int, err error)) {
	start := time.Now()
	ctx, span := trace.SpanFromContext(ctx).TracerProvider().Tracer("emqx-audit/tables").Start(ctx, "statement", trace.WithSpanKind(trace.SpanKindClient))
	return ctx, func(rows int, err error) {
		outcome := cmp.Or(string(FaultOf(err)), "ok")
		statementSeconds.WithLabelValues(outcome).Observe(time.Since(start).Seconds())
		rowsRead.Add(float64(rows))
		span.SetAttributes(attribute.Int("rows", rows), attribute.String("outcome", outcome))
		if err != nil {
			span.SetStatus(codes.Error, outcome)
		}
		span.End()
	}
}

func observeWait(ctx context.Context) (finish func()) {
	start, priority := time.Now(), "ordinary"
	if IsUrgent(ctx) {
		priority = "urgent"
	}
	waiting.Inc()
	return func() {
		waiting.Dec()
		waitSeconds.WithLabelValues(priority).Observe(time.Since(start).Seconds())
		trace.SpanFromContext(ctx).AddEvent("wait ended")
	}
}
