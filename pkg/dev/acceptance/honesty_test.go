package acceptance

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

func TestNotRecordedIsNotZero(t *testing.T) {
	s := open(t, public, nil)
	for mention, q := range map[string]query{
		"delivery.dropped": total("drops").on(recorded.Audit),
		"full-link":        {QueryType: "drops", Table: recorded.Traces.Name},
		"ip":               total("denials", "ip").on(recorded.Lifecycle),
		"attr.site":        total("drops").where("attr.site", "!=", "hq"),
		"client.ping":      total("events").where("event", "=", "client.ping"),
		`"#"`:              total("events").on(recorded.FullLink).where("event", "=", publish),
		"proto_ver":        total("disconnects", "proto_ver").on(recorded.FullLink),
		"username":         {QueryType: "values", Field: "username", Table: recorded.Audit.Name},
		"message.dropped":  {QueryType: "events", View: "logs", Table: recorded.Audit.Name, Filters: filters("event", "prefix", "message.dro")},
		publish:            total("publishes", "qos").on(recorded.Lifecycle),
	} {
		panel := s.ask(t, q)
		panel.requireNotRecorded(mention)

		alert := s.send(t, q.dataQuery(), map[string]string{"FromAlert": "true"})
		require.EqualError(t, alert.Error, panel.noticeText())
		require.Equal(t, backend.ErrorSourceDownstream, alert.ErrorSource)
	}
}

func TestPartlyRecordedAnswersWithANotice(t *testing.T) {
	s := open(t, public, nil)
	q := total("lifecycle", "event").on(recorded.Lifecycle).where("ip", "=", "203.0.113.66")
	got := s.ask(t, q)
	require.EqualError(t, s.askAsAlert(t, q).Error, got.noticeText())
	require.Equal(t, map[string]any{connack: 12.0}, got.totals())
	require.Equal(t, []string{"partlyRecorded"}, got.codes())
	require.Contains(t, got.noticeText(), authn)

	require.Contains(t, s.ask(t, total("events")).noticeText(), publish)
	for _, measure := range []string{"ratio", "perClient"} {
		byUser := total("drops", "publisher_username").of(measure).where("event", "=", messageDropped)
		require.Contains(t, s.ask(t, byUser.on(recorded.Lifecycle)).noticeText(), "denominator")
		require.Empty(t, s.ask(t, byUser.on(recorded.FullLink)).codes())
	}
	require.Empty(t, s.ask(t, total("drops", "reason")).codes())
	require.Empty(t, s.ask(t, total("loginFailures")).codes())
	require.NotContains(t, s.ask(t, query{QueryType: "events", Limit: 5000}.on(recorded.Lifecycle)).codes(), "unreadable")
}

func TestNoMatchingRows(t *testing.T) {
	s := open(t, public, nil)
	nobody := func(q query) answer { return s.ask(t, q.where("clientid", "=", "nobody")) }
	require.Equal(t, 0.0, nobody(total("drops")).value())
	require.Equal(t, 0.0, nobody(total("drops").of("rate")).value())
	require.Equal(t, 0.0, nobody(total("drops").of("distinctClients")).value())
	require.Nil(t, nobody(total("drops").of("ratio")).value())
	require.Nil(t, nobody(total("ackRatio")).value())
	require.True(t, nobody(total("drops", "reason")).empty())
	require.True(t, nobody(query{QueryType: "drops", GroupBy: []string{"reason"}}).empty())
	require.Subset(t, []any{0.0}, nobody(query{QueryType: "drops"}).seriesLines()[0].Numbers)
	require.Subset(t, []any{nil}, nobody(query{QueryType: "ackRatio"}).seriesLines()[0].Numbers)
	require.Empty(t, nobody(query{QueryType: "lifecycle"}).rows())
	require.Equal(t, []string{"unknownValue"}, nobody(total("drops")).codes())
	require.Empty(t, s.ask(t, total("drops").where("clientid", "=", "normal-sub")).codes())

	for _, table := range []testdb.Table{recorded.Audit, recorded.Traces} {
		require.Equal(t, []string{"chosenTopics", "unknownValue"}, nobody(total("ackRatio").on(table)).codes())
		require.Equal(t, []string{"chosenTopics", "unknownValue"}, nobody(query{QueryType: "publishes", View: "rows"}.on(table)).codes())
		require.Empty(t, s.ask(t, total("ackRatio").on(table)).codes())
	}
}

