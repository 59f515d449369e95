package acceptance

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestBadQueriesNameTheValueAndTheWayOut(t *testing.T) {
	filtered := func(filter string) string { return `{"queryType": "drops", "filters": [` + filter + `]}` }
	cases := map[string][]string{
		`{}`:                                    {"queryType", "drops", "ackRatio"},
		`{"queryType": "drop"}`:                 {`"drop"`, "drops", "lifecycle"},
		`{"queryType": "drops"`:                 {"JSON"},
		`[1]`:                                   {"JSON", "array"},
		`{"queryType": "drops", "version": 2}`:  {`"2"`, "update"},
		`{"queryType": "drops", "view": "pie"}`: {`"pie"`, "series", "logs"},
		`{"queryType": "ackRatio", "view": "logs"}`:                          {`"logs"`, "totals"},
		`{"queryType": "events", "measure": "ratio"}`:                        {`"ratio"`, "perClient"},
		`{"queryType": "drops", "groupBy": ["colour"]}`:                      {`"colour"`, "clientid", "topic.N"},
		`{"queryType": "drops", "groupBy": ["client"]}`:                      {"filters only", "subscriber"},
		`{"queryType": "drops", "groupBy": ["time"]}`:                        {"series"},
		`{"queryType": "drops", "groupBy": ["topic.0"]}`:                     {`"topic.0"`, "topic.2"},
		`{"queryType": "drops", "limit": -1}`:                                {"limit", `"-1"`},
		`{"queryType": "drops", "limit": "ten"}`:                             {"limit", `"ten"`},
		`{"queryType": "drops", "filter": []}`:                               {`"filters"`},
		`{"queryType": "drops", "order": "up"}`:                              {`"up"`, "asc", "desc"},
		`{"queryType": "drops", "timezone": "Mars/Base"}`:                    {`"Mars/Base"`, "IANA"},
		`{"queryType": "drops", "timezone": "Local"}`:                        {`"Local"`, "IANA"},
		`{"queryType": "drops", "table": "gone"}`:                            {`"gone"`, "mqtt_audit_logs"},
		`{"queryType": "values", "field": "colour"}`:                         {`"colour"`, "clientid"},
		`{"queryType": "drops", "filters": "topic = a"}`:                     {"topic = a", `"values"`},
		filtered(`{"field": "topic", "value": "a"}`):                         {`"value"`, `"values"`},
		filtered(`{"op": "=", "values": ["a"]}`):                             {"unknown field", "clientid"},
		filtered(`{"field": "colour", "values": []}`):                        {`"colour"`, "clientid"},
		filtered(`{"field": "attr.", "values": ["a"]}`):                      {"attr.site"},
		filtered(`{"field": "topic", "values": [null]}`):                     {"null"},
		filtered(`{"field": "topic", "values": ["\u0000"]}`):                 {"NUL"},
		filtered(`{"field": "qos", "values": ["high"]}`):                     {`"high"`, "number"},
		filtered(`{"field": "qos", "values": ["NaN"]}`):                      {`"NaN"`, "number"},
		filtered(`{"field": "time", "values": ["noon"]}`):                    {`"noon"`, "milliseconds"},
		filtered(`{"field": "clean_start", "values": [2]}`):                  {`"2"`, "true"},
		filtered(`{"field": "topic", "op": "like"}`):                         {`"like"`, "prefix", "covers"},
		filtered(`{"field": "clientid", "op": "<"}`):                         {`"<"`, "prefix"},
		filtered(`{"field": "topic", "op": "=~", "values": ["a)|(b"]}`):      {`"a)|(b"`, "RE2"},
		filtered(`{"field": "topic", "op": "topic", "values": ["a/#/b"]}`):   {`"a/#/b"`, "factory/#"},
		filtered(`{"field": "topic", "op": "topic", "values": ["a+"]}`):      {`"a+"`, "factory/#"},
		filtered(`{"field": "topic", "op": "covers", "values": ["a/+"]}`):    {`"a/+"`, "wildcards"},
		filtered(`{"field": "ip", "op": "cidr", "values": ["10.0.0.0/33"]}`): {`"10.0.0.0/33"`, "/24"},
	}
	good := total("denials").dataQuery()
	request := &backend.QueryDataRequest{Queries: []backend.DataQuery{good}}
	for text := range cases {
		bad := rawQuery(text)
		bad.RefID = text
		request.Queries = append(request.Queries, bad)
	}
	response, err := open(t, public, nil).QueryData(t.Context(), request)
	require.NoError(t, err)

	require.Equal(t, 26.0, answer{response.Responses[good.RefID], t}.valid("the good query").value())
	for text, mentions := range cases {
		got := response.Responses[text]
		for _, mention := range mentions {
			require.ErrorContains(t, got.Error, mention, text)
		}
		require.Equal(t, backend.StatusBadRequest, got.Status, text)
		require.Equal(t, backend.ErrorSourceDownstream, got.ErrorSource, text)
	}
}

func TestImpossibleRangesAreRefused(t *testing.T) {
	s := open(t, public, nil)
	require.ErrorContains(t, s.send(t, total("drops").between(at(time.Second), at(0)).dataQuery(), nil).Error, "ends before it starts")
	require.ErrorContains(t, s.send(t, query{QueryType: "drops", step: time.Second}.between(1, at(0)).dataQuery(), nil).Error, "raise the interval")
	farFuture := time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	require.Equal(t, 26.0, s.ask(t, total("denials").between(-farFuture/10, farFuture)).value())
}

