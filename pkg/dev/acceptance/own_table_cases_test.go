package acceptance

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/health"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/setup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// designed is a table with columns such as "device STRING", of which the first is its time index. A row has a value for each.
func designed(name, definition string, rows ...[]any) testdb.Table {
	table := testdb.Table{Name: name, Options: "'append_mode'='true'"}
	for column := range strings.SplitSeq(definition, ", ") {
		name, kind, _ := strings.Cut(column, " ")
		table.Columns = append(table.Columns, testdb.Column{Name: name, Type: sqlgen.Expr(kind)})
	}
	table.TimeColumn, table.Columns = table.Columns[0], table.Columns[1:]
	for _, values := range rows {
		var pairs []any
		for i, value := range values[1:] {
			pairs = append(pairs, table.Columns[i].Name, value)
		}
		table.Rows = append(table.Rows, row(values[0].(int64), "", pairs...))
	}
	return table
}

// wholeSecond is one of the recording's range.
func wholeSecond(n int) int64 { return (at(0)/1000 + 1 + int64(n)) * 1000 }

// deviceLog has two devices, of which b leaves.
func deviceLog(kindType string, up, down any) testdb.Table {
	return designed("device_log", "ts TIMESTAMP, device_id STRING, kind "+kindType+", why STRING",
		[]any{wholeSecond(1), "a", up}, []any{wholeSecond(2), "b", up}, []any{wholeSecond(9), "b", down, "tcp_closed"})
}

func deviceMapping(changes ownMapping) ownMapping {
	m := ownMapping{"clientid": "device_id", "event": "kind", "reason": "why", "events": ownMapping{"online": connected, "offline": disconnected}}
	for key, value := range changes {
		m[key] = value
	}
	return m
}

func (s source) requireBLeft(t *testing.T) {
	t.Helper()
	require.Equal(t, []string{"a | online", "b | offline"}, s.ask(t, query{QueryType: "clients", SortBy: "clientid"}).pick("clientid", "state"))
	require.Equal(t, map[string]any{connected: 2.0, disconnected: 1.0}, s.ask(t, total("events", "event")).totals())
	require.Equal(t, []string{ms(wholeSecond(9)) + " | b | tcp_closed"}, s.ask(t, list("disconnects")).pick("time", "clientid", "reason"))
}

func (s source) requireOnlyRecorded(t *testing.T, recorded ...string) {
	t.Helper()
	for _, question := range []string{"disconnects", "sessions", "drops", "denials", "loginFailures", "publishes", "ackRatio", "latency", "subscriptions"} {
		got := s.ask(t, total(question))
		require.Equal(t, !strings.Contains(fmt.Sprint(recorded), question), strings.Contains(fmt.Sprint(got.codes()), "notRecorded"), "%s: %s", question, got.noticeText())
	}
}

func (s source) requireRefusal(t *testing.T, q query, mentions ...string) {
	t.Helper()
	failed := s.send(t, q.dataQuery(), nil)
	for _, mention := range mentions {
		require.ErrorContains(t, failed.Error, mention)
	}
	require.Equal(t, backend.ErrorSourceDownstream, failed.ErrorSource)
	s.requireHealth(t, backend.HealthStatusError, mentions...)
}

func TestTheEventsColumnMayHoldNumbersOrTruthValues(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		columnType string
		up, down   any
		events     ownMapping
	}{
		{"BIGINT", 1, 0, ownMapping{"1": connected, "0": "client_disconnected"}},
		{"DOUBLE", 10, 0, ownMapping{"10.0": " Client.Connected ", "*": disconnected}},
		{"BOOLEAN", true, false, ownMapping{"True": connected, "0": disconnected}},
		{"STRING", connected, "gone", ownMapping{"*": disconnected}},
	} {
		open(t, newDatabase(t, deviceLog(c.columnType, c.up, c.down)), mappedAs("device_log", deviceMapping(ownMapping{"events": c.events}))).requireBLeft(t)
	}
}

