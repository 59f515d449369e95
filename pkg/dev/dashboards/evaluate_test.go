package dashboards_test

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/grafana/dataplane/sdata/numeric"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// This file evaluates rules as Grafana documents it: the same frame reader, joins by label, and pending periods.

type rule struct {
	UID, Title, Condition, For string
	NoDataState                string `yaml:"noDataState"`
	ExecErrState               string `yaml:"execErrState"`
	IsPaused                   bool   `yaml:"isPaused"`
	DashboardUID               string `yaml:"dashboardUid"`
	PanelID                    int    `yaml:"panelId"`
	Labels, Annotations        map[string]string
	Data                       []struct {
		RefID         string                 `yaml:"refId"`
		DatasourceUID string                 `yaml:"datasourceUid"`
		Range         struct{ From, To int } `yaml:"relativeTimeRange"`
		Model         map[string]any
	}
}

func shippedRules(t *testing.T) []rule {
	var file struct {
		APIVersion int `yaml:"apiVersion"`
		Groups     []struct {
			OrgID                  int `yaml:"orgId"`
			Name, Folder, Interval string
			Rules                  []rule
		}
	}
	decoder := yaml.NewDecoder(strings.NewReader(string(projectFile(t, "provisioning/alerting/emqx-audit.yaml"))))
	decoder.KnownFields(true) // A contact point that does not exist would stop Grafana from starting.
	require.NoError(t, decoder.Decode(&file))
	require.Len(t, file.Groups, 1)
	group := file.Groups[0]
	require.Equal(t, []any{1, 1, "EMQX Audit", "EMQX Audit", "1m"}, []any{file.APIVersion, group.OrgID, group.Name, group.Folder, group.Interval})
	return group.Rules
}

func (r rule) expression() string { return r.Data[len(r.Data)-1].Model["expression"].(string) }

// item is one number of a query or an expression. Nulls are left out, since they are "no data" in the end.
type item struct {
	labels data.Labels
	value  float64
	// values holds the number of each query that went into it.
	values map[string]struct{ Value float64 }
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func compute(t *testing.T, node ast.Expr, queries map[string][]item) (items []item) {
	switch node := node.(type) {
	case *ast.Ident:
		require.Contains(t, queries, node.Name)
		return queries[node.Name]
	case *ast.BasicLit:
		number, err := strconv.ParseFloat(node.Value, 64)
		require.NoError(t, err)
		return []item{{value: number}}
	}
	if negated, isUnary := node.(*ast.UnaryExpr); isUnary {
		node = &ast.BinaryExpr{X: &ast.BasicLit{Value: "0"}, Op: negated.Op, Y: negated.X}
	}
	binary := node.(*ast.BinaryExpr)
	for _, a := range compute(t, binary.X, queries) {
		for _, b := range compute(t, binary.Y, queries) {
			if !a.labels.Contains(b.labels) && !b.labels.Contains(a.labels) {
				continue
			}
			value, known := map[token.Token]float64{
				token.MUL: a.value * b.value, token.QUO: a.value / b.value, token.SUB: a.value - b.value, token.LAND: truth(a.value != 0 && b.value != 0),
				token.LSS: truth(a.value < b.value), token.GTR: truth(a.value > b.value), token.GEQ: truth(a.value >= b.value),
			}[binary.Op]
			require.True(t, known, binary.Op)
			joined := item{data.Labels{}, value, map[string]struct{ Value float64 }{}}
			for _, side := range []item{a, b} {
				maps.Copy(joined.labels, side.labels)
				maps.Copy(joined.values, side.values)
			}
			items = append(items, joined)
		}
	}
	return items
}

// breaches gives the items for which the condition holds now, and the state to use if there is no answer.
func (r rule) breaches(t *testing.T, s *source) (breaching []item, fallback string) {
	queries := map[string][]item{}
	for _, step := range r.Data[:len(r.Data)-1] {
		ago := func(seconds int) time.Time { return s.now.Add(-time.Duration(seconds) * time.Second) }
		response := s.ask(t, step.Model, ago(step.Range.From), ago(step.Range.To), map[string]string{
			"FromAlert": "true", "http_X-Rule-Uid": r.UID, "http_X-Rule-Name": url.QueryEscape(r.Title),
		})
		if response.Error != nil {
			t.Log(r.Title, response.Error)
			return nil, "error: " + r.ExecErrState
		}
		reader, err := numeric.CollectionReaderFromFrames(response.Frames)
		require.NoError(t, err, r.Title)
		numbers, err := reader.GetCollection(false)
		require.NoError(t, cmp.Or(err, numbers.Warning), r.Title)
		queries[step.RefID] = nil
		for _, ref := range numbers.Refs {
			if ref.ValueField == nil {
				continue
			}
			value, _, err := ref.NullableFloat64Value()
			if require.NoError(t, err); value != nil {
				queries[step.RefID] = append(queries[step.RefID], item{ref.GetLabels(), *value, map[string]struct{ Value float64 }{step.RefID: {*value}}})
			}
		}
	}
	condition, err := parser.ParseExpr(strings.ReplaceAll(r.expression(), "$", ""))
	require.NoError(t, err)
	items := compute(t, condition, queries)
	if len(items) == 0 {
		return nil, "no data: " + r.NoDataState
	}
	return slices.DeleteFunc(items, func(i item) bool { return i.value == 0 }), ""
}

func (r rule) annotation(t *testing.T, name string, of item) string {
	parsed, err := template.New(name).Option("missingkey=error").Funcs(template.FuncMap{
		"externalURL":        func() string { return "/" },
		"humanizePercentage": func(share float64) string { return fmt.Sprintf("%.4g%%", share*100) },
	}).Parse("{{ $labels := .Labels }}{{ $values := .Values }}" + r.Annotations[name])
	require.NoError(t, err)
	var text strings.Builder
	require.NoError(t, parsed.Execute(&text, map[string]any{"Labels": of.labels, "Values": of.values}))
	return text.String()
}

type alert struct{ summary, url string }

// scheduler remembers since when each condition has held.
type scheduler struct {
	*source
	rules   []rule
	since   map[string]time.Time
	mayFail bool
}

// tick gives, by rule and labels, the conditions that hold and those of them that have held long enough to fire.
func (s *scheduler) tick(t *testing.T, now time.Time) (holding, firing map[string]alert) {
	s.now = now
	holding, firing = map[string]alert{}, map[string]alert{}
	since := map[string]time.Time{}
	for _, r := range slices.DeleteFunc(slices.Clone(s.rules), func(r rule) bool { return r.IsPaused }) {
		items, fallback := r.breaches(t, s.source)
		require.True(t, s.mayFail || !strings.Contains(fallback, "error"), r.Title)
		if strings.HasSuffix(fallback, ": Alerting") {
			items = []item{{}}
		}
		pending, err := time.ParseDuration(r.For)
		require.NoError(t, err)
		for _, breach := range items {
			key := strings.TrimSpace(r.Title + " " + breach.labels.String())
			require.NotContains(t, holding, key, "equal labels are an error in Grafana")
			holding[key], since[key] = alert{r.annotation(t, "summary", breach), r.annotation(t, "dashboard_url", breach)}, cmp.Or(s.since[key], now)
			if now.Sub(since[key]) >= pending {
				firing[key] = holding[key]
			}
		}
	}
	s.since = since
	return holding, firing
}
