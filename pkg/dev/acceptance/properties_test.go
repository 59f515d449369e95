package acceptance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

func propertyCases() []where {
	return []where{
		{"client.username", "=", []string{"backend"}},
		{"subscriber.username", "!=", []string{"backend"}},
		{"publisher.username", "prefix", []string{"dev"}},
		{"client.node", "contains", []string{"@"}},
		{"client.attr.site", "=", []string{`東京 "A"`}},
		{"publisher.attr.model", "!~", []string{"tx-.*"}},
		{"client.ip", "cidr", []string{"203.0.113.0/26", "2001:db8::/32"}},
		{"publisher.ip", "=~", []string{`127\..*`}},
		{"client.subnet", "=", []string{"2001:db8::/64", "203.0.113.0/24"}},
		{"client.sockname", "cidr", []string{"192.0.2.0/24"}},
		{"subscriber.proto_ver", ">=", []string{"5"}},
		{"client.keepalive", "<", []string{"60"}},
		{"publisher.keepalive", "=~", []string{"6."}},
		{"subscriber.clean_start", "=", []string{"false"}},
	}
}

func TestPropertiesAgreeWithTheModelOnEveryTable(t *testing.T) {
	queries := []query{
		total("drops", "subscriber.username", "publisher.ip", "client.keepalive").of("ratio"), total("publishes", "publisher.username").of("perClient"),
		total("ackRatio", "subscriber.proto_ver", "publisher.attr.site").of("deliveryRatio"), total("loginFailures", "client.subnet").of("ratio"),
		total("denials", "subscriber.ip").of("count"),
		{QueryType: "values", Field: "client.keepalive"},
		{QueryType: "values", Field: "publisher.attr.model"},
		{QueryType: "events", View: "series", Measure: "distinct", Field: "client.ip"},
		{QueryType: "latency", View: "series", Measure: "p95", Stage: "total", GroupBy: []string{"subscriber.clean_start"}},
		{QueryType: "events", View: "series", Measure: "count", GroupBy: []string{"client.attr.site"}, Limit: 1},
	}
	for _, w := range propertyCases() {
		require.True(t, slices.ContainsFunc(model{facts: factsOf(recorded.Recommended)}.withProperties(list("events").where(w.Field, w.Op, w.Values...).withDefaults()).facts, w.keeps), w)
		for _, q := range []query{total("events", "event").of("count"), total("drops").of("ratio"), total("ackRatio").of("deliveries"), {QueryType: "events", View: "rows", Limit: 20}, list("trace")} {
			queries = append(queries, q.where(w.Field, w.Op, w.Values...))
		}
	}
	for _, table := range sweptTables() {
		t.Run(table.Name, func(t *testing.T) {
			t.Parallel()
			m := model{facts: factsOf(table), now: time.Now()}
			s, substantial := open(t, newDatabase(t, table), map[string]any{"payloadLength": shownPayload}), 0
			for i, q := range queries {
				if i%2 == 1 && q.QueryType != "trace" {
					// The range cuts through scenarios, and begins after the first connects.
					q = q.between(at(12*time.Second+321*time.Millisecond), at(113*time.Second+777*time.Millisecond))
				}
				if compare(t, s, m, q) {
					substantial++
				}
			}
			if slices.ContainsFunc(m.facts, func(f fact) bool { return f.is(connected) }) {
				require.Greater(t, substantial, len(queries)/3)
			}
		})
	}
}