func TestAMappingIsReadHoweverItIsTyped(t *testing.T) {
	t.Parallel()
	database := newDatabase(t, deviceLog("STRING", "online", "offline"))
	sloppy := map[string]any{` "Device_Log" `: ownMapping{
		"Client ID": " `DEVICE_ID` ", "Event": `"kind"`, "reason ": "Why", "timestamp": "TS", "topic": nil, "EVENTS": `{"online": "client_connected", "offline": "CLIENT.DISCONNECTED"}`,
	}}
	text, _ := json.Marshal(sloppy)
	for _, columns := range []any{sloppy, string(text)} {
		open(t, database, map[string]any{"columns": columns, "table": "DEVICE_LOG"}).requireBLeft(t)
	}
	open(t, database, map[string]any{"columns": "device_log"}).requireRefusal(t, total("events"), "cannot be read", "device_id")
	for _, blank := range []any{nil, "", map[string]any{}} {
		open(t, database, map[string]any{"columns": blank}).requireRefusal(t, total("events"), "no audit table", "(it has device_log)", "Your own tables")
	}
}

func TestWhatAMappingDoesNotNameIsNotRecordedEvenInAnEmptyTable(t *testing.T) {
	t.Parallel()
	table := redesignedEmpty()
	database := newDatabase(t, table)
	presence := ownMapping{"event": "kind", "events": ownMapping{"online": connected, "offline": disconnected}}
	s := open(t, database, mappedAs(table.Name, presence))
	s.requireOnlyRecorded(t, "disconnects", "sessions")
	open(t, database, mappedAs(table.Name, ownMapping{"events": ownMapping{"*": publish}})).requireOnlyRecorded(t, "publishes")

	// Deliveries under a name of their own say nothing of drops, and a name of EMQX's needs no mapping.
	table.Rows = []testdb.Row{
		row(wholeSecond(1), "", "kind", "online", "clientid", "a"), row(wholeSecond(2), "", "kind", "sent", "clientid", "a", "qos", 0),
		row(wholeSecond(3), "", "kind", authz, "clientid", "a", "action", "publish", "result", "deny"),
	}
	require.NoError(t, database.Insert(t.Context(), table))
	presence["events"].(ownMapping)["sent"] = delivered
	s = open(t, database, mappedAs(table.Name, presence))
	s.ask(t, total("drops")).requireNotRecorded(`If its column "kind" has other names`, "Your own tables")
	require.Equal(t, 1.0, s.ask(t, total("denials")).value())
	require.Equal(t, 0.0, s.ask(t, total("disconnects")).value())
}

// redesignedEmpty has all the usual columns, but calls the event's kind.
func redesignedEmpty() testdb.Table {
	table := recording.FullLinkTable()
	table.Name, table.Columns[0].Name = "device_log", "kind"
	return table
}

func TestASlipInAnEventsNameGivesNoNumber(t *testing.T) {
	t.Parallel()
	table := redesignedEmpty()
	table.Rows = []testdb.Row{row(wholeSecond(1), "", "kind", "online", "clientid", "a"), row(wholeSecond(2), "", "kind", "offline", "clientid", "a")}
	s := open(t, newDatabase(t, table), mappedAs(table.Name, ownMapping{"event": "kind", "events": ownMapping{"online": connected, "Offline": disconnected}}))
	for _, question := range []string{"sessions", "disconnects"} {
		got := s.ask(t, total(question))
		require.True(t, got.empty())
		require.Contains(t, got.noticeText(), `No row has "Offline" in its column "kind"`)
		require.Contains(t, got.noticeText(), `not known: "offline"`)
	}
	s.requireHealth(t, backend.HealthStatusOk, `its mapping does not name: "offline"`)
}

