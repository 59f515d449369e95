package acceptance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// report is a situation that someone reported in public, moved to the recording's time.
type report struct {
	table    testdb.Table
	from, to int64
}

func loadReport(t *testing.T, name string) report {
	var file struct {
		Table   string
		Columns []string
		Base    int64
		Range   [2]int64
		Rows    []map[string]any
	}
	content, err := os.ReadFile("testdata/reports/" + name + ".json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, &file))
	base := at(-2 * time.Hour)
	table := testdb.Table{Name: cmp.Or(file.Table, "emqx_full_link_events"), TimeColumn: testdb.Column{Name: file.Columns[0], Type: "TIMESTAMP"}, Options: "'append_mode'='true'"}
	types := map[string]sqlgen.Expr{}
	for _, column := range recorded.Recommended.Columns {
		types[column.Name] = column.Type
	}
	for _, saved := range file.Rows {
		made := testdb.Row{testdb.Time: base + int64(saved["t"].(float64))}
		delete(saved, "t")
		for column, value := range saved {
			made[column] = value
			if column == "id" && file.Base != 0 {
				micros, err := strconv.ParseInt(value.(string)[:16], 16, 64)
				require.NoError(t, err)
				made[column] = fmt.Sprintf("%016X%s", micros+(base-file.Base)*1000, value.(string)[16:])
			}
			if number, ok := value.(float64); ok {
				if made[column], types[column] = int64(number), "BIGINT"; strings.HasSuffix(column, "_at") {
					made[column] = base + int64(number)
				}
			}
		}
		table.Rows = append(table.Rows, made)
	}
	for _, column := range file.Columns[1:] {
		table.Columns = append(table.Columns, testdb.Column{Name: column, Type: types[column]})
	}
	return report{table, base + file.Range[0], base + file.Range[1]}
}

func askReport(t *testing.T, name string) func(query) answer {
	r := loadReport(t, name)
	s := open(t, newDatabase(t, r.table), nil)
	return func(q query) answer { return s.ask(t, q.between(r.from, r.to)) }
}

func TestAPresenceTableIsReadForWhatItHolds(t *testing.T) {
	ask := askReport(t, "docs-table-false-zero")
	for _, question := range []string{"drops", "denials", "ackRatio", "loginFailures", "publishes"} {
		ask(total(question)).requireNotRecorded()
	}
	require.Equal(t, []string{connected, disconnected}, pick(slices.DeleteFunc(ask(list("pipeline")).rows(), func(f fact) bool {
		return f["recorded"] == "false" || event.Incidental.Has(event.KindOf(f["event"]))
	}), "event"))
	require.Equal(t, 3.0, ask(total("disconnects")).value())
	listed := ask(query{QueryType: "clients", SortBy: "clientid"})
	require.Equal(t, []string{"oneshot | offline |  | ", "quick | online |  | ", "roamer | online |  | "}, listed.pick("clientid", "state", "takeovers", "addresses"))
	require.Contains(t, listed.codes(), "partlyRecorded")
	require.Equal(t, 2.0, ask(total("sessions")).value())
	ask(total("clients").where("takeovers", ">", "0")).requireNotRecorded("reason")
	ask(list("sessions").where("class", "=", "network")).requireNotRecorded("reason")
	require.Contains(t, ask(list("diagnose")).noticeText(), "not checked: Subscriber lost, Node lost, Queue overflow")
}

func TestAPresenceTableShadowsNoOther(t *testing.T) {
	presence := loadReport(t, "docs-table-false-zero").table
	presence.Columns = append(presence.Columns, testdb.Column{Name: "reason", Type: "STRING"}, testdb.Column{Name: "peername", Type: "STRING"})
	open(t, newDatabase(t, presence), nil).ask(t, total("drops").where("class", "=", "loss")).requireNotRecorded()
	for _, fuller := range []testdb.Table{recorded.FullLink, recorded.Lifecycle} {
		s := open(t, newDatabase(t, presence, fuller), nil)
		drops := model{facts: factsOf(fuller)}.only(func(f fact) bool { return f.is(messageDropped, deliveryDropped) })
		require.Equal(t, float64(len(drops)), s.ask(t, total("drops")).value())
		require.Equal(t, fuller.Name, s.ask(t, total("disconnects")).custom().Table)
	}
}

func TestEMQX4sAccessCheckIsKnown(t *testing.T) {
	require.Equal(t, 3.0, askReport(t, "emqx44-acl-event")(total("denials")).value())
}

func TestReportedReasonsAreExplained(t *testing.T) {
	sent := askReport(t, "reason-sent-by-client")(list("disconnects"))
	require.Equal(t, []string{"implementation_specific_error | other", "protocol_error | protocol", "malformed_packet | protocol"}, sent.pick("reason", "class"))
	for _, meaning := range sent.column("meaning") {
		require.Contains(t, meaning, "Either side may have sent")
	}
	slow := askReport(t, "reason-slow-subscriber")
	require.Equal(t, slices.Repeat([]string{"network | The broker could not write to the socket in time."}, 10), slow(list("disconnects")).pick("class", "meaning"))
	require.Equal(t, []string{"sendTimeouts | cam"}, slow(list("diagnose")).pick("finding", "clientid"))
	alert := askReport(t, "reason-tls-alert")(list("disconnects")).rows()[0]
	require.Equal(t, "network", alert["class"])
	require.Contains(t, alert["meaning"], "TLS")
}

func TestPublishersWithoutAConnectionAreNoClients(t *testing.T) {
	ask := askReport(t, "rest-and-rule-phantom-clients")
	listed := ask(list("clients"))
	require.Equal(t, []string{"lamp | offline"}, listed.pick("clientid", "state"))
	require.Empty(t, listed.codes())
	publishers := ask(total("events", "clientid").where("event", "=", publish, messageDropped).where("clientid", "!=", "lamp")).totals()
	require.NotEmpty(t, publishers)
	for id := range publishers {
		named := ask(list("clients").where("clientid", "=", id))
		require.Empty(t, named.rows(), id)
		require.Contains(t, named.noticeText(), "without a connection, and are no clients", id)
	}
	require.Equal(t, 0.0, ask(total("sessions")).value())
	require.Equal(t, 119.0/3599, ask(total("sessions").of("availability")).value())
}

func TestARetainedMessagesAgeIsNoLatencyByDefault(t *testing.T) {
	require.Equal(t, 10.0, askReport(t, "retained-latency")(query{QueryType: "latency", View: "totals", Stage: "total"}).value())
}

func TestReportedSituationsGetTheRightFindings(t *testing.T) {
	for name, want := range map[string][]string{
		"duplicate-id-one-address":      {"duplicateClientId", "39 times within 10 minutes, from one address (198.51.100.7). Likely"},
		"rule-consumed-unheard":         {"unheard", "normal where a rule"},
		"sleeping-sensor-blamed-on-nat": {"keepaliveTimeouts", "If the device sleeps, have it send DISCONNECT"},
	} {
		found := askReport(t, name)(list("diagnose"))
		require.Equal(t, want[:1], found.column("finding"), name)
		require.Contains(t, found.pick("evidence", "advice")[0], want[1], name)
	}
	require.Empty(t, askReport(t, "shared-worker-died")(list("diagnose")).rows())
}

func TestWeeksStartOnMonday(t *testing.T) {
	r := loadReport(t, "weeks-start-thursday")
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	weekly := open(t, newDatabase(t, r.table), nil).ask(t, query{QueryType: "disconnects", Timezone: "Europe/Berlin", step: 7 * 24 * time.Hour}.between(r.from, r.to))
	sum := 0.0
	for i, start := range weekly.times() {
		require.Equal(t, "Monday 00:00", time.UnixMilli(start).In(berlin).Format("Monday 15:04"))
		sum += weekly.seriesLines()[0].Numbers[i].(float64)
	}
	require.Equal(t, 21.0, sum)
}

func TestATakeoverBehindAProxyLeavesTheClientOnline(t *testing.T) {
	ask := askReport(t, "ws-proxy-same-peername")
	require.Equal(t, []string{"online"}, ask(list("clients")).column("state"))
	require.Equal(t, 1.0, ask(total("sessions")).value())
	require.Equal(t, 1.0, ask(total("sessions").of("availability")).value())
	require.Equal(t, []string{" | ", "49.002 | takenover"}, ask(list("sessions")).pick("duration", "reason"))
}
