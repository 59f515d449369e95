package acceptance

import (
	"slices"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/config"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

func TestDefaultViewsAndFrameTypes(t *testing.T) {
	s := open(t, public, nil)
	for text, want := range map[string]data.FrameType{
		`{"queryType": "events"}`: "table", `{"queryType": "lifecycle"}`: "table", `{"queryType": "values"}`: "table",
		`{"queryType": "drops"}`: "timeseries-multi", `{"queryType": "ackRatio"}`: "timeseries-multi",
		`{"queryType": "drops", "view": "totals"}`: "numeric-long", `{"queryType": "drops", "view": "logs"}`: "log-lines",
	} {
		require.Equal(t, want, s.send(t, rawQuery(text), nil).valid(text).Frames[0].Meta.Type, text)
	}
}

func TestRangesIncludeTheirStartAndExcludeTheirEnd(t *testing.T) {
	for _, unit := range []testdb.Column{{Name: "ts", Type: "TIMESTAMP(0)"}, {Name: "ts", Type: "TIMESTAMP"}, {Name: "ts", Type: "TIMESTAMP(9)"}} {
		table := recording.FullLinkTable(row(at(0), disconnected), row(at(time.Second), disconnected), row(at(2*time.Second), disconnected))
		table.TimeColumn = unit
		s := open(t, newDatabase(t, table), nil)
		for span, want := range map[[2]int64][]int64{{0, 2000}: {at(time.Second), at(0)}, {1, 2001}: {at(2 * time.Second), at(time.Second)}, {1000, 1000}: nil} {
			q := query{QueryType: "events"}.between(at(0)+span[0], at(0)+span[1])
			require.Equal(t, want, s.ask(t, q).times(), unit.Type)
			q.View = "totals"
			require.Equal(t, float64(len(want)), s.ask(t, q).value(), unit.Type)
		}
	}
}

func TestDaysFollowTheTimeZone(t *testing.T) {
	// A row every half hour through the clock changes of autumn 2025, in a table with no TTL.
	table := recording.FullLinkTable()
	table.Options = "'append_mode'='true'"
	first := time.Date(2025, 10, 23, 0, 0, 0, 0, time.UTC)
	for i := range 48 * 14 {
		table.Rows = append(table.Rows, row(first.Add(time.Duration(i)*30*time.Minute).UnixMilli(), disconnected, "clientid", ms(int64(i))))
	}
	s := open(t, newDatabase(t, table), nil)

	for name, day := range map[string]struct {
		month time.Month
		date  int
		rows  float64
	}{
		"Europe/Berlin": {10, 26, 50}, "America/New_York": {11, 2, 50}, "Asia/Kolkata": {10, 26, 48}, "Asia/Kathmandu": {10, 26, 48}, "UTC": {10, 26, 48},
	} {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		midnight := func(offset int) int64 {
			return time.Date(2025, day.month, day.date+offset, 0, 0, 0, 0, zone).UnixMilli()
		}
		q := query{QueryType: "disconnects", Timezone: name, step: 24 * time.Hour}.between(midnight(-1)+12*3600_000, midnight(2))
		for measure, want := range map[string][]any{
			"count": {24.0, day.rows, 48.0}, "distinctClients": {24.0, day.rows, 48.0}, "rate": {1 / 1800.0, 1 / 1800.0, 1 / 1800.0},
		} {
			got := s.ask(t, q.of(measure))
			require.Equal(t, []int64{midnight(-1), midnight(0), midnight(1)}, got.times(), name)
			require.InDeltaSlice(t, want, got.seriesLines()[0].Numbers, 1e-12, name)
		}
	}
}

func TestTheStepFollowsTheIntervalAndThePoints(t *testing.T) {
	s := open(t, public, nil)
	for _, c := range []struct {
		extra            string
		interval         time.Duration
		points, wantStep int64
	}{
		{"", 0, 0, 1000},
		{"", 1001 * time.Millisecond, 1000, 5000},
		{"", time.Second, 10, 60_000},
		{`, "intervalMs": "15000"`, 0, 0, 15_000},
		{`, "maxDataPoints": 31`, 0, 0, 5000},
	} {
		q := rawQuery(`{"queryType": "drops"` + c.extra + `}`)
		q.Interval, q.MaxDataPoints = c.interval, c.points
		times := s.send(t, q, nil).valid(c.extra).times()
		require.Equal(t, c.wantStep, times[1]-times[0])
		require.Zero(t, times[0]%c.wantStep)
	}
}

func TestTiesAreInCausalOrderAndACutKeepsTheNewest(t *testing.T) {
	causal := []string{authn, disconnected, connected, connack, authz, subscribed, publish, delivered, acked, disconnected}
	table := recording.FullLinkTable(row(at(0)-1, unsubscribed))
	for _, i := range []int{7, 2, 9, 0, 4, 8, 1, 5, 3, 6} {
		table.Rows = append(table.Rows, row(at(0), causal[i], "reason", map[int]any{1: "discarded", 9: "normal"}[i]))
	}
	s := open(t, newDatabase(t, table), nil)
	all := append([]string{unsubscribed}, causal...)
	for limit := 1; limit <= len(all); limit++ {
		q := query{QueryType: "events", Limit: limit, Order: "asc"}.between(at(0)-1, at(0)+1)
		want := slices.Clone(all[len(all)-limit:])
		require.Equal(t, want, s.ask(t, q).column("event"))
		require.Equal(t, limit < len(all), slices.Contains(s.ask(t, q).codes(), "truncated"))
		q.Order = ""
		slices.Reverse(want)
		require.Equal(t, want, s.ask(t, q).column("event"))
	}
}

func TestRowLimits(t *testing.T) {
	s := open(t, public, map[string]any{"rowLimit": "7"})
	capped := s.ask(t, query{QueryType: "events", Limit: 500})
	require.Len(t, capped.rows(), 7)
	require.Contains(t, capped.codes(), "truncated")
	require.Len(t, s.ask(t, total("events", "clientid")).totals(), 7)
	listed := s.ask(t, query{QueryType: "values", Field: "qos", Limit: 2})
	require.Equal(t, []string{"0", "1"}, listed.column("value"))
	require.Contains(t, listed.codes(), "truncated")

	ctx := config.WithGrafanaConfig(t.Context(), config.NewGrafanaCfg(map[string]string{"GF_SQL_ROW_LIMIT": "3"}))
	response, err := s.QueryData(ctx, &backend.QueryDataRequest{Queries: []backend.DataQuery{rawQuery(`{"queryType": "events"}`)}})
	require.NoError(t, err)
	require.Equal(t, 3, response.Responses["A"].Frames[0].Rows())
}

func TestMinSamples(t *testing.T) {
	s := open(t, public, nil)
	q := total("ackRatio", "subscriber").where("subscriber", "prefix", "noack", "redispatch-stuck")
	q.MinSamples = 10
	require.Equal(t, []line{{"noack-never", []any{0.0}}, {"noack-half", []any{0.5}}}, s.ask(t, q).totalLines())
	require.Equal(t, []string{"fewSamples"}, s.ask(t, q).codes())
	q.GroupBy, q.MinSamples = nil, 25
	require.Equal(t, 0.2, s.ask(t, q).value())
	q.MinSamples = 26
	require.Nil(t, s.ask(t, q).value())
}

func TestNoDeviceCanPassForAReservedLabel(t *testing.T) {
	table := recording.FullLinkTable()
	for i, id := range []any{"quiet", nil, "(none)", `"(none)"`, "(other)"} {
		for range i + 1 {
			table.Rows = append(table.Rows, row(at(0), disconnected, "clientid", id))
		}
	}
	q := query{QueryType: "disconnects", GroupBy: []string{"clientid"}, Limit: 4}.between(at(0), at(time.Second))
	require.Equal(t, []line{
		{`"(other)"`, []any{5.0}}, {`""(none)""`, []any{4.0}}, {`"(none)"`, []any{3.0}}, {"(none)", []any{2.0}}, {"(other)", []any{1.0}},
	}, open(t, newDatabase(t, table), nil).ask(t, q).seriesLines("clientid"))
}

func TestOtherSpellingsAndUnknownNames(t *testing.T) {
	s := open(t, newDatabase(t, recording.FullLinkTable(
		row(at(0), "message.delivery_dropped", "clientid", "a", "reason", "new_reason"),
		row(at(0), deliveryDropped, "clientid", "a", "reason", "queue_full"),
		row(at(0), "client_disconnected", "clientid", "a", "reason", "Odd Reason"),
		row(at(0), "session.created", "clientid", "a", "topic", "t"),
	)), nil)
	require.Equal(t, map[string]any{
		"delivery.dropped | new_reason | loss": 1.0, "delivery.dropped | queue_full | loss": 1.0,
		"client.disconnected | Odd Reason | other": 1.0, "session.created | (none) | (none)": 1.0,
	}, s.ask(t, total("events", "event", "reason", "class")).totals())
	for want, q := range map[float64]query{
		0: total("drops").where("event", "=", connected),
		1: total("events").where("event", "=", "session.created").where("topic", "=", "t"),
		2: total("events").where("event", "=", "delivery_dropped"),
		3: total("events").where("event", "!=", "session.created"),
		4: total("events").where("event", "contains", "ed"),
	} {
		require.Equal(t, want, s.ask(t, q).value(), q.String())
	}
}

func TestLogLines(t *testing.T) {
	s := open(t, newDatabase(t, recording.FullLinkTable(
		row(at(0), messageDropped, "clientid", "a reason=x\n", "reason", "no_subscribers"),
		row(at(0)+1, deliveryDropped, "clientid", "b", "reason", "queue_full"),
		row(at(0)+2, authz, "clientid", "c", "action", "publish", "result", "deny", "topic", "secret/1"),
		row(at(0)+3, disconnected, "reason", "tcp_closed"),
		row(at(0)+4, disconnected, "reason", "normal"),
		row(at(0)+5, connack, "reason_code", "banned"),
	)), nil)
	got := s.ask(t, query{QueryType: "events", View: "logs", Order: "asc"})
	require.Equal(t, []string{"info", "error", "warning", "warning", "info", "warning"}, got.column("severity"))
	require.Contains(t, got.column("body")[0], `message.dropped clientid="a reason=x\n" reason=no_subscribers`)
	require.Equal(t, authz+" clientid=c action=publish result=deny topic=secret/1", got.column("body")[2])
}
