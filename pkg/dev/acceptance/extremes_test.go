package acceptance

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	queries "github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

func numbered(format string, count int) []string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = fmt.Sprintf(format, i)
	}
	return texts
}

func TestTheLimitCutsThroughABroadcast(t *testing.T) {
	rows := times(4*thousandth.MostRows, func(i float64) []testdb.Row {
		return []testdb.Row{row(second(1), delivered, "clientid", restlessID(int(i)), "id", "M", "qos", int(i)%2, "topic", "all")}
	})
	rows = append(rows, row(second(1), acked, "clientid", restlessID(0), "id", "M", "qos", 1), row(second(2), delivered, "clientid", "late", "id", "N", "qos", 0))
	s := openIn(t, newDatabase(t, recording.FullLinkTable(rows...)).Settings(nil), clockAt(second(2000), thousandth))
	for want, q := range map[string]query{
		"late device-0000 device-0999":        {QueryType: "events"},
		"device-0000 device-0001 device-0002": {QueryType: "events", SortBy: "time", Order: "asc"},
		"device-0000 device-0999 device-0997": {QueryType: "events", SortBy: "qos"},
		"late device-0998 device-0996":        {QueryType: "events", SortBy: "qos", Order: "asc"},
	} {
		q.Limit = 3
		got := s.ask(t, q)
		require.Equal(t, strings.Fields(want), got.column("clientid"), q)
		require.Contains(t, got.codes(), "truncated")
	}
}

func TestTenThousandIDsWorkInEveryQuestion(t *testing.T) {
	s := withoutJournal(t, public, nil) // BenchmarkLimits sends such lists to DataFusion.
	known := slices.Concat(s.ask(t, query{QueryType: "values"}).column("value")[:60], awkwardNames)
	ids := append(numbered("absent-%d", 10_000-len(known)), known...)
	// A question's views share its filters, so one of each is enough.
	eachView(t, func(t *testing.T, question *queries.Question, q keyed) {
		if !question.FiltersBy(event.Client) || q["view"] != string(question.Views[0]) {
			return
		}
		got := s.askKeyed(t, q.with("filters", filters("client", "=", ids...)), nil)
		require.Equal(t, s.askKeyed(t, q.with("filters", filters("client", "=", known...)), nil).shown(), got.shown(), q)
		require.Less(t, len(got.sql()), 3<<20)
	})
}

func TestPatternsThatWouldGrowAreRefusedBeforeTheyDo(t *testing.T) {
	s := open(t, public, nil)
	allocated := func() uint64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.TotalAlloc
	}
	for name, tooLarge := range map[string][]where{
		"counts":           filters("clientid", "=~", numbered("d%d.{1,1000}", 1000)...),
		"in one value":     filters("clientid", "=~", strings.Repeat("(a{1,30}){1,30}", 1000)),
		"over all filters": slices.Repeat(filters("clientid", "!~", numbered("d%d.{1,1000}", 2)...), 100),
		"classes":          filters("clientid", "=~", strings.Repeat(`\pL`, 40_000)),
		"networks":         filters("ip", "cidr", numbered("2001:db8:%x::/49", 10_000)...),
		"levels":           filters("topic", "overlaps", strings.Repeat("a/", 60_000)),
	} {
		before := allocated()
		err := s.send(t, query{QueryType: "drops", Filters: tooLarge}.dataQuery(), nil).Error
		require.ErrorContains(t, err, "too large to match together", name)
		require.Less(t, allocated()-before, uint64(50<<20), name)
	}
	drops := total("drops")
	require.Equal(t, 25.0, s.ask(t, drops.where("reason", "=~", "queue_.{1,1000}")).value())
	require.Equal(t, 25.0, s.ask(t, drops.where("reason", "contains", append(numbered("e_f%d", 1000), "e_f")...)).value())
	require.Equal(t, 25.0, s.ask(t, drops.where("reason", "prefix", append(numbered("queue_%d", 1000), "queue")...)).value())
	require.Equal(t, s.ask(t, drops.where("qos", ">", "0")).value(), s.ask(t, drops.where("qos", ">", numbered("%d", 10_000)...)).value())
}
