package acceptance

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func tallyOf(lines []string) map[string]any {
	counts := map[string]any{}
	for _, text := range lines {
		add(counts, text, 1)
	}
	return counts
}

// The expected lines are SCENARIOS' own account of what the clients sent, received and acknowledged.
func TestEachScenarioIsTracedAsTheClientsSawIt(t *testing.T) {
	s := open(t, public, nil)
	for publisher, want := range map[string]map[string]any{
		"normal-pub":     {"normal-sub | 1 | acked | ": 45.0, "normal-sub | 1 | sent | ": 20.0},
		"downgrade-pub":  {"downgrade-sub-qos0 | 1 | sent | ": 8.0, "downgrade-sub-qos1 | 1 | acked | ": 8.0},
		"overlap-pub":    {"overlap-sub | 2 | acked | ": 4.0},
		"redeliver-pub":  {"redeliver-sub | 3 | acked | ": 4.0},
		"retry-pub":      {"retry-sub | 3 | acked | ": 2.0},
		"redispatch-pub": {"redispatch-stuck | 1 | unacked | tcp_closed": 3.0, "redispatch-healthy | 1 | acked | ": 6.0},
		"noack-pub":      {"noack-never | 1 | unacked | normal": 12.0, "noack-half | 1 | unacked | normal": 5.0, "noack-half | 1 | acked | ": 5.0},
		"queuefull-pub":  {"queuefull-sub | 0 | dropped | queue_full": 18.0, "queuefull-sub | 1 | acked | ": 5.0},
		"slow-pub":       {"slow-sub | 0 | dropped | queue_full": 7.0, "slow-sub | 1 | acked | ": 9.0},
		"expired-pub":    {"expired-sub | 0 | dropped | expired": 7.0, "expired-sub | 1 | acked | ": 2.0},
		"qos0off-pub":    {"qos0off-sub | 0 | dropped | qos0_msg": 9.0, "qos0off-sub | 1 | acked | ": 2.0},
		"nolocal-self":   {"nolocal-self | 0 | dropped | no_local": 5.0, "nolocal-other | 1 | acked | ": 5.0},
		"nosubs-pub":     {" | 0 | dropped | no_subscribers": 27.0},
		"retained-pub":   {" | 0 | dropped | no_subscribers": 2.0, "retained-late-01 | 1 | acked | ": 1.0, "retained-late-02 | 1 | acked | ": 1.0},
		"acl-pub311":     {" | 0 | denied | ": 3.0},
		"will-crash":     {"will-watcher | 1 | acked | ": 1.0},
		"qos2limit-dup":  {"qos2limit-sub | 1 | acked | ": 1.0, " | 0 | dropped | packet_identifier_inuse": 1.0},
	} {
		for _, table := range []testdb.Table{recorded.FullLink, recorded.Lifecycle} {
			found := s.ask(t, list("trace").on(table).where("publisher", "=", publisher))
			require.Equal(t, want, tallyOf(found.pick("subscriber", "sends", "outcome", "reason")), "%s in %s", publisher, table.Name)
		}
	}

	// Messages that end with their session leave nothing but their publish rows.
	lost := list("trace").where("publisher", "=", "sessionend-pub").where("topic", "topic", "factory/#")
	withPublishes := s.ask(t, lost.on(recorded.Audit))
	require.Equal(t, map[string]any{"unknown": 8.0}, tallyOf(withPublishes.column("outcome")))
	require.Contains(t, withPublishes.codes(), "partlyRecorded")
	without := s.ask(t, lost.on(recorded.FullLink))
	require.Empty(t, without.rows())
	require.Contains(t, without.noticeText(), "ended with its session")
}

func TestAnUnackedDeliveryNamesTheCausesThatLeaveNoEvent(t *testing.T) {
	found := open(t, public, nil).ask(t, list("trace").where("subscriber", "=", "redispatch-stuck")).rows()
	require.Len(t, found, 3)
	for _, cause := range []string{"too large", "maximum packet size", "killed for overload", "disconnected"} {
		require.Contains(t, found[0]["meaning"], cause)
	}
	require.Greater(t, found[0].number("disconnected_at"), found[0].millis())
}

func TestADropLeadsToItsRowsAndOnToItsTrace(t *testing.T) {
	s := open(t, public, nil)
	worst := s.ask(t, total("drops", "subscriber").where("class", "=", "loss")).totalLines()[0]
	dropped := s.ask(t, list("drops").where("subscriber", "=", worst.Labels))
	require.Len(t, dropped.rows(), 18)

	follow := func(column string) answer {
		field, _ := dropped.Frames[0].FieldByName(column)
		require.NotEmpty(t, field.Config.DisplayNameFromDS)
		link := field.Config.Links[0].Internal
		require.Equal(t, public.Name, link.DatasourceUID)
		encoded, err := json.Marshal(link.Query)
		require.NoError(t, err)
		return s.send(t, rawQuery(strings.ReplaceAll(string(encoded), "${__value.raw}", dropped.rows()[0][column])), nil).valid(string(encoded))
	}
	require.Equal(t, []string{"queuefull-pub | queuefull-sub | dropped | queue_full"}, follow("msg_id").pick("publisher", "subscriber", "outcome", "reason"))
	require.Contains(t, strings.Join(follow("subscriber").column("body"), "\n"), "client.connected clientid=queuefull-sub")
}

