package acceptance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	answers "github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	queries "github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// keyed is a query as its keys.
type keyed map[string]any

func (k keyed) with(key string, value any) keyed {
	changed := maps.Clone(k)
	changed[key] = value
	return changed
}

func (k keyed) String() string {
	encoded, _ := json.Marshal(map[string]any(k))
	return string(encoded)
}

func (s source) askKeyed(t *testing.T, k keyed, headers map[string]string) answer {
	t.Helper()
	asked := rawQuery(k.String())
	asked.Interval = 15 * time.Second
	return s.send(t, asked, headers)
}

// shown is an answer's numbers and rows.
func (a answer) shown() (frames [][]fact) {
	a.t.Helper()
	require.NoError(a.t, a.Error)
	for _, frame := range a.Frames {
		frames = append(frames, a.of(frame).rows())
	}
	return frames
}

// tried has values of each option that are not its default. Those that are choices try all their own.
var tried = map[string][]any{
	"limit": {1}, "minSamples": {1000}, "timezone": {"Australia/Lord_Howe"}, "lookbackSeconds": {1}, "ackWindowSeconds": {1, 86_400}, "followSeconds": {200_000},
	"messages": {1}, "emptyText": {"Nothing"}, "everySeconds": {2}, "field": {"topic"}, "periods": {4}, "periodSeconds": {7},
	"requestTopic": {"factory/+/q0"}, "replyTopic": {"factory/+/q0"}, "replyWindowSeconds": {1, 86_400}, "minSeconds": {0, 86_400}, "uptimeTarget": {90}, "monthsBack": {2},
	"show": {"client.username"}, "having": {"> 1e-9", "< 1e-9"}, "beside": {"events.count"},
}

func triesOf(t *testing.T, option queries.Option) []any {
	tries := tried[option.Name]
	for _, choice := range option.ChoiceNames() {
		if choice != option.Default && option.Kind != "threshold" {
			tries = append(tries, choice)
		}
	}
	require.NotEmpty(t, tries, "no value to try for %s", option.Name)
	return tries
}

// fitFor gives a query all that the catalog says an option needs.
func fitFor(t *testing.T, option queries.Option, question *queries.Question, q keyed) keyed {
	named := func(name string) queries.Option {
		return question.AllOptions()[slices.IndexFunc(question.AllOptions(), func(o queries.Option) bool { return o.Name == name })]
	}
	if option.RatioOnly {
		q = q.with("measure", question.Measures[slices.IndexFunc(question.Measures, rollup.Measure.IsRatio)].Name)
	}
	if option.Measure != "" {
		q = q.with("measure", option.Measure)
	}
	if option.With != "" && option.With != "groupBy" {
		q = q.with(option.With, triesOf(t, named(option.With))[0])
	}
	if option.Name == "includeUnseen" {
		q = q.with("filters", filters("clientid", "=", "nobody"))
	}
	if option.Name == "periods" {
		q = q.with("periodSeconds", 10)
	}
	if unless := option.Unless; unless != nil {
		choices := named(unless.Name).ChoiceNames()
		q = q.with(unless.Name, choices[slices.IndexFunc(choices, func(choice string) bool { return !slices.Contains(unless.Choices, choice) })])
	}
	return q
}

// eachView gives a plain query of each view, which is grouped if it can be.
func eachView(t *testing.T, visit func(*testing.T, *queries.Question, keyed)) {
	for _, question := range audit.Questions {
		t.Run(question.Name, func(t *testing.T) {
			t.Parallel()
			for _, view := range question.Views {
				q := keyed{"queryType": question.Name, "view": string(view)}
				if view.Aggregates() && question.GroupsBy(event.ClientID) {
					q["groupBy"] = "clientid"
				} else if view.Aggregates() && question.Name == "alerts" {
					q["groupBy"] = "rule"
				}
				switch question.Name {
				case "gaps":
					q["everySeconds"] = 5
				case "commands":
					q["requestTopic"], q["replyTopic"] = recordedRequests, recordedReplies
				}
				visit(t, question, q)
			}
		})
	}
}

func offers(option queries.Option, q keyed) bool {
	return slices.Contains(option.Views, answers.View(q["view"].(string)))
}

var anHourLater = clockAt(recorded.To.Add(time.Hour).UnixMilli(), timegrid.DefaultPolicy)

// withoutJournal opens a source whose statements the engine check does not run again.
func withoutJournal(t *testing.T, database testdb.Database, jsonData map[string]any) source {
	s := source{plugin.New(database.Settings(jsonData), anHourLater)}
	t.Cleanup(s.Dispose)
	return s
}

