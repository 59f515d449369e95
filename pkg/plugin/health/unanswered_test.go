package health

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
)

func TestCheckingTheRulesReadsNoHistory(t *testing.T) {
	now := func() time.Time { return time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC) }
	database := &scripted.DB{Tables: []db.Table{scripted.Table(layout.All[0]).Table}, Answer: func(string) ([]string, error) { return nil, nil }}
	c := check{now: now(), auditor: audit.New(database, audit.Settings{Settings: fetch.Settings{Slicing: timegrid.DefaultPolicy, Now: now}})}
	c.checkRules(t.Context())
	tallies := 0
	for _, statement := range database.Sent() {
		if strings.Contains(statement, "GROUP BY") && !strings.Contains(statement, "AS sampled") {
			tallies++
			require.NotRegexp(t, "2026-01-01|1970", statement)
			require.Contains(t, statement, "2026-01-02")
		}
	}
	require.Positive(t, tallies)
}
