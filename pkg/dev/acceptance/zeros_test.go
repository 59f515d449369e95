package acceptance

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestAZeroBeforeTheFirstRowSaysSo(t *testing.T) {
	empty, young := madeUp(t), madeUp(t, check(100, "a", "allow"), connect(100, "a", "10.0.0.1:1"), row(second(100), delivered, "clientid", "a", "qos", 0))
	for _, q := range []query{total("drops"), total("denials", "clientid"), list("disconnects"), list("diagnose"), list("clients"), {QueryType: "denials"}} {
		require.Contains(t, empty.ask(t, q).noticeText(), "has no row at all", q)
		require.Contains(t, young.ask(t, q.between(second(0), second(100))).codes(), "noRows", q)
		require.NotContains(t, young.ask(t, q.between(second(100), second(200))).codes(), "noRows", q)
	}
	// Here only some of the time lies before it.
	require.Empty(t, young.ask(t, total("drops")).codes())
	require.Equal(t, []string{"noRows"}, young.ask(t, query{QueryType: "drops"}).codes())
	require.Equal(t, []string{"noRows"}, young.ask(t, total("drops").of("rate")).codes())
}

func TestAZeroBesideUnknownEventNamesSaysSo(t *testing.T) {
	odd := row(second(50), "Disconnected", "clientid", "a")
	require.Equal(t, []string{"notRecorded", "unknownEvents"}, madeUp(t, check(0, "a", "deny"), odd).ask(t, total("disconnects")).codes())
	s := madeUp(t, check(0, "a", "deny"), connect(0, "a", "10.0.0.1:1"), odd)
	require.ErrorContains(t, s.askAsAlert(t, total("disconnects")).Error, `"Disconnected"`)
	zero := s.ask(t, total("disconnects"))
	require.Equal(t, []string{"unknownEvents"}, zero.codes())
	require.Contains(t, zero.noticeText(), `"Disconnected"`)
	require.Empty(t, s.ask(t, total("denials")).codes())
	require.Empty(t, s.ask(t, total("disconnects").between(second(0), second(50))).codes())
}

func TestValuesThatCannotMatchAreNamed(t *testing.T) {
	s := open(t, public, map[string]any{"table": recorded.FullLink.Name})
	for _, one := range []struct {
		query
		advice string
	}{
		{total("drops").where("topic", "=", "factory/#"), "use the op topic"},
		{total("drops").where("topic", "prefix", "factory/+/"), "use the op topic"},
		{total("drops").where("clientid", "=", "slow-*"), "Use prefix"},
		{total("disconnects").where("ip", "=", "203.0.113.0/24"), "use the op cidr"},
		{total("disconnects").where("ip", "=", "999.1.1.1"), "not an IP address"},
		{total("disconnects").where("ip", "=", "127.0.0.1:1883"), "peername"},
		{total("disconnects").where("peername", "=", "127.0.0.1"), "with its port"},
		{total("disconnects").where("subnet", "=", "203.0.0.0/16"), "/24 or a /64"},
		{total("drops").where("topic", "topic", "factory/*"), "+ for one level"},
		{total("drops").where("topic.2", "=", "slow/#"), "a level has no /"},
		{total("drops").where("clientid", "=", "${client}"), "dashboard variable"},
		{total("drops").where("clientid", "=", "slow-sub "), "Remove those around it"},
		{total("drops").where("qos", "=", "5"), "0, 1, 2"},
		{total("drops").where("qos", ">", "2"), "0, 1, 2"},
		{total("ackRatio").where("qos", "=", "0"), "one of 1, 2"},
		{total("events").where("keepalive", "=", "-1"), "not below 0"},
		{total("events").where("event", "=", "disconnect"), "write is client.disconnected"},
		{total("disconnects").where("event", "=", connected), "Ask events"},
		{total("drops").where("reason", "=", "queuefull"), "write is queue_full"},
		{total("drops").where("reason", "=", "expired", "queuefull"), "write is queue_full"},
		{total("disconnects").where("reason", "!=", "nromal"), "write is normal"},
		{total("disconnects").where("reason", "=", "queue_full"), "Ask drops"},
		{total("disconnects").where("class", "!=", "clena"), "clean"},
		{total("denials").where("result", "=", "allow"), "Ask events"},
		{list("sessions").where("reason", "=", "kiked"), "write is kicked"},
	} {
		got := s.ask(t, one.query)
		require.Contains(t, got.codes(), "unknownValue", one.query)
		require.Contains(t, got.noticeText(), one.advice, one.query)
	}

	odd := madeUp(t, disconnect(0, "a*", "10.0.0.1:1", "own_plugins_reason"), row(second(1), "session.subscribed", "clientid", "a*", "topic", "a/#"))
	for _, q := range []query{
		total("disconnects").where("reason", "=", "own_plugins_reason"), total("disconnects").where("reason", "=", " Kicked "), total("lifecycle").where("topic", "=", "a/#"),
		total("disconnects").where("clientid", "=", "a*"), total("disconnects").where("ip", "=", "10.0.0.2"), total("drops").where("qos", "<", "1.5"),
	} {
		require.NotContains(t, odd.ask(t, q).codes(), "unknownValue", q)
	}
}

