package alerting

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/provisioning"
)

func TestEveryRuleThatRunsIsListedWithItsQueries(t *testing.T) {
	rules, err := Shipped()
	require.NoError(t, err)
	require.Len(t, rules, strings.Count(provisioning.AlertRules, "- uid: ")-strings.Count(provisioning.AlertRules, "isPaused: true"))
	for _, rule := range rules {
		require.NotEmpty(t, rule.Queries, rule.Title)
		for _, query := range rule.Queries {
			require.NotEmpty(t, query.Model["queryType"], rule.Title)
			require.Greater(t, query.Ago.From, query.Ago.To, rule.Title)
		}
	}
}
