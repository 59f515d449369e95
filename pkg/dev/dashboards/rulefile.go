package dashboards

import (
	"bytes"
	"fmt"
	"time"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/expr"
	"go.yaml.in/yaml/v3"
)

const (
	// provisionedUID is the data source's uid in provisioning/datasources.
	provisionedUID = "emqx-audit"
	expressions    = "__expr__"
)

// The Foundation SDK's alert types have the shape of Grafana's HTTP API. These have that of a provisioning file.
type (
	ruleFile struct {
		APIVersion int         `yaml:"apiVersion"`
		Groups     []ruleGroup `yaml:"groups"`
	}
	ruleGroup struct {
		OrgID    int         `yaml:"orgId"`
		Name     string      `yaml:"name"`
		Folder   string      `yaml:"folder"`
		Interval string      `yaml:"interval"`
		Rules    []savedRule `yaml:"rules"`
	}
	savedRule struct {
		UID          string            `yaml:"uid"`
		Title        string            `yaml:"title"`
		Condition    string            `yaml:"condition"`
		For          string            `yaml:"for"`
		NoDataState  string            `yaml:"noDataState"`
		ExecErrState string            `yaml:"execErrState"`
		IsPaused     bool              `yaml:"isPaused,omitempty"`
		DashboardUID string            `yaml:"dashboardUid"`
		PanelID      int               `yaml:"panelId"`
		Labels       map[string]string `yaml:"labels"`
		Annotations  map[string]string `yaml:"annotations"`
		Data         []step            `yaml:"data"`
	}
	step struct {
		RefID         string    `yaml:"refId"`
		DatasourceUID string    `yaml:"datasourceUid"`
		Range         ages      `yaml:"relativeTimeRange,flow"`
		Model         jsonModel `yaml:"model"`
	}
	ages struct {
		From int `yaml:"from"`
		To   int `yaml:"to"`
	}
)

// jsonModel is written as JSON, the form in which the query editor and the manual show a query.
type jsonModel struct{ value any }

func (m jsonModel) MarshalYAML() (any, error) {
	encoded, err := indented(m.value)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(encoded, &document); err != nil {
		return nil, err
	}
	return document.Content[0], nil
}

func rulesFile() ([]byte, error) {
	group := ruleGroup{OrgID: 1, Name: "EMQX Audit", Folder: "EMQX Audit", Interval: "1m"}
	for _, r := range rules() {
		saved, err := r.saved()
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", r.name, err)
		}
		group.Rules = append(group.Rules, saved)
	}
	text := bytes.NewBufferString("# Generated from pkg/dev/dashboards. docs/alerts.md says how to tune your own copy.\n")
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err := encoder.Encode(ruleFile{APIVersion: 1, Groups: []ruleGroup{group}})
	return text.Bytes(), err
}

func (r rule) saved() (savedRule, error) {
	panelID, err := r.board.panelID(r.panel)
	if err != nil {
		return savedRule{}, err
	}
	saved := savedRule{
		UID: "emqx-audit-" + r.name, Title: r.title, Condition: refID(len(r.queries)), For: inMinutes(r.pending),
		// No rows means no offenders. An error is no news: it neither raises an alert nor calls a firing one resolved.
		// Two rules report errors for the rest: Audit stale and Rule blind.
		NoDataState: "OK", ExecErrState: "KeepLast", IsPaused: r.paused,
		DashboardUID: r.board.uid(), PanelID: panelID,
		Labels: map[string]string{"severity": r.severity, "source": "emqx-audit"},
		Annotations: map[string]string{
			"summary": r.summary, "description": r.description, "dashboard_url": r.url(),
			"__dashboardUid__": r.board.uid(), "__panelId__": fmt.Sprint(panelID),
		},
	}
	if r.watchesAudit {
		saved.NoDataState, saved.ExecErrState = "Alerting", "Alerting"
	}
	for i, w := range r.queries {
		w.RefID = refID(i)
		saved.Data = append(saved.Data, step{w.RefID, provisionedUID, ages{int(w.from.Seconds()), int(w.to.Seconds())}, jsonModel{w.query}})
	}
	condition, err := expr.NewTypeMathBuilder().RefId(saved.Condition).Expression(r.condition).
		Datasource(common.DataSourceRef{Type: new(expressions), Uid: new(expressions)}).Build()
	saved.Data = append(saved.Data, step{RefID: saved.Condition, DatasourceUID: expressions, Model: jsonModel{condition}})
	return saved, err
}

// url is a template, because Grafana's own link to a rule's dashboard cannot carry the offender.
func (r rule) url() string {
	url := "{{ externalURL }}d/" + r.board.uid() + "?from=now-1h&to=now&var-datasource=" + provisionedUID
	if r.variable != "" {
		url += fmt.Sprintf("&var-%s={{ urlquery $labels.%s }}", r.variable, r.label)
	}
	return url
}

func inMinutes(length time.Duration) string { return fmt.Sprintf("%.0fm", length.Minutes()) }
