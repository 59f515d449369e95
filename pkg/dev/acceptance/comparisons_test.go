package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func (q query) with(baseline string) query {
	q.Baseline = baseline
	return q
}

func (q query) amongPeers() query {
	q.Against = "peers"
	return q
}

// sized is a table of the recommended rule's columns, in which a publish has a size.
func sized(rows ...testdb.Row) testdb.Table {
	table := recorded.Recommended
	table.Rows = rows
	return table
}

// comparisons are over 20 seconds of a history, against periods that may be shorter or come before its first row.
func (d dice) comparisons() (queries []query) {
	byMessage, byClient := []string{"msg_id"}, []string{"clientid"}
	for _, q := range []query{
		total("events").of("count"), total("events", "clientid", "event").of("count"), total("drops", "msg_id").of("rate"), total("drops", "reason").of("ratio"),
		total("events", "event").of("distinctClients"), total("denials", "clientid").of("perClient"), total("loginFailures", "clientid").of("ratio"),
		total("publishes", "topic").of("bytes"), total("disconnects", "client.ip").of("count"),
		{QueryType: "ackRatio", Measure: "deliveryRatio", GroupBy: byMessage, MinSamples: 2},
		{QueryType: "ackRatio", Measure: "ratio", GroupBy: byMessage},
		{QueryType: "ackRatio", Measure: "unacked", GroupBy: byClient},
		{QueryType: "latency", Measure: "p50", GroupBy: byClient},
		{QueryType: "latency", Measure: "avg", Stage: "broker", GroupBy: byMessage},
	} {
		q.View, q.Limit, q.AckWindow, q.Lookback, q.step = d.pick("totals", "series"), 1+d.IntN(12), 1+d.IntN(5), 1+d.IntN(40), 5*time.Second
		q.Period, q.Periods = []int{7, 15, 22, 31}[d.IntN(4)], 3+d.IntN(5)
		from := at(85*time.Second) + d.tick(40) + d.Int64N(2)
		q = q.between(from, from+20_000)
		if q.View == "totals" {
			q.Order = d.pick("", "asc")
		}
		queries = append(queries, q.with(d.pick("expected", "change")), q.with("score"))
		if q.View = "totals"; q.GroupBy != nil {
			queries = append(queries, q.with(d.pick("expected", "change", "score", "score")).amongPeers())
		}
		if q.Only = d.pick("new", "missing"); q.GroupBy != nil && q.QueryType != "ackRatio" && q.QueryType != "latency" {
			queries = append(queries, q.between(from, from+4000))
		}
	}
	return append(queries, query{QueryType: "drops", View: "series", Measure: "count", GroupBy: byClient, Limit: 2}.with("score").amongPeers())
}

func TestComparisonsAgreeWithTheModelWhoeverRanksThem(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := roll(seed)
			rows := random.history()
			for range 150 {
				rows = append(rows, row(at(0)+random.tick(300), publish, "clientid", "p", "topic", fmt.Sprint("t", random.IntN(15)), "payload_size", 1+random.IntN(500)))
			}
			table := sized(rows...)
			database, now := newDatabase(t, table), at(145*time.Second)
			m := model{facts: factsOf(table), now: time.UnixMilli(now)}
			// So few groups may be held that the database ranks nearly every query.
			small := timegrid.Policy{Widest: timegrid.Second, PerStatement: 100, MostRows: 35}
			cached := openIn(t, database.Settings(map[string]any{"lateSeconds": 10}), clockAt(now, timegrid.DefaultPolicy))
			off := openIn(t, database.Settings(map[string]any{"cacheMegabytes": 0}), clockAt(now, timegrid.DefaultPolicy))
			ranking := openIn(t, database.Settings(map[string]any{"lateSeconds": 10}), clockAt(now, small))
			substantial, inDatabase, queries := 0, 0, random.comparisons()
			for _, q := range queries {
				for _, s := range []source{cached, cached, off, ranking} {
					if compare(t, s, m, q) {
						substantial++
					}
				}
				if strings.Contains(ranking.ask(t, q).sql(), "has_rows") {
					inDatabase++
				}
			}
			require.Greater(t, substantial, 2*len(queries))
			require.Greater(t, inDatabase, len(queries)/3)
		})
	}
}

// daily has so many disconnects of a client at one wall-clock time, on the days up to the last.
func daily(last time.Time, id string, counts ...int) (rows []testdb.Row) {
	for i, n := range counts {
		for range n {
			rows = append(rows, row(last.AddDate(0, 0, i+1-len(counts)).UnixMilli(), disconnected, "clientid", id, "reason", "tcp_closed"))
		}
	}
	return rows
}

func (q query) around(instant time.Time) query {
	return q.between(instant.Add(-2*time.Minute).UnixMilli(), instant.Add(3*time.Minute).UnixMilli())
}