func TestTooMuchIsRefusedAndNeverCut(t *testing.T) {
	s := openIn(t, public.Settings(nil), clockAt(recorded.To.UnixMilli(), timegrid.Policy{Widest: timegrid.Day, PerStatement: 100, MostRows: 10}))
	byEvent := query{QueryType: "lifecycle", View: "series", GroupBy: []string{"event"}, Measure: "perClient"}
	inParts := s.ask(t, byEvent)
	require.Equal(t, open(t, public, nil).ask(t, byEvent).seriesLines("event"), inParts.seriesLines("event"))
	require.Greater(t, strings.Count(inParts.sql(), "LIMIT 11;"), 6, "the range was read in parts")

	tooMany := s.send(t, total("lifecycle", "clientid").of("perClient").dataQuery(), nil)
	require.ErrorContains(t, tooMany.Error, "add a filter")
	require.True(t, tooMany.empty())

	var ids []string
	for i := range int64(10_001) {
		ids = append(ids, ms(i))
	}
	require.Equal(t, 0.0, s.ask(t, total("drops").where("client", "=", ids[:10_000]...)).value())
	for want, q := range map[string]query{
		"the most is 10000":           total("drops").where("clientid", "=", ids[:10_001]...),
		"too many values":             total("drops").where("client", "=", ids[:10_000]...).where("user", "=", ids[:10_000]...),
		"the most is 100":             {QueryType: "drops", Filters: slices.Repeat(filters("qos", "=", "1"), 101)},
		"larger than 1 MB":            total("drops").where("topic", "=", strings.Repeat("x", 1<<20)),
		"too large to match together": total("drops").where("topic", "=~", strings.Repeat("x", 129<<10)),
	} {
		require.ErrorContains(t, s.send(t, q.dataQuery(), nil).Error, want)
	}
}

func TestGroupsThatAreTooManyToMergeAreRankedInTheDatabase(t *testing.T) {
	now := recorded.To.Add(20 * time.Second)
	m := model{facts: factsOf(recorded.FullLink), now: now}
	s := openIn(t, public.Settings(nil), clockAt(now.UnixMilli(), timegrid.Policy{Widest: timegrid.Day, PerStatement: 100, MostRows: 14}))
	for question, measures := range map[string][]string{"events": {"count", "rate", "distinctClients"}, "denials": {"ratio"}, "ackRatio": {"ratio", "deliveries"}, "latency": {"p95", "avg"}} {
		for _, measure := range measures {
			for _, view := range []string{"totals", "series"} {
				q := query{QueryType: question, View: view, Measure: measure, GroupBy: []string{"clientid", "username"}, Limit: 5, MinSamples: 4}
				require.True(t, compare(t, s, m, q))
				require.Contains(t, s.ask(t, q).sql(), "all_listed")
			}
		}
	}
}

func TestWhatPeopleTypeWorksLikeTheCleanForm(t *testing.T) {
	s := open(t, public, nil)
	text := `{"queryType": " DROPS ", "view": "Totals", "measure": "COUNT", "groupBy": " Reason", "limit": "1", "version": "1", "timezone": "america/new york",
		"filters": [{"field": "QoS ", "op": " >= ", "values": 1}, {"field": "topic", "op": "=", "values": []}, {}], "datasource": {"uid": "x"}, "hide": false}`
	require.Equal(t, map[string]any{"queue_full": 25.0}, s.send(t, rawQuery(text), nil).valid(text).totals())

	fromGrafana := rawQuery(`{"view": "totals"}`)
	fromGrafana.QueryType = "denials"
	require.Equal(t, 26.0, s.send(t, fromGrafana, nil).valid("queryType beside the JSON").value())

	id := s.ask(t, query{QueryType: "drops", View: "rows", Filters: filters("reason", "=", "queue_full")}).column("msg_id")[0]
	for _, c := range []struct {
		q    query
		want float64
	}{
		{total("drops").where("reason", "=", " Queue_Full"), 25},
		{total("drops").where("msg_id", "=", " "+strings.ToLower(id)+"\n"), 1},
		{total("drops").where("event", "=", "Message.Delivery_Dropped"), 46},
		{total("disconnects").where("ip", "=", "[2001:DB8:0::7]"), 1},
		{total("disconnects").where("ip", "cidr", " 203.0.113.7 "), 1},
		{total("disconnects").where("ip", "cidr", "::ffff:203.0.113.99/120"), 3},
		{total("disconnects").where("subnet", "=", "203.0.113.7/24"), 3},
		{total("disconnects").where("clientid", "=", "padded", "CASETEST"), 0},
		{total("denials").where("time", "<", recorded.To.Format(time.RFC3339)), 26},
		{total("ackRatio").of("acked").where("topic", "topic", "$share/workers/factory/shared/+"), 30},
	} {
		require.Equal(t, c.want, s.ask(t, c.q).value(), c.q.String())
	}
	for _, class := range []string{"lost", "network"} {
		require.Equal(t, []string{"unknownValue"}, s.ask(t, total("drops").where("class", "=", class)).codes())
	}

	blank := `{"queryType": "disconnects", "view": "totals", "groupBy": "clientid", "filters": {"field": "username", "values": ""}}`
	require.Equal(t, map[string]any{"anon-emptyuser": 1.0}, s.send(t, rawQuery(blank), nil).valid(blank).totals())
}
