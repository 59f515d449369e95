package owntable

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"strings"
	"sync"

	"github.com/mqttaudit/emqx-audit/dashboards"
	"github.com/mqttaudit/emqx-audit/pkg/audit/alerting"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// Use is a shipped panel or alert rule.
type Use struct {
	// Dashboard is blank for an alert rule.
	Dashboard, Title string
	// Queries are as they are sent when the dashboard opens.
	Queries []string
}

// Shipped lists every panel that asks a question, and every rule that is not paused.
var Shipped = sync.OnceValues(func() ([]Use, error) {
	uses, err := shippedPanels()
	rules, rulesErr := alerting.Shipped()
	for _, rule := range rules {
		use := Use{Title: rule.Title}
		for _, asked := range rule.Queries {
			use.Queries = append(use.Queries, withDefaults(asked.Model, nil))
		}
		uses = append(uses, use)
	}
	return uses, errors.Join(err, rulesErr)
})

type savedPanel struct {
	Title   string
	Targets []map[string]any
	// Panels are those of a row that is folded up.
	Panels []savedPanel
}

func shippedPanels() (uses []Use, _ error) {
	files, err := fs.Glob(dashboards.Files, "*.json")
	for _, file := range files {
		var board Dashboard
		content, readErr := dashboards.Files.ReadFile(file)
		err = errors.Join(err, readErr, json.Unmarshal(content, &board))
		uses = append(uses, board.Uses(nil)...)
	}
	return uses, err
}

// Dashboard is one as Grafana saves it.
type Dashboard struct {
	savedPanel
	Time       struct{ From string }
	Templating struct {
		List []struct {
			Name    string
			Current struct{ Value lenient.List[lenient.Text] }
		}
	}
}

// Uses lists the panels that ask a question. A variable that is not given has its default.
func (d Dashboard) Uses(given map[string]string) []Use {
	values := map[string]string{}
	for _, variable := range d.Templating.List {
		if values[variable.Name] = ""; len(variable.Current.Value) > 0 {
			values[variable.Name] = string(variable.Current.Value[0])
		}
	}
	maps.Copy(values, given)
	return d.uses(strings.TrimPrefix(d.Title, "EMQX Audit: "), values)
}

func (p savedPanel) uses(dashboard string, defaults map[string]string) (uses []Use) {
	if len(p.Targets) > 0 {
		uses = []Use{{Dashboard: dashboard, Title: expand(p.Title, defaults)}}
	}
	for _, target := range p.Targets {
		uses[0].Queries = append(uses[0].Queries, withDefaults(target, defaults))
	}
	for _, inner := range p.Panels {
		uses = append(uses, inner.uses(dashboard, defaults)...)
	}
	return uses
}

// withDefaults writes a query with each variable's default in its place. A blank box turns its filter off.
func withDefaults(model map[string]any, defaults map[string]string) string {
	delete(model, "datasource")
	saved, _ := json.Marshal(model) // It was read from JSON or YAML.
	return strings.ReplaceAll(expand(string(saved), defaults), `[""]`, `[]`)
}

func expand(text string, defaults map[string]string) string {
	return os.Expand(text, func(reference string) string {
		name, _, _ := strings.Cut(reference, ":")
		if value, isVariable := defaults[name]; isVariable {
			return value
		}
		return "$" + reference
	})
}