func TestAScopeThatCutsMessagesSaysSo(t *testing.T) {
	message := func(offset float64, name, client, user string, more ...any) testdb.Row {
		return row(second(offset), name, append([]any{"clientid", client, "username", user, "id", messageID(second(1), 1), "topic", "t", "qos", 1}, more...)...)
	}
	fromAcme := []any{"from_clientid", "sensor", "from_username", "acme"}
	database := newDatabase(t, recording.FullLinkTable(
		message(1, publish, "sensor", "acme"), message(1.1, delivered, "sink", "backend", fromAcme...), message(1.2, acked, "sink", "backend", fromAcme...),
		message(1.1, deliveryDropped, "slow", "backend", append(fromAcme, "reason", "queue_full")...),
		row(second(2), deliveryDropped, "clientid", "slow", "username", "backend", "from_username", "other", "reason", "queue_full"),
	))
	scoped := func(field, value string) source {
		return open(t, database, map[string]any{"scope": filters(field, "=", value)})
	}
	oneEnd, bothEnds, nobody := scoped("username", "acme"), scoped("user", "acme"), scoped("user", "acne")
	for _, q := range []query{total("drops"), list("trace"), total("ackRatio")} {
		require.Contains(t, oneEnd.ask(t, q).codes(), "scoped", q)
		require.NotContains(t, bothEnds.ask(t, q).codes(), "scoped", q)
	}
	require.NotContains(t, oneEnd.ask(t, total("publishes")).codes(), "scoped")
	require.Equal(t, 1.0, bothEnds.ask(t, total("drops")).value())
	require.ElementsMatch(t, []string{"sink | acked", "slow | dropped"}, bothEnds.ask(t, list("trace")).pick("subscriber", "outcome"))

	for _, q := range []query{total("drops"), total("pipeline"), total("events").where("event", "=", publish)} {
		got := nobody.ask(t, q)
		require.Contains(t, got.noticeText(), "Check Scope", q)
		require.NotContains(t, got.noticeText(), "Check the broker", q)
	}
}

func TestARateDividesByTheTimeThatHasPassed(t *testing.T) {
	database := newDatabase(t, recording.FullLinkTable(check(0, "a", "deny"), check(61, "a", "deny"), check(62, "a", "deny")))
	start := timegrid.RoundDown(second(0), timegrid.Minute)
	now := second(70)
	s, rate := openIn(t, database.Settings(nil), clockAt(now, timegrid.DefaultPolicy)), total("denials").of("rate")
	require.Equal(t, 3.0/70, s.ask(t, rate.between(second(0), second(280))).value())
	require.Nil(t, s.ask(t, rate.between(second(100), second(200))).value())
	rate.View, rate.step = "series", time.Minute
	points, sum := s.ask(t, rate.between(start, start+4*timegrid.Minute)).seriesLines()[0].Numbers, 0.0
	for i, point := range points {
		if passed := min(now-start-int64(i)*timegrid.Minute, timegrid.Minute); passed > 0 {
			sum += point.(float64) * float64(passed) / 1000
		} else {
			require.Nil(t, point)
		}
	}
	require.InDelta(t, 3, sum, 1e-9)
}

