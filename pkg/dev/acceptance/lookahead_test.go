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

func TestARefreshReadsTheEdgesOfAllPeriodsWithOneStatement(t *testing.T) {
	noon := time.Date(2025, 6, 10, 12, 0, 0, 0, time.UTC)
	database := newDatabase(t, recording.FullLinkTable(daily(noon, "a", 1, 2, 3, 4, 5, 6, 7, 8)...))
	for _, q := range []query{
		total("disconnects"), total("disconnects").of("distinctClients"),
		{QueryType: "disconnects", View: "series", Measure: "distinctClients", step: 5 * time.Second},
		{QueryType: "disconnects", View: "series", Measure: "distinctClients", GroupBy: []string{"reason"}, step: time.Minute},
	} {
		clock := clockAt(noon.Add(time.Hour).UnixMilli(), timegrid.DefaultPolicy)
		plain, compared := openIn(t, database.Settings(nil), clock), openIn(t, database.Settings(nil), clock)
		extra := func(later int64) int {
			q := q.between(noon.Add(-time.Hour).UnixMilli()+later, noon.Add(time.Minute).UnixMilli()+later)
			sent := func(sql string) int { return strings.Count(sql, ";\n") - strings.Count(sql, "-- Not sent") }
			return sent(compared.ask(t, q.with("score")).sql()) - sent(plain.ask(t, q).sql())
		}
		extra(123)
		// A grouped series is ranked by its totals, which are read apart.
		require.Equal(t, 1+len(q.GroupBy), extra(20_456), q)
		// That one has read ahead, so those after it read no earlier period.
		for _, later := range []int64{70_001, 8*timegrid.Minute + 5} {
			require.Zero(t, extra(later), q)
		}
	}
}

// refreshes compares a few moves of a query's range with the model, and counts those that were read ahead.
func (d dice) refreshes(t *testing.T, s source, m model, q query, unit int64) (ahead int) {
	for range 4 {
		later := d.Int64N(6000)
		q = q.between(timegrid.RoundUp(q.from.UnixMilli()+later, unit), timegrid.RoundUp(q.to.UnixMilli()+later, unit))
		if strings.Contains(s.ask(t, q).sql(), "read ahead") {
			ahead++
		}
		compare(t, s, m, q)
	}
	return ahead
}

// An alert's ranges move by whole seconds.
var refreshUnits = []int64{1, timegrid.Second}

func TestRefreshesAgreeWithTheModelWhateverWasReadAhead(t *testing.T) {
	t.Parallel()
	random := roll(7)
	table := sized(random.history()...)
	database, now := newDatabase(t, table), at(time.Hour)
	m, ahead := model{facts: factsOf(table), now: time.UnixMilli(now)}, 0
	for i, q := range slices.DeleteFunc(random.comparisons(), func(q query) bool { return q.Baseline != "score" && q.Only == "" || q.Against != "" }) {
		policy := timegrid.DefaultPolicy
		if i%4 == 3 {
			policy.MostRows = 60 // Too few to read most of them ahead.
		}
		ahead += random.refreshes(t, openIn(t, database.Settings(nil), clockAt(now, policy)), m, q.withDefaults(), refreshUnits[i%2])
	}
	require.Greater(t, ahead, 20)
}

func TestADistinctCountStaysExactAsItsPeriodsSlide(t *testing.T) {
	t.Parallel()
	random, start := roll(9), timegrid.RoundDown(at(0), timegrid.Hour)-4*timegrid.Hour
	// Rows and ranges lie on the same few instants, so that many rows are at an end of a range or of its core.
	instant := func(minutes int) int64 { return start + int64(random.IntN(minutes))*timegrid.Minute - random.Int64N(2) }
	var rows []testdb.Row
	for range 900 {
		rows = append(rows, row(instant(200), authz, "clientid", fmt.Sprint("c", random.IntN(1+random.IntN(150))),
			"action", random.pick("publish", "subscribe"), "result", random.pick("allow", "deny", "deny")))
	}
	table := recording.FullLinkTable(rows...)
	database, m, slid := newDatabase(t, table), model{facts: factsOf(table), now: time.UnixMilli(at(0))}, 0
	for _, q := range []query{
		total("denials").of("distinctClients"), total("denials", "action").of("distinctClients"), total("denials").of("perClient"),
		{QueryType: "denials", View: "totals", Measure: "distinct", Field: "action", GroupBy: []string{"clientid"}, Limit: 5, MinSamples: 2},
		{QueryType: "denials", View: "series", Measure: "distinctClients", GroupBy: []string{"action"}, Limit: 1},
	} {
		s := openIn(t, database.Settings(nil), clockAt(at(0), timegrid.DefaultPolicy))
		q.Period, q.Periods, q.step = 37*60, 3, 5*time.Minute
		for range 8 {
			from := instant(25) + 2*timegrid.Hour
			moved := q.between(from, from+instant(30)-start+11*timegrid.Minute).with("expected")
			if compare(t, s, m, moved) && strings.Contains(s.ask(t, moved).sql(), "until_ms") {
				slid++
			}
		}
	}
	require.Equal(t, 40, slid)
}

// Many steps here have the same row, which the database then sends only once.
func TestEveryStatisticIsReadAheadOnABusyTable(t *testing.T) {
	t.Parallel()
	random := roll(8)
	rows := random.history()
	for n := range 1500 {
		millis, client := at(0)+random.Int64N(150_000), fmt.Sprint("c", random.IntN(1+n%40))
		message := []any{"clientid", client, "id", messageID(at(0), 100+n), "qos", 1, "from_clientid", "p"}
		rows = append(rows, row(millis, publish, "clientid", client, "topic", random.pick("x", "y"), "payload_size", 10*random.IntN(3)), row(millis, delivered, message...))
		if random.IntN(8) > 0 {
			rows = append(rows, row(millis+int64(random.IntN(1+n%9)), acked, message...))
		}
	}
	table := sized(rows...)
	database, now := newDatabase(t, table), at(time.Hour)
	m, turn := model{facts: factsOf(table), now: time.UnixMilli(now)}, 0
	for _, q := range []query{
		total("publishes").of("count"), total("publishes", "topic").of("bytes"), total("publishes").of("distinctClients"), total("publishes", "topic").of("distinctClients"),
		total("denials").of("distinctClients"), total("ackRatio").of("ratio"),
		total("latency").of("p50"), total("latency").of("p95"), total("latency", "qos").of("p95"), total("latency").of("max"), total("latency").of("avg"),
	} {
		turn++
		for i, view := range []string{"totals", "series"} {
			q.View, q.AckWindow, q.Period, q.Periods, q.step = view, 2, 22, 3, 5*time.Second
			q := q.between(at(85*time.Second), at(115*time.Second)).with("expected").withDefaults()
			s := openIn(t, database.Settings(nil), clockAt(now, timegrid.DefaultPolicy))
			require.Positive(t, random.refreshes(t, s, m, q, refreshUnits[(turn+i)%2]), q)
		}
	}
}