func TestAnIDIsFoundOutsideTheRangeWithoutReadingTheTable(t *testing.T) {
	const hour = 3600.0
	made := second(-30 * hour)
	settled, late, queued := messageID(made, 1), messageID(made, 2), messageID(made, 3)
	event := func(offset float64, name, id, subscriber string) testdb.Row {
		return row(made+int64(offset*1000), name, "id", id, "clientid", subscriber, "from_clientid", "p", "qos", 1)
	}
	s := madeUp(t,
		event(0.01, delivered, settled, "a"), event(0.03, acked, settled, "a"), event(5*hour, delivered, settled, "b"), event(5*hour, acked, settled, "b"),
		event(0.01, delivered, late, "a"), event(2*hour, acked, late, "a"),
		event(30*hour+1, delivered, queued, "a"), event(30*hour+2, acked, queued, "a"),
	)
	byID := func(id string) query { return list("trace").where("msg_id", "=", id) }

	quick := s.ask(t, byID(` "`+strings.ToLower(settled)+`" `))
	require.Equal(t, []string{"a | acked | 20"}, quick.pick("subscriber", "outcome", "ack_ms"))
	require.Equal(t, []string{"partlySearched"}, quick.codes())
	require.Contains(t, quick.sql(), time.UnixMilli(made-60_000).UTC().Format(time.RFC3339), "the scan starts at the id's time")
	require.Equal(t, []string{"b", "a"}, s.ask(t, byID(settled).between(made+4*timegrid.Hour, made+6*timegrid.Hour)).column("subscriber"), "a short range is searched too")
	further := byID(settled)
	further.Follow = 6 * hour
	require.Equal(t, []string{"b", "a"}, s.ask(t, further).column("subscriber"))

	require.Equal(t, []string{"acked | 7199990"}, s.ask(t, byID(late)).pick("outcome", "ack_ms"), "a late ack counts here")
	require.Equal(t, []string{"acked"}, s.ask(t, byID(queued)).column("outcome"))
	aroundTheSend := list("trace").where("subscriber", "=", "a").between(made, made+1000)
	require.Equal(t, []string{late, settled}, s.ask(t, aroundTheSend.where("outcome", "=", "acked")).column("msg_id"))
	require.Empty(t, s.ask(t, aroundTheSend.where("outcome", "=", "unacked")).rows())

	for _, malformed := range []string{"xyz", settled[1:], settled + "0", strings.Replace(settled, "0", "G", 1)} {
		require.ErrorContains(t, s.send(t, byID(malformed).dataQuery(), nil).Error, "is not a message id")
	}
	require.Equal(t, []string{"unknownValue"}, s.ask(t, total("drops").where("msg_id", "=", "xyz")).codes())
}

func TestALimitKeepsTheNewestOfATrace(t *testing.T) {
	s := open(t, public, nil)
	all := s.ask(t, list("trace")).pick(traceColumns...)
	for _, limit := range []int{1, 7, 300} {
		cut := s.ask(t, query{QueryType: "trace", Limit: limit})
		require.Equal(t, all[:limit], cut.pick(traceColumns...))
		require.Contains(t, cut.codes(), "truncated")
	}
}

func TestSpans(t *testing.T) {
	id := messageID(second(1), 1)
	event := func(offset float64, name, subscriber string, more ...any) testdb.Row {
		return row(second(offset), name, append([]any{"id", id, "clientid", subscriber, "from_clientid", "p", "topic", "a/b", "qos", 1, "publish_received_at", second(1)}, more...)...)
	}
	s := madeUp(t, event(1.25, delivered, "quick"), event(1.5, acked, "quick"), event(3, deliveryDropped, "full", "reason", "queue_full"),
		event(2, deliveryDropped, "own", "reason", "no_local"), check(0.5, "p", "deny"))
	found := s.ask(t, query{QueryType: "trace", View: "trace"})
	require.EqualValues(t, "trace", found.Frames[0].Meta.PreferredVisualization)

	start := func(offset float64) string { return fmt.Sprint(float64(second(offset))) }
	require.Equal(t, []string{
		"p | publish a/b | " + start(1) + " | 2000 | 0", "quick | acked | " + start(1.25) + " | 250 | 0",
		"own | dropped | " + start(2) + " | 0 | 0", "full | dropped | " + start(3) + " | 0 | 2",
		"p | denied: publish t | " + start(0.5) + " | 0 | 2",
	}, found.pick("serviceName", "operationName", "startTime", "duration", "statusCode"))
	spans := found.rows()
	require.Equal(t, []string{id, id, id, id}, found.column("traceID")[:4])
	require.Equal(t, []string{"", spans[0]["spanID"], spans[0]["spanID"], spans[0]["spanID"], ""}, found.column("parentSpanID"))
	require.Len(t, tallyOf(found.column("spanID")), 5)
	require.NotContains(t, found.column("spanID"), "")
	require.Contains(t, spans[3]["tags"], `{"key":"reason","value":"queue_full"}`)
}

