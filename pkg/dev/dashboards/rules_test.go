package dashboards_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

func TestTheRulesAreFitForProvisioning(t *testing.T) {
	var provisioned struct{ Datasources []struct{ UID string } }
	require.NoError(t, yaml.Unmarshal(projectFile(t, "provisioning/datasources/emqx-audit.yaml"), &provisioned))
	boards, uids := shipped(t), map[string]bool{}
	for _, r := range shippedRules(t) {
		uids[r.UID] = true
		require.Regexp(t, `^[\w-]{1,40}$`, r.UID)
		require.NotContains(t, fmt.Sprint(r.Title, r.Labels), "$", "Grafana would read it as an environment variable")
		require.NotEmpty(t, r.Annotations["description"])
		panels := boards[r.DashboardUID].Panels
		require.NotEmpty(t, panels[slices.IndexFunc(panels, func(p panel) bool { return p.ID == r.PanelID })].Targets)
		require.Contains(t, r.Annotations["dashboard_url"], "d/"+r.DashboardUID+"?")

		condition := r.Data[len(r.Data)-1]
		require.Equal(t, []any{r.Condition, "__expr__", "math"}, []any{condition.RefID, condition.DatasourceUID, condition.Model["type"]})
		for _, step := range r.Data[:len(r.Data)-1] {
			require.Equal(t, provisioned.Datasources[0].UID, step.DatasourceUID)
			require.Greater(t, step.Range.From, step.Range.To)
			if step.Model["measure"] == "ratio" {
				require.NotZero(t, step.Model["minSamples"], r.Title)
			}
		}
	}
	require.Len(t, uids, 22)
}

// episode is some minutes in the life of a fleet. Each is long enough for its alert to fire and to end.
type episode struct {
	name    string
	minutes int
	// incident happens at the start.
	incident func(*traffic)
	// silent devices do not publish. In an outage, no rows but the incident's are written.
	silent int
	outage bool
	// fires is the one alert that must fire, with a part of its summary and the variables of its link.
	fires, summary string
	link           map[string]string
}

func repeat(times int, each func(f *traffic, i int)) func(*traffic) {
	return func(f *traffic) {
		for i := range times {
			each(f, i)
		}
	}
}

// cutOff is the deliveries in flight to a busy consumer when the writer stops: their acks are never written.
var cutOff = repeat(40, func(f *traffic, _ int) { f.deliver(device(0), "sink", false) })

const awkwardID = "a&b=c #1/é"

