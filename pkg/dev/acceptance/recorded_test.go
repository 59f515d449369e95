package acceptance

import (
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/setup"
)

// selecting is the recording, as a rule that keeps only some rows would have written it.
func selecting(keeps func(testdb.Row) bool) testdb.Table {
	return recording.RecommendedTable(slices.DeleteFunc(slices.Clone(recorded.Recommended.Rows), func(r testdb.Row) bool { return !keeps(r) })...)
}

func isAny(r testdb.Row, events ...string) bool { return slices.Contains(events, r["event"].(string)) }

func (s source) askAsAlert(t *testing.T, q query) answer {
	return s.send(t, q.dataQuery(), map[string]string{"FromAlert": "true"})
}

func recordedEvents(a answer) []string {
	return pick(slices.DeleteFunc(a.rows(), func(f fact) bool { return f["recorded"] == "false" }), "event")
}

func TestARuleThatSelectsOnlyDrops(t *testing.T) {
	ask := askReport(t, "drops-only-rule-false-ratios")
	require.Equal(t, map[string]any{"loss": 5.0, "unrouted": 3.0}, ask(total("drops", "class")).totals())
	require.Empty(t, ask(total("drops")).codes())
	for _, q := range []query{
		total("drops").of("ratio").where("class", "=", "loss"), total("drops").of("perClient"), total("ackRatio").of("deliveryRatio"), total("ackRatio").of("deliveries"),
		total("disconnects"), total("sessions").of("uptime"), total("sessions"), list("clients"), total("denials"), total("loginFailures"), total("publishes"), list("subscriptions"), total("latency"),
	} {
		ask(q).requireNotRecorded()
	}
	require.Equal(t, slices.Repeat([]string{"dropped"}, 8), ask(list("trace")).column("outcome"))
	events := recordedEvents(ask(list("pipeline")))
	require.Subset(t, events, []string{messageDropped, deliveryDropped})
	for _, name := range []string{connected, disconnected, delivered, acked} {
		require.NotContains(t, events, name)
	}
}

func TestBadNewsThatNeverHappenedIsAPlainZero(t *testing.T) {
	table := selecting(func(r testdb.Row) bool {
		return !isAny(r, messageDropped, deliveryDropped, disconnected) && r["result"] != "deny" && (r["reason_code"] == nil || r["reason_code"] == "success")
	})
	s := open(t, newDatabase(t, table), nil)
	for _, q := range []query{
		total("drops"), total("drops").of("ratio"), total("disconnects"), total("denials"), total("denials").of("ratio"), total("loginFailures"), total("loginFailures").of("ratio"),
	} {
		got := s.askAsAlert(t, q).valid(q.String())
		require.Equal(t, 0.0, got.value(), q)
		require.Empty(t, got.codes(), q)
	}
}

func TestARatioNeedsBothOfItsParts(t *testing.T) {
	refusals := selecting(func(r testdb.Row) bool {
		return r["result"] != "allow" && r["reason_code"] != "success" && !isAny(r, publish, acked)
	})
	s, whole := open(t, newDatabase(t, refusals), nil), open(t, newDatabase(t, recorded.Recommended), nil)
	require.Equal(t, whole.ask(t, total("denials")).value(), s.ask(t, total("denials")).value())
	s.ask(t, total("denials").of("ratio")).requireNotRecorded("allowed check")
	s.ask(t, total("loginFailures").of("ratio")).requireNotRecorded("accepted login")
	s.ask(t, total("publishes")).requireNotRecorded()
	s.ask(t, total("ackRatio")).requireNotRecorded(acked)
	s.ask(t, list("trace")).requireNotRecorded(acked)
}

func TestAFleetAtQoSZeroNeedsNoAcks(t *testing.T) {
	table := selecting(func(r testdb.Row) bool { return !isAny(r, acked) && (!isAny(r, delivered) || r["qos"] == int64(0)) })
	s := open(t, newDatabase(t, table), nil)
	require.Equal(t, 0.0, s.ask(t, total("ackRatio").of("deliveries")).value())
	require.Contains(t, s.ask(t, list("trace")).column("outcome"), "sent")
}

