package acceptance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestEachGroupHasItsOwnWeek(t *testing.T) {
	saturday := time.Date(2025, 6, 14, 12, 0, 0, 0, time.UTC)
	database := newDatabase(t, recording.FullLinkTable(slices.Concat(
		daily(saturday, "office", 16, 16, 100, 100, 100, 100, 100, 16),
		daily(saturday, "overtime", 16, 16, 100, 100, 100, 100, 100, 100),
		daily(saturday, "shop", 49, 0, 100, 100, 100, 100, 100, 49),
		daily(saturday, "pub", 100, 100, 16, 16, 16, 16, 16, 100),
		daily(saturday, "burst last week", 400, 16, 100, 100, 100, 100, 100, 16),
		daily(saturday, "meter", 100, 100, 100, 100, 100, 100, 100, 16))...))
	want := map[string]any{"office": 16.0, "overtime": 16.0, "shop": 49.0, "pub": 100.0, "burst last week": 16.0, "meter": 100.0}
	q := total("disconnects", "clientid").around(saturday).with("expected")
	for _, slicing := range []timegrid.Policy{timegrid.DefaultPolicy, {Widest: timegrid.Day, PerStatement: 100, MostRows: 35}} {
		s := openIn(t, database.Settings(nil), clockAt(saturday.Add(time.Hour).UnixMilli(), slicing))
		require.Equal(t, want, s.ask(t, q).totals())
		for id, score := range s.ask(t, q.with("score")).totals() {
			require.Equal(t, id == "overtime" || id == "meter", score.(float64) < -6 || score.(float64) > 6, id)
		}
		curves := q
		curves.View, curves.step = "series", time.Minute
		for _, one := range s.ask(t, curves).seriesLines("clientid") {
			require.Equal(t, []any{0.0, 0.0, want[one.Labels], 0.0, 0.0}, one.Numbers, one.Labels)
		}
	}
	q.Period = 86_400
	require.Equal(t, 100.0, open(t, database, nil).ask(t, q).totals()["office"], "a period that is given is taken as it is")
}

func TestABurstOnTheOnlyEarlierDayOfRestDoesNotHideTheWeekend(t *testing.T) {
	saturday := time.Date(2025, 6, 14, 12, 0, 0, 0, time.UTC)
	s := open(t, newDatabase(t, recording.FullLinkTable(slices.Concat(
		daily(saturday, "office", 200, 100, 100, 100, 100, 100, 16), daily(saturday.Add(-8*time.Minute), "office", 16, 100, 100, 100, 100, 100, 16),
		daily(saturday, "daily job", 100, 100, 100, 100, 100, 100, 0))...)), nil)
	require.Equal(t, map[string]any{"office": 0.0, "daily job": -10.0}, s.ask(t, total("disconnects", "clientid").around(saturday).with("score")).totals())
}

func TestAWeekendWithNoRowAtAllIsStillAWeekend(t *testing.T) {
	saturday := time.Date(2025, 6, 14, 12, 0, 0, 0, time.UTC)
	s := open(t, newDatabase(t, recording.FullLinkTable(daily(saturday.AddDate(0, 0, 3), "a", 50, 0, 0, 50, 50, 50, 50, 50, 0, 0, 50, 0)...)), nil)
	scoreAfter := func(days int) float64 {
		return s.ask(t, total("disconnects").around(saturday.AddDate(0, 0, days)).with("score")).value().(float64)
	}
	require.Equal(t, []float64{0, 0, 0}, []float64{scoreAfter(0), scoreAfter(1), scoreAfter(2)})
	require.Less(t, scoreAfter(3), -6.0, "a Tuesday")
}

func TestAWholeDayOf23Or25HoursIsOrdinary(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for _, day := range []time.Time{time.Date(2025, 3, 30, 0, 0, 0, 0, berlin), time.Date(2025, 10, 26, 0, 0, 0, 0, berlin)} {
		var rows []testdb.Row
		for hour := day.AddDate(0, 0, -3); hour.Before(day.AddDate(0, 0, 1)); hour = hour.Add(time.Hour) {
			rows = append(rows, daily(hour.UTC(), "a", 120)...)
		}
		s, q := open(t, newDatabase(t, recording.FullLinkTable(rows...)), nil), query{QueryType: "disconnects", View: "totals", Timezone: "Europe/Berlin", Baseline: "change"}
		for _, end := range []time.Time{day.AddDate(0, 0, 1), day.Add(5 * time.Hour)} {
			require.Equal(t, 1.0, s.ask(t, q.between(day.UnixMilli(), end.UnixMilli())).value(), end)
		}
	}
}