var episodes = []episode{
	{name: "the first hour", minutes: 66, incident: (*traffic).warmUp},
	{
		name: "a full queue", minutes: 6, incident: repeat(5, func(f *traffic, _ int) { f.drop("delivery.dropped", "slow", "queue_full") }),
		fires: "Message loss clientid=slow, reason=queue_full", summary: "5 messages of slow", link: map[string]string{"client": "slow"},
	},
	{
		name: "a wrong topic", minutes: 6, incident: repeat(10, func(f *traffic, _ int) { f.check(awkwardID, "deny") }),
		fires: "Deny rate action=publish, clientid=" + awkwardID, summary: "denied 10 times", link: map[string]string{"client": awkwardID},
	},
	{
		name: "a wide ban", minutes: 6, incident: repeat(14, func(f *traffic, i int) { f.login(device(i), "10.0.1.1", "banned") }),
		fires: "Refused-login ratio reason=banned", summary: "70% of logins",
	},
	{
		name: "guessing, with too few attempts for a ratio", minutes: 6,
		incident: repeat(10, func(f *traffic, i int) { f.login(fmt.Sprint("x", i), "2001:db8::66", "not_authorized") }),
		fires:    "Password guessing from one address ip=2001:db8::66", summary: "10 logins", link: map[string]string{"address": "2001:db8::66"},
	},
	{
		name: "a stall that leaves the ack ratio above 90%", minutes: 6,
		incident: repeat(332, func(f *traffic, i int) { f.deliver(device(0), "busy", i < 300) }),
		fires:    "Stalled consumer subscriber=busy", summary: "busy left 32", link: map[string]string{"client": "busy"},
	},
	{name: "the consumer recovers", minutes: 2, incident: func(f *traffic) { f.deliver(device(0), "busy", true) }},
	{name: "a planned restart", minutes: 6, incident: repeat(fleetSize, func(f *traffic, i int) { f.leave(device(i), "10.0.2.1", "normal") })},
	{
		name: "a network fault", minutes: 5, incident: repeat(12, func(f *traffic, i int) { f.leave(device(i), "10.0.2.1", "keepalive_timeout") }),
		fires: "Mass disconnect node=emqx@a", summary: "12 clients",
	},
	{name: "the network returns", minutes: 1, incident: repeat(12, func(f *traffic, i int) { f.login(device(i), "10.0.2.1", "success") })},
	{
		name: "twins", minutes: 11,
		incident: repeat(4, func(f *traffic, i int) {
			if f.login("twin", fmt.Sprint("10.0.3.", i%2), "success"); i > 0 {
				f.leave("twin", fmt.Sprint("10.0.3.", 1-i%2), "takenover")
			}
		}),
		fires: "Duplicate client ids clientid=twin", summary: "twin", link: map[string]string{"client": "twin"},
	},
	{name: "a site goes dark", minutes: 10, silent: 15, fires: "Fleet gone quiet", summary: "fewer clients"},
	{name: "the site returns", minutes: 5},
	{name: "the writer stalls", minutes: 12, outage: true, incident: cutOff, fires: "Audit stale", summary: "no new row"},
	{name: "the writer returns", minutes: 6},
	{name: "an outage as long as the broker's buffer", minutes: 5, outage: true, incident: cutOff},
	{name: "the writer returns again", minutes: 6},
}

func (e episode) write(f *traffic, start time.Time) {
	if f.at = start.Add(time.Second); e.incident != nil {
		e.incident(f)
	}
	for i := 0; i < e.minutes && !e.outage; i++ {
		at := start.Add(time.Duration(i) * time.Minute)
		minute := int(at.Unix() / 60)
		f.report(at, minute, fleetSize-e.silent)
		f.grumble(at, minute)
	}
}

func TestEachRuleFiresInItsOwnIncidentOnly(t *testing.T) {
	// Whole hours keep each minute's part in the script the same on every run.
	starts := []time.Time{time.Now().Add(-5 * time.Hour).Truncate(time.Hour)}
	var fleet traffic
	for i, e := range episodes {
		e.write(&fleet, starts[i])
		starts = append(starts, starts[i].Add(time.Duration(e.minutes)*time.Minute))
	}
	database, err := server.CreateDatabase(t.Context(), "episodes", recording.FullLinkTable(fleet.rows...))
	require.NoError(t, err)

	boards := shipped(t)
	grafana := scheduler{source: open(t, database.Settings(nil)), rules: shippedRules(t)}
	for i, e := range episodes {
		held, fired := map[string]alert{}, map[string]alert{}
		for minute := 1; minute <= e.minutes; minute++ {
			if minute > 12 && minute < 58 {
				continue // The middle of the first hour is all alike.
			}
			holding, firing := grafana.tick(t, starts[i].Add(time.Duration(minute)*time.Minute))
			maps.Copy(held, holding)
			maps.Copy(fired, firing)
		}
		require.Equal(t, e.fires, strings.Join(slices.Collect(maps.Keys(fired)), "; "), e.name)
		if i == 0 || e.outage {
			delete(held, e.fires)
			require.Empty(t, held, "%s: no other condition may hold even once", e.name)
		}
		for _, raised := range fired {
			require.Contains(t, raised.summary, e.summary)
			parameters := follow(t, boards, raised.url)
			for name, value := range e.link {
				require.Equal(t, value, parameters.Get("var-"+name), e.name)
			}
		}
	}
}

