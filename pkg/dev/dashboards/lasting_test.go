package dashboards_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// Each trouble begins at once, lasts two days with few rows to show for it, and ends.
func TestAnAlertLastsAsLongAsItsTrouble(t *testing.T) {
	began := time.Now().Add(-60 * time.Hour).Truncate(time.Hour)
	ended := began.Add(48 * time.Hour)
	f := traffic{at: began.Add(-3 * time.Hour)}
	subscribe := func(client string) {
		f.write("client.connected", client, testdb.Row{"peername": "10.0.0.9:40000", "clean_start": true, "expiry_interval": int64(0)})
		f.write("session.subscribed", client, testdb.Row{"topic": "readings/#"})
	}
	subscribe("ingest")
	f.login("busy", "10.0.0.8", "success")
	for i := range fleetSize {
		f.login(device(i), "10.0.0.1", "success")
	}

	f.at = began
	f.leave("ingest", "10.0.0.9", "tcp_closed")
	for range 32 {
		f.deliver(device(0), "busy", false)
		f.write("message.dropped", device(0), f.message(device(0)), testdb.Row{"reason": "no_subscribers", "topic": "readings/1"})
	}
	const talking = 4
	for i := talking; i < fleetSize; i++ {
		f.leave(device(i), "10.0.0.1", "keepalive_timeout")
	}

	f.at = ended
	subscribe("ingest")
	f.deliver(device(0), "busy", true)
	for i := talking; i < fleetSize; i++ {
		f.login(device(i), "10.0.0.1", "success")
	}
	for at := began.Add(-170 * time.Minute); at.Before(ended.Add(10 * time.Minute)); at = at.Add(100 * time.Second) {
		f.at = at
		for i := range fleetSize {
			if i < talking || at.Before(began) || at.After(ended) {
				f.check(device(i), "allow")
			}
		}
		f.deliver(device(0), "sink", true)
	}
	database, err := server.CreateDatabase(t.Context(), "lasting", recording.FullLinkTable(f.rows...))
	require.NoError(t, err)

	rules := slices.DeleteFunc(shippedRules(t), func(r rule) bool { return r.Title == "Unusually few publishes" })
	holdingAt := func(now time.Time) []string {
		// A plugin that has just started must know as much.
		grafana := scheduler{source: open(t, database.Settings(nil)), rules: rules}
		holding, _ := grafana.tick(t, now)
		return slices.Collect(maps.Keys(holding))
	}
	require.Empty(t, holdingAt(began))
	for _, later := range []time.Duration{7 * time.Minute, 63 * time.Minute, 66 * time.Minute, 71 * time.Minute, 47 * time.Hour} {
		require.ElementsMatch(t, []string{"Subscriber lost clientid=ingest", "Stalled consumer subscriber=busy", "Mass disconnect node=emqx@a", "Fleet gone quiet"},
			holdingAt(began.Add(later)), later)
	}
	overview := shipped(t)["emqx-audit-overview"]
	lastHour := &timegrid.Span{From: ended.Add(-time.Hour).UnixMilli(), To: ended.UnixMilli()}
	top := viewer{source: open(t, database.Settings(nil)), table: recording.FullLinkTable(), during: lastHour}.see(t, overview, overview.Panels[0].Targets[0])
	named, _ := top[0].FieldByName("clientid")
	require.Equal(t, new("ingest"), named.At(0))
	require.Empty(t, holdingAt(ended.Add(3*time.Minute)))
}

func TestWorseOffendersDoNotEndAnAlert(t *testing.T) {
	const others = 100
	now := time.Now().Add(-time.Hour).Truncate(time.Minute)
	f := traffic{at: now.Add(-3 * time.Minute)}
	offend := func(client string, times int) {
		for range times {
			f.check(client, "deny")
			f.deliver(device(0), client, false)
		}
	}
	offend("first", 10)
	for i := range others {
		offend(fmt.Sprint("worse-", i), 11)
	}
	f.at = now.Add(-time.Second)
	f.deliver(device(0), "sink", true)
	database, err := server.CreateDatabase(t.Context(), "offenders", recording.FullLinkTable(f.rows...))
	require.NoError(t, err)
	rules := slices.DeleteFunc(shippedRules(t), func(r rule) bool { return r.Title != "Deny rate" && r.Title != "Stalled consumer" })
	holding, _ := (&scheduler{source: open(t, database.Settings(nil)), rules: rules}).tick(t, now)
	require.Len(t, holding, 2*(1+others))
	require.Contains(t, holding, "Stalled consumer subscriber=first")
}

func TestGuessesFromManyAddressesRaiseOneAlert(t *testing.T) {
	now := time.Now().Add(-time.Hour).Truncate(time.Minute)
	f := traffic{at: now.Add(-2 * time.Hour)}
	f.login("console", "10.0.0.1", "success")
	for i := range 90 {
		f.at = now.Add(time.Duration(i-90) * 30 * time.Second)
		f.write("client.connack", fmt.Sprint("x", i), testdb.Row{"peername": fmt.Sprint("203.0.113.", i, ":1"), "username": "admin", "reason_code": "bad_username_or_password"})
	}
	database, err := server.CreateDatabase(t.Context(), "guesses", recording.FullLinkTable(f.rows...))
	require.NoError(t, err)
	grafana := scheduler{source: open(t, database.Settings(nil)), rules: shippedRules(t), mayFail: true}
	holding, _ := grafana.tick(t, now)
	require.Contains(t, holding["Password guessing username=admin"].summary, "admin was guessed at 90 times")
}
