package plugin

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/connstring"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/setup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// The settings page's routes. Only the checklist needs settings that work.

type pastedConnection struct {
	Host     string     `json:"host"`
	Database string     `json:"database,omitempty"`
	User     string     `json:"user,omitempty"`
	Password string     `json:"password,omitempty"`
	TLSMode  db.TLSMode `json:"tlsMode,omitempty"`
	Warning  string     `json:"warning,omitempty"`
}

// parseConnection takes the text in a body, since addresses are logged. It connects to nothing.
func parseConnection(w http.ResponseWriter, request *http.Request) {
	var pasted struct{ Text string }
	if request.Body == nil || json.NewDecoder(request.Body).Decode(&pasted) != nil {
		reply(w, http.StatusBadRequest, message{`Send the connection string as {"text": "..."}.`})
		return
	}
	parts, err := connstring.Parse(pasted.Text)
	if err != nil {
		reply(w, http.StatusBadRequest, message{answer.Sentence(err)})
		return
	}
	reply(w, http.StatusOK, pastedConnection{parts.Address(), parts.Database, parts.User, parts.Password, parts.TLSMode, db.PortWarning(parts.Port)})
}

type setupPlan struct {
	Steps    []setup.Step      `json:"steps"`
	Problems map[string]string `json:"problems"`
}

// serveSetup takes the saved database and table unless the page names them, as it does for edits that are not saved yet.
func (d *Datasource) serveSetup(w http.ResponseWriter, request *http.Request) {
	typed := request.URL.Query()
	if !typed.Has("database") && d.settings.connection.Database == "" {
		reply(w, http.StatusBadRequest, message{strings.Join(d.wrongSettings(), " ")})
		return
	}
	for name, saved := range map[string]string{"database": d.settings.connection.Database, "table": d.settings.table} {
		if !typed.Has(name) {
			typed.Set(name, saved)
		}
	}
	plan := setupPlan{Steps: []setup.Step{}}
	choices, err := setup.ParseChoices(typed)
	if err == nil {
		var steps []setup.Step
		steps, err = choices.Steps(d.destination(request.Context(), choices))
		plan.Steps = append(plan.Steps, steps...)
	}
	plan.Problems = lenient.Problems(err)
	for name, problem := range plan.Problems {
		plan.Problems[name] = answer.Sentence(problem)
	}
	reply(w, http.StatusOK, plan)
}

// surveyPatience is short, since the steps must also show for a database that cannot be reached yet.
const surveyPatience = 5 * time.Second

func (d *Datasource) destination(ctx context.Context, choices setup.Choices) setup.Destination {
	known := setup.Destination{Host: d.settings.connection.Host}
	if d.unusable == nil && choices.Database == d.settings.connection.Database {
		ctx, cancel := context.WithTimeout(ctx, surveyPatience)
		defer cancel()
		known.Survey(ctx, d.auditor, choices.Table, d.now())
	}
	return known
}

func (d *Datasource) serveChecklist(w http.ResponseWriter, request *http.Request) {
	ctx, cancel := d.withTimeout(request.Context())
	defer cancel()
	checks, err := setup.Checklist(ctx, d.auditor, d.now())
	if err != nil {
		reply(w, http.StatusBadGateway, message{answer.Sentence(err)})
		return
	}
	reply(w, http.StatusOK, checks)
}

func (d *Datasource) serveAlertRules(w http.ResponseWriter, request *http.Request) {
	orgID := backend.PluginConfigFromContext(request.Context()).OrgID //nolint:staticcheck // A provisioning file takes this number, and no namespace.
	w.Header().Set("Content-Type", "application/yaml")
	w.Header().Set("Content-Disposition", `attachment; filename="emqx-audit.yaml"`)
	_, _ = io.WriteString(w, setup.AlertRules(d.uid, max(orgID, 1))) // The SDK's writer cannot fail.
}