func TestTheRulesNameTheRecordingsCulprits(t *testing.T) {
	for _, table := range []testdb.Table{recorded.FullLink, recorded.Lifecycle, recorded.Recommended} {
		grafana := scheduler{source: open(t, public.Settings(map[string]any{"table": table.Name})), rules: shippedRules(t)}
		holding, _ := grafana.tick(t, recorded.To)
		require.ElementsMatch(t, []string{
			"Message loss clientid=queuefull-sub, reason=queue_full", "Message loss clientid=slow-sub, reason=queue_full",
			"Message loss clientid=expired-sub, reason=expired", "Message loss clientid=qos0off-sub, reason=qos0_msg",
			"Deny rate action=publish, clientid=acl-pub", "Stalled consumer subscriber=noack-never",
			"Password guessing from one address ip=203.0.113.66",
			"Duplicate client ids clientid=takeover-twin", "Duplicate client ids clientid=discard-twin",
		}, slices.Collect(maps.Keys(holding)), table.Name)
	}
}

func TestWithoutRowsOnlyAuditStaleFires(t *testing.T) {
	empty, err := server.CreateDatabase(t.Context(), "empty", recording.FullLinkTable())
	require.NoError(t, err)
	for _, database := range []testdb.Database{empty, public} {
		// An hour after the recording, "fleet gone quiet" has a busy fleet to compare with.
		for _, later := range []time.Duration{11 * time.Minute, 61 * time.Minute} {
			// A table with no row at all gives errors, as a 0 would be wrong.
			grafana := scheduler{source: open(t, database.Settings(nil)), rules: shippedRules(t), mayFail: database.Name == empty.Name}
			holding, _ := grafana.tick(t, recorded.To.Add(later))
			require.Equal(t, []string{"Audit stale"}, slices.Collect(maps.Keys(holding)), database.Name)
		}
	}
}

func TestWithoutADatabaseOnlyAuditStaleFires(t *testing.T) {
	port, err := testdb.FreePort()
	require.NoError(t, err)
	tableless, err := server.CreateDatabase(t.Context(), "tableless")
	require.NoError(t, err)
	for _, s := range []*source{open(t, public.Settings(map[string]any{"host": fmt.Sprint(testdb.Host, ":", port)})), open(t, tableless.Settings(nil))} {
		for _, r := range shippedRules(t) {
			want := "error: KeepLast"
			if r.Title == "Audit stale" {
				want = "error: Alerting"
			}
			_, state := r.breaches(t, s)
			require.Equal(t, want, state, r.Title)
		}
	}
}

func TestWhichRulesALayoutOfMessagesCanFeed(t *testing.T) {
	for _, table := range []testdb.Table{recorded.Traces, recorded.Audit} {
		s := open(t, public.Settings(map[string]any{"table": table.Name}))
		s.now = recorded.To
		var working []string
		for _, r := range shippedRules(t) {
			if _, state := r.breaches(t, s); !strings.HasPrefix(state, "error") {
				working = append(working, r.Title)
			}
		}
		require.Equal(t, []string{"Stalled consumer", "Fleet gone quiet", "Audit stale", "Rule blind", "Unusually few publishes", "Client floods", "Slow delivery", "Missed reports"}, working, table.Name)
	}
}

func TestARuleThatCannotSeeTellsSomeone(t *testing.T) {
	f := traffic{at: recorded.To.Add(-time.Second)}
	f.warmUp()
	table := recording.FullLinkTable(f.rows...)
	table.Columns = slices.DeleteFunc(table.Columns, func(column testdb.Column) bool { return column.Name == "result" })
	database, err := server.CreateDatabase(t.Context(), "blind", table)
	require.NoError(t, err)
	grafana := scheduler{source: open(t, database.Settings(nil)), rules: shippedRules(t), mayFail: true}
	blindAt := func(minute int) (rules []string) {
		_, firing := grafana.tick(t, recorded.To.Add(time.Duration(minute)*time.Minute))
		return slices.DeleteFunc(slices.Collect(maps.Keys(firing)), func(name string) bool { return name == "Audit stale" })
	}
	require.Empty(t, blindAt(0))
	require.Empty(t, blindAt(1))
	require.ElementsMatch(t, []string{"Rule blind rule=Deny rate", "Rule blind rule=Unusual denials", "Rule blind rule=Unusually few publishes", "Rule blind rule=Client floods"}, blindAt(6))
	require.NoError(t, database.Exec(t.Context(), `ALTER TABLE emqx_full_link_events ADD COLUMN "result" VARCHAR`))
	f.rows = nil
	f.check("first", "allow")
	require.NoError(t, database.Insert(t.Context(), recording.FullLinkTable(f.rows...)))
	blindAt(7) // Some rules run after Rule blind.
	require.Empty(t, blindAt(8))
}