func TestRowsThatTheBrokerHeldBackAreCounted(t *testing.T) {
	database, now := newDatabase(t, recording.FullLinkTable(check(-7200, "a", "deny"), check(0, "a", "deny"))), second(1800)
	ask, denials := asker(t, connectTo(t, database.Config()), cached(1<<20, &now)), total("denials").between(second(-7200), second(1800))
	require.Equal(t, 2.0, ask(denials).value())
	require.NoError(t, database.Insert(t.Context(), recording.FullLinkTable(check(0, "b", "deny"), check(600, "a", "deny"))))
	afterOutage := ask(denials)
	require.Equal(t, 4.0, afterOutage.value())
	require.True(t, afterOutage.fromCache())

	// One node's rows come late while the others' keep arriving.
	now += timegrid.Minute
	require.Equal(t, 4.0, ask(denials).value())
	require.NoError(t, database.Insert(t.Context(), recording.FullLinkTable(check(-600, "a", "deny"))))
	now += 2 * timegrid.Minute
	require.Equal(t, 5.0, ask(denials).value())
	now += timegrid.Minute
	require.True(t, ask(denials).fromCache(), "a recount that agrees drops nothing")
}

func TestNumbersAndFlagsInColumnsOfOtherTypes(t *testing.T) {
	table := recording.FullLinkTable(
		connect(0, "sn", "10.0.0.1:1", "proto_ver", "1.2"), connect(0, "mqtt", "10.0.0.2:1", "proto_ver", "5"),
		row(second(0), connack, "clientid", "sn", "reason_code", "accepted"),
		row(second(1), publish, "clientid", "mqtt", "retain", 1, "payload_size", 7), row(second(2), publish, "clientid", "mqtt", "retain", 0),
	)
	table.Columns = append(table.Columns, testdb.Column{Name: "proto_ver", Type: "STRING"}, testdb.Column{Name: "retain", Type: "BIGINT"}, testdb.Column{Name: "payload_size", Type: "BIGINT"})
	s := open(t, newDatabase(t, table), nil)
	require.Equal(t, map[string]any{"5": 1.0, "(none)": 1.0}, s.ask(t, total("events", "proto_ver").where("event", "=", connected)).totals())
	require.Equal(t, map[string]any{"true": 1.0, "false": 1.0}, s.ask(t, total("publishes", "retain")).totals())
	require.Equal(t, 0.0, s.ask(t, total("loginFailures")).value())
	size := s.ask(t, total("publishes").of("bytes"))
	require.Equal(t, 7.0, size.value())
	require.Contains(t, size.noticeText(), "(1) have no recorded size")
}

func TestBytesOfTheRestAddUpWhenTheDatabaseRanks(t *testing.T) {
	database := newDatabase(t, recording.RecommendedTable(times(30, func(i float64) []testdb.Row {
		return []testdb.Row{row(second(1), publish, "clientid", fmt.Sprint(i), "payload_size", int(i)+1)}
	})...))
	narrow := timegrid.DefaultPolicy
	narrow.MostRows = 10
	q := query{QueryType: "publishes", Measure: "bytes", GroupBy: []string{"clientid"}, Limit: 1, step: time.Hour}.between(second(1), second(2))
	got := openIn(t, database.Settings(nil), clockAt(at(time.Hour), narrow)).ask(t, q)
	require.Contains(t, got.sql(), "all_listed")
	require.Equal(t, []line{{"29", []any{30.0}}, {"(other)", []any{29.0 * 30 / 2}}}, got.seriesLines("clientid"))
}