// withBlindRules has two alert rules fail, so that the question about them has rows.
func (s source) withBlindRules(t *testing.T) source {
	require.Error(t, s.askKeyed(t, keyed{"queryType": "drops", "limit": "many"}, fromAnAlert).Error)
	require.Error(t, s.askKeyed(t, keyed{"queryType": "events", "groupBy": "time"}, fromAnAlert).Error)
	return s
}

// vacuous are honoured, and can change nothing.
var vacuous = map[string]string{
	"values rows sortBy":            "both columns are in the usual order",
	"pipeline rows emptyText":       "it has a row for each event",
	"alerts totals order":           "each rule counts once",
	"sessions rows lookbackSeconds": "a retired client has no session in the range",
}

// seenInSQL say how far back or on a question reads. The recording may be too short for its answer to show that.
var seenInSQL = []string{"lookbackSeconds", "followSeconds", "timezone"}

// effectOf asks over a range in which the option matters.
func (s source) effectOf(t *testing.T, option string, q keyed) string {
	asked := rawQuery(q.String())
	asked.Interval = 15 * time.Second
	switch span := &asked.TimeRange; {
	case option == "timezone" && q["view"] == "totals":
		span.From = time.Date(2025, time.October, 6, 0, 0, 0, 0, time.UTC) // That zone's clocks have just changed.
		span.To = span.From.Add(time.Hour)
	case option == "timezone":
		asked.Interval = 24 * time.Hour
	case option == "emptyText" && q["view"] != "series":
		span.From, span.To = span.From.Add(-time.Hour), span.From.Add(-time.Minute)
	case option == "lookbackSeconds":
		span.From = span.From.Add(40 * time.Second)
	}
	got := s.send(t, asked, nil).valid(q.String())
	require.NotContains(t, got.codes(), "unusedOption", q)
	if slices.Contains(seenInSQL, option) {
		return got.content() + got.sql()
	}
	return got.content()
}

// troubledThird has 90 clients. 30 leave at once, and 30 that share a user and a node, and one other, have each kind of trouble.
func troubledThird() testdb.Table {
	return recording.FullLinkTable(times(90, func(i float64) []testdb.Row {
		id, third, peer := restlessID(int(i)), fmt.Sprint(int(i)%3), fmt.Sprintf("10.0.%d.1:1", int(i))
		own := []any{"clientid", id, "peername", peer, "username", third, "node", third}
		message := append([]any{"id", id, "topic", "t", "qos", 1}, own...)
		rows := []testdb.Row{row(second(1), connected, own...), row(second(1), connack, append(own, "reason_code", "success")...)}
		switch {
		case third == "0":
			return append(rows, disconnect(2, id, peer, "normal"))
		case third == "1" && i > 1:
			rows = append(rows, row(second(40), publish, "id", "c"+id, "topic", "factory/"+id+"/q1"), row(second(43), publish, "id", "r"+id, "topic", "factory/"+id+"/q2"))
			// These are in trouble only if they should report, or ack, sooner than they do.
			for at := 1.0; second(at) < recorded.To.UnixMilli(); at += 7 {
				rows = append(rows, row(second(at), publish, own...))
			}
			for at := 50.0; at < 55; at++ {
				message = append(message, "id", fmt.Sprint(id, at))
				rows = append(rows, row(second(at), delivered, message...), row(second(at+3), acked, message...))
			}
			return rows
		}
		if slow := append(slices.Clone(message), "id", "slow"); i == 2 {
			rows = append(rows, row(second(45), delivered, slow...), row(second(48), acked, slow...))
		}
		rows = append(rows, row(second(40), publish, "id", "c"+id, "topic", "factory/"+id+"/q1"), row(second(41), publish, own...))
		return append(rows, check(50, id, "deny"), row(second(50), delivered, message...), row(second(50), deliveryDropped, append(message, "reason", "queue_full")...),
			disconnect(51, id, peer, "tcp_closed"), row(second(52), connack, append(own, "reason_code", "banned")...))
	})...)
}

