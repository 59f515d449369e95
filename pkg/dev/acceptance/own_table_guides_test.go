package acceptance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// guide is a table with the columns that one of EMQX's data integration guides gives it, in the nearest types.
type guide struct {
	name, definition string
	// filling says what its rule writes to each column after the first: a column of the full-link layout, or a word of valueFor's.
	filling string
	// proposal is what the settings page should offer for it.
	proposal string
}

const onlyPublishes = `"events":{"*":"message.publish"}`

var guides = []guide{
	{
		"postgresql_messages", "arrived TIMESTAMP(6), id INTEGER, msgid STRING, sender STRING, topic STRING, qos INTEGER, retain INTEGER, payload STRING", "serial id clientid topic qos - text",
		`{"time":"arrived","id":"msgid","clientid":"sender","topic":"topic","qos":"qos","retain":"retain","payload":"payload",` + onlyPublishes + `}`,
	},
	{"postgresql_events", "created_at TIMESTAMP(6), id INTEGER, clientid STRING, event STRING", "serial clientid event", `{"time":"created_at","id":"","clientid":"clientid","event":"event"}`},
	{
		"mysql_messages", "created_at TIMESTAMP(0), id INTEGER, clientid STRING, topic STRING, payload STRING", "serial clientid topic text",
		`{"time":"created_at","id":"","clientid":"clientid","topic":"topic","payload":"payload",` + onlyPublishes + `}`,
	},
	{"mysql_events", "created_at TIMESTAMP(0), id INTEGER, clientid STRING, event STRING", "serial clientid event", `{"time":"created_at","id":"","clientid":"clientid","event":"event"}`},
	{
		"sqlserver_messages", "arrived TIMESTAMP, id INTEGER, msgid STRING, topic STRING, qos SMALLINT, payload STRING", "serial id topic qos text",
		`{"time":"arrived","id":"msgid","topic":"topic","qos":"qos","payload":"payload",` + onlyPublishes + `}`,
	},
	{"sqlserver_events", "event_time TIMESTAMP, id INTEGER, clientid STRING, event_type STRING", "serial clientid event", `{"time":"event_time","id":"","clientid":"clientid","event":"event_type"}`},
	{
		"oracle_messages", "ARRIVED TIMESTAMP(6), MSGID STRING, SENDER STRING, TOPIC STRING, QOS DECIMAL(1,0), RETAIN DECIMAL(1,0), PAYLOAD STRING", "id clientid topic qos qos text",
		`{"time":"ARRIVED","id":"MSGID","clientid":"SENDER","topic":"TOPIC","qos":"QOS","retain":"RETAIN","payload":"PAYLOAD",` + onlyPublishes + `}`,
	},
	{"oracle_events", "CREATED_AT TIMESTAMP(6), CLIENTID STRING, EVENT STRING", "clientid event", `{"time":"CREATED_AT","clientid":"CLIENTID","event":"EVENT"}`},
	{
		"cassandra_messages", "arrived TIMESTAMP, msgid STRING, topic STRING, qos INTEGER, payload STRING", "id topic qos text",
		`{"time":"arrived","id":"msgid","topic":"topic","qos":"qos","payload":"payload",` + onlyPublishes + `}`,
	},
	{
		"tdengine_messages", "ts TIMESTAMP, msgid STRING, mqtt_topic STRING, qos SMALLINT, payload STRING, arrived TIMESTAMP", "id topic qos text -",
		`{"time":"ts","id":"msgid","topic":"mqtt_topic","qos":"qos","payload":"payload",` + onlyPublishes + `}`,
	},
	{"tdengine_events", "ts TIMESTAMP, clientid STRING, event STRING", "clientid event", `{"time":"ts","clientid":"clientid","event":"event"}`},
	{"clickhouse_messages", "arrived TIMESTAMP(0), data STRING", "text", `{"time":"arrived","payload":"data",` + onlyPublishes + `}`},
	{"timescale_messages", "time timestamptz, location STRING, temperature DOUBLE, humidity DOUBLE", "text serial serial", `{"time":"time",` + onlyPublishes + `}`},
	{"tables_messages", "ts TIMESTAMP, location STRING, temp DOUBLE, hum DOUBLE", "text serial serial", `{"time":"ts",` + onlyPublishes + `}`},
}

func (g guide) isOfMessages() bool { return strings.HasSuffix(g.name, "_messages") }

