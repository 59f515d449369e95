// Package demo asks the built plugin about the recording, and prints its answers.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/mqttaudit/emqx-audit/pkg/dev/host"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

var questions = []struct {
	title, query string
	// columns picks from a wide answer. Nil shows all.
	columns []string
}{
	{
		"Lifecycle: why did redeliver-sub drop off?",
		`{"queryType": "lifecycle", "filters": [{"field": "clientid", "op": "=", "values": ["redeliver-sub"]}]}`,
		[]string{"time", "event", "reason", "meaning"},
	},
	{"Drop reasons: why were messages dropped?", `{"queryType": "drops", "view": "totals", "groupBy": ["reason", "class"]}`, nil},
	{"Authorization denials: who is denied?", `{"queryType": "denials", "view": "totals", "groupBy": ["clientid", "action"]}`, nil},
	{"Ack ratio: which subscribers do not acknowledge?", `{"queryType": "ackRatio", "view": "totals", "groupBy": ["subscriber"], "limit": 5}`, nil},
}

// Run starts a database and the plugin, asks the questions, and stops both.
func Run(ctx context.Context, binary string, out io.Writer) error {
	server, err := testdb.Start(ctx)
	if err != nil {
		return err
	}
	defer server.Stop()
	// A delivery is pending for a minute, so the recording must be older than that.
	recorded := recording.Load(time.Now().Add(-2 * time.Minute))
	database, err := server.CreateDatabase(ctx, "public", recorded.Layouts()...)
	if err != nil {
		return err
	}
	running, err := host.Start(binary)
	if err != nil {
		return err
	}
	defer running.Stop()

	source := backend.PluginContext{PluginID: plugin.ID, DataSourceInstanceSettings: new(database.Settings(nil))}
	health, err := running.CheckHealth(ctx, &backend.CheckHealthRequest{PluginContext: source})
	if err != nil {
		return err
	}
	if health.Status != backend.HealthStatusOk {
		return errors.New(health.Message)
	}
	fmt.Fprintf(out, "\nSave & test\n\n%s\n", indentSentences(health.Message))

	for _, question := range questions {
		query := backend.DataQuery{RefID: "A", JSON: []byte(question.query), TimeRange: backend.TimeRange{From: recorded.From, To: recorded.To}}
		response, err := running.QueryData(ctx, &backend.QueryDataRequest{PluginContext: source, Queries: []backend.DataQuery{query}})
		if err != nil {
			return err
		}
		answer := response.Responses[query.RefID]
		if answer.Error != nil {
			return fmt.Errorf("%s: %w", question.query, answer.Error)
		}
		fmt.Fprintf(out, "\n%s\n%s\n\n%s", question.title, question.query, render(answer.Frames[0], question.columns))
	}
	return nil
}
