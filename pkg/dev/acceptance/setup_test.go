package acceptance

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/setup"
)

const done, waiting, wrong, optional = setup.Done, setup.Waiting, setup.Wrong, setup.Optional

func (s source) read(t *testing.T, route string, into any) {
	t.Helper()
	got := s.get(t.Context(), t, route, nil)
	require.Equal(t, http.StatusOK, got.status, "%s", got.body)
	require.NoError(t, json.Unmarshal(got.body, into))
}

func (s source) requireChecklist(t *testing.T, want ...setup.State) (checks []setup.Check) {
	t.Helper()
	s.read(t, "setup/checklist", &checks)
	require.Len(t, checks, len(want))
	for i, check := range checks {
		require.Equal(t, want[i], check.State, check)
	}
	return checks
}

func TestTheChecklistFollowsTheTableThatSetUpDefines(t *testing.T) {
	database := newDatabase(t)
	// On a whole minute, so that the rate's minutes are known.
	now := timegrid.RoundDown(at(time.Hour), timegrid.Minute)
	s := openIn(t, database.Settings(nil), clockAt(now, timegrid.DefaultPolicy))
	requireStates := func(want ...setup.State) []setup.Check { return s.requireChecklist(t, want...) }
	requireStates(waiting, waiting, waiting, waiting, waiting, waiting)

	var plan struct{ Steps []setup.Step }
	s.read(t, "setup?retentionDays=30", &plan)
	require.NoError(t, database.Define(t.Context(), plan.Steps[0].Entries[0].Value))
	requireStates(done, done, waiting, waiting, waiting, optional)

	require.NoError(t, database.Insert(t.Context(), recording.FullLinkTable(row(now-5*timegrid.Minute, connected), row(now-3*timegrid.Minute, connected))))
	checks := requireStates(done, done, done, waiting, done, optional)
	require.Equal(t, "The newest row is 3 minutes old.", checks[2].Text)
	require.Contains(t, checks[3].Text, "Seen in the last day: client.connected.\nNot seen in the last day: client.check_authn_complete, client.connack,")
	require.Contains(t, checks[3].Text, "6.1.3")
	require.Equal(t, "About 580, at the rate of the last 5 minutes (2 rows).", checks[4].Text)

	require.NoError(t, database.Insert(t.Context(), recording.FullLinkTable(row(now+timegrid.Day, connected))))
	requireStates(done, done, wrong, waiting, done, optional)
}

func TestTheChecklistAndSaveAndTestFollowTheCompanion(t *testing.T) {
	now := at(time.Hour)
	ago := func(length time.Duration) int64 { return now - length.Milliseconds() }
	main, companion := recording.RecommendedTable(row(ago(50*time.Minute), connected, "clientid", "a")), recording.RecommendedTable()
	companion.Name = main.Name + "_connections"
	database := newDatabase(t, main)
	// The scope hides the rows that the companion will miss, which is broken all the same.
	settings := database.Settings(map[string]any{"table": main.Name, "scope": filters("clientid", "=", "a")})
	s := openIn(t, settings, clockAt(now, timegrid.DefaultPolicy))
	write := func(table testdb.Table, rows ...testdb.Row) {
		table.Rows = rows
		require.NoError(t, database.Insert(t.Context(), table))
	}
	requireLine := func(state setup.State, text string, stepsLeft int) []setup.Step {
		t.Helper()
		require.Contains(t, s.requireChecklist(t, done, done, done, waiting, done, state)[5].Text, text)
		if message := s.health(t).Message; state == wrong {
			require.Regexp(t, "Warning: companion table "+companion.Name+" .*"+text, message)
		} else {
			require.NotContains(t, message, "companion table")
		}
		var plan struct{ Steps []setup.Step }
		s.read(t, "setup", &plan)
		left := slices.DeleteFunc(plan.Steps, func(step setup.Step) bool { return step.IsDone })
		require.Len(t, left, stepsLeft)
		return left
	}
	left := requireLine(optional, "Everything works without it", 3)
	require.NoError(t, database.Define(t.Context(), left[0].Entries[0].Value))
	requireLine(waiting, "no rows yet", 2)

	copied := row(ago(40*time.Minute), connected, "clientid", "a")
	write(companion, copied)
	write(main, copied, row(ago(5*time.Minute), "message.publish"), row(ago(time.Second), connected))
	requireLine(done, "The newest is 40 minutes old", 0) // The copy of the last connect may be on its way.

	write(main, row(ago(30*time.Minute), "session.unsubscribed", "clientid", "b"))
	requireLine(wrong, "has fallen behind", 2)
	write(companion, testdb.Row{testdb.Time: ago(20 * time.Second), "clientid": "a"})
	requireLine(wrong, companion.Name+",event=", 2)
	write(companion, row(ago(time.Second), connected))
	requireLine(done, "is receiving rows", 0)

	message := openIn(t, database.Settings(nil), clockAt(now, timegrid.DefaultPolicy)).health(t).Message
	require.Regexp(t, `• Default table recommended_events: .*, with the companion recommended_events_connections\.\z`, message)
	open(t, database, map[string]any{"table": companion.Name}).requireHealth(t, backend.HealthStatusOk, "Default table "+companion.Name)
}

