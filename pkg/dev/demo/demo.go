// Package demo asks the built plugin about the recording, and prints its answers.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/dev/host"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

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

	show := func(next step) (*data.Frame, error) {
		asked := backend.DataQuery{RefID: "A", JSON: []byte(next.query.String()), Interval: storyStep, TimeRange: backend.TimeRange{From: recorded.From, To: recorded.To}}
		response, err := running.QueryData(ctx, &backend.QueryDataRequest{PluginContext: source, Queries: []backend.DataQuery{asked}})
		if err != nil {
			return nil, err
		}
		answer := response.Responses[asked.RefID]
		if answer.Error != nil {
			return nil, fmt.Errorf("%s: %w", next.query, answer.Error)
		}
		fmt.Fprintf(out, "\n%s\n%s\n\n%s", next.title, next.query, render(answer.Frames[0], next.columns))
		return answer.Frames[0], nil
	}
	for _, question := range mainQuestions {
		if _, err := show(question); err != nil {
			return err
		}
	}
	fmt.Fprint(out, "\nAn investigation\n")
	return tellStory(show)
}