func TestEveryOptionThatAViewOffersChangesItsAnswer(t *testing.T) {
	s := withoutJournal(t, public, map[string]any{"cacheMegabytes": 0}).withBlindRules(t)
	troubled := withoutJournal(t, newDatabase(t, troubledThird()), map[string]any{"cacheMegabytes": 0})
	eachView(t, func(t *testing.T, question *queries.Question, plain keyed) {
		// An option may show only with another measure, grouping or table.
		variants := []keyed{plain}
		switch question.Name {
		case "alerts":
			variants = append(variants, plain.with("filters", filters("rule", "=", "none")))
		case "trace":
			variants = []keyed{plain.with("filters", filters("publisher", "prefix", "sessionend", "redeliver", "queuefull")), plain.with("filters", filters("outcome", "=", "notSent")), plain}
		case "latency":
			if plain["view"] != "traits" {
				variants = append(variants, plain.with("table", recorded.Traces.Name))
			}
		case "clients":
			variants = append(variants, plain.with("filters", filters("state", "=", "offline")))
		}
		if plain["groupBy"] == "clientid" {
			variants = append(variants, plain.with("groupBy", "client.username"), plain.with("measure", question.Measures[len(question.Measures)-1].Name),
				plain.with("filters", filters("clientid", "=", "nobody")))
		}
		s := s
		if plain["view"] == "traits" {
			s = troubled
		}
		for _, option := range question.AllOptions() {
			matters := func(q keyed) bool {
				q = fitFor(t, option, question, q)
				if slices.Contains(seenInSQL, option.Name) {
					s.effectOf(t, option.Name, q) // The first time, it also finds out what the table holds.
				}
				without := s.effectOf(t, option.Name, q)
				return slices.ContainsFunc(triesOf(t, option), func(value any) bool { return s.effectOf(t, option.Name, q.with(option.Name, value)) != without })
			}
			if name := fmt.Sprint(question.Name, " ", plain["view"], " ", option.Name); offers(option, plain) && vacuous[name] == "" && !slices.ContainsFunc(variants, matters) {
				t.Errorf("%s changes nothing", name)
			}
		}
	})
}

// A released editor kept all that another view or measure had, so such a query must be answered, for an alert too.
func TestEveryOtherOptionIsRefusedOrNamedAsALeftover(t *testing.T) {
	s := withoutJournal(t, public, nil)
	all := map[string]queries.Option{}
	for _, question := range audit.Questions {
		for _, option := range question.AllOptions() {
			all[option.Name] = option
		}
	}
	delete(all, "timezone") // The front end gives every query one.
	troubled := withoutJournal(t, newDatabase(t, troubledThird()), nil)
	eachView(t, func(t *testing.T, question *queries.Question, plain keyed) {
		s, leftovers := s, keyed{}
		if plain["view"] == "traits" {
			s = troubled // No table of the recording has both connects and publishes.
		}
		if !slices.Contains([]any{"totals", "series"}, plain["view"]) {
			leftovers = keyed{"groupBy": []string{"topic"}, "measure": "count"}
			if question.Measures != nil {
				leftovers["measure"] = question.Measures[len(question.Measures)-1].Name
			}
		}
		for name, option := range all {
			switch isOffered := slices.ContainsFunc(question.AllOptions(), func(o queries.Option) bool {
				return o.Name == name && offers(o, plain) && (o.With == "" || plain[o.With] != nil) && o.Measure == "" && (!o.RatioOnly || question.Measures[0].IsRatio()) && (o.Unless == nil || !slices.Contains(o.Unless.Choices, ""))
			}); {
			case isOffered:
			case option.Reshapes:
				require.Contains(t, lenient.Problems(s.askKeyed(t, plain.with(name, triesOf(t, option)[0]), nil).Error), name, plain)
			default:
				leftovers[name] = triesOf(t, option)[0]
			}
		}
		saved := maps.Clone(plain)
		maps.Copy(saved, leftovers)
		want, got := s.askKeyed(t, plain, nil), s.askKeyed(t, saved, nil)
		require.Equal(t, want.shown(), got.shown(), saved)
		require.NotContains(t, want.codes(), "unusedOption", plain)
		for name := range leftovers {
			require.Contains(t, got.noticeText(), strconv.Quote(name), saved)
		}
		if plain["view"] == "totals" && question.Name != "alerts" {
			require.Equal(t, s.askKeyed(t, plain, fromAnAlert).Error, s.askKeyed(t, saved, fromAnAlert).Error, saved)
		}
	})
}

