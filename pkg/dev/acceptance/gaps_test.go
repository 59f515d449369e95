package acceptance

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestGapsAgreeWithTheModel(t *testing.T) {
	random := roll(3)
	rows := random.history()
	for range 120 {
		rows = append(rows, row(at(0)+random.tick(280), publish, "clientid", random.pick("a", "b", "c", "d", "it's"), "topic", random.pick("x", "y z"), "qos", random.IntN(2)))
	}
	table := sized(rows...)
	now := at(145 * time.Second)
	s, m := openIn(t, newDatabase(t, table).Settings(map[string]any{"lateSeconds": 10}), clockAt(now, timegrid.DefaultPolicy)), model{facts: factsOf(table), now: time.UnixMilli(now)}
	substantial := 0
	for range 12 {
		from := at(0) + random.tick(160) + random.Int64N(2)
		for _, q := range []query{
			list("gaps"), list("gaps").where("topic", "=", "x").where("missed", ">=", "3"), total("gaps"), total("gaps", "topic", "clientid"), total("gaps", "client.ip"),
			{QueryType: "gaps", View: "series"},
			{QueryType: "gaps", View: "series", GroupBy: []string{"clientid", "qos"}},
		} {
			q.Every, q.Lookback, q.Limit, q.step = 1+random.IntN(12), max(random.IntN(45)-15, 0), 2+random.IntN(30), []time.Duration{time.Second, 5 * time.Second, time.Minute}[random.IntN(3)]
			if compare(t, s, m, q.between(from, from+500+random.tick(200))) {
				substantial++
			}
		}
	}
	require.Greater(t, substantial, 60)
}

func TestJitterOfAFifthOfThePeriodHidesNoGapAndMakesNone(t *testing.T) {
	const reports = 120
	random, skipped := roll(4), map[string]any{}
	var rows []testdb.Row
	for device := range 20 {
		id, phase, missed := fmt.Sprint("meter-", device), random.Int64N(60_000), 0.0
		for report := range int64(reports) {
			if report > 0 && report < reports-5 && random.IntN(20) < device/2 {
				missed++
			} else {
				rows = append(rows, row(at(-3*time.Hour)+phase+report*60_000+random.Int64N(24_001)-12_000, publish, "clientid", id, "topic", "t"))
			}
		}
		if missed > 0 {
			skipped[id] = missed
		}
	}
	got := open(t, newDatabase(t, sized(rows...)), nil).ask(t, total("gaps", "clientid").between(at(-3*time.Hour), at((reports-180-1)*time.Minute)))
	require.Equal(t, skipped, got.totals())
}