func TestAScopeThatLeavesOutAnEventLeavesItUnrecorded(t *testing.T) {
	database := newDatabase(t, recorded.Recommended)
	for hidden, questions := range map[string][]query{
		disconnected: {total("subscriptions"), list("subscriptions"), list("sharedGroups"), total("sessions"), list("clients"), total("disconnects")},
		delivered:    {total("drops").of("ratio"), total("ackRatio")},
		acked:        {total("ackRatio"), list("trace")},
		connected:    {total("subscriptions"), total("sessions"), total("drops", "client.node")},
	} {
		s := open(t, database, map[string]any{"scope": filters("event", "!=", hidden)})
		for _, q := range questions {
			got := s.ask(t, q)
			require.True(t, got.empty(), q)
			require.Equal(t, []string{"notRecorded"}, got.codes(), q)
			require.Contains(t, got.noticeText(), hidden, q)
		}
	}
}

func TestATableOfTimeClientAndEvent(t *testing.T) {
	r := loadReport(t, "three-column-presence-refused")
	other := testdb.Table{Name: "app_events", TimeColumn: r.table.TimeColumn, Columns: r.table.Columns, Rows: []testdb.Row{row(r.from, "login", "clientid", "a")}}
	s := open(t, newDatabase(t, other, r.table), nil)
	ask := func(q query) answer { return s.ask(t, q.between(r.from, r.to)) }
	require.Equal(t, []string{"gone | offline", "oneshot | offline", "quick | online", "roamer | online", "steady | online"},
		ask(query{QueryType: "clients", SortBy: "clientid"}).pick("clientid", "state"))
	require.Equal(t, 4.0, ask(total("disconnects")).value())
	ask(total("disconnects", "reason")).requireNotRecorded("reason")
	ask(total("drops")).requireNotRecorded()
	require.ErrorContains(t, s.send(t, total("events").on(other).dataQuery(), nil).Error, "none of the layouts")

	r.table.Columns = r.table.Columns[1:]
	for _, one := range r.table.Rows {
		delete(one, "clientid")
	}
	s = open(t, newDatabase(t, r.table), nil)
	require.Equal(t, 4.0, ask(total("disconnects")).value())
	ask(list("clients")).requireNotRecorded("clientid")
}

func TestChosenTopicsAreNamedInAnswers(t *testing.T) {
	choices, err := setup.ParseChoices(url.Values{"topics": {"plant/+/temp, alarms/#"}})
	require.NoError(t, err)
	steps, err := choices.Steps(setup.Destination{})
	require.NoError(t, err)
	const named = `["plant/+/temp","alarms/#"]`
	require.Contains(t, steps[0].Entries[0].Value, `"recorded_topics" STRING`)
	require.Contains(t, steps[2].Entries[0].Value, "'"+named+"' AS recorded_topics\nFROM")
	require.Contains(t, steps[3].Entries[0].Value, ",recorded_topics=${recorded_topics} ${timestamp}")

	table := recording.RecommendedTable(
		row(at(time.Second), connected, "clientid", "a", "username", "u"),
		row(at(2*time.Second), delivered, "clientid", "a", "username", "u", "topic", "plant/1/temp", "qos", 0),
		row(at(3*time.Second), deliveryDropped, "clientid", "a", "username", "u", "topic", "plant/1/temp", "reason", "queue_full"))
	table.Columns = append(table.Columns, testdb.Column{Name: "recorded_topics", Type: "STRING"})
	for _, one := range table.Rows {
		one["recorded_topics"] = named
	}
	database := newDatabase(t, table)
	s, drops := open(t, database, nil), total("drops")
	for _, within := range []query{drops.where("topic", "=", "plant/1/temp"), drops.where("topic", "topic", "plant/+/temp", "alarms/+"), total("disconnects")} {
		require.Empty(t, s.askAsAlert(t, within).valid(within.String()).codes())
	}
	for _, apart := range []query{drops.where("topic", "=", "office/1"), drops.where("topic", "topic", "plant/+/door"), drops.where("topic", "prefix", "office/"), drops.where("topic.1", "=", "office")} {
		s.ask(t, apart).requireNotRecorded("plant/+/temp", "alarms/#")
	}
	all := s.askAsAlert(t, drops).valid("every topic")
	require.Equal(t, 1.0, all.value())
	require.Equal(t, []string{"chosenTopics"}, all.codes())
	require.Contains(t, all.noticeText(), "plant/+/temp")
	wider := drops.where("topic", "topic", "plant/#")
	require.Equal(t, 1.0, s.ask(t, wider).value())
	require.ErrorContains(t, s.askAsAlert(t, wider).Error, "plant/+/temp")

	scoped := open(t, database, map[string]any{"scope": filters("user", "=", "u")}).ask(t, drops)
	require.Contains(t, scoped.codes(), "chosenTopics")
	require.NotContains(t, scoped.noticeText(), "alarms")
}