func TestKeysWorkInAnySpellingOrAreRefused(t *testing.T) {
	s := open(t, public, map[string]any{"allowRawSql": true})
	send := func(text string) answer { return s.send(t, rawQuery(text), nil) }
	want := s.ask(t, query{QueryType: "drops", View: "totals", GroupBy: []string{"reason"}, Limit: 1}.where("qos", ">", "0")).content()
	for _, text := range []string{
		`{"query_type": "drops", "VIEW": "totals", "group_by": "reason", "Limit ": 1, "Filters": [{"Field ": "qos", "OP": ">", " values": 0}]}`,
		// The front end adds the clean keys, and Grafana its own.
		`{"queryType": "drops", "view": "totals", "group-by": ["reason"], "groupBy": [], "limit": 1, "LIMIT": 1, "timezone": "UTC", "literal": true, "baseline": "none",
			"filters": [{"field": "qos", "op": ">", "Values": [0], "values": []}], "refId": "A", "datasource": {"uid": "x"}, "datasourceId": 3, "key": "Q-1", "hide": false,
			"intervalMs": 1000, "maxDataPoints": 43200, "queryCachingTTL": null, "timeRange": {}, "instant": true}`,
	} {
		require.Equal(t, want, send(text).content(), text)
	}

	for keys, mention := range map[string]string{
		`"filter": []`: `"filters"`, `"where": "a"`: `"filters"`, `"fitlers": []`: `"filters"`, `"clientid": "a"`: `"field": "clientid"`, `"topic.2": "a"`: `"filters"`,
		`"groupBys": []`: `"groupBy"`, `"group": "topic"`: `"groupBy"`, `"sort": "qos"`: `"sortBy"`, `"order_by": "qos"`: `"sortBy"`, `"limti": 1`: `"limit"`,
		`"lookback": "1h"`: `"lookbackSeconds"`, `"ack_window": 5`: `"ackWindowSeconds"`, `"mesure": "rate"`: `"measure"`, `"limit": 1, "Limit": 2`: `"limit" is given twice`,
		`"havng": "> 5"`: `"having"`, `"shwo": ["node"]`: `"show"`, `"not": true`: "belongs to a filter", `"responseTopic": "a"`: `"replyTopic"`,
		`"filters": [{"field": "qos", "operator": ">", "values": 1}]`: `"op"`,
		`"filters": [{"field": "qos", "values": 1, "Values": 2}]`:     `"values" is given twice`,
		`"adhocFilters": [{"key": "qos", "values": 1}]`:               `"field"`,
	} {
		require.ErrorContains(t, send(`{"queryType": "drops", `+keys+`}`).Error, mention, keys)
		require.ErrorContains(t, send(`{"queryType": "sql", "rawSql": "SELECT 1", `+keys+`}`).Error, mention, keys)
	}

	// Grafana keeps the keys of a panel's last data source.
	moved := send(`{"queryType": "denials", "view": "totals", "expr": "up", "editorMode": "code"}`).valid("moved")
	require.Equal(t, 26.0, moved.value())
	require.Contains(t, moved.noticeText(), `"editorMode" or "expr"`)

	raw := keyed{"queryType": "sql", "raw_sql": "SELECT 1 AS one UNION ALL SELECT 1"}
	require.Equal(t, []string{"1"}, s.askKeyed(t, raw.with("Limit ", 1), nil).column("one"))
	for key, value := range map[string]string{"groupBy": "topic", "order": "asc", "sortBy": "one", "baseline": "score", "only": "new", "having": "> 1", "show": "node"} {
		require.Contains(t, lenient.Problems(s.askKeyed(t, raw.with(key, value), nil).Error), key)
	}
	leftover := s.askKeyed(t, raw.with("table", "mqtt_audit_logs"), fromAnAlert).valid("a table beside SQL")
	require.Equal(t, []string{"unusedOption"}, leftover.codes())
}

// rankedBy sorts rows by a column as the manual says, and leaves tied ones as they are.
func rankedBy(rows []fact, column string, ascending bool) []fact {
	rows = slices.Clone(rows)
	isText := slices.Contains([]event.Type{event.Text, event.Boolean}, event.Field(column).Definition().Type)
	slices.SortStableFunc(rows, func(a, b fact) int {
		first, hasFirst := a[column]
		second, hasSecond := b[column]
		if !hasFirst || !hasSecond {
			return cmp.Compare(fmt.Sprint(hasSecond), fmt.Sprint(hasFirst))
		}
		if !ascending {
			first, second = second, first
		}
		if isText {
			return cmp.Compare(first, second)
		}
		x, _ := strconv.ParseFloat(first, 64)
		y, _ := strconv.ParseFloat(second, 64)
		return cmp.Compare(x, y)
	})
	return rows
}

