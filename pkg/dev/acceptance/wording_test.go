package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

func (q query) orNone() query {
	q.EmptyText = "None"
	return q
}

func TestACaptionSaysWhyThereIsNothingToShow(t *testing.T) {
	s, young := open(t, public, map[string]any{"table": recorded.FullLink.Name}), madeUp(t, check(100, "a", "allow"))
	healthy := where{"clientid", "=", []string{"normal-sub"}}
	for _, one := range []struct {
		source
		query
		want string
	}{
		{s, query{QueryType: "drops", View: "rows", Filters: []where{healthy}}, "None"},
		{s, query{QueryType: "drops", View: "totals", GroupBy: []string{"reason"}, Filters: []where{healthy}}, "None"},
		{s, total("ackRatio").where("subscriber", "=", "normal-pub"), "None"},
		{s, total("drops").on(recorded.Audit), "Not recorded"},
		{young, total("drops").between(second(0), second(100)), "Not recorded"},
		{s, total("drops").where("clientid", "=", "nobody"), "Id not seen"},
		{s, query{QueryType: "drops", View: "totals", Baseline: "score"}, "No baseline"},
		{s, list("diagnose").on(recorded.Audit).where("clientid", "=", "normal-sub"), "None, but see the warning"},
	} {
		require.Equal(t, []string{one.want}, one.ask(t, one.orNone()).column("caption"), one.query)
		require.NotContains(t, one.ask(t, one.query).column("caption"), one.want, "only a query that asks gets a caption")
	}
	require.Zero(t, s.ask(t, total("drops").where("clientid", "=", "normal-sub").orNone()).value(), "a true zero stays a number")
	require.ErrorContains(t, s.send(t, total("drops").on(recorded.Audit).orNone().dataQuery(), map[string]string{"FromAlert": "true"}).Error, "Not recorded")
	// Grafana makes a rule of a panel's query as it is.
	nobody := total("drops").where("clientid", "=", "nobody").orNone()
	require.Equal(t, 0.0, s.send(t, nobody.dataQuery(), map[string]string{"FromAlert": "true"}).valid("an alert").value())
}

func TestAnIdThatWasNotSeenIsToldFromAHealthyOne(t *testing.T) {
	s := madeUp(t, check(1, "pump-17", "allow"), check(2, "pump-18", "allow"), check(3, "Valve.(1)", "allow"), check(500, "later", "allow"))
	about := func(id string) string {
		return s.ask(t, total("denials").where("clientid", "=", id).between(second(0), second(100))).noticeText()
	}
	for typed, near := range map[string]string{
		"PUMP-17": `"pump-17"?`, "pump-17" + " ": `"pump-17"?`, "pump-1": `"pump-17" or "pump-18"?`, "pupm-18": `"pump-18"?`, "pumpp-18": `"pump-18"?`, "valve.(1)": `"Valve.(1)"?`,
	} {
		require.Contains(t, about(typed), "was not seen in table", typed)
		require.Contains(t, about(typed), "Did you mean "+near, typed)
	}
	for _, far := range []string{"boiler", ".*", strings.Repeat("ü(", 24), strings.Repeat("long", 500)} {
		require.Contains(t, about(far), "Case and spaces count")
	}
	require.Empty(t, about("pump-17"))
	require.Empty(t, about("later"), "it is only silent in the range")
}

func TestACutNamesTheLimitThatMadeIt(t *testing.T) {
	s := open(t, public, map[string]any{"rowLimit": 5})
	for _, q := range []query{list("events"), total("events", "clientid"), list("trace"), list("sessions"), list("diagnose"), list("latency"), list("values")} {
		require.Contains(t, s.ask(t, q).noticeText(), "raise Row limit in the data source's settings", q)
		require.NotContains(t, s.ask(t, q).noticeText(), "raise Limit", q)
		q.Limit = 4
		require.Contains(t, s.ask(t, q).noticeText(), "raise Limit in the query", q)
		require.NotContains(t, s.ask(t, q).noticeText(), "Row limit", q)
	}
}

