package acceptance

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// ownMapping is one table's part of the setting.
type ownMapping = map[string]any

func mappedAs(table string, m ownMapping) map[string]any {
	return map[string]any{"columns": map[string]any{table: m}}
}

// ownColumns are named as the plugin's statements name their own, or as other keys.
var ownColumns = map[string]string{
	"event": "kind", "clientid": "client", "id": "message", "reason": "result", "result": "detail", "topic": "Subject Line",
	"username": "from_username", "from_username": "username", "from_clientid": "subscriber", "qos": "c1", "peername": "at_ms",
}

// ownNames hold what SQL gives a meaning to. Two of them are EMQX's names for other events, and pings keep EMQX's.
var ownNames = map[string][]string{
	connected: {"online", `it''s \'up`}, disconnected: {connected, "100%_down"}, publish: {delivered}, delivered: {`"sent"\`}, acked: {"$1"},
	subscribed: {""}, unsubscribed: {"${unsub}"}, authz: {"ACL"}, messageDropped: {"nobody"}, deliveryDropped: {"lost"},
	"client.connack": {"welcome"}, "client.check_authn_complete": {"login"},
}

// redesigned is a full-link table as someone else might have made it, with the mapping that undoes that.
func redesigned(original testdb.Table, name string) (testdb.Table, ownMapping) {
	columnOf := func(usual string) string { return cmp.Or(ownColumns[usual], "own_"+usual) }
	table := testdb.Table{Name: name, TimeColumn: testdb.Column{Name: "time", Type: original.TimeColumn.Type}, Options: original.Options}
	events := map[string]string{}
	m := ownMapping{"events": events}
	for _, column := range original.Columns {
		if table.Columns = append(table.Columns, testdb.Column{Name: columnOf(column.Name), Type: column.Type}); column.Name != "dup" {
			m[column.Name] = columnOf(column.Name)
		}
	}
	for usual, names := range ownNames {
		for _, own := range names {
			events[own] = usual
		}
	}
	for _, one := range original.Rows {
		made := testdb.Row{}
		for usual, value := range one {
			made[columnOf(usual)] = value
		}
		// A row that is sent twice has one name.
		if names := ownNames[one["event"].(string)]; names != nil {
			made["kind"] = names[int(stampOf(one))%len(names)]
		}
		made[testdb.Time] = one[testdb.Time]
		table.Rows = append(table.Rows, made)
	}
	return table, m
}

func TestAMappedTableAndItsCompanionGiveWhatTheSimulatedBrokerReallyDid(t *testing.T) {
	t.Parallel()
	s, tableStart := simulate(3, simulatedDay(4.5)), simulatedDay(2)
	rows := s.written()
	table, m := redesigned(longLived(keeping(rows, func(r testdb.Row) bool { return stampOf(r) >= tableStart })...), "device_log")
	companion, _ := redesigned(longLived(keeping(rows, isConnectionEvent)...), "device_log_connections")
	companion.Columns = keeping(companion.Columns, func(c testdb.Column) bool { return c.Name != "message" })
	s.acts = keeping(s.acts, func(a trueAct) bool { return a.time >= tableStart })
	database, settings := newDatabase(t, table, companion), mappedAs("device_log", m)

	source := open(t, database, settings)
	source.requireHealth(t, backend.HealthStatusOk, "device_log: mapped layout, time from time", "with the companion device_log_connections")
	s.judge(t, source, []period{daysBetween(2.1, 5.9)})

	settings["scope"] = filters("user", "=", "sleeper")
	s.ofUser("sleeper").judge(t, open(t, database, settings), []period{daysBetween(2.1, 5.9)}, "sessions", "subscriptions")
}

// ownTotals are each measure of each question, by client.
func ownTotals() (all []string) {
	for _, question := range plugin.NewCatalog().Questions {
		for _, measure := range question.Measures {
			all = append(all, total(question.Name, "clientid").of(measure.Name).String())
		}
	}
	return all
}

// everyViewOfEveryQuestion leaves out raw SQL, and values, which needs a field.
func everyViewOfEveryQuestion() (all []string) {
	for _, question := range plugin.NewCatalog().Questions {
		for _, view := range question.Views {
			if q := (query{QueryType: question.Name, View: string(view.Name)}); !question.Raw && q.QueryType != "values" {
				all = append(all, q.String())
			}
		}
	}
	return all
}

func queriesOnEventNames() (all []string) {
	for _, q := range []query{
		total("events", "event"), total("events", "severity"), total("events", "event", "clientid"), total("drops", "event").of("ratio"),
		{QueryType: "values", Field: "event"},
		{QueryType: "events", SortBy: "event", Limit: 2000},
		total("events", "event").where("event", "=", "client_connected", delivered), total("events", "event").where("event", "!=", connected),
		total("events", "event").where("event", "=~", "client.*|message.*|online"), total("pipeline").of("repeats"), total("drops", "topic").where("client", "prefix", "queue"),
	} {
		all = append(all, q.String())
	}
	return all
}

// substance is all that an answer shows, but for its wording.
func (a answer) substance() string {
	shown := []any{a.Error != nil, a.codes()}
	for _, frame := range a.Frames {
		for _, field := range frame.Fields {
			shown = append(shown, field.Name, field.Labels)
		}
		for _, cells := range a.of(frame).rows() {
			maps.DeleteFunc(cells, func(_, text string) bool { return strings.HasPrefix(text, "Not recorded: ") })
			shown = append(shown, cells)
		}
	}
	encoded, err := json.MarshalIndent(shown, "", "")
	require.NoError(a.t, err)
	return string(encoded)
}

func requireSameAnswers(t *testing.T, original, mapped source, queries []string) {
	t.Helper()
	shown := 0
	for _, text := range queries {
		want := original.send(t, rawQuery(text), nil)
		require.Equal(t, want.substance(), mapped.send(t, rawQuery(text), nil).substance(), text)
		if !want.empty() {
			shown++
		}
	}
	require.Greater(t, shown, len(queries)/5)
}

func TestAMappedCopyAnswersAsItsOriginalDoes(t *testing.T) {
	t.Parallel()
	original := recorded.Recommended
	original.Rows = append(slices.Clone(original.Rows), row(wholeSecond(1), "client.ping", "clientid", "pinger"), row(wholeSecond(2), "reboot", "clientid", "pinger"),
		row(wholeSecond(3), publish, "clientid", "app", "peername", "10.0.0.1:1", "topic", "cmd/a/req", "id", messageID(wholeSecond(3), 1)),
		row(wholeSecond(3)+250, publish, "clientid", "a", "peername", "10.0.0.2:2", "topic", "cmd/a/res", "id", messageID(wholeSecond(3)+250, 2)))
	table, m := redesigned(original, original.Name)
	settings := mappedAs(table.Name, m)
	settings["payloadLength"] = 20
	a, b := open(t, newDatabase(t, original), map[string]any{"payloadLength": 20}), open(t, newDatabase(t, table), settings)
	requireSameAnswers(t, a, b, slices.Concat(everyViewOfEveryQuestion(), queriesOnEventNames(), ownTotals()))
	require.Equal(t, 0.0, b.ask(t, total("events").where("event", "contains", "%", "online")).value())
	commands := b.send(t, rawQuery(`{"queryType": "commands", "view": "rows", "requestTopic": "cmd/+/req", "replyTopic": "cmd/+/res"}`), nil)
	require.Equal(t, []string{"app | a | answered | 250"}, commands.pick("publisher", "target", "outcome", "reply_ms"))
	require.Equal(t, a.export(t, list("events"), "ndjson").rows(), b.export(t, list("events"), "ndjson").rows())
}

func TestATableOfOneKindAnswersAsOneWithOnlySuchRows(t *testing.T) {
	t.Parallel()
	for kind, queries := range map[string][]string{publish: everyViewOfEveryQuestion(), disconnected: queriesOnEventNames()} {
		original := recorded.Recommended
		original.Rows = keeping(original.Rows, func(r testdb.Row) bool { return r["event"] == kind })
		table := original
		table.Key, table.Columns = nil, keeping(table.Columns, func(c testdb.Column) bool { return c.Name != "event" })
		settings := mappedAs(table.Name, ownMapping{"events": ownMapping{"*": kind}})
		a, b := open(t, newDatabase(t, original), nil), open(t, newDatabase(t, table), settings)
		for _, text := range queries {
			want, got := a.send(t, rawQuery(text), nil), b.send(t, rawQuery(text), nil)
			require.Equal(t, want.Error, got.Error, text)
			require.Equal(t, slices.Contains(want.codes(), "notRecorded"), slices.Contains(got.codes(), "notRecorded"), text)
			if text != list("pipeline").String() { // The original may yet get an alarm.
				require.Equal(t, want.rows(), got.rows(), text)
			}
		}
		require.Equal(t, map[string]any{kind: float64(len(table.Rows))}, b.ask(t, total("events", "event")).totals())
		require.Equal(t, []string{kind}, pick(keeping(b.ask(t, list("pipeline")).rows(), func(f fact) bool { return f["recorded"] == "true" }), "event"))
	}
}

func TestATableWithAColumnForEachEndAnswersAsTheAuditLayoutDoes(t *testing.T) {
	t.Parallel()
	table := designed("hops", "ts TIMESTAMP, stage STRING, mid STRING, sender STRING, receiver STRING, topic STRING, qos BIGINT")
	for _, one := range recorded.Audit.Rows {
		table.Rows = append(table.Rows, row(stampOf(one), "", "stage", strings.TrimPrefix(one["event"].(string), "message."),
			"mid", one["msg_id"], "sender", one["pub_clientid"], "receiver", one["sub_clientid"], "topic", one["topic"], "qos", one["qos"]))
	}
	database := newDatabase(t, table, recorded.Audit)
	s := open(t, database, mappedAs(table.Name, open(t, database, nil).proposal(t, table.Name)))
	for _, q := range []query{total("events", "clientid", "event"), total("publishes", "publisher"), total("ackRatio", "publisher", "subscriber"), list("trace").where("client", "prefix", "re")} {
		want := s.ask(t, q.on(recorded.Audit)).rows()
		require.NotEmpty(t, want)
		require.Equal(t, want, s.ask(t, q.on(table)).rows(), q)
	}
}

func TestEditAsSQLReadsAMappedTableAsItsQuestionDoes(t *testing.T) {
	t.Parallel()
	table, m := redesigned(recorded.Recommended, "device_log")
	table.Rows, table.Columns = table.Rows[:300], append(table.Columns, testdb.Column{Name: "stamp", Type: "BIGINT"})
	for _, one := range table.Rows {
		one["stamp"] = stampOf(one)
	}
	m["time"] = "stamp"
	settings := mappedAs(table.Name, m)
	settings["allowRawSql"] = true
	// The offered text has one engine's spelling, so this source keeps no journal.
	s := source{plugin.New(newDatabase(t, table).Settings(settings), plugin.Production)}
	t.Cleanup(s.Dispose)
	for q, columns := range map[*query][]string{new(total("events", "event")): {"event", "count"}, new(list("events")): {"time", "event", "clientid"}} {
		q.Purpose = "editAsSql"
		asked := s.ask(t, *q)
		saved, _ := json.Marshal(map[string]string{"queryType": "sql", "rawSql": asked.custom().SQL})
		edited := s.send(t, rawQuery(string(saved)), nil)
		require.NoError(t, edited.Error)
		require.Contains(t, asked.column("event"), disconnected)
		require.ElementsMatch(t, asked.pick(columns...), edited.pick(columns...))
	}
}
