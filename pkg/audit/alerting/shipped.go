package alerting

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/mqttaudit/emqx-audit/provisioning"
)

// Rule is one of the rules in provisioning/alerting.
type Rule struct {
	UID, Title string
	IsPaused   bool    `yaml:"isPaused"`
	Queries    []Query `yaml:"data"`
}

// Query is one that a rule sends.
type Query struct {
	Source string `yaml:"datasourceUid"`
	// Ago is in seconds.
	Ago   struct{ From, To int64 } `yaml:"relativeTimeRange"`
	Model map[string]any
}

// Shipped lists the rules in the file's order. It leaves out the paused ones, and the expressions, which Grafana works
// out itself.
func Shipped() (rules []Rule, _ error) {
	var file struct{ Groups []struct{ Rules []Rule } }
	err := yaml.Unmarshal([]byte(provisioning.AlertRules), &file)
	for _, group := range file.Groups {
		for _, rule := range slices.DeleteFunc(group.Rules, func(r Rule) bool { return r.IsPaused }) {
			rule.Queries = slices.DeleteFunc(rule.Queries, func(q Query) bool { return q.Source == "__expr__" })
			rules = append(rules, rule)
		}
	}
	return rules, err
}