func TestAnAlertGetsAnErrorWhereItsNumberMayBeWrong(t *testing.T) {
	rows := []testdb.Row{
		row(at(0), connected, "clientid", "known", "client_attrs", `{"site":"a"}`),
		row(at(time.Second), delivered, "clientid", "known", "qos", 0),
	}
	for i := range 170 {
		rows = append(rows, row(at(time.Duration(i)*time.Millisecond), deliveryDropped, "clientid", "older-than-the-table", "reason", "queue_full", "topic", fmt.Sprint("t/", i)))
	}
	s, drops := open(t, newDatabase(t, recording.RecommendedTable(rows...)), nil), total("drops")
	ignored := drops
	ignored.AdHoc = filters("keepalive", "=", "60")
	for code, q := range map[string]query{
		"noConnect":     drops.where("client.attr.site", "=", "a"),
		"unknownValue":  drops.where("topic", "=", "t/#"),
		"filterIgnored": ignored,
	} {
		shown := s.ask(t, q)
		require.Contains(t, shown.codes(), code)
		alert := s.askAsAlert(t, q)
		require.Error(t, alert.Error, code)
		require.Contains(t, shown.noticeText(), alert.Error.Error())
		require.True(t, alert.empty())
	}

	cut := total("drops", "topic")
	cut.Limit = 3
	for code, q := range map[string]query{"truncated": cut, "unknownValue": drops.where("clientid", "=", "absent"), "partlyRecorded": total("events")} {
		alert := s.askAsAlert(t, q).valid(code)
		require.Contains(t, alert.codes(), code)
		require.False(t, alert.empty())
	}
	require.True(t, s.askAsAlert(t, drops.between(at(-time.Hour), at(-time.Minute))).valid("before the first row").empty())
	require.ErrorContains(t, open(t, newDatabase(t, recording.RecommendedTable()), nil).askAsAlert(t, drops).Error, "no row at all")
}

func TestALongListOfAbsentClientsIsZero(t *testing.T) {
	ids := make([]string, 9000)
	for i := range ids {
		ids[i] = fmt.Sprint("absent-", i)
	}
	s := open(t, public, nil)
	for _, table := range []testdb.Table{recorded.FullLink, recorded.Lifecycle} {
		got := s.askAsAlert(t, total("disconnects").on(table).where("clientid", "=", ids...)).valid(table.Name)
		require.Equal(t, 0.0, got.value())
		require.Equal(t, []string{"unknownValue"}, got.codes())
	}
}

// laterConnect and laterDelivery show that a made-up table's rule selects those events, and lie after every range.
func laterConnect() testdb.Row { return connect(3000, "later", "10.9.9.9:1") }

func laterDelivery() testdb.Row {
	return row(second(3000), delivered, "clientid", "later", "id", "later", "topic", "later", "qos", 0)
}