func TestAColumnIsReadOnlyForTheKeysThatNameIt(t *testing.T) {
	t.Parallel()
	database := newDatabase(t, designed("log", "ts TIMESTAMP, id BIGINT, event STRING, clientid STRING, topic STRING, result STRING, qos BIGINT, host STRING",
		[]any{wholeSecond(1), 1, disconnected, "a", nil, "kicked", nil, "2001:db8::7"}, []any{wholeSecond(2), 2, authz, "a", "t", nil, nil, "10.0.0.7"},
		[]any{wholeSecond(3), 3, delivered, "a", "t", nil, 1}, []any{wholeSecond(4), 4, acked, "a", "t", nil, 1}))
	s := open(t, database, mappedAs("log", ownMapping{"reason": "result", "ip": "host", "topic": ""}))
	require.Equal(t, map[string]any{"kicked": 1.0}, s.ask(t, total("disconnects", "reason")).totals())
	s.ask(t, total("denials")).requireNotRecorded("Its mapping has no column for result")
	s.ask(t, total("events", "topic")).requireNotRecorded("Its mapping has no column for topic")
	require.Equal(t, map[string]any{"2001:db8::7": 1.0, "10.0.0.7": 1.0, "(none)": 2.0}, s.ask(t, total("events", "ip")).totals())

	// A serial number is no message id, with a mapping or without.
	s.requireHealth(t, backend.HealthStatusOk, "has a column id that holds numbers")
	s.ask(t, total("ackRatio")).requireNotRecorded("msg_id")
	open(t, database, nil).ask(t, total("ackRatio")).requireNotRecorded("msg_id")
}

func TestTheTimeMayBeAnyColumnInAnyUnit(t *testing.T) {
	t.Parallel()
	table := designed("device_log", "ts TIMESTAMP, device_id STRING, kind STRING, why STRING, s INTEGER, ms DOUBLE, us BIGINT, ns BIGINT, coarse TIMESTAMP(0), fine TIMESTAMP(9), since BIGINT, began TIMESTAMP(6)")
	var tuples []string
	for _, one := range deviceLog("STRING", "online", "offline").Rows {
		began := map[any]int64{"a": wholeSecond(1), "b": wholeSecond(2)}[one["device_id"]]
		stamp := func(millis int64) sqlgen.Expr { return sqlgen.Timestamp(time.UnixMilli(millis)) }
		// The time index is a day off, as that of a back-fill might be.
		tuples = append(tuples, fmt.Sprintf("(%s, '%s', '%s', %s, %d, %d, %d, %d, %[9]s, %[9]s, %d, %s)", stamp(stampOf(one)-86_400_000), one["device_id"], one["kind"],
			map[bool]string{true: "NULL", false: "'tcp_closed'"}[one["why"] == nil], stampOf(one)/1000, stampOf(one), stampOf(one)*1e3+999, stampOf(one)*1e6+999_999, stamp(stampOf(one)), began/1000, stamp(began)))
	}
	database := newDatabase(t, table)
	require.NoError(t, database.Exec(t.Context(), sqlgen.Expr("INSERT INTO device_log VALUES "+strings.Join(tuples, ", ")),
		"INSERT INTO device_log (ts, device_id, kind) VALUES ("+sqlgen.Timestamp(recorded.From)+", 'timeless', 'online')"))
	for column, connectedAt := range map[string]string{"s": "since", "ms": "began", "us": "since", "ns": "began", "coarse": "since", "fine": "began"} {
		s := open(t, database, mappedAs("device_log", deviceMapping(ownMapping{"time": column, "connected_at": connectedAt})))
		s.requireBLeft(t)
		require.Equal(t, []string{ms(wholeSecond(2))}, s.ask(t, list("disconnects")).column("connected_at"), column)
		for _, edge := range []struct{ from, to, count int64 }{{0, 1, 1}, {-999, 0, 0}, {1, 999, 0}} {
			require.Equal(t, float64(edge.count), s.ask(t, total("disconnects").between(wholeSecond(9)+edge.from, wholeSecond(9)+edge.to)).value(), column)
		}
		require.NotContains(t, s.ask(t, list("pipeline")).codes(), "wrongTimeUnit", column)
	}
}