// historyWithProperties has connects of publishers too, some of them in one millisecond, and text that a device might choose.
func (d dice) historyWithProperties() []testdb.Row {
	rows := d.history()
	for port := range 30 {
		rows = append(rows, row(at(0)+d.tick(15)*20, connected, "clientid", d.pick("p0", "p1"), "peername", fmt.Sprintf("10.0.1.%d:%d", d.IntN(12), port)))
	}
	for _, one := range rows {
		if one["event"] != connected {
			continue
		}
		attributes, _ := json.Marshal(map[string]string{d.pick("fw", "fw", "fw", "other"): d.pick("1.0", "2.0", "2.0 %20", "", `"é" \`)})
		if one["client_attrs"], one["keepalive"] = string(attributes), int64(d.IntN(3)*30); d.IntN(4) > 0 {
			one["username"] = d.pick("", "a b", "a%20b", "=", "%25 ")
		}
	}
	return rows
}

func propertyQuestions() []query {
	return []query{
		total("drops", "subscriber.attr.fw").of("count"), total("drops", "publisher.username", "client.ip").of("ratio"), total("denials", "client.username").of("perClient"),
		total("ackRatio", "subscriber.attr.fw", "publisher.keepalive").of("deliveryRatio"), total("ackRatio", "subscriber").of("unacked").where("publisher.keepalive", "!=", "30"),
		total("latency", "publisher.attr.fw").of("p50"), total("loginFailures").of("ratio").where("client.keepalive", "<=", "30"),
		{QueryType: "drops", View: "series", Measure: "count", GroupBy: []string{"publisher.ip"}, Limit: 1},
		{QueryType: "ackRatio", View: "series", Measure: "ratio", GroupBy: []string{"client.username"}},
		{QueryType: "events", View: "totals", Measure: "distinct", Field: "client.attr.fw"},
		{QueryType: "values", Field: "client.username"},
		list("ackRatio").where("subscriber.attr.fw", "!=", "1.0"), list("latency").where("publisher.ip", "cidr", "10.0.1.0/29"),
		list("trace").where("subscriber.keepalive", ">", "0"), list("trace").where("publisher.attr.fw", "!=", "2.0"),
	}
}

func TestPropertiesOfRandomHistoriesAgreeWithTheModel(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := roll(seed)
			table := recording.FullLinkTable(random.historyWithProperties()...)
			database, now := newDatabase(t, table), at(140*time.Second)
			m := model{facts: factsOf(table), now: time.UnixMilli(now)}
			for range 3 {
				s := openIn(t, database.Settings(map[string]any{"lateSeconds": 10}), clockAt(now, random.slicing()))
				from := at(0) + random.tick(78)
				for _, q := range propertyQuestions() {
					q.AckWindow, q.Lookback, q.step = 1+random.IntN(5), 1+random.IntN(40), 5*time.Second
					compare(t, s, m, q.between(from, from+500+random.tick(200)))
				}
			}
		})
	}
}

func TestAFilterOnAPropertyPicksSessionsByTheirOwnConnectAndClientsByTheirNewest(t *testing.T) {
	s, m := open(t, public, nil), model{facts: factsOf(recorded.FullLink)}
	known := m.logins()
	for _, w := range []where{{"username", "=", []string{"device"}}, {"clean_start", "=", []string{"false"}}} {
		var ids []string
		for id := range known {
			if w.keeps(known.newest(connected, id, "", recorded.To.UnixMilli())) {
				ids = append(ids, id)
			}
		}
		for _, q := range []query{list("sessions"), total("sessions", "clientid").of("availability"), list("clients"), total("clients", "state"), list("diagnose")} {
			same := q.where("clientid", "=", ids...)
			if q.QueryType == "sessions" {
				same = q.where(w.Field, w.Op, w.Values...)
			}
			want := s.ask(t, same).rows()
			require.NotEmpty(t, want, q)
			require.NotEqual(t, want, s.ask(t, q).rows(), q)
			require.Equal(t, want, s.ask(t, q.where("client."+w.Field, w.Op, w.Values...)).rows(), q)
			q.AdHoc = filters("client."+w.Field, w.Op, w.Values...)
			require.Equal(t, want, s.ask(t, q).rows(), q)
		}
	}
}

func TestDeliveriesByTheSubscribersPropertiesAgreeWithTheLedger(t *testing.T) {
	labels := map[string]string{}
	for _, entry := range recorded.Ledger {
		if id, isText := entry["clientid"].(string); isText && entry["op"] == "connect" && entry["connack"] == int64(0) {
			labels[id] = joinLabels([]string{fmt.Sprint(entry["username"]), fmt.Sprint(entry["clean_start"])})
		}
	}
	want, subscribers := map[string]any{}, []string{}
	for id, received := range ledger(op("receive")) {
		if slices.ContainsFunc([]string{"normal", "steady", "shared", "fanout", "queuefull", "redeliver"}, func(name string) bool { return strings.HasPrefix(id, name) }) {
			add(want, labels[id], received.(float64))
			subscribers = append(subscribers, id)
		}
	}
	require.Greater(t, len(want), 1)
	q := total("events", "subscriber.username", "subscriber.clean_start").where("event", "=", delivered).where("subscriber", "=", subscribers...)
	require.Equal(t, want, open(t, public, nil).ask(t, q).totals())
}

func connectWith(millis int64, id, firmware string, more ...any) testdb.Row {
	return row(millis, connected, append([]any{"clientid", id, "peername", "10.0.0.1:1", "client_attrs", `{"fw":"` + firmware + `"}`}, more...)...)
}

func lossTo(millis int64, id string, more ...any) testdb.Row {
	return row(millis, deliveryDropped, append([]any{"clientid", id, "reason", "queue_full", "topic", "t", "qos", 1}, more...)...)
}

func TestATraceFindsALineByThePropertyOfItsFirstRowBeforeTheRange(t *testing.T) {
	sent := second(-1800)
	message := []any{"clientid", "meter", "id", messageID(sent, 1), "topic", "t", "qos", 1}
	s := open(t, newDatabase(t, recording.FullLinkTable(
		connectWith(second(-hour), "meter", "1"), row(sent, delivered, message...),
		connectWith(second(10), "meter", "2"), row(second(11), delivered, message...), row(second(12), acked, message...),
	)), nil)
	traced := func(firmware string) []string {
		return s.ask(t, list("trace").where("subscriber.attr.fw", "=", firmware).between(second(0), second(100))).pick("subscriber", "sends", "outcome")
	}
	require.Equal(t, []string{"meter | 2 | acked"}, traced("1"))
	require.Empty(t, traced("2"))
}

func TestAPropertyIsThatOfTheRowsTimeAndRowsWithNoConnectAreCounted(t *testing.T) {
	s := open(t, newDatabase(t, recording.FullLinkTable(
		connectWith(second(-200*hour), "old", "1"), connectWith(second(10), "punctual", "1"), connectWith(second(10)+1, "late", "1"),
		connectWith(second(1), "upgraded", "1"), connectWith(second(100)-1, "upgraded", "2"), connectWith(second(100), "upgraded", "3"),
		connectWith(second(1), "bare", "1"), row(second(2), connected, "clientid", "bare", "peername", "10.0.0.1:2"),
		lossTo(second(10), "old"), lossTo(second(10), "punctual"), lossTo(second(10), "late"), lossTo(second(10), "upgraded"), lossTo(second(10), "bare"),
		lossTo(second(10), "stranger"), lossTo(second(11), "stranger"), check(10, "stranger", "deny"), check(11, "stranger", "allow"),
		row(second(10), messageDropped, "clientid", "rest", "reason", "no_subscribers"),
		row(second(12), authn, "clientid", "old", "reason_code", "not_authorized", "peername", "10.0.0.7:1", "client_attrs", `{"fw":"7"}`),
		row(second(12), connack, "clientid", "old", "reason_code", "not_authorized", "peername", "10.0.0.7:1"),
		row(second(13), connack, "clientid", "old", "reason_code", "banned"),
	)), nil)
	ask := func(q query) answer { return s.ask(t, q.between(second(0), second(100))) }
	require.Equal(t, map[string]any{"1": 3.0, "(none)": 5.0}, ask(total("drops", "subscriber.attr.fw")).totals())
	require.Equal(t, map[string]any{"1": 3.0, "2": 1.0, "(none)": 2.0}, ask(total("sessions", "client.attr.fw").of("online")).totals())
	require.Equal(t, map[string]any{"1 | online": 3.0, "2 | online": 1.0, "(none) | online": 2.0}, ask(total("clients", "client.attr.fw", "state")).totals())
	require.Equal(t, map[string]any{"10.0.0.7 | 7": 1.0, "(none) | (none)": 1.0}, ask(total("loginFailures", "client.ip", "client.attr.fw")).totals())

	// A client without the attribute has a connect, and a message that found nobody has no subscriber.
	for _, c := range []struct {
		query
		rows int
	}{
		{total("drops", "subscriber.attr.fw"), 3},
		{total("drops").where("client.attr.fw", "=", "2"), 4},
		{list("drops").where("client.attr.fw", "=", "2").where("clientid", "=", "stranger"), 2},
		{total("denials", "client.ip"), 1},
		{total("denials", "client.ip").of("ratio"), 2},
		{total("loginFailures", "client.ip"), 1},
		{list("clients").where("client.attr.fw", "=", "2").where("clientid", "=", "stranger"), 1},
		{list("sessions").where("client.attr.fw", "=", "2"), 1},
	} {
		got := ask(c.query)
		require.Contains(t, got.codes(), "noConnect", c.query)
		require.Contains(t, got.noticeText(), fmt.Sprintf(" (%d), the ", c.rows), c.query)
	}
	require.Empty(t, ask(total("drops", "client.attr.fw").where("clientid", "=", "old", "bare")).codes())
}

func TestConnectsOfOneMillisecondGiveTheirPropertiesTogether(t *testing.T) {
	rows := []testdb.Row{
		connectWith(second(1), "a", "1", "username", "z", "keepalive", 9), connectWith(second(1), "a", "2", "username", "B", "keepalive", 10),
		connectWith(second(1), "a", "0", "username", "a", "keepalive", 11), lossTo(second(2), "a"),
	}
	q := total("drops", "client.attr.fw", "client.username", "client.keepalive")
	got := open(t, newDatabase(t, recording.FullLinkTable(rows...)), nil).ask(t, q).totals()
	require.Contains(t, []map[string]any{{"1 | z | 9": 1.0}, {"2 | B | 10": 1.0}, {"0 | a | 11": 1.0}}, got)
	slices.Reverse(rows)
	require.Equal(t, got, open(t, newDatabase(t, recording.FullLinkTable(rows...)), nil).ask(t, q).totals())
}

func TestAScopeHidesConnectsAndCannotNameAProperty(t *testing.T) {
	database := newDatabase(t, recording.FullLinkTable(
		connectWith(second(1), "a", "ours", "username", "us"), connectWith(second(2), "a", "theirs", "username", "them"), connectWith(second(2), "p", "theirs", "username", "them"),
		lossTo(second(3), "a", "username", "us", "from_clientid", "p", "from_username", "them")))
	scoped := func(field, value string) source {
		return open(t, database, map[string]any{"scope": filters(field, "=", value)})
	}
	q := total("drops", "subscriber.attr.fw", "publisher.attr.fw")
	require.Equal(t, map[string]any{"ours | (none)": 1.0}, scoped("user", "us").ask(t, q).totals())
	require.Contains(t, scoped("topic", "t").ask(t, q).codes(), "notRecorded", "a connect has no topic")
	require.ErrorContains(t, scoped("client.attr.fw", "ours").send(t, total("drops").dataQuery(), nil).Error, "a scope cannot read the property client.attr.fw")
}

func TestAPropertyThatCannotBeReadSaysWhy(t *testing.T) {
	s := open(t, public, nil)
	s.ask(t, total("ackRatio", "subscriber.username").on(recorded.Audit)).requireNotRecorded("subscriber.username", connected)
	s.ask(t, total("drops", "client.attr.fw").on(recorded.Lifecycle)).requireNotRecorded("attr.fw", connected)

	adHoc := total("ackRatio").on(recorded.Audit)
	adHoc.AdHoc = filters("client.username", "=", "backend")
	require.Contains(t, s.ask(t, adHoc).codes(), "filterIgnored")
	require.Contains(t, s.ask(t, total("drops").where("client.ip", "=", "203.0.113.0/24")).noticeText(), "use the op cidr")
	require.Equal(t, s.ask(t, total("events", "client.attr.site").where("client.ip", "=", "2001:db8::7")).totals(),
		s.ask(t, total("events", " Client.ATTR.site").where("CLIENT.IP", "=", " 2001:DB8:0::7")).totals())

	for _, name := range []string{"client.topic", "client.clientid", "subscriber.attr.", "publisher.client.ip", "client."} {
		require.ErrorContains(t, s.send(t, total("drops", name).dataQuery(), nil).Error, "username, node, ip", name)
	}
	require.ErrorContains(t, s.send(t, list("sessions").where("publisher.ip", "=", "::1").dataQuery(), nil).Error, "cannot filter by publisher.ip")

	broken := open(t, newDatabase(t, recording.LifecycleTable(
		testdb.Row{testdb.Time: second(-5), "event_type": "client_connected", "clientid": "a", "peerhost": "10.0.0.1:1", "raw_event": `{"keepalive":`},
		testdb.Row{testdb.Time: second(5), "event_type": "client_disconnected", "clientid": "a", "raw_event": `{"reason":"normal"}`})), nil)
	require.Equal(t, []string{"unreadable"}, broken.ask(t, total("disconnects", "client.keepalive")).codes())
}

func TestTheCacheChangesNoProperty(t *testing.T) {
	rows := roll(5).historyWithProperties()
	from, to := stretched(rows)
	table := recording.FullLinkTable(rows...)
	database, now := newDatabase(t, table), to+timegrid.Hour
	db, m := connectTo(t, database.Config()), model{facts: factsOf(table), now: time.UnixMilli(now)}
	off, warm := asker(t, db, cached(0, &now)), asker(t, db, cached(64<<20, &now))
	start, served := timegrid.RoundUp(from, timegrid.Hour)+timegrid.Hour, 0
	for _, q := range propertyQuestions() {
		q.AckWindow, q.Lookback, q.step = 240, 1800, 15*time.Minute
		for _, end := range []int64{start + 3*timegrid.Hour, start + 6*timegrid.Hour - 1, start + 3*timegrid.Hour, start + 6*timegrid.Hour - 1} {
			got := warm(q.between(start, end))
			require.Equal(t, off(q.between(start, end)).content(), got.content(), q)
			if got.fromCache() {
				served++
			}
		}
		moving := q.between(start, start+4*timegrid.Hour+1234)
		require.Equal(t, off(moving).content(), warm(moving).content(), q)
	}
	require.Greater(t, served, 15)

	// A connect that arrives hours late changes the label of the rows after it, and of none before.
	q := total("drops", "client.attr.fw").of("count").between(start, timegrid.RoundDown(to, timegrid.Hour)-timegrid.Hour)
	want, _ := m.withProperties(q).totals(q)
	require.Equal(t, want, warm(q).totalLines())
	drops := model{facts: m.only(func(f fact) bool { return f.is(deliveryDropped) && q.covers(f) })}.inOrder()
	middle := drops[len(drops)/2]
	late := recording.FullLinkTable(connectWith(middle.millis(), middle["clientid"], "new", "peername", "10.0.0.9:1"))
	require.NoError(t, database.Insert(t.Context(), late))
	m.facts, now = append(m.facts, factsOf(late)...), now+2*timegrid.Minute
	want, _ = m.withProperties(q).totals(q)
	require.Equal(t, want, warm(q).totalLines())
	require.Contains(t, warm(q).totals(), "new")
}

func TestOnlyAQueryWithAPropertyReadsTheFleetsHistory(t *testing.T) {
	const memory = "the plugin's memory"
	s := open(t, public, nil)
	for _, question := range []string{"publishes", "ackRatio"} {
		require.NotContains(t, s.ask(t, total(question, "publisher")).sql(), memory)
		require.Contains(t, s.ask(t, total(question, "publisher.username")).sql(), memory)
	}
}

func TestEditAsSQLIsNotOfferedForAQueryWithAProperty(t *testing.T) {
	s := source{plugin.New(public.Settings(map[string]any{"allowRawSql": true}), plugin.Production)}
	t.Cleanup(s.Dispose)
	for _, q := range []query{
		total("events", "client.attr.site"), total("ackRatio", "subscriber.keepalive").of("deliveryRatio"),
		total("drops").where("publisher.username", "=", "device"), list("drops").where("publisher.username", "=", "device"),
		{QueryType: "events", View: "totals", Measure: "distinct", Field: "client.ip"},
		total("events", "attr.site"),
	} {
		q.Purpose = "editAsSql"
		require.Equal(t, len(q.properties()) > 0, s.ask(t, q).custom().SQL == "", q)
	}
}

func TestASubscriberWithNoConnectIsCounted(t *testing.T) {
	s := madeUp(t, connectWith(second(-25*hour), "a", "1"), row(second(-2*hour), subscribed, "clientid", "a", "topic", "cmd/#", "qos", 1),
		row(second(-72*hour), subscribed, "clientid", "older", "topic", "cmd/+", "qos", 1),
		row(second(10), publish, "clientid", "p", "id", messageID(second(10), 1), "topic", "cmd/1", "qos", 1), laterDelivery())
	require.Equal(t, 2.0, s.ask(t, total("subscriptions")).value())
	held, traced := s.ask(t, list("subscriptions").where("client.attr.fw", "=", "1")), s.ask(t, expecting().where("subscriber.attr.fw", "=", "1"))
	require.Equal(t, []string{"a"}, held.column("clientid"))
	require.Contains(t, held.noticeText(), "For some subscriptions (1)")
	require.Equal(t, []string{"a | notSent"}, traced.pick("subscriber", "outcome"))
	require.Contains(t, traced.noticeText(), "For some subscribers (1)")
}

func TestADisconnectIsNeverChargedToTheConnectThatFollowedIt(t *testing.T) {
	s := madeUp(t,
		connectWith(second(-hour), "known", "2.0"), connectWith(second(-1), "known", "1.4", "peername", "10.0.0.1:2"), disconnect(1, "known", "10.0.0.1:1", "tcp_closed"),
		// The connects of these two connections are not in the table.
		connectWith(second(-1), "dated", "1.4", "peername", "10.0.0.1:2"), disconnect(1, "dated", "10.0.0.1:1", "tcp_closed", "connected_at", second(-9*hour)),
		connectWith(second(-hour/2), "undated", "1.4", "peername", "10.0.0.1:2"), disconnect(1, "undated", "10.0.0.1:1", "tcp_closed"))
	got := s.ask(t, total("disconnects", "clientid", "client.attr.fw"))
	require.Equal(t, map[string]any{"known | 2.0": 1.0, "dated | (none)": 1.0, "undated | (none)": 1.0}, got.totals())
	require.Contains(t, got.noticeText(), "For some rows (2)")
	require.Empty(t, s.ask(t, list("disconnects").where("client.attr.fw", "=", "1.4")).rows())
}

func TestAnAttributeCalledNAMEIsOneLikeAnyOther(t *testing.T) {
	s := madeUp(t, connectWith(second(1), "a", "", "client_attrs", `{"NAME":"pump","fw":"1"}`), lossTo(second(2), "a"), disconnect(3, "b", "10.0.0.2:1", "normal"))
	for _, q := range []query{total("drops", "client.attr.NAME"), total("sessions", "attr.NAME")} {
		require.Equal(t, map[string]any{"pump": 1.0}, s.ask(t, q).totals(), q)
	}
}

func TestFindingsAreCountedByTheirClientsNewestConnect(t *testing.T) {
	got := madeUp(t,
		connectWith(second(1), "a", "1"), check(2, "a", "deny"), lossTo(second(2), "a"), connectWith(second(3), "a", "2"), connectWith(second(hour/2), "a", "3"),
		connectWith(second(-72*hour), "b", "1"), check(2, "b", "deny"), connectWith(second(1), "healthy", "1"), check(2, "stranger", "deny"),
	).ask(t, total("diagnose", "client.attr.fw", "finding"))
	require.Equal(t, map[string]any{"2 | denied": 1.0, "2 | queueOverflow": 1.0, "1 | denied": 1.0, "(none) | denied": 1.0}, got.totals())
	require.Contains(t, got.noticeText(), "For some findings (1)")
}
