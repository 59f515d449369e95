package dashboards_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// expand fills in variables as the front end does: a blank one leaves no value in a list.
func expand(saved any, values map[string]string) any {
	switch saved := saved.(type) {
	case string:
		return os.Expand(saved, func(name string) string { return values[name] })
	case []any:
		list := []any{}
		for _, item := range saved {
			if value := expand(item, values); value != "" {
				list = append(list, value)
			}
		}
		return list
	case map[string]any:
		object := map[string]any{}
		for key, item := range saved {
			object[key] = expand(item, values)
		}
		return object
	}
	return saved
}

// viewer has a dashboard open on the recording.
type viewer struct {
	*source
	table testdb.Table
	typed map[string]string
	adHoc []map[string]any
	// during, unless it is nil, replaces the recording's range.
	during *timegrid.Span
}

func (v viewer) valuesOn(b board) map[string]string {
	values := map[string]string{}
	for _, declared := range b.Templating.List {
		values[declared.Name] = declared.Current.Value
	}
	maps.Copy(values, v.typed)
	values["table"] = v.table.Name
	return values
}

func (v viewer) see(t *testing.T, b board, target map[string]any) data.Frames {
	model := expand(target, v.valuesOn(b)).(map[string]any)
	model["adhocFilters"] = v.adHoc
	from, to := recorded.From, recorded.To
	if v.during != nil {
		from, to = time.UnixMilli(v.during.From), time.UnixMilli(v.during.To)
	}
	response := v.ask(t, model, from, to, nil)
	require.NoError(t, response.Error, "%s: %v", b.Title, model)
	return response.Frames
}

// captionOf gives the words that stand in place of an answer, or nothing.
func captionOf(frames data.Frames) string {
	if field, _ := frames[0].FieldByName("caption"); field != nil {
		return field.At(0).(string)
	}
	return ""
}

func isEmpty(frames data.Frames) bool { return frames[0].Rows() == 0 || captionOf(frames) != "" }

func isUnrecorded(t *testing.T, frames data.Frames) bool {
	encoded, err := json.Marshal(frames[0].Meta.Custom)
	require.NoError(t, err)
	var custom struct{ Notices []string }
	require.NoError(t, json.Unmarshal(encoded, &custom))
	// One column may be left out of an answer that has others.
	return slices.Contains(custom.Notices, "notRecorded") && !strings.Contains(fmt.Sprint(frames[0].Meta.Notices), "is left out")
}

func eachQuery(t *testing.T, visit func(board, panel, map[string]any)) {
	for _, b := range shipped(t) {
		for _, p := range b.Panels {
			for _, target := range p.Targets {
				visit(b, p, target)
			}
		}
	}
}

func lostMessage(t *testing.T) testdb.Row {
	at := slices.IndexFunc(recorded.FullLink.Rows, func(row testdb.Row) bool { return row["reason"] == "queue_full" })
	require.NotEqual(t, -1, at)
	return recorded.FullLink.Rows[at]
}

func TestEveryQueryAnswersOnEveryLayout(t *testing.T) {
	s, lost := open(t, public.Settings(nil)), lostMessage(t)
	typed := map[string]string{
		"client": lost["clientid"].(string), "message": lost["id"].(string), "publisher": lost["from_clientid"].(string),
		"topic": "factory/#", "address": "127.0.0.0/8", "by": "username", "trait": "client.username", "value": "device", "show": "client.username",
	}
	adHoc := []map[string]any{{"field": "qos", "op": ">", "values": []string{"0"}}, {"field": "username", "op": "!=", "values": []string{"guest"}}}
	for _, table := range recorded.Layouts() {
		t.Run(table.Name, func(t *testing.T) {
			for _, v := range []viewer{{s, table, nil, nil, nil}, {s, table, typed, adHoc, nil}} {
				answered := 0
				eachQuery(t, func(b board, p panel, target map[string]any) {
					switch frames := v.see(t, b, target); {
					case !isUnrecorded(t, frames):
						answered++
						require.False(t, frames[0].Rows() == 0 && (p.Type == "table" || p.Type == "stat"), "%s is empty, and does not say why", p.Title)
					case p.Type == "table", p.Type == "stat":
						require.Equal(t, "Not recorded", captionOf(frames), p.Title)
					case p.Type == "state-timeline":
						require.Equal(t, "Not recorded", frames[0].Fields[1].At(0), p.Title)
					default:
						require.Zero(t, frames[0].Rows(), "%s shows numbers that are not recorded", p.Title)
					}
				})
				require.NotZero(t, answered)
			}
		})
	}
}