func TestPeriodsOverlapNeitherTheRangeNorEachOther(t *testing.T) {
	last := time.Date(2025, 6, 10, 12, 0, 0, 0, time.UTC)
	week := func(each int) []int { return slices.Repeat([]int{each}, 7) }
	s := open(t, newDatabase(t, recording.FullLinkTable(daily(last, "a", slices.Concat(week(1), week(2), week(3), week(9))...)...)), nil)
	end := last.Add(time.Hour)
	q := total("disconnects").with("expected").between(end.AddDate(0, 0, -7).UnixMilli(), end.UnixMilli())
	require.Equal(t, 14.0, s.ask(t, q).value())
	// Two and a half days hold 3 rows, and are 3 days apart. Before the range those have 9+9+9, 9+3+3 and 3+3+3.
	q.from, q.Period, q.Periods = end.Add(-60*time.Hour), 86_400, 3
	require.Equal(t, 15.0, s.ask(t, q).value())
	q.from, q.Periods = end.AddDate(0, 0, -14), 0
	require.Equal(t, []string{"noBaseline"}, s.ask(t, q).codes())
}

func TestTimeBeforePublishesWereRecordedIsNoBaseline(t *testing.T) {
	noon := time.Date(2025, 6, 11, 12, 0, 0, 0, time.UTC)
	rows := daily(noon, "a", 1, 1, 1, 1, 1, 1, 1, 1)
	for back := range 4 {
		rows = append(rows, slices.Repeat([]testdb.Row{row(noon.AddDate(0, 0, -back).UnixMilli(), publish, "clientid", "a", "topic", "t")}, 5+back)...)
	}
	s, q := open(t, newDatabase(t, sized(rows...)), nil), total("publishes").with("expected")
	require.Equal(t, 7.0, s.ask(t, q.around(noon)).value())
	require.Equal(t, []string{"noBaseline"}, s.ask(t, q.around(noon.AddDate(0, 0, -1))).codes())
}

// rollOut has four devices that publish at noon, and are denied once. On the last day a and b have a new firmware, and d is silent.
func rollOut(t *testing.T) (source, time.Time) {
	noon := time.Date(2025, 6, 11, 12, 0, 0, 0, time.UTC)
	var rows []testdb.Row
	for back := 4; back >= 0; back-- {
		for _, id := range []string{"a", "b", "c", "d"} {
			at, firmware := noon.AddDate(0, 0, -back).UnixMilli(), map[bool]string{false: "1.0", true: "2.0"}[back == 0 && id < "c"]
			own := []any{"clientid", id, "peername", fmt.Sprint("10.0.0.1:", back), "client_attrs", fmt.Sprintf(`{"fw":%q,"model":%q}`, firmware, id)}
			if rows = append(rows, row(at-timegrid.Hour, connected, own...)); back > 0 || id != "d" {
				rows = append(rows, row(at, publish, append(own, "topic", "t")...))
			}
			if back == 0 || id != "c" {
				rows = append(rows, row(at, authz, append(own, "action", "publish", "result", "deny")...))
			}
		}
	}
	return open(t, newDatabase(t, sized(rows...)), nil), noon
}

func TestANewFirmwareHasNoBaseline(t *testing.T) {
	s, noon := rollOut(t)
	for _, field := range []string{"client.attr.fw", "attr.fw"} {
		for _, q := range []query{total("denials"), total("denials", "clientid"), total("sessions"), {QueryType: "denials", View: "series"}} {
			got := s.ask(t, q.where(field, "=", "2.0").around(noon).with("score"))
			require.True(t, got.empty(), q)
			require.Equal(t, []string{"noBaseline"}, got.codes(), q)
		}
		q := total("denials", field).around(noon).with("expected")
		got := s.ask(t, q)
		require.Equal(t, []line{{"1.0", []any{3.0}}, {"2.0", []any{nil}}}, got.totalLines())
		require.Contains(t, got.codes(), "noBaseline")
		q.View, q.step = "series", 5*time.Minute
		require.Equal(t, []line{{"1.0", []any{0.0, 3.0}}, {"2.0", []any{nil, nil}}}, s.ask(t, q).seriesLines(field))
	}
	// A model that was there and had no trouble does have a baseline of 0.
	q := total("denials").around(noon).with("expected")
	require.Equal(t, 0.0, s.ask(t, q.where("client.attr.model", "=", "c")).value())
	q.GroupBy = []string{"client.attr.model"}
	require.Equal(t, map[string]any{"a": 1.0, "b": 1.0, "c": 0.0, "d": 1.0}, s.ask(t, q).totals())
}

