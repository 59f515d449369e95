package plugin

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend/log"
	"github.com/grafana/grafana-plugin-sdk-go/backend/tracing"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/question/rawsql"
)

var questionSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
	Name: db.MetricPrefix + "question_duration_seconds", Help: "Time that questions took, waiting included.", Buckets: db.SecondsBuckets,
}, []string{"question", "outcome"})

// observeQuestion records nothing that a person typed or a device sent. The SDK itself logs each query's error.
func observeQuestion(ctx context.Context, typed string, fromAlert bool) (_ context.Context, finish func(error)) {
	start, question := time.Now(), knownQuestion(typed)
	ctx, span := tracing.DefaultTracer().Start(ctx, "question", trace.WithAttributes(attribute.String("question", question), attribute.Bool("alert", fromAlert)))
	return ctx, func(err error) {
		outcome, took := "ok", time.Since(start)
		if err != nil {
			outcome = cmp.Or(string(db.FaultOf(err)), "badQuery")
			span.SetStatus(codes.Error, outcome)
		}
		span.SetAttributes(attribute.String("outcome", outcome))
		span.End()
		questionSeconds.WithLabelValues(question, outcome).Observe(took.Seconds())
		log.DefaultLogger.FromContext(ctx).Debug("Question ended", "question", question, "outcome", outcome, "alert", fromAlert, "duration", took.String())
	}
}

func knownQuestion(typed string) string {
	for _, question := range audit.Questions {
		if strings.EqualFold(question.Name, typed) {
			return question.Name
		}
	}
	if strings.EqualFold(rawsql.Question.Name, typed) {
		return rawsql.Question.Name
	}
	return "unknown"
}