// inSimulatedWeek gives the range for a query that the recording has too few days, clients or columns for.
func inSimulatedWeek(target map[string]any, end int64) *timegrid.Span {
	switch last := time.UnixMilli(end).UTC(); {
	case target["monthsBack"] != nil:
		nextMonth := last.AddDate(0, 1, 1-last.Day()).UnixMilli()
		return &timegrid.Span{From: nextMonth, To: nextMonth + timegrid.Hour}
	case target["against"] == "peers", target["having"] != nil: // In one hour, too few devices lose a message or connect.
		return &timegrid.Span{From: end - timegrid.Day, To: end}
	case target["baseline"] != nil, target["only"] != nil, target["view"] == "traits", target["queryType"] == "commands",
		target["measure"] == "bytes", target["beside"] != nil:
		return &timegrid.Span{From: end - timegrid.Hour, To: end}
	}
	return nil
}

func TestOnTheRecommendedTableEveryPanelHasDataAndItsIdsLeadOn(t *testing.T) {
	v := viewer{source: open(t, public.Settings(nil)), table: recorded.Recommended}
	simulated, span := open(t, week(t).Settings(nil)), week(t).span
	eachQuery(t, func(b board, p panel, target map[string]any) {
		frames := v.see(t, b, target)
		if during := inSimulatedWeek(target, span.To); during != nil {
			frames = viewer{source: simulated, table: fleet.DailyTable.Table, during: during}.see(t, b, target)
		}
		// Only the roll-out's trouble has a cohort.
		if isEmpty(frames) && target["view"] == "traits" && target["queryType"] != "disconnects" {
			return
		}
		// The recording is too short for a standing subscription. TestAnAlertLastsAsLongAsItsTrouble fills this panel.
		if p.Title == "Lost subscribers" {
			return
		}
		require.False(t, isEmpty(frames), "%s: %s: %v", b.Title, p.Title, frames[0].Meta.Notices)
		if p.Type != "table" {
			return
		}
		var shown []any
		for _, field := range frames[0].Fields {
			shown = append(shown, field.Name)
		}
		for _, override := range p.FieldConfig.Overrides {
			if override.Matcher.ID == "byNames" {
				matcher := override.Matcher.Options.(map[string]any)
				names := slices.DeleteFunc(slices.Clone(matcher["names"].([]any)), func(name any) bool { return name == "caption" || name == "Progress" })
				if matcher["mode"] == "exclude" {
					require.Subset(t, shown, names, p.Title)
				}
				shown = slices.DeleteFunc(shown, func(name any) bool { return slices.Contains(names, name) == (matcher["mode"] == "include") })
				require.Greater(t, len(shown), 2, p.Title)
			}
		}
		for column, variable := range map[string]string{"clientid": "client", "publisher": "client", "subscriber": "client", "topic": "topic", "msg_id": "message"} {
			if slices.Contains(shown, any(column)) {
				require.Contains(t, p.links(t)[column], "&var-"+variable+"=${__value.", "%s: %s", p.Title, column)
			}
		}
	})
}

func TestEveryBreakdownOfTheServiceReportAnswers(t *testing.T) {
	s, b := open(t, public.Settings(nil)), shipped(t)["emqx-audit-service"]
	asked, choices := 0, b.Templating.List[slices.Index(b.variableNames(), "by")].Query
	for choice := range strings.SplitSeq(choices, ",") {
		_, by, _ := strings.Cut(choice, " : ")
		for _, p := range b.Panels {
			if strings.Contains(p.Title, "${by:text}") {
				asked++
				frames := viewer{s, recorded.Recommended, map[string]string{"by": by}, nil, nil}.see(t, b, p.Targets[0])
				require.Equal(t, by, frames[0].Fields[0].Name)
			}
		}
	}
	require.NotZero(t, asked)
}

// cells gives a column of the named panel.
func (v viewer) cells(t *testing.T, b board, title, column string) (cells []string) {
	p := b.Panels[slices.IndexFunc(b.Panels, func(p panel) bool { return p.Title == title })]
	field, _ := v.see(t, b, p.Targets[0])[0].FieldByName(column)
	require.NotNil(t, field, title)
	for i := range field.Len() {
		value, _ := field.ConcreteAt(i)
		cells = append(cells, fmt.Sprint(value))
	}
	return cells
}