func TestTheStepsNameTheSavedDatabaseAndTable(t *testing.T) {
	var plan struct{ Steps []setup.Step }
	open(t, public, map[string]any{"database": "plant", "rowLimit": "many"}).read(t, "setup", &plan)
	require.Contains(t, plan.Steps[0].Where, "database plant.")
	require.Contains(t, plan.Steps[0].Notes[1], "These steps are for a new table")
	require.Contains(t, plan.Steps[1].Entries, setup.Entry{Label: "Database Name", Value: "plant"})
	require.Equal(t, http.StatusBadRequest, open(t, public, map[string]any{"database": "plant", "rowLimit": []int{1}}).get(t.Context(), t, "setup", nil).status)

	database := newDatabase(t)
	s := open(t, database, map[string]any{"table": "my_events"})
	s.read(t, "setup", &plan)
	require.NoError(t, database.Define(t.Context(), plan.Steps[0].Entries[0].Value))
	s.requireHealth(t, backend.HealthStatusOk, "Default table my_events")
}

func TestTheChecklistBlamesAScopeThatMatchesNothing(t *testing.T) {
	checks := open(t, public, map[string]any{"scope": filters("user", "=", "nobody")}).requireChecklist(t, done, done, wrong, waiting, waiting, optional)
	require.Contains(t, checks[2].Text, "scope matches none")
}

func TestRowsWithoutAnEventAreFoundAndTheFixIsNamed(t *testing.T) {
	unnamed := func(offset time.Duration) testdb.Row {
		return testdb.Row{testdb.Time: at(offset), "clientid": "a", "username": "tenant", "reason": "queue_full"}
	}
	table := recording.RecommendedTable(unnamed(time.Second), unnamed(2*time.Second))
	database := newDatabase(t, table)
	const fix = `"recommended_events,event="`
	for _, settings := range []map[string]any{nil, {"scope": filters("username", "=", "tenant")}} {
		s := open(t, database, settings)
		s.requireHealth(t, backend.HealthStatusOk, "rows whose event is NULL", fix)
		require.Contains(t, s.requireChecklist(t, done, done, done, wrong, waiting, optional)[3].Text, fix)
		for _, q := range []query{list("pipeline"), total("pipeline"), total("drops")} {
			got := s.ask(t, q)
			require.Contains(t, got.codes(), "unknownEvents", q)
			require.Contains(t, got.noticeText(), "2 rows in this range whose event is NULL", q)
			require.Contains(t, got.noticeText(), fix, q)
		}
		require.Equal(t, map[string]any{"(none)": 2.0}, s.ask(t, total("events", "event")).totals())
	}

	open(t, database, map[string]any{"scope": filters("event", "=", connected)}).requireChecklist(t, done, done, wrong, wrong, waiting, optional)

	table.Rows = []testdb.Row{row(at(20*time.Minute), connected)}
	require.NoError(t, database.Insert(t.Context(), table))
	require.Contains(t, open(t, database, nil).requireChecklist(t, done, done, done, waiting, done, optional)[3].Text, "event is NULL")
	require.NotContains(t, open(t, public, nil).health(t).Message, "NULL")
}

func TestTheDownloadedRulesAreForTheCallersOrganisation(t *testing.T) {
	request := &backend.CallResourceRequest{Method: http.MethodGet, Path: "setup/alert-rules", URL: "setup/alert-rules"}
	request.PluginContext.OrgID = 3 //nolint:staticcheck // Grafana sends it.
	var file []byte
	require.NoError(t, open(t, public, nil).CallResource(t.Context(), request, backend.CallResourceResponseSenderFunc(func(response *backend.CallResourceResponse) error {
		file = append(file, response.Body...)
		return nil
	})))
	require.Contains(t, string(file), "- orgId: 3\n")
}