func TestABaselineByHand(t *testing.T) {
	noon := time.Date(2025, 6, 10, 12, 0, 0, 0, time.UTC)
	s := open(t, newDatabase(t, recording.FullLinkTable(slices.Concat(
		daily(noon, "steady", 16, 16, 16, 16, 16, 16, 48), daily(noon, "varied", 10, 20, 30, 40, 50, 600, 35),
		daily(noon, "gone", 100, 100, 100, 100, 100, 100, 0), daily(noon, "new", 5))...)), nil)
	q := total("disconnects", "clientid").around(noon)
	require.Equal(t, []line{{"gone", []any{100.0}}, {"varied", []any{35.0}}, {"steady", []any{16.0}}, {"new", []any{0.0}}}, s.ask(t, q.with("expected")).totalLines())
	require.Equal(t, []line{{"steady", []any{3.0}}, {"varied", []any{1.0}}, {"gone", []any{0.0}}, {"new", []any{nil}}}, s.ask(t, q.with("change")).totalLines())
	require.Equal(t, []line{{"gone", []any{-10.0}}, {"steady", []any{8.0}}, {"new", []any{5.0}}, {"varied", []any{0.0}}}, s.ask(t, q.with("score")).totalLines())

	q.Only = "new"
	require.Equal(t, map[string]any{"new": 5.0}, s.ask(t, q).totals())
	q.Only = "missing"
	require.Equal(t, map[string]any{"gone": 100.0}, s.ask(t, q).totals())

	// Three days before, three periods have rows. A day before that, two.
	threeDays := s.ask(t, total("disconnects").around(noon.AddDate(0, 0, -3)).with("expected"))
	require.Equal(t, 136.0, threeDays.value())
	require.Contains(t, threeDays.noticeText(), "3 of the 6")
	alerted := s.send(t, total("disconnects").around(noon.AddDate(0, 0, -4)).with("score").dataQuery(), map[string]string{"FromAlert": "true"}).valid("an alert")
	require.True(t, alerted.empty())
	require.Equal(t, []string{"noBaseline"}, alerted.codes())

	first := total("disconnects", "clientid").around(noon.AddDate(0, 0, -6))
	first.Only = "new"
	require.Contains(t, s.ask(t, first).noticeText(), "every group counts as new")
}

func TestTimeThatHasNotComeIsNotComparedWithTimeThatHas(t *testing.T) {
	noon := time.Date(2025, 6, 10, 12, 0, 0, 0, time.UTC)
	database := newDatabase(t, recording.FullLinkTable(slices.Concat(daily(noon, "a", 9, 9, 9, 9), daily(noon.Add(3*time.Hour), "a", 20, 20, 20, 0))...))
	s := openIn(t, database.Settings(nil), clockAt(noon.Add(30*time.Minute).UnixMilli(), timegrid.DefaultPolicy))
	q := total("disconnects").between(noon.UnixMilli(), noon.Add(4*time.Hour).UnixMilli())
	require.Equal(t, []any{29.0, 1.0}, []any{s.ask(t, q.with("expected")).value(), s.ask(t, q.with("change")).value()})
	q.View, q.step = "series", time.Hour
	require.Equal(t, []any{9.0, 0.0, 0.0, 20.0}, s.ask(t, q.with("expected")).seriesLines()[0].Numbers)
	require.Equal(t, []any{0.0, nil, nil, nil}, s.ask(t, q.with("score")).seriesLines()[0].Numbers)
}

func TestAClockChangeMovesNoBaseline(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for _, change := range []time.Time{time.Date(2025, 3, 30, 0, 0, 0, 0, berlin), time.Date(2025, 10, 26, 0, 0, 0, 0, berlin)} {
		// Every quarter of an hour has a row, and that from 09:00 has ten.
		var rows []testdb.Row
		for instant := change.AddDate(0, 0, -4); instant.Before(change.AddDate(0, 0, 3)); instant = instant.Add(15 * time.Minute) {
			rows = append(rows, daily(instant.UTC(), "a", map[bool]int{false: 1, true: 10}[instant.Format("15:04") == "09:00"])...)
		}
		s := open(t, newDatabase(t, recording.FullLinkTable(rows...)), nil)
		for days := range 3 {
			day := change.AddDate(0, 0, days)
			q := query{QueryType: "disconnects", View: "series", GroupBy: []string{"clientid"}, Timezone: "Europe/Berlin", Periods: 3, Baseline: "change"}
			for _, q.step = range []time.Duration{15 * time.Minute, time.Hour} {
				whole := day.AddDate(0, 0, 1)
				require.Equal(t, slices.Repeat([]any{1.0}, int(whole.Sub(day)/q.step)), s.ask(t, q.between(day.UnixMilli(), whole.UnixMilli())).seriesLines("clientid")[0].Numbers, day)
			}
			q.View = "totals"
			for _, hours := range []time.Duration{2, 3, 4, 8, 9, 10} {
				require.Equal(t, 1.0, s.ask(t, q.around(day.Add(hours*time.Hour))).value(), "%s and %d hours", day, hours)
			}
		}
		inUTC := total("disconnects").around(time.Date(2025, change.Month(), change.Day(), 9, 0, 0, 0, berlin)).with("change")
		require.Equal(t, 1.0, s.ask(t, inUTC).value(), "without a zone, the rows show which clock the fleet keeps")
		inUTC.Period = 86_400
		require.Equal(t, 10.0, s.ask(t, inUTC).value(), "a period that is given is taken as it is")
	}
}