func TestTableChoice(t *testing.T) {
	automatic := open(t, public, nil)
	require.Equal(t, recorded.FullLink.Name, automatic.ask(t, total("drops")).custom().Table)
	require.Equal(t, recorded.FullLink.Name, automatic.ask(t, total("events")).custom().Table)
	require.Equal(t, recorded.Lifecycle.Name, automatic.ask(t, total("lifecycle", "proto_ver")).custom().Table)
	published := automatic.ask(t, total("publishes"))
	require.Equal(t, recorded.Traces.Name, published.custom().Table)
	require.Equal(t, []string{"chosenTopics"}, published.codes())

	set := open(t, public, map[string]any{"table": ` "MQTT_Audit_Logs" `})
	set.ask(t, total("drops")).requireNotRecorded(recorded.Audit.Name)
	require.Equal(t, recorded.Lifecycle.Name, set.ask(t, total("drops").on(recorded.Lifecycle)).custom().Table)

	first, second := recording.FullLinkTable(), recording.FullLinkTable()
	first.Name, second.Name = "a", "b"
	require.Equal(t, "a", open(t, newDatabase(t, second, first), nil).ask(t, total("drops")).custom().Table)
}

func TestPublishChecksStandInForPublishes(t *testing.T) {
	s := open(t, public, map[string]any{"table": recorded.FullLink.Name})
	got := s.ask(t, total("publishes").where("publisher", "=", "queuefull-pub").where("event", "=", publish))
	require.Equal(t, 23.0, got.value())
	require.Equal(t, []string{"substituted"}, got.codes())
	require.Equal(t, 0.0, s.ask(t, total("publishes").where("event", "!=", publish)).value())
}

func TestTheCatalogIsReadAgainBeforeAFailure(t *testing.T) {
	young := recording.FullLinkTable(row(at(0), messageDropped, "clientid", "a", "node", "n"))
	young.Columns = []testdb.Column{{Name: "event", Type: "STRING"}, {Name: "clientid", Type: "STRING"}, {Name: "node", Type: "STRING"}}
	database := newDatabase(t, young)
	s := open(t, database, nil)
	require.Equal(t, 1.0, s.ask(t, total("drops")).value())
	s.ask(t, total("drops", "reason")).requireNotRecorded("no column reason")
	s.ask(t, total("denials")).requireNotRecorded("result")
	require.Contains(t, s.ask(t, total("drops").where("client", "=", "b")).noticeText(), "holds no delivery.dropped events. It lacks a column that they need: reason, topic")

	require.NoError(t, database.Exec(t.Context(), `ALTER TABLE emqx_full_link_events ADD COLUMN "reason" VARCHAR`))
	require.Equal(t, map[string]any{"(none)": 1.0}, s.ask(t, total("drops", "reason")).totals())

	require.NoError(t, database.Create(t.Context(), recording.AuditTable()))
	require.Equal(t, 0.0, s.ask(t, total("publishes").on(recorded.Audit)).value())

	require.NoError(t, database.Exec(t.Context(), "DROP TABLE mqtt_audit_logs"))
	require.ErrorContains(t, s.send(t, total("publishes").on(recorded.Audit).dataQuery(), nil).Error, `unknown table "mqtt_audit_logs"`)
}