func (g guide) table(written []testdb.Row) testdb.Table {
	definition := g.definition
	if server.Dialect == sqlgen.GreptimeDB {
		definition = strings.ReplaceAll(definition, "timestamptz", "TIMESTAMP(6)")
	}
	var rows [][]any
	for i, one := range written {
		values := []any{stampOf(one)}
		for word := range strings.FieldsSeq(g.filling) {
			values = append(values, cmp.Or(one[word], map[string]any{"serial": i + 1, "text": "hello"}[word]))
		}
		if name := one["event"]; g.isOfMessages() && name == publish || !g.isOfMessages() && (name == connected || name == disconnected) {
			rows = append(rows, values)
		}
	}
	return designed(g.name, definition, rows...)
}

func (s source) proposal(t *testing.T, table string) (proposed ownMapping) {
	t.Helper()
	s.askAsAdmin(t, "mapping/proposal?"+url.Values{"table": {table}}.Encode(), nil, &proposed)
	return proposed
}

func TestTheTablesOfEMQXsGuidesGiveTheSimulatedBrokersAnswersAsProposed(t *testing.T) {
	t.Parallel()
	s, from, to := simulate(1, simulatedDay(3.3)), simulatedDay(0.5), simulatedDay(1)
	written := keeping(s.rows(), func(r testdb.Row) bool { return stampOf(r) < to })
	var tables []testdb.Table
	for _, g := range guides {
		tables = append(tables, g.table(written))
	}
	database, columns := newDatabase(t, tables...), map[string]any{}
	unmapped := open(t, database, nil)
	for _, g := range guides {
		columns[g.name] = unmapped.proposal(t, g.name)
		proposed, _ := json.Marshal(columns[g.name])
		require.JSONEq(t, g.proposal, string(proposed), g.name)
	}

	source := open(t, database, map[string]any{"columns": columns})
	source.requireHealth(t, backend.HealthStatusOk)
	c, published := trial{s.truth, period{from, to, 0}, t, source}, s.counted("publishes", from, to)
	require.Greater(t, len(published), 20)
	for i, g := range guides {
		if c.ask(total("drops").on(tables[i])).requireNotRecorded(); !g.isOfMessages() {
			c.wantTotals(s.online(to, ""), total("sessions").on(tables[i]))
			c.ask(total("publishes").on(tables[i])).requireNotRecorded()
			continue
		}
		c.wantTotals(countActs(published, "", from, to), total("publishes").on(tables[i]))
		c.ask(total("sessions").on(tables[i])).requireNotRecorded()
		if strings.Contains(g.filling, "topic") {
			c.wantTotals(countActs(keeping(published, func(a trueAct) bool { return strings.HasPrefix(a.topic, "data/") }), "", from, to),
				total("publishes").on(tables[i]).where("topic", "topic", "data/+"))
		}
		if byClient := total("publishes", "publisher").on(tables[i]); strings.Contains(g.filling, "clientid") {
			c.wantTotals(countActs(published, "clientid", from, to), byClient)
		} else {
			c.ask(byClient).requireNotRecorded("no column for clientid")
		}
	}
	// With no table named, each question finds one that records it.
	c.wantTotals(countActs(published, "clientid", from, to), total("publishes", "publisher"))
	c.wantTotals(s.online(to, ""), total("sessions"))
}

func TestATableWhoseOnlyTimeIsANumber(t *testing.T) {
	if server.Dialect == sqlgen.GreptimeDB {
		t.Skip("Each of GreptimeDB's tables has a time index.")
	}
	t.Parallel()
	database := newDatabase(t)
	require.NoError(t, database.Exec(t.Context(), "CREATE TABLE presence (n BIGINT, up_timestamp BIGINT, client_id TEXT, online BOOLEAN, cause TEXT)"))
	m := ownMapping{"time": "up_timestamp", "clientid": "client_id", "event": "online", "reason": "cause", "events": map[string]any{"true": connected, "false": disconnected}}
	s := open(t, database, mappedAs("presence", m))
	s.requireHealth(t, backend.HealthStatusOk, "in milliseconds since 1970, no rows yet")

	// Its first rows show that the rule divides the time by 1000.
	require.NoError(t, database.Exec(t.Context(), sqlgen.Expr(fmt.Sprintf("INSERT INTO presence VALUES (1, %d, 'a', true, NULL), (2, %d, 'b', true, NULL), (3, %d, 'b', false, 'tcp_closed')",
		wholeSecond(1)/1000, wholeSecond(2)/1000, wholeSecond(9)/1000))))
	s.requireBLeft(t)
	s.requireHealth(t, backend.HealthStatusOk, "in seconds since 1970")
	require.Equal(t, m, s.proposal(t, "presence"))
	delete(m, "time")
	open(t, database, mappedAs("presence", m)).requireRefusal(t, total("events"), "have time name")
}