func TestMassDisconnectDividesByTheClientsOnline(t *testing.T) {
	now := time.Now().Add(-time.Hour).Truncate(time.Minute)
	for broken, holds := range map[int]bool{39: false, 40: true} {
		quiet := traffic{at: now.Add(-3 * time.Hour)}
		quiet.warmUp()
		for i := range 200 {
			quiet.login(fmt.Sprint(i), "10.0.0.1", "success")
		}
		quiet.at = now.Add(-time.Minute)
		for i := range broken {
			quiet.leave(fmt.Sprint(i), "10.0.0.1", "tcp_closed")
		}
		database, err := server.CreateDatabase(t.Context(), fmt.Sprint("quiet", broken), recording.FullLinkTable(quiet.rows...))
		require.NoError(t, err)
		grafana := scheduler{source: open(t, database.Settings(nil)), rules: shippedRules(t)}
		holding, _ := grafana.tick(t, now)
		_, held := holding["Mass disconnect node=emqx@a"]
		require.Equal(t, holds, held, broken)
	}
}

func TestTheTemplatesWorkOnceUnpaused(t *testing.T) {
	now := time.Now().Add(-time.Hour).Truncate(time.Minute)
	var f traffic
	for minute := -30; minute < 0; minute++ {
		f.at = now.Add(time.Duration(minute) * time.Minute)
		publish := func(client, topic string) {
			f.write("message.publish", client, f.message(client), testdb.Row{"topic": topic})
		}
		publish("backend", "cmd/steady/req")
		publish("backend", "cmd/stopped/req")
		if publish("steady", "cmd/steady/res"); minute < -4 {
			publish("stopped", "cmd/stopped/res")
		}
		f.login("steady", "10.0.0.1", "success")
		f.login("moved", fmt.Sprint("10.0.1.", min(-minute, 2)), "success")
	}
	database, err := server.CreateDatabase(t.Context(), "templates", recording.FullLinkTable(f.rows...))
	require.NoError(t, err)
	grafana := scheduler{source: open(t, database.Settings(nil)), rules: slices.DeleteFunc(shippedRules(t), func(r rule) bool { return !r.IsPaused })}
	for i := range grafana.rules {
		grafana.rules[i].IsPaused = false
	}
	holding, _ := grafana.tick(t, now)
	require.ElementsMatch(t, []string{"Missed reports clientid=stopped", "Login from a new address clientid=moved, ip=10.0.1.1", "Unanswered commands target=stopped"}, slices.Collect(maps.Keys(holding)))
	require.Contains(t, holding["Unanswered commands target=stopped"].summary, "4 commands to stopped")
}

func TestAnOutageOfTheAuditIsNotTakenForFewPublishes(t *testing.T) {
	start := time.Now().Add(-time.Hour).Truncate(time.Minute)
	var f traffic
	for day := -3; day <= 0; day++ {
		for second := -600; second < 1200; second++ {
			if f.at = start.Add(time.Duration(day*86_400+second) * time.Second); day < 0 || second < 0 || second >= 390 {
				f.check(device(0), "allow")
			}
		}
	}
	database, err := server.CreateDatabase(t.Context(), "outage", recording.FullLinkTable(f.rows...))
	require.NoError(t, err)
	grafana := scheduler{source: open(t, database.Settings(nil)), rules: slices.DeleteFunc(shippedRules(t), func(r rule) bool { return r.Title != "Unusually few publishes" })}
	held := 0
	for minute := range 20 {
		holding, firing := grafana.tick(t, start.Add(time.Duration(minute)*time.Minute))
		require.Empty(t, firing, minute)
		held += len(holding)
	}
	require.Positive(t, held, "the hole must be large enough to mislead")
}