func TestEveryViewReadsATimeThatIsANumber(t *testing.T) {
	t.Parallel()
	table := recorded.Recommended
	table.Columns, table.Rows = append(table.Columns[:len(table.Columns):len(table.Columns)], testdb.Column{Name: "micros", Type: "BIGINT"}), nil
	for _, one := range recorded.Recommended.Rows {
		made := testdb.Row{"micros": stampOf(one)*1000 + 999}
		for column, value := range one {
			made[column] = value
		}
		table.Rows = append(table.Rows, made)
	}
	database := newDatabase(t, table)
	requireSameAnswers(t, open(t, database, nil), open(t, database, mappedAs(table.Name, ownMapping{"time": "micros"})), everyViewOfEveryQuestion())
}

func TestRowsThatBelieAMappingAreAnError(t *testing.T) {
	t.Parallel()
	database := newDatabase(t, designed("log", "ts TIMESTAMP, event STRING, serial BIGINT, mixed BIGINT, outcome STRING, written STRING",
		[]any{wholeSecond(1), authz, 1, wholeSecond(1), "allow"}, []any{wholeSecond(2), authz, 2, wholeSecond(2) / 1000, "refused"},
		[]any{wholeSecond(3), connected, 3, nil, nil, "2027-01-02 03:04:05"}))
	for mention, m := range map[string]ownMapping{
		"are no times since 1970": {"time": "serial"}, "not all in one unit": {"time": "mixed"}, "write ${timestamp}": {"time": "written"},
		"other values than allow or deny": {"result": "outcome"}, "a number since 1970": {"connected_at": "written"},
	} {
		s := open(t, database, mappedAs("log", m))
		s.requireRefusal(t, total("events"), `mapping of table "log"`, mention)
		require.NotContains(t, s.health(t).Message, "refused")
	}
}

func TestAWrongMappingFailsOnlyTheQueriesThatWouldReadItsTable(t *testing.T) {
	t.Parallel()
	log, lifecycle := deviceLog("STRING", "online", "offline"), recording.LifecycleTable(recorded.Lifecycle.Rows[:200]...)
	full := recording.FullLinkTable(row(wholeSecond(1), disconnected, "clientid", "a"))
	database := newDatabase(t, log, lifecycle, full)

	s := open(t, database, mappedAs(log.Name, deviceMapping(ownMapping{"reason": "whi"})))
	s.requireRefusal(t, total("disconnects").on(log), `mapping of table "device_log"`, `"whi"`, "the nearest is why")
	require.Equal(t, 1.0, s.ask(t, total("disconnects")).value())
	s.ask(t, total("ackRatio").on(full)).requireNotRecorded()
	s.requireChecklist(t, wrong, waiting, waiting, waiting, waiting, waiting)

	// The table that would have been chosen is neither read as it would be without its mapping, nor passed over.
	s = open(t, database, mappedAs(full.Name, ownMapping{"clientid": "device"}))
	s.requireRefusal(t, total("disconnects"), `"device"`, "no such column")
	require.Equal(t, lifecycle.Name, s.ask(t, total("disconnects").on(lifecycle)).custom().Table)

	s = open(t, database, mappedAs("absent", deviceMapping(nil)))
	s.requireRefusal(t, query{QueryType: "events", Table: "Absent"}, `"absent"`, "no such table")
	require.Equal(t, 1.0, s.ask(t, total("disconnects")).value())
	open(t, newDatabase(t), mappedAs("absent", deviceMapping(nil))).requireRefusal(t, total("events"), "no such table")
}