// The whole rows view is held to the model elsewhere.
func TestEveryColumnRanksTheWholeRangeBeforeTheLimit(t *testing.T) {
	const limit = 3
	s := openIn(t, newDatabase(t, recorded.Recommended).Settings(map[string]any{"payloadLength": shownPayload}), anHourLater).withBlindRules(t)
	eachView(t, func(t *testing.T, question *queries.Question, plain keyed) {
		if plain["view"] != "rows" {
			return
		}
		if question.Name == "drops" {
			plain["filters"] = filters("publisher.username", "!=", "nobody")
		}
		whole := s.askKeyed(t, plain.with("limit", 10_000).with("order", "desc"), nil).valid(plain.String())
		require.NotContains(t, whole.noticeText(), "Only the")
		all := whole.rows()
		require.Greater(t, len(all), 1, plain)
		for i, field := range whole.Frames[0].Fields {
			q := plain.with("sortBy", field.Name).with("limit", limit)
			ascending := event.Field(field.Name).Definition().Type == event.Text
			if isTurned := (i+len(question.Name))%2 == 0 || field.Name == "time"; isTurned {
				ascending = !ascending
				q["order"] = map[bool]string{true: "asc", false: "desc"}[ascending]
			}
			got, want := s.askKeyed(t, q, nil).valid(q.String()), rankedBy(all, field.Name, ascending)[:min(limit, len(all))]
			require.Equal(t, pick(want, field.Name), got.pick(field.Name), q)
			require.Subset(t, all, got.rows(), q)
			require.Equal(t, len(all) > limit, strings.Contains(got.noticeText(), "Only the first"), q)
			if question.Answer == nil && field.Name != "time" {
				require.Equal(t, want, got.rows(), "tied rows come newest first in %s", q)
			}
		}
		require.Contains(t, lenient.Problems(s.askKeyed(t, plain.with("sortBy", "colour"), nil).Error), "sortBy")
	})
}

func TestAColumnThatTheTableLacksIsNoOrder(t *testing.T) {
	s := open(t, public, nil)
	for _, q := range []keyed{{"queryType": "drops", "sortBy": "payload"}, {"queryType": "denials", "sortBy": "ip", "table": recorded.Lifecycle.Name}, {"queryType": "trace", "sortBy": "publisher_state"}} {
		require.Contains(t, lenient.Problems(s.askKeyed(t, q.with("view", "rows"), nil).Error)["sortBy"], "no column", q)
	}
}

func TestTheRuleAboutBlindRulesFailsWithTheOthersOnAnEmptyTable(t *testing.T) {
	s, q := madeUp(t), keyed{"queryType": "alerts", "view": "totals"}
	require.ErrorContains(t, s.askKeyed(t, q, fromAnAlert).Error, "no row at all")
	require.NoError(t, s.askKeyed(t, q, nil).Error)
}

func TestEditAsSQLKeepsTheOrder(t *testing.T) {
	s := withoutJournal(t, public, map[string]any{"allowRawSql": true}) // The offered text has one engine's spelling.
	for _, q := range []query{{Order: "asc"}, {SortBy: "time", Order: "asc"}, {SortBy: "clientid"}, {SortBy: "meaning", Order: "desc"}} {
		q.QueryType, q.View, q.Limit, q.Purpose = "disconnects", "rows", 5, "editAsSql"
		original := s.ask(t, q)
		edited := s.askKeyed(t, keyed{"queryType": "sql", "rawSql": original.custom().SQL}, nil).valid(q.String())
		require.Equal(t, original.column("time"), edited.column("time"), q)
	}
}

func TestASavedChoiceAboutRetainedMessagesStillOpens(t *testing.T) {
	s, q := open(t, public, nil), keyed{"queryType": "latency", "view": "totals", "stage": "total"}
	want, including := s.askKeyed(t, q, nil), s.askKeyed(t, q.with("retained", "include"), nil)
	require.Equal(t, want.content(), s.askKeyed(t, q.with("retained", "exclude"), nil).content())
	require.Equal(t, want.value(), including.value())
	require.Contains(t, including.noticeText(), `no use for "retained"`)
}

func TestNothingThatIsShippedHasALeftover(t *testing.T) {
	files, err := filepath.Glob("../../../dashboards/*.json")
	require.NoError(t, err)
	for _, file := range append(files, "../../../provisioning/alerting/emqx-audit.yaml") {
		for _, saved := range savedQueries(t, file) {
			// A variable that stands for a name cannot be parsed. The dashboards' own tests fill those in.
			if q, err := queries.Parse(queries.Request{JSON: saved, From: recorded.From, To: recorded.To, RowLimit: 10}, audit.Questions); err == nil {
				require.Empty(t, q.Unused.Text, "%s: %s", file, saved)
			} else {
				require.Contains(t, string(saved), "$", err)
			}
		}
	}
}
