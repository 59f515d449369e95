package dashboards_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// The expected numbers are counted from the simulator's own events.
func TestTrafficAndAccessShowWhatTheSimulatedFleetDid(t *testing.T) {
	simulated := fleet.Daily{Seed: 7, Devices: 150, Publishes: 5, IsWhole: true}
	before := timegrid.Span{From: trialStart, To: trialStart + timegrid.Hour}
	now := before.Widened(-7*timegrid.Day, 7*timegrid.Day)
	events := simulated.Arrivals(now.From - 30*timegrid.Minute)
	// Nobody reconnects at this time of day.
	before, now = before.Widened(-3*timegrid.Hour, 3*timegrid.Hour), now.Widened(-3*timegrid.Hour, 3*timegrid.Hour)
	events = append(events, simulated.Arrivals(before.From-timegrid.Minute)...)
	for _, span := range []timegrid.Span{before, now} {
		simulated.Each(span, func(e fleet.Event) { events = append(events, e) })
	}
	database, err := server.CreateDatabase(t.Context(), "usage")
	require.NoError(t, err)
	require.NoError(t, fleet.LoadEvents(t.Context(), database, events, io.Discard))

	sums, plain, logins := map[string]map[string]float64{}, []string{}, map[string]int{}
	add := func(column, group string, amount int) {
		if sums[column] == nil {
			sums[column] = map[string]float64{}
		}
		sums[column][group] += float64(amount)
	}
	for _, e := range events {
		shape := "fleet/{clientid}/" + append(strings.Split(e.Topic, "/"), "", "", "")[2]
		if strings.HasSuffix(shape, "alarm") {
			shape += "/+"
		}
		switch {
		case e.Kind == event.Published && before.Holds(e.At):
			add("weekBefore", shape, 1)
		case e.Kind == event.Published:
			add("count", shape, 1)
			add("publishes.bytes", shape, e.Size)
			add("billed", e.User, e.Size)
		case e.Kind == event.Connected && e.At > before.To:
			add("connected", e.User, 3600)
			add("sessions.peak", e.User, 1)
			if logins[e.User]++; e.Listener == "" {
				plain = append(plain, e.Client)
			}
		}
	}
	boards, v := shipped(t), viewer{source: open(t, database.Settings(nil)), table: fleet.DailyTable.Table, during: &now}
	numbers := func(uid, title, label, column string) map[string]string {
		found, cells := map[string]string{}, v.cells(t, boards["emqx-audit-"+uid], title, column)
		for i, group := range v.cells(t, boards["emqx-audit-"+uid], title, label) {
			if cells[i] != "0" {
				found[group] = cells[i]
			}
		}
		return found
	}
	texts := func(of map[string]float64) map[string]string {
		written := map[string]string{}
		for group, number := range of {
			written[group] = fmt.Sprint(number)
		}
		return written
	}
	for _, column := range []string{"count", "weekBefore", "publishes.bytes"} {
		require.Equal(t, texts(sums[column]), numbers("traffic", "By ${by:text}", "topic_shape", column), column)
	}
	require.Equal(t, map[string]string{"fleet/{clientid}/telemetry": "1", "fleet/{clientid}/log": "1", "fleet/{clientid}/alarm/+": "2"},
		numbers("traffic", "By ${by:text}", "topic_shape", "publishes.fanOut"))
	for column, sum := range map[string]string{"connected": "connected", "sessions.peak": "sessions.peak", "publishes.bytes": "billed"} {
		require.Equal(t, texts(sums[sum]), numbers("traffic", "Usage by ${clients_by:text}", "username", column), column)
	}

	access, shared := boards["emqx-audit-access"], map[string]string{}
	for user, clients := range logins {
		if clients > 5 {
			shared[user] = fmt.Sprint(clients)
		}
	}
	require.Less(t, len(shared), len(logins))
	require.Equal(t, shared, numbers("access", "Logins shared by devices", "client.username", "count"))
	require.ElementsMatch(t, plain, v.cells(t, access, "Still on plain MQTT", "clientid"))
	require.Equal(t, fmt.Sprint(len(plain)), numbers("access", "Clients by listener", "client.sockname", "count")["10.0.0.1:1883"])
	require.Equal(t, []string{"+/+/alarm/#", "fleet/#"}, slices.Sorted(slices.Values(v.cells(t, access, "Wide subscriptions", "topic"))))
	v.during, v.typed = &timegrid.Span{From: now.From - 4*timegrid.Hour, To: now.From - 3*timegrid.Hour}, map[string]string{"show": "client.attr.fw"}
	require.Equal(t, shared, numbers("access", "Logins used from many addresses", "username", "distinct"))
	require.Equal(t, []string{"1.9.0"}, slices.Compact(v.cells(t, access, "Still on plain MQTT", "client.attr.fw")))
}