func TestAnOptionalEventIsRecordedFromItsFirstRow(t *testing.T) {
	database := newDatabase(t, recording.FullLinkTable(row(at(0), connected, "clientid", "a")))
	// On this clock, every search seems to be a slow one of a large table.
	var ticks atomic.Int64
	slowClock := plugin.Environment{Slicing: timegrid.DefaultPolicy, Now: func() time.Time { return recorded.To.Add(time.Duration(ticks.Add(1)) * time.Second) }}
	small, large := openIn(t, database.Settings(nil), clockAt(at(time.Hour), timegrid.DefaultPolicy)), openIn(t, database.Settings(nil), slowClock)
	pings := total("events").where("event", "=", "client.ping")
	later := pings.between(at(time.Minute), at(2*time.Minute))
	small.ask(t, later).requireNotRecorded()
	small.ask(t, total("events").where("event", "contains", "ping")).requireNotRecorded()
	large.ask(t, later).requireNotRecorded()

	require.NoError(t, database.Insert(t.Context(), recording.FullLinkTable(row(at(time.Second), "client.ping", "clientid", "a"))))
	require.Equal(t, 0.0, small.ask(t, later).value())
	require.Equal(t, 1.0, large.ask(t, pings).value())
	require.Equal(t, 0.0, large.ask(t, later).value())
	require.Equal(t, map[string]any{connected: 1.0}, small.ask(t, total("events", "event").where("event", "prefix", "client.")).totals())
}

func TestBrokenDetailsFailNoPanel(t *testing.T) {
	detail := func(name, details string) testdb.Row {
		return row(at(0), "", "event_type", name, "clientid", "sub", "topic", "a/b", "raw_event", details)
	}
	s := open(t, newDatabase(t, recording.LifecycleTable(
		detail("delivery_dropped", `{ "reason" : "queue_full", "qos": 1, "id": "1", "from_clientid": "\u003cp\u00e9\ud83d\ude80\n\"reason\":\"x\"\/\\" }`),
		detail("delivery_dropped", `{"reason":"queue_f`),
		detail("delivery_dropped", `not JSON`),
		detail("delivery_dropped", ``),
		detail("delivery_dropped", `{"reason":null,"qos":"one","from_clientid":"\ud800 \u0000 \q"}`),
		detail("delivery_dropped", `{"qos":99999999999999999999999,"from_clientid":"\u0000"}`),
		detail("client_check_authz_complete", `{"action":"publish","result":"den`),
		detail("message_delivered", `{`),
		detail("client_connack", `{"reason_code":`),
	)), nil)

	byReason := s.ask(t, total("drops", "reason", "class", "publisher", "qos"))
	require.Equal(t, map[string]any{
		"queue_full | loss | <pé🚀\n\"reason\":\"x\"/\\ | 1": 1.0,
		"(none) | (none) | (none) | (none)":                 5.0,
	}, byReason.totals())
	require.Equal(t, []string{"unreadable"}, byReason.codes())
	require.Contains(t, byReason.noticeText(), "(5)")
	require.Len(t, s.ask(t, query{QueryType: "events"}).rows(), 9)
	require.Equal(t, []string{"unreadable"}, s.ask(t, query{QueryType: "drops", View: "rows"}).codes())
	require.Contains(t, s.ask(t, total("drops", "qos").of("ratio")).noticeText(), "(6)")

	for _, question := range []string{"denials", "loginFailures"} {
		got := s.ask(t, total(question))
		require.Equal(t, 0.0, got.value())
		require.Equal(t, []string{"unreadable"}, got.codes())
	}
}

func TestPayloadsStayPrivate(t *testing.T) {
	private := open(t, public, nil)
	listed := private.ask(t, query{QueryType: "drops", View: "rows"})
	require.NotContains(t, listed.sql(), "payload")
	require.NotContains(t, listed.rows()[0], "payload")
	for _, q := range []query{total("drops", "payload"), total("drops").where("payload", "contains", "#"), {QueryType: "values", Field: "payload"}} {
		require.ErrorContains(t, private.send(t, q.dataQuery(), nil).Error, "payloadLength")
	}

	start := open(t, public, map[string]any{"payloadLength": "10"})
	slow := query{QueryType: "drops", View: "rows", Filters: filters("subscriber", "=", "slow-sub")}
	require.Subset(t, []string{`{"m":"slow`}, start.ask(t, slow).column("payload"))
	require.Equal(t, []string{"truncated"}, start.ask(t, query{QueryType: "drops", View: "rows"}).codes())
	require.Empty(t, start.ask(t, slow.where("payload", "contains", "slow#")).rows())
}
