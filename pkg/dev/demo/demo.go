// Package demo asks the built plugin about the recording and a simulated week, and prints its answers.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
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
	fmt.Fprintf(out, "\nSave & test\n\n%s\n", indented(health.Message))

	show := asking(ctx, running, source, backend.TimeRange{From: recorded.From, To: recorded.To}, out)
	for _, question := range mainQuestions {
		if _, err := show(question); err != nil {
			return err
		}
	}
	fmt.Fprint(out, "\nAn investigation\n")
	if err := tellStory(show); err != nil {
		return err
	}

	fmt.Fprint(out, "\nA week of a simulated fleet\nNo broker wrote these rows: they are made up, with a daily rhythm and a bad firmware roll-out.\n")
	simulated, week, err := fleet.CreateWeek(ctx, server, time.Now().UnixMilli())
	if err != nil {
		return err
	}
	source.DataSourceInstanceSettings = new(simulated.Settings(nil))
	source.DataSourceInstanceSettings.ID++ // The SDK keeps an instance for each id.
	show = asking(ctx, running, source, backend.TimeRange{From: time.UnixMilli(week.To).Add(-time.Hour), To: time.UnixMilli(week.To)}, out)
	conclusion, err := tellWeek(show)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\n%s\n\nDid the device do it?\n", conclusion)
	return tellCommand(show)
}

func asking(ctx context.Context, running *host.Plugin, source backend.PluginContext, during backend.TimeRange, out io.Writer) showing {
	return func(next step) (*data.Frame, error) {
		asked := backend.DataQuery{RefID: "A", JSON: []byte(next.query.String()), Interval: storyStep, TimeRange: during}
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
}