func TestAMappedTableTakesItsPlaceAmongTheOthers(t *testing.T) {
	t.Parallel()
	// By its columns it is a lifecycle table, whose reasons would be in raw_event.
	log := designed("log", "ts TIMESTAMP, event_type STRING, clientid STRING, peerhost STRING, why STRING", []any{wholeSecond(1), disconnected, "a", "10.0.0.1", "kicked"})
	messages := designed("messages", "ts TIMESTAMP, sender STRING, topic STRING, msgid STRING", []any{wholeSecond(1), "a", "t/1", "M"}, []any{wholeSecond(2), "b", "t/2", "N"})
	columns := map[string]any{
		"log":      ownMapping{"event": "event_type", "reason": "why", "peerhost": "peerhost"},
		"messages": ownMapping{"publisher": "sender", "msg_id": "msgid", "events": ownMapping{"*": "message_publish"}},
	}
	database := newDatabase(t, log, messages)
	s := open(t, database, map[string]any{"columns": columns})
	require.Equal(t, map[string]any{"kicked | 10.0.0.1": 1.0}, s.ask(t, total("disconnects", "reason", "ip")).totals())
	require.Equal(t, map[string]any{"a | M": 1.0, "b | N": 1.0}, s.ask(t, total("publishes", "publisher", "msg_id")).totals())
	require.Contains(t, s.ask(t, total("publishes").where("topic", "=", "other")).codes(), "chosenTopics")
	s.ask(t, total("drops").on(messages)).requireNotRecorded("every row is a message.publish")
	var checks []setup.Check
	s.read(t, "setup/checklist", &checks)
	require.Equal(t, setup.Check{Title: "Table", State: done, Text: "messages, in the mapped layout."}, checks[0])
	require.Equal(t, setup.Check{Title: "Events", State: done, Text: "Seen in the last day: message.publish."}, checks[3])

	var listed []struct {
		Name, Layout string
		Events       []string
	}
	s.read(t, "tables", &listed)
	require.Equal(t, "{messages mapped [message.publish]}", fmt.Sprint(listed[0]))

	scoped := open(t, database, map[string]any{"columns": columns, "scope": filters("client", "=", "b")})
	require.Equal(t, map[string]any{"t/2": 1.0}, scoped.ask(t, total("publishes", "topic")).totals())
}

func TestATableThatTheBrokerGrowsMayLackAColumnUntilARowNeedsIt(t *testing.T) {
	t.Parallel()
	whole := deviceLog("STRING", "online", "offline")
	young := whole
	young.Columns, young.Rows = whole.Columns[:2], whole.Rows[:2]
	database, now := newDatabase(t, young), time.Now().UnixMilli()
	settings := func(reason string) audit.Settings {
		saved, _ := json.Marshal(deviceMapping(ownMapping{"reason": reason}))
		with := cached(1<<20, &now)
		with.Mappings = []mapping.Mapping{mapping.ParseOne(whole.Name, saved)}
		return with
	}
	growing := calledGreptimeDB{connectTo(t, database.Config())}
	report := health.Check(t.Context(), audit.New(growing, settings("why")), database.Config(), time.Now())
	require.Empty(t, report.Failures)
	require.Contains(t, report.String(), "has no column why yet")
	ask := asker(t, growing, settings("why"))
	require.Equal(t, 2.0, ask(total("events")).value())
	ask(total("disconnects", "reason")).requireNotRecorded()

	whole.Rows = whole.Rows[2:]
	require.NoError(t, database.Exec(t.Context(), "ALTER TABLE device_log ADD COLUMN why VARCHAR"))
	require.NoError(t, database.Insert(t.Context(), whole))
	now += 2 * time.Minute.Milliseconds()
	require.Equal(t, map[string]any{"tcp_closed": 1.0}, ask(total("disconnects", "reason")).totals())

	// The disconnect would have brought this column too.
	report = health.Check(t.Context(), audit.New(growing, settings("explanation")), database.Config(), time.Now())
	require.Contains(t, fmt.Sprint(report.Failures), `"explanation", and the table has no such column`)
}
