package acceptance

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

func TestAStepThatCannotBeReadSaysHowToWriteIt(t *testing.T) {
	s := open(t, public, nil)
	const grouped, rows = `"view": "totals", "groupBy": "clientid", `, `"view": "rows", `
	filter := func(keys string) string { return `"filters": [{` + keys + `}]` }
	for keys, mention := range map[string]string{
		grouped + `"having": 5`:                                         `{"op": ">", "value": 5}`,
		grouped + `"having": [{"op": ">", "value": 5}]`:                 `{"op": ">", "value": 5}`,
		grouped + `"having": {"op": ">", "values": [5]}`:                `{"op": ">", "value": 5}`,
		grouped + `"having": {"value": 5}`:                              ">=",
		grouped + `"having": {"op": "prefix", "value": 5}`:              ">=",
		grouped + `"having": "> many"`:                                  "give a number",
		grouped + `"having": "> NaN"`:                                   "give a number",
		grouped + `"having": "< 1e400"`:                                 "give a number",
		grouped + `"having": "> 10m"`:                                   "give a number",
		grouped + `"having": "< 95", "measure": "ratio"`:                "add %",
		`"view": "totals", "having": "> 5"`:                             "group by",
		`"view": "series", "groupBy": "topic", "having": "> 5"`:         "choose the view totals",
		grouped + `"show": "node"`:                                      "choose the view rows",
		rows + `"show": "colour"`:                                       "clientid",
		rows + `"show": "client"`:                                       "for filters only",
		rows + `"show": "client.attr."`:                                 "attr",
		rows + `"show": "` + strings.Repeat("node,", 51) + `"`:          "the most is 50",
		rows + `"sortBy": "client.node"`:                                "clientid",
		grouped + `"baseline": "score", "periods": 1`:                   "a score takes 3",
		grouped + `"baseline": "change", "periods": -1`:                 "from 1 to 60",
		filter(`"field": "qos", "values": 1, "not": "maybe"`):           "true or false",
		filter(`"field": "topic.2", "op": "sameAs", "values": "c1"`):    "= takes plain text",
		filter(`"field": "topic", "op": "sameAs", "values": "time"`):    "names something",
		filter(`"field": "reason", "op": "sameAs", "values": "node"`):   "prefix",
		filter(`"field": "attr.fw", "op": "<", "values": "new"`):        "2.10",
		filter(`"field": "attr.fw", "op": "<", "values": "2027-02-30"`): "not a date",
		filter(`"field": "username", "op": "<", "values": "2"`):         "prefix",
	} {
		require.ErrorContains(t, s.send(t, rawQuery(`{"queryType": "denials", `+keys+`}`), nil).Error, mention, keys)
	}
	require.Contains(t, lenient.Problems(s.send(t, total("gaps", "class").of("ratio").dataQuery(), nil).Error), "measure")
}

func TestStepsWorkInAnySpelling(t *testing.T) {
	s := open(t, public, nil)
	for _, spellings := range [][]keyed{
		{{"having": test{"<", 0.95}}, {"having": "<95%"}, {"Having": keyed{"OP": " <", "value": "95 %"}}},
		{{}, {"having": nil}, {"having": "none"}, {"having": keyed{"op": ">", "value": ""}}, {"show": []string{""}}, {"filters": filters("topic.2", "not sameAs", []string{}...)}},
		{{"filters": filters("qos", "=", "1")}, {"filters": filters("qos", "not !=", "1")}, {"filters": []keyed{{"field": "qos", "values": 1, "not": "false"}}}},
	} {
		shown := each(spellings, func(keys keyed) string {
			return s.askKeyed(t, keys.with("queryType", "ackRatio").with("view", "totals").with("groupBy", "clientid"), nil).valid(keys.String()).content()
		})
		for i, one := range shown {
			require.Equal(t, shown[0], one, spellings[i])
		}
	}
}

func TestAnAdHocComparisonThatCannotApplyLeavesTheAnswerWhole(t *testing.T) {
	s := open(t, newDatabase(t, sized(everyTrouble()...)), nil)
	for question, w := range map[string]where{
		"sessions": {"clientid", "sameAs", []string{"topic.2"}}, "disconnects": {"clientid", "sameAs", []string{"topic.2"}},
		"diagnose": {"username", "sameAs", []string{"clientid"}}, "subscriptions": {"topic", "sameAs", []string{"topic"}},
	} {
		q := list(question)
		want := s.ask(t, q).rows()
		q.AdHoc = []where{w}
		got := s.ask(t, q)
		require.Equal(t, want, got.rows(), q)
		require.Contains(t, got.codes(), "filterIgnored", q)
	}
}

