package rollup

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const now = 20_000 * timegrid.Day

var (
	yesterday = timegrid.Span{From: now - 2*timegrid.Day, To: now - timegrid.Day}
	cached    = fetch.Slicer{Policy: timegrid.DefaultPolicy, Settled: timegrid.Span{To: now}}
)

func byClient(statistic Statistic) Spec {
	drops := Selection(mapper.Reader{Table: scripted.Table(layout.All[0]), Events: event.Drops}, sqlgen.True, sqlgen.True)
	drops.Shared = drops.SharedBy(event.ClientID)
	return Spec{Population: drops, GroupBy: []event.Field{event.ClientID}, Statistic: statistic, Ranking: &Ranking{Limit: 2}}
}

func TestThePlansOfASpec(t *testing.T) {
	unranked := byClient(Statistic{})
	unranked.Ranking = nil
	for _, c := range []struct {
		spec   Spec
		slicer fetch.Slicer
		want   string
	}{
		{byClient(Statistic{}), cached, "shared, own, ranked, own in halves"},
		{byClient(Statistic{}), fetch.Slicer{Policy: timegrid.DefaultPolicy}, "own, ranked, own in halves"},
		{unranked, cached, "shared, own in halves"},
		{byClient(DistinctClients), cached, "own, ranked, histogram"},
		{byClient(Percentile(95)), cached, "shared, own, ranked, histogram"},
	} {
		var names []string
		for _, plan := range Plans(c.spec, yesterday, c.slicer) {
			names = append(names, plan.Name)
		}
		require.Equal(t, c.want, strings.Join(names, ", "))
	}
}

func TestAnEarlierRangeOrChosenGroupsAreOneCall(t *testing.T) {
	dayBefore := yesterday.Widened(timegrid.Day, -timegrid.Day)
	read := Plans(byClient(Statistic{}).Only(scripted.Row("o'brien")), dayBefore, cached)[0].Reads[0]
	require.Equal(t, dayBefore, read.Grids[0].Span)
	require.Equal(t, []string{"o'brien"}, read.Statement(mapper.SlicesOf(read.Grids[0])).Render(sqlgen.GreptimeDB).Args)
}

func TestASharedReadThatOverflowsLeavesTheOwnReadCached(t *testing.T) {
	row := fmt.Sprint(yesterday.From, ",dev,7,0,0,0")
	db := &scripted.DB{Newest: now, Answer: func(sql string) ([]string, error) {
		if strings.Contains(sql, "at_ms / 3600000") {
			return []string{row}, nil
		}
		return slices.Repeat([]string{row}, 11), nil
	}}
	policy := timegrid.DefaultPolicy
	policy.MostRows = 10
	fetcher := fetch.New(db, fetch.Settings{CacheBytes: 1 << 20, Slicing: policy, Now: func() time.Time { return time.UnixMilli(now) }})
	for _, statements := range []int{2, 0} {
		groups, err := Count(t.Context(), fetcher.Open(), byClient(Statistic{}), yesterday)
		require.NoError(t, err)
		require.Equal(t, Tally{Numerator: 7}, groups.Of("dev").Total)
		require.Len(t, db.Sent(), statements)
	}
}

func TestASeriesSumsTheGroupsPastItsLimit(t *testing.T) {
	spec := byClient(Statistic{})
	spec.Step, spec.Zone = 12*timegrid.Hour, time.UTC
	groups := NewGroups(spec, yesterday)
	for i, client := range []string{"a", "b", "c", "d"} {
		require.NoError(t, groups.addRow(yesterday.From+int64(i%2)*spec.Step, scripted.Row(client), Tally{Numerator: int64(i + 1)}, true, true))
	}
	var result answer.Result
	require.NoError(t, spec.Ranking.Present(&result, groups, nil))
	var got []string
	for _, group := range result.Groups {
		got = append(got, fmt.Sprint(group.Labels, *group.Points[0], *group.Points[1]))
	}
	require.Equal(t, []string{"[d] 0 4", "[c] 3 0", "[(other)] 1 2"}, got)
	require.Equal(t, answer.Truncated, result.Notices[0].Code)
}

func TestAHistogramGivesTheNearestRank(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 13))
	for range 200 {
		var bars []bar
		var samples []int64
		for range 1 + random.IntN(20) {
			one := bar{random.Int64N(10) - 2, 1 + random.Int64N(9)}
			bars, samples = append(bars, one), append(samples, slices.Repeat([]int64{one.value}, int(one.count))...)
		}
		slices.Sort(samples)
		percent := 1 + random.IntN(100)
		require.Equal(t, samples[(len(samples)*percent+99)/100-1], Percentile(percent).ofBars(bars))
	}
}
