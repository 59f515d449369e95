package plugin

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/health"
)

// pageLabels put the settings page's own words in the place of jsonData's keys.
var pageLabels = strings.NewReplacer(
	"tlsMode", "TLS mode", "timeoutSeconds", "Timeout", "maxConnections", "Connections", "rowLimit", "Row limit", "payloadLength", "Payload length",
	"allowRawSql", "Allow raw SQL", "cacheMegabytes", "Cache size", "stateMegabytes", "Fleet memory",
	"lateSeconds", "Late rows", "enableSecureSocksProxy", "Secure SOCKS proxy")

// CheckHealth is "Save & test". It fails only if questions cannot be answered; anything less is a warning.
func (d *Datasource) CheckHealth(ctx context.Context, _ *backend.CheckHealthRequest) (*backend.CheckHealthResult, error) {
	var report health.Report
	if d.unusable != nil {
		report.Failures = d.wrongSettings()
	} else {
		ctx, cancel := d.withTimeout(ctx)
		defer cancel()
		report = health.Check(ctx, d.auditor, d.settings.connection, d.now())
	}
	report.Warnings = slices.Concat(d.settings.warnings, report.Warnings)
	result := &backend.CheckHealthResult{Status: backend.HealthStatusOk, Message: report.String()}
	if report.Failures != nil {
		result.Status = backend.HealthStatusError
	}
	return result, nil
}

// wrongSettings has a sentence for each, for someone who is looking at the settings page.
func (d *Datasource) wrongSettings() (sentences []string) {
	for line := range strings.Lines(d.unusable.Error()) {
		sentences = append(sentences, answer.Sentence(pageLabels.Replace(strings.TrimSpace(line))))
	}
	return sentences
}

// testQuestions gives each question the time and memory that a panel's would get.
func (d *Datasource) testQuestions(w http.ResponseWriter, request *http.Request) {
	defer d.use()()
	ctx, cancel := d.withTimeout(request.Context())
	defer cancel()
	test, err := health.NewQuestionTest(ctx, d.auditor, d.now())
	if err != nil {
		reply(w, http.StatusBadGateway, message{answer.Sentence(err)})
		return
	}
	version := cmp.Or(backend.PluginConfigFromContext(ctx).PluginVersion, "(unknown version)")
	reply(w, http.StatusOK, test.Run(request.Context(), func(ctx context.Context, asked query.Request) (result answer.Result, err error) {
		err = d.inTurn(ctx, func(ctx context.Context) error {
			result, err = d.auditor.Ask(ctx, asked)
			return err
		})
		return result, err
	}, version))
}
