package acceptance

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/mqttaudit/emqx-audit/pkg/dev/demo"
	"github.com/mqttaudit/emqx-audit/pkg/dev/host"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

const projectRoot = "../../.."

func projectFile(t *testing.T, path string) []byte {
	content, err := os.ReadFile(filepath.Join(projectRoot, path))
	require.NoError(t, err)
	return content
}

func TestTheBuiltBinaryOverGRPC(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "plugin")
	output, err := exec.Command("go", "build", "-o", binary, projectRoot+"/pkg").CombinedOutput()
	require.NoError(t, err, string(output))

	t.Run("the demo", func(t *testing.T) {
		var printed strings.Builder
		require.NoError(t, demo.Run(t.Context(), binary, &printed))
		for _, want := range []string{
			`client.disconnected +tcp_closed +The socket`, `queue_full +loss +25\n`, `acl-pub +publish +12\n`, `noack-half +50.0%`,
			`Why did queuefull-sub lose them`, `queue_full +18\n`, `OUTCOME +dropped`, `ADVICE .*max_mqueue_len`,
		} {
			require.Regexp(t, want, printed.String())
		}
	})

	running, err := host.Start(binary)
	require.NoError(t, err)
	defer running.Stop()
	instance := backend.PluginContext{PluginID: plugin.ID, DataSourceInstanceSettings: new(public.Settings(nil))}

	t.Run("a panel and an alert", func(t *testing.T) {
		request := &backend.QueryDataRequest{PluginContext: instance, Queries: []backend.DataQuery{total("drops").on(recorded.Audit).dataQuery()}}
		response, err := running.QueryData(t.Context(), request)
		require.NoError(t, err)
		answer{response.Responses["A"], t}.valid("panel").requireNotRecorded()

		request.Headers = map[string]string{"FromAlert": "true"}
		response, err = running.QueryData(t.Context(), request)
		require.NoError(t, err)
		require.ErrorContains(t, response.Responses["A"].Error, "Not recorded")
	})

	t.Run("the tables", func(t *testing.T) {
		var reply *backend.CallResourceResponse
		request := &backend.CallResourceRequest{PluginContext: instance, Method: http.MethodGet, Path: "tables", URL: "tables"}
		require.NoError(t, running.CallResource(t.Context(), request, backend.CallResourceResponseSenderFunc(func(r *backend.CallResourceResponse) error {
			reply = r
			return nil
		})))
		var listed []struct {
			Name, Layout string
			Events       []string
			Fields       map[string][]string
		}
		require.NoError(t, json.Unmarshal(reply.Body, &listed))
		require.Len(t, listed, 4)
		for i, layout := range []string{"full-link", "lifecycle", "traces", "audit"} {
			require.Equal(t, []string{recorded.Layouts()[i].Name, layout}, []string{listed[i].Name, listed[i].Layout})
		}
		require.Equal(t, []string{connected, connack, disconnected}, listed[1].Fields["ip"])
		require.Equal(t, []string{publish, delivered, acked}, listed[3].Events)
		require.NotContains(t, listed[3].Fields, "reason")
	})
}

// Version 0.1 shipped this dashboard, and users still have their imported copies.
func TestTheFirstDashboardStillAnswersOnEveryLayout(t *testing.T) {
	var dashboard struct {
		Panels []struct {
			Datasource map[string]string
			Targets    []query
		}
	}
	require.NoError(t, json.Unmarshal(projectFile(t, "pkg/dev/dashboards/testdata/main-questions.json"), &dashboard))

	s := open(t, public, map[string]any{"payloadLength": shownPayload})
	var answered []string
	for _, panel := range dashboard.Panels {
		require.Equal(t, map[string]string{"type": plugin.ID, "uid": "${datasource}"}, panel.Datasource)
		q := panel.Targets[0]
		require.Equal(t, filters("client", "=", "$client"), q.Filters)
		q.Measure = map[string]string{"drops": "count", "denials": "count", "ackRatio": "ratio"}[q.QueryType]
		q.Filters = filters("client", "=", "slow-sub", "acl-pub")
		for _, table := range recorded.Layouts() {
			if compare(t, s, model{facts: factsOf(table), now: plugin.Production.Now()}, q.on(table)) {
				answered = append(answered, q.QueryType)
			}
		}
	}
	require.Subset(t, answered, []string{"lifecycle", "drops", "denials", "ackRatio"})
}

func TestTheProvisionedDataSourceConnects(t *testing.T) {
	var file struct {
		Datasources []struct {
			Type     string
			JSONData map[string]any `yaml:"jsonData"`
		}
	}
	require.NoError(t, yaml.Unmarshal(projectFile(t, "provisioning/datasources/emqx-audit.yaml"), &file))
	provisioned := file.Datasources[0]
	require.Equal(t, plugin.ID, provisioned.Type)
	provisioned.JSONData["host"] = public.Config().Address()
	settings := public.Settings(nil)
	var err error
	settings.JSONData, err = json.Marshal(provisioned.JSONData)
	require.NoError(t, err)
	openIn(t, settings, plugin.Production).requireHealth(t, backend.HealthStatusOk)
}