func TestFromALossToItsClientToItsCause(t *testing.T) {
	boards, lost := shipped(t), lostMessage(t)
	client, message := lost["clientid"].(string), lost["id"].(string)
	for _, table := range []testdb.Table{recorded.FullLink, recorded.Lifecycle} {
		v := viewer{open(t, public.Settings(nil)), table, map[string]string{"client": client, "message": message}, nil, nil}
		require.Contains(t, v.cells(t, boards["emqx-audit-overview"], "Who loses messages", "clientid"), client)
		require.Equal(t, []string{"queueOverflow"}, v.cells(t, boards["emqx-audit-client"], "Findings", "finding"))
		require.Contains(t, v.cells(t, boards["emqx-audit-client"], "Messages that may not have arrived", "msg_id"), message)
		require.Equal(t, []string{"queue_full"}, v.cells(t, boards["emqx-audit-trace"], "Outcomes", "reason"))
	}
}

func TestAClientsRedTileOfLossesHasAFindingBesideIt(t *testing.T) {
	rows := []testdb.Row{}
	for i, drop := range [][3]string{{"delivery.dropped", "queue_full", "full"}, {"delivery.dropped", "expired", "away"}, {"delivery.dropped", "a_new_reason", "odd"}, {"message.dropped", "receive_maximum_exceeded", "hasty"}} {
		rows = append(rows, testdb.Row{
			testdb.Time: recorded.From.UnixMilli() + int64(i), "event": drop[0], "reason": drop[1], "clientid": drop[2], "from_clientid": "sender", "topic": "t", "id": fmt.Sprintf("%032X", i),
		})
	}
	rows = append(rows, testdb.Row{testdb.Time: recorded.From.UnixMilli(), "event": "client.connected", "clientid": "sender", "client_attrs": `{"fw":"2.1","batch":"b7"}`})
	table := recording.RecommendedTable(rows...)
	database, err := server.CreateDatabase(t.Context(), "red", table)
	require.NoError(t, err)
	s, b := open(t, database.Settings(nil)), shipped(t)["emqx-audit-client"]
	for client, want := range map[string][]string{"full": {"1", "queueOverflow"}, "away": {"1", "missedWhileAway"}, "odd": {"1", "otherLoss"}, "hasty": {"0", "otherLoss"}} {
		v := viewer{source: s, table: table, typed: map[string]string{"client": client}}
		require.Equal(t, want, append(v.cells(t, b, "Lost on the way to it", "count"), v.cells(t, b, "Findings", "finding")...), client)
	}
	sender := viewer{source: s, table: table, typed: map[string]string{"client": "sender"}}
	require.Equal(t, []string{"0"}, sender.cells(t, b, "Lost on the way to it", "count"))
	require.Equal(t, []string{`{"fw": "2.1", "batch": "b7"}`}, sender.cells(t, b, "Who it is", "attributes"))
}

func TestTheSimulatedWeekIsAFleetThatMostlyWorks(t *testing.T) {
	boards, end := shipped(t), week(t).span.To
	v := viewer{source: open(t, week(t).Settings(nil)), table: fleet.DailyTable.Table, during: &timegrid.Span{From: end - timegrid.Day, To: end}}
	number := func(uid, title, column string) float64 {
		value, err := strconv.ParseFloat(v.cells(t, boards["emqx-audit-"+uid], title, column)[0], 64)
		require.NoError(t, err)
		return value
	}
	require.Greater(t, number("service", "Delivery ratio", "deliveryRatio"), 0.99)
	require.Less(t, number("delivery", "Loss ratio", "ratio"), 0.01)
	require.Less(t, number("access", "Share denied", "ratio"), 0.02)
	require.Greater(t, number("service", "Uptime", "uptime"), 0.99)

	v.during.From = end - timegrid.Hour
	require.Less(t, number("access", "Share refused", "ratio"), 0.2)
	require.Equal(t, v.cells(t, boards["emqx-audit-incident"], "Gone quiet", "clientid"), slices.DeleteFunc(v.cells(t, boards["emqx-audit-incident"], "Gone quiet", "clientid"), func(client string) bool {
		v.typed = map[string]string{"client": client}
		return v.cells(t, boards["emqx-audit-client"], "Who it is", "state")[0] == "online"
	}), "a device is quiet only if it is offline")
}