func TestAScopeTakesTheFilterSteps(t *testing.T) {
	database := newDatabase(t, sized(everyTrouble()...))
	for _, w := range []where{{"username", "not sameAs", []string{"clientid"}}, {"clientid", "not prefix", []string{"c1"}}, {"attr.fw", "<", []string{"2.10"}}} {
		encoded, _ := json.Marshal([]where{w})
		q := total("publishes", "clientid")
		want := open(t, database, nil).ask(t, q.where(w.Field, w.Op, w.Values...)).totals()
		require.NotEmpty(t, want)
		require.Equal(t, want, open(t, database, map[string]any{"scope": json.RawMessage(encoded)}).ask(t, q).totals(), w)
	}
}

func TestPayloadsAreShownOnlyAsFarAsTheSettingsAllow(t *testing.T) {
	rows := everyTrouble()
	for _, one := range rows {
		one["payload"] = "top secret"
	}
	database := newDatabase(t, sized(rows...))
	private, cut := open(t, database, nil), open(t, database, map[string]any{"payloadLength": 3})
	for _, q := range []query{list("publishes"), list("latency"), list("trace"), {QueryType: "gaps", Every: 20}, commandsOn("rows")} {
		q = q.showing("payload").between(second(100), second(200))
		require.ErrorContains(t, private.send(t, q.dataQuery(), nil).Error, "private", q)
		got := cut.ask(t, q)
		require.Equal(t, "top", got.column("payload")[0], q)
		require.Contains(t, got.codes(), "truncated", q)
	}
	private.export(t, total("publishes", "payload").having(">", 0), "ndjson").requireRefused("private")
}

// A delivery that was dropped has one row with the reason, and one without.
func TestATraceLeavesOutAllThatTheOppositeFilterKeeps(t *testing.T) {
	s, q := open(t, newDatabase(t, sized(everyTrouble()...)), nil), list("trace").between(second(100), second(200))
	all := s.ask(t, q).rows()
	for _, w := range []where{{"reason", "=", []string{"queue_full"}}, {"class", "prefix", []string{"lo"}}} {
		kept, others := s.ask(t, q.where(w.Field, w.Op, w.Values...)).rows(), s.ask(t, q.where(w.Field, "not "+w.Op, w.Values...)).rows()
		require.NotEmpty(t, kept)
		require.ElementsMatch(t, all, append(kept, others...), w)
	}
}

func TestAFindingAboutAUserShowsThatUser(t *testing.T) {
	rows := times(12, func(i float64) []testdb.Row {
		return []testdb.Row{row(second(i), connack, "clientid", restlessID(int(i)), "username", "admin", "peername", "10.0.0.1:1", "reason_code", "bad_username_or_password")}
	})
	s, guessing := madeUp(t, append(rows, connect(0, "a", "10.0.0.2:1", "username", "u"))...), findingsOf("passwordGuessing")
	require.Equal(t, []string{"admin"}, s.ask(t, guessing.showing("username")).column("username"))
	guessing.View, guessing.GroupBy = "totals", []string{"username"}
	require.Equal(t, 1, s.export(t, guessing.having(">", 0), "ndjson").manifest().Rows)
}

func TestChecksThatStandInForPublishesAreSortedByAShownColumn(t *testing.T) {
	q := list("publishes").showing("publisher.attr.fw", "node", "client.attr.fw")
	q.SortBy, q.Order, q.Limit = "publisher.attr.fw", "desc", 1
	got := open(t, newDatabase(t, without(sized(everyTrouble()...), publish)), nil).ask(t, q)
	require.Equal(t, []string{"3"}, got.column("client.attr.fw"))
	require.Contains(t, got.codes(), "substituted")
}

func TestAShownColumnThatTheTableLacksIsLeftOutAndIsNoOrder(t *testing.T) {
	s := open(t, public, nil)
	for _, question := range []string{"disconnects", "sessions", "outages", "clients", "subscriptions"} {
		plain := list(question).on(recorded.Lifecycle)
		q := plain.showing("client.attr.site")
		got := s.ask(t, q)
		require.Equal(t, s.ask(t, plain).rows(), got.rows(), q)
		require.Contains(t, got.codes(), "notRecorded", q)
		q.SortBy = "client.attr.site"
		require.Contains(t, lenient.Problems(s.send(t, q.dataQuery(), nil).Error)["sortBy"], "no column", q)
	}
}