// The model has no baseline for these, so the plain answers that it does check stand in.
func TestQuestionsAboutStateHaveABaseline(t *testing.T) {
	random := roll(7)
	rows := random.history()
	for range 30 {
		rows = append(rows, row(at(0)+random.tick(300), subscribed, "clientid", random.pick("a", "b", "d", "e"), "topic", random.pick("x", "y", "z"), "qos", 1))
	}
	for _, one := range rows {
		if one["event"] == connected {
			one["clean_start"], one["expiry_interval"] = false, int64(3600)
		}
	}
	database := newDatabase(t, sized(rows...))
	for _, slicing := range []timegrid.Policy{timegrid.DefaultPolicy, {Widest: timegrid.Day, PerStatement: 100, MostRows: 25}} {
		s := openIn(t, database.Settings(nil), clockAt(at(time.Hour), slicing))
		for _, q := range []query{
			total("sessions", "clientid").of("online"), total("clients", "state"), total("subscriptions", "topic"),
			{QueryType: "gaps", View: "totals", Every: 1, GroupBy: []string{"clientid"}},
			{QueryType: "sessions", View: "series", Measure: "online", GroupBy: []string{"clientid"}},
			{QueryType: "gaps", View: "series", Every: 2},
		} {
			q.Period, q.Periods, q.step = 30, 3, 15*time.Second
			q = q.between(at(110*time.Second), at(130*time.Second))
			linesOf := func(q query) []line {
				if q.View == "series" {
					return s.ask(t, q).seriesLines(q.GroupBy...)
				}
				return s.ask(t, q).totalLines()
			}
			got, earlier := linesOf(q.with("expected")), [][]line{linesOf(q.movedBack(1)), linesOf(q.movedBack(2)), linesOf(q.movedBack(3))}
			require.NotEmpty(t, got, q)
			for _, one := range got {
				for point, number := range one.Numbers {
					values := make([]float64, 3)
					for back, lines := range earlier {
						if i := slices.IndexFunc(lines, func(l line) bool { return l.Labels == one.Labels }); i >= 0 {
							values[back] = lines[i].Numbers[point].(float64)
						}
					}
					require.Equal(t, middleOf(values), number, "%s: %s", q, one.Labels)
				}
			}
		}
	}
}

func TestAComparisonThatCannotApplyIsAnError(t *testing.T) {
	s := open(t, public, nil)
	for keys, advice := range map[string]string{
		`"queryType": "drops", "baseline": "usual"`:                                                      "expected, change, score",
		`"queryType": "drops", "view": "rows", "baseline": "score"`:                                      "does not apply to the rows view",
		`"queryType": "pipeline", "view": "totals", "baseline": "score"`:                                 `takes no "baseline"`,
		`"queryType": "drops", "baseline": "score", "periods": 2`:                                        "a score takes 3",
		`"queryType": "drops", "baseline": "score", "against": "peers"`:                                  "group by a field",
		`"queryType": "drops", "groupBy": "topic", "only": "new"`:                                        "choose the view totals",
		`"queryType": "drops", "view": "totals", "only": "new"`:                                          "group by a field",
		`"queryType": "ackRatio", "view": "totals", "groupBy": "topic", "only": "new"`:                   `takes no "only"`,
		`"queryType": "drops", "view": "totals", "groupBy": "topic", "only": "new", "baseline": "score"`: "remove one of them",
		`"queryType": "gaps", "everySeconds": "often"`:                                                   "whole number",
	} {
		require.ErrorContains(t, s.send(t, rawQuery("{"+keys+"}"), nil).Error, advice)
	}
	typed := s.send(t, rawQuery(`{"queryType": "events", "view": "totals", "groupBy": "event", "baseline": " Change", "against": "PEERS ", "periods": "4"}`), nil).valid("as typed")
	require.Equal(t, s.ask(t, total("events", "event").with("change").amongPeers()).totalLines(), typed.totalLines())
}