func TestTheLookBackIsMentionedOnlyWhereItCouldMatter(t *testing.T) {
	report := func(offset float64, id string) testdb.Row {
		return row(second(offset), publish, "clientid", id, "topic", "t")
	}
	s := open(t, newDatabase(t, sized(report(0, "old"), report(150, "known"), report(250, "late"))), nil)
	for client, matters := range map[string]bool{"old": true, "late": true, "known": false} {
		q := list("gaps").where("clientid", "=", client).between(second(200), second(300))
		q.Lookback = 100
		got := s.ask(t, q)
		require.Contains(t, got.codes(), "lookback")
		require.Equal(t, matters, strings.Contains(got.noticeText(), "raise Look back"), client)
		q.Lookback = 200
		require.Empty(t, s.ask(t, q).noticeText(), "nothing is older")
	}
}

func TestTheSummaryHasALineForEachKindOfFinding(t *testing.T) {
	s := open(t, public, nil)
	all, summary := s.ask(t, list("diagnose")).rows(), s.ask(t, query{QueryType: "diagnose", View: "summary"})
	var want []string
	for i, first := range all {
		if i == 0 || all[i-1]["finding"] != first["finding"] {
			others := slices.DeleteFunc(slices.Clone(all), func(one fact) bool { return one["finding"] != first["finding"] })
			want = append(want, joinLabels([]string{first["finding"], fmt.Sprint(len(others)), first["clientid"], first["evidence"], first["advice"]}))
		}
	}
	require.ElementsMatch(t, want, summary.pick("finding", "clients", "clientid", "evidence", "advice"))
	require.Equal(t, []string{"queueOverflow", "missedWhileAway", "otherLoss", "notAcking"}, summary.column("finding")[:4])
}

func TestATracesEvidenceIsTheRowsBehindItsOutcomes(t *testing.T) {
	s, facts := open(t, newDatabase(t, recorded.Recommended), nil), factsOf(recorded.Recommended)
	evidence := query{QueryType: "trace", View: "evidence"}
	requireEvents := func(q query, keeps func(fact) bool) {
		t.Helper()
		var want, got []string
		for _, f := range facts {
			if keeps(f) {
				want = append(want, f["event"])
			}
		}
		for _, body := range s.ask(t, q).column("body") {
			got = append(got, strings.Fields(body)[0])
		}
		require.NotEmpty(t, want)
		require.ElementsMatch(t, want, got, q)
	}
	requireEvents(evidence.where("publisher", "=", "acl-pub").where("topic", "=", "secret/keys"), func(f fact) bool {
		return f["clientid"] == "acl-pub" && f["topic"] == "secret/keys" && f["result"] == "deny"
	})
	id := facts[slices.IndexFunc(facts, func(f fact) bool { return f["subscriber"] == "fanout-sub-01" })]["msg_id"]
	outside := evidence.where("msg_id", "=", id).between(recorded.To.UnixMilli(), recorded.To.UnixMilli()+1000)
	requireEvents(outside, func(f fact) bool { return f["msg_id"] == id })
	requireEvents(outside.where("subscriber", "=", "fanout-sub-01"), func(f fact) bool {
		return f["msg_id"] == id && (f["subscriber"] == "" || f["subscriber"] == "fanout-sub-01")
	})
	requireEvents(evidence.where("subscriber", "=", "redispatch-stuck"), func(f fact) bool {
		wasSentToIt := slices.ContainsFunc(facts, func(other fact) bool {
			return other["subscriber"] == "redispatch-stuck" && other["msg_id"] == f["msg_id"]
		})
		return f["subscriber"] == "redispatch-stuck" || f["event"] == "message.publish" && wasSentToIt || f["event"] == "client.disconnected" && f["clientid"] == "redispatch-stuck"
	})
}

func TestATraceDrawsOnlySoManyMessages(t *testing.T) {
	s, q := open(t, public, nil), query{QueryType: "trace", View: "trace"}.where("publisher", "=", "fanout-pub")
	all := s.ask(t, q).column("traceID")
	q.Messages = 1
	one := s.ask(t, q)
	newest := slices.DeleteFunc(slices.Clone(all), func(id string) bool { return id != all[0] })
	require.Greater(t, len(newest), 2)
	require.Equal(t, newest, one.column("traceID"))
	require.Contains(t, one.noticeText(), fmt.Sprintf("newest 1 message of %d", len(slices.Compact(all))))
}

func TestARealClientIsNotTakenForASlipByATableOfMessages(t *testing.T) {
	got := open(t, public, nil).ask(t, list("gaps").on(recorded.Traces).where("clientid", "=", "authn-badpw").orNone())
	require.Equal(t, []string{`This id was not seen in table "mqtt_message_traces". The table records only messages, on chosen topics.`}, got.column("caption"))
}