func TestEachStageOfLatency(t *testing.T) {
	table := recorded.Traces
	table.Rows = nil
	for n := 1; n <= 20; n++ {
		id, received := messageID(second(float64(n)), n), second(float64(n))
		table.Rows = append(table.Rows,
			row(received+1, publish, "msg_id", id, "pub_clientid", "p", "qos", 1, "emqx_received_at", received, "publish_at", received-int64(100*(n-2))),
			row(received+int64(n), delivered, "msg_id", id, "pub_clientid", "p", "sub_clientid", "s", "qos", 1))
		if n < 20 {
			table.Rows = append(table.Rows, row(received+int64(11*n), acked, "msg_id", id, "pub_clientid", "p", "sub_clientid", "s", "qos", 1))
		}
	}
	s := open(t, newDatabase(t, table, recording.LifecycleTable()), nil)
	for stage, want := range map[string]map[string]float64{
		"ack":    {"p50": 100, "p95": 190, "p99": 190, "max": 190, "avg": 100},
		"broker": {"p50": 10, "p95": 19, "p99": 20, "max": 20, "avg": 10.5},
		"total":  {"p50": 110, "p95": 209, "p99": 209, "max": 209, "avg": 110},
		"device": {"p50": 800, "p95": 1700, "p99": 1800, "max": 1800, "avg": 850},
	} {
		for measure, value := range want {
			found := s.ask(t, query{QueryType: "latency", View: "totals", Stage: stage, Measure: measure}.on(table))
			require.Equal(t, value, found.value(), "%s of %s", measure, stage)
			require.Equal(t, "ms", found.Frames[0].Fields[0].Config.Unit)
			require.Equal(t, map[string][]string{"ack": {"unmeasured"}, "broker": {"partlyRecorded"}, "total": {"partlyRecorded", "unmeasured"}, "device": {"clockSkew"}}[stage], found.codes())
		}
	}
	require.Equal(t, table.Name, s.ask(t, query{QueryType: "latency", Stage: "broker"}).custom().Table)
	s.ask(t, query{QueryType: "latency", Stage: "broker"}.on(recorded.Lifecycle)).requireNotRecorded("full-link")
	open(t, public, nil).ask(t, query{QueryType: "latency", Stage: "device"}.on(recorded.Traces)).requireNotRecorded("own clock")
	require.ErrorContains(t, s.send(t, query{QueryType: "latency", Stage: "wire"}.dataQuery(), nil).Error, "ack, broker, total, device")
}

func TestTheDeliveryRatioCountsLossesThatTheAckRatioCannotSee(t *testing.T) {
	s := open(t, public, nil)
	for _, table := range []testdb.Table{recorded.FullLink, recorded.Lifecycle} {
		ratios := s.ask(t, total("ackRatio", "subscriber").of("deliveryRatio").on(table)).totals()
		for id, want := range map[string]any{"queuefull-sub": 5.0 / 23, "slow-sub": 9.0 / 16, "expired-sub": 2.0 / 9, "qos0off-sub": 1.0, "nolocal-self": nil, "noack-half": 0.5} {
			require.Equal(t, want, ratios[id], id)
		}
	}
	s.ask(t, total("ackRatio").of("deliveryRatio").on(recorded.Audit)).requireNotRecorded(deliveryDropped)
}

func TestTheEdgesOfATrace(t *testing.T) {
	old := messageID(second(-200_000), 1)
	sent := func(offset float64, id, subscriber string) []testdb.Row {
		return []testdb.Row{
			row(second(offset-0.1), publish, "id", id, "clientid", "p", "qos", 1), row(second(offset), delivered, "id", id, "clientid", subscriber, "from_clientid", "p", "qos", 1),
			row(second(offset+0.2), acked, "id", id, "clientid", subscriber, "from_clientid", "p", "qos", 1),
		}
	}
	s := madeUp(t, append(sent(9.9, old, "y"), times(4, func(i float64) []testdb.Row { return sent(20+i, messageID(second(20), int(i)), "x") })...)...)
	require.Equal(t, []string{"acked"}, s.ask(t, list("trace").where("msg_id", "=", old).between(second(0), second(10))).column("outcome"))
	require.Equal(t, []string{"y"}, s.ask(t, query{QueryType: "trace", Limit: 3}.where("subscriber", "!=", "x")).column("subscriber"))
}

func TestALatencyBelowZeroIsPointedOut(t *testing.T) {
	event := func(offset float64, name string) testdb.Row {
		return row(second(offset), name, "id", "M", "clientid", "s", "qos", 1, "publish_received_at", second(6))
	}
	s := madeUp(t, event(1, delivered), event(1.2, acked))
	for _, q := range []query{{QueryType: "latency", View: "totals", Stage: "total"}, {QueryType: "latency", View: "rows", Stage: "broker"}} {
		require.Equal(t, []string{"clockSkew"}, s.ask(t, q).codes())
	}
}