func TestADeviceThatOnlyChangedItsFirmwareIsNeitherGoneNorNew(t *testing.T) {
	s, noon := rollOut(t)
	only := func(which string, q query) map[string]any {
		q.Only = which
		return s.ask(t, q.around(noon.Add(time.Minute))).totals()
	}
	for _, id := range []string{"clientid", "publisher"} {
		require.Equal(t, map[string]any{"d": 1.0}, only("missing", total("publishes", id).where("client.attr.fw", "=", "1.0")))
		require.Equal(t, map[string]any{"d | 1.0": 1.0}, only("missing", total("publishes", id, "publisher.attr.fw")))
		require.Empty(t, only("new", total("publishes", id).where("client.attr.fw", "=", "2.0")))
	}
	require.Empty(t, only("missing", total("denials", "clientid").where("attr.fw", "=", "1.0")))
	// These ask which firmware is new, and for whom.
	require.Equal(t, map[string]any{"2.0": 2.0}, only("new", total("publishes", "client.attr.fw")))
	require.Equal(t, map[string]any{"a | 2.0": 1.0, "b | 2.0": 1.0}, only("new", total("publishes", "clientid", "client.attr.fw")))
}

func TestAscendingTotalsAreRankedOverAllGroupsBeforeTheLimit(t *testing.T) {
	random := roll(5)
	database := newDatabase(t, sized(random.history()...))
	for _, slicing := range []timegrid.Policy{timegrid.DefaultPolicy, {Widest: timegrid.Day, PerStatement: 100, MostRows: 35}} {
		s := openIn(t, database.Settings(nil), clockAt(at(time.Hour), slicing))
		for _, q := range []query{
			total("drops", "msg_id"), total("drops", "client.ip"), total("drops", "reason").of("ratio"), total("ackRatio", "msg_id"), total("latency", "clientid"), total("lifecycle", "clientid"),
			total("sessions", "clientid").of("availability"), total("clients", "client.ip"), total("gaps", "clientid"),
		} {
			if q.QueryType == "gaps" {
				q.Every = 2
			}
			// What is worst first, and the model checks, turns round but for ties.
			want := s.ask(t, q).totalLines()
			require.Greater(t, len(want), 1, q)
			var turned []line
			for end := len(want); end > 0; {
				start := slices.IndexFunc(want, func(l line) bool { return l.Numbers[0] == want[end-1].Numbers[0] })
				turned, end = append(turned, want[start:end]...), start
			}
			q.Order, q.Limit = "asc", (len(want)+1)/2
			require.Equal(t, turned[:q.Limit], s.ask(t, q).totalLines(), q)
		}
	}
}

func TestOnlyTheSeriesThatAreShownCountTowardsTheCap(t *testing.T) {
	const clients = 900
	noon := time.Date(2025, 6, 11, 12, 0, 0, 0, time.UTC)
	rows := daily(noon.Add(-time.Hour), "ping", 1, 1, 1, 1)
	for client := range clients {
		rows = append(rows, row(noon.AddDate(0, 0, -5).UnixMilli(), connected, "clientid", fmt.Sprint("d", client), "peername", "10.0.0.1:1"))
	}
	rows = append(rows, row(noon.Add(-10*time.Minute).UnixMilli(), disconnected, "clientid", "d7", "peername", "10.0.0.1:1", "reason", "tcp_closed"))
	s := open(t, newDatabase(t, recording.FullLinkTable(rows...)), nil)
	q := query{QueryType: "sessions", View: "series", Measure: "availability", GroupBy: []string{"clientid"}, Baseline: "change", Limit: 2, step: time.Minute}
	q = q.where("clientid", "prefix", "d").between(noon.AddDate(0, 0, -1).UnixMilli(), noon.UnixMilli())
	want := []line{{"d7", slices.Concat(slices.Repeat([]any{1.0}, 1430), slices.Repeat([]any{0.0}, 10))}, {"d0", slices.Repeat([]any{1.0}, 1440)}}
	require.Equal(t, want, s.ask(t, q).seriesLines("clientid"))
	require.Equal(t, want, s.ask(t, q.amongPeers()).seriesLines("clientid"))

	q.Limit = clients
	require.ErrorContains(t, s.send(t, q.dataQuery(), nil).Error, "900 series of 1440 points in ")
	q.Limit, q.step = 2, 15*time.Second
	require.ErrorContains(t, s.send(t, q.amongPeers().dataQuery(), nil).Error, "900 series of 5760 points")
}
