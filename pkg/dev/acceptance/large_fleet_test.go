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

// thousandth has a thousandth of the usual limits.
var thousandth = timegrid.Policy{Widest: timegrid.Day, PerStatement: 50_000, MostRows: 250}

const hour = 3600.0

// eachCache asks with the cache off, cold and warm.
func eachCache(t *testing.T, rows []testdb.Row, check func(ask func(query) answer)) {
	database := newDatabase(t, recording.FullLinkTable(rows...))
	off := openIn(t, database.Settings(map[string]any{"cacheMegabytes": 0}), clockAt(second(2000), thousandth))
	on := openIn(t, database.Settings(nil), clockAt(second(2000), thousandth))
	for _, s := range []source{off, on, on} {
		check(func(q query) answer { return s.ask(t, q.between(second(0), second(1000))) })
	}
}

// reconnecting drops its connection at each of the times, and is back a second later.
func reconnecting(id string, at ...float64) (rows []testdb.Row) {
	for i, offset := range at {
		if i > 0 {
			rows = append(rows, disconnect(offset, id, fmt.Sprint("10.0.0.1:", i), "tcp_closed", "connected_at", second(at[i-1]+1)))
		}
		rows = append(rows, connect(offset+1, id, fmt.Sprint("10.0.0.1:", i+1), "connected_at", second(offset+1)))
	}
	return rows
}

func TestLargeFleetsAreAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		clients int
		rowsOf  func(id string, i float64) []testdb.Row
	}{
		"vehicles that reconnect every 9 hours": {200, func(id string, i float64) []testdb.Row { return reconnecting(id, i-18*hour, i-9*hour, i) }},
		"a storm 10 hours ago":                  {140, func(id string, i float64) []testdb.Row { return reconnecting(id, -20*hour, -10*hour+i/1000) }},
		"quiet devices":                         {260, func(id string, _ float64) []testdb.Row { return []testdb.Row{check(-5*hour, id, "allow")} }},
		"long ids":                              {11, func(id string, i float64) []testdb.Row { return reconnecting(id+strings.Repeat("x", 65_000), i) }},
	} {
		t.Run(name, func(t *testing.T) {
			rows := times(c.clients, func(i float64) []testdb.Row { return c.rowsOf(fmt.Sprint("v", i), i) })
			// One more flaps, and is then gone.
			rows = append(rows, reconnecting("flapper", 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28)...)
			rows = append(rows, disconnect(30, "flapper", "10.0.0.1:15", "normal", "connected_at", second(29)))
			eachCache(t, rows, func(ask func(query) answer) {
				require.Equal(t, map[string]any{"online": float64(c.clients), "offline": 1.0}, ask(total("clients", "state")).totals())
				require.Equal(t, float64(c.clients), ask(total("sessions")).value())
				require.Len(t, ask(list("clients")).rows(), c.clients+1)
				require.Len(t, ask(list("sessions").where("clientid", "prefix", "v").where("class", "!=", "network")).rows(), c.clients)
				findings := ask(list("diagnose"))
				require.Equal(t, []string{"flapping | flapper", "breaking | flapper"}, findings.pick("finding", "clientid"))
				require.NotContains(t, findings.codes(), "partlySearched")
			})
		})
	}
}

func TestAFleetThatNobodyHearsHidesNoOtherFinding(t *testing.T) {
	rows := times(20*13, func(i float64) []testdb.Row {
		return []testdb.Row{row(second(1), messageDropped, "clientid", fmt.Sprintf("d%02d", int(i)/13), "id", fmt.Sprint(i), "topic", fmt.Sprint("t/", i), "reason", "no_subscribers")}
	})
	rows = append(rows, row(second(1), deliveryDropped, "clientid", "slow", "id", "M", "topic", "t", "reason", "queue_full"))
	eachCache(t, rows, func(ask func(query) answer) {
		found := ask(query{QueryType: "diagnose", Limit: 3})
		require.Equal(t, []string{"queueOverflow | slow", "unheard | d00", "unheard | d01"}, found.pick("finding", "clientid"))
		require.Contains(t, found.rows()[1]["evidence"], "13 of its messages")
		require.Contains(t, found.noticeText(), "worst 3 of 21 findings")
		require.Equal(t, map[string]any{"unheard": 20.0, "queueOverflow": 1.0}, ask(total("diagnose", "finding")).totals())
	})
}

func TestACauseThatIsNotListedStillExplainsItsEffect(t *testing.T) {
	rows := times(6, func(i float64) []testdb.Row {
		peer := fmt.Sprint("10.0.0.2:", i)
		return []testdb.Row{connect(i*100, "idle", peer), disconnect(i*100+60, "idle", peer, []string{"tcp_closed", "keepalive_timeout"}[int(i)%2])}
	})
	eachCache(t, rows, func(ask func(query) answer) {
		found := ask(query{QueryType: "diagnose", Limit: 1}.where("finding", "=", "keepaliveTimeouts", "idleTimer"))
		require.Equal(t, []string{"keepaliveTimeouts"}, found.column("finding"))
		require.Contains(t, found.rows()[0]["advice"], `follows from its finding "Idle timer"`)
	})
}

func TestAFindingThatNeedsTooManyRowsIsANotice(t *testing.T) {
	rows := times(1100, func(i float64) []testdb.Row {
		return []testdb.Row{row(second(i/1000), authz, "clientid", "prober", "action", "publish", "result", "deny", "topic", fmt.Sprint(i))}
	})
	eachCache(t, append(rows, row(second(1), deliveryDropped, "clientid", "slow", "id", "M", "topic", "t", "reason", "queue_full")), func(ask func(query) answer) {
		found := ask(list("diagnose"))
		require.Equal(t, []string{"queueOverflow"}, found.column("finding"))
		require.Contains(t, found.noticeText(), `"Denied" was not checked`)
	})
}

func TestAFleetThatDoesNotFitCostsOnlyTheFindingsThatNeedIt(t *testing.T) {
	now := at(time.Hour)
	tight := cached(0, &now)
	tight.StateBytes = 1
	found := asker(t, connectTo(t, public.Config()), tight)(list("diagnose"))
	require.Contains(t, found.column("finding"), "denied")
	require.NotContains(t, found.column("finding"), "flapping")
	require.Contains(t, found.codes(), "partlySearched")
	require.Regexp(t, `"Flapping" was not checked, as .* stateMegabytes`, found.noticeText())
}

// tangledHistory has connections that share addresses and overlap, and rows that are missing, repeated or lack connected_at.
func (d dice) tangledHistory(stampedIn10 int) (rows []testdb.Row) {
	for client := range 60 {
		id := fmt.Sprint("c", client)
		add := func(millis int64, name string, start int64, more ...any) {
			if d.IntN(10) < stampedIn10 && start > 0 {
				more = append(more, "connected_at", start)
			}
			rows = append(rows, slices.Repeat([]testdb.Row{row(millis, name, append(more, "clientid", id)...)}, []int{0, 0, 2, 1, 1, 1, 1, 1, 1, 1}[d.IntN(10)])...)
		}
		// The remainders keep different rows of one client out of one millisecond.
		for start, n := at(0)+d.tick(60), int64(0); n < int64(client%7); n++ {
			peer, user, end := d.pick("10.0.0.1:1", "10.0.0.1:1", "10.0.0.1:2", "10.0.0.2:1"), d.pick("u", "v"), start+d.tick(40)+100+n
			add(start+d.Int64N(3), connected, start, "peername", peer, "username", user, "keepalive", 30*d.IntN(3))
			add(end, disconnected, start, "peername", d.pick(peer, peer, peer, peer, "10.0.0.9:9"), "username", user, "reason", d.pick("normal", "tcp_closed", "keepalive_timeout", "takenover"))
			start = max(start+500, end-100-n+d.tick(8)-1000)
		}
		for range client % 4 {
			add(at(0)+d.tick(240), d.pick(authz, acked, publish, connack), 0, "username", d.pick("u", "v"), "peername", d.pick("", "10.0.0.1:1"))
		}
	}
	return rows
}

func TestATangledHistoryGivesOneAnswerHoweverItIsRead(t *testing.T) {
	var queries []query
	for _, q := range []query{
		list("sessions"),
		{QueryType: "sessions", Limit: 7, Order: "asc"},
		{QueryType: "sessions", View: "timeline", Limit: 9},
		list("clients"), total("clients", "state", "clientid"),
		{QueryType: "clients", SortBy: "addresses", Limit: 9},
		{QueryType: "clients", SortBy: "state", Limit: 9},
		{QueryType: "clients", SortBy: "silent", Order: "asc", Limit: 9},
		total("clients").where("silent", ">=", "30.5"), total("clients").where("addresses", "!=", "1"), list("sessions").where("duration", "=~", `\d+\.1`, `\d+`),
		total("sessions", "ip").where("class", "!=", "unknown", "clean"), total("sessions").where("reason", "=", "unknown").of("availability"),
	} {
		queries = append(queries, q, q.where("username", "=", "u"), q.where("keepalive", "!=", "30"))
	}
	for _, measure := range []string{"online", "availability", "uptime"} {
		for _, groupBy := range [][]string{nil, {"clientid"}, {"keepalive", "username"}} {
			for _, view := range []string{"totals", "series"} {
				queries = append(queries, query{QueryType: "sessions", View: view, Measure: measure, GroupBy: groupBy, Limit: 4, step: 5 * time.Second})
			}
		}
	}
	for _, stampedIn10 := range []int{10, 5, 0} {
		t.Run(fmt.Sprint(stampedIn10), func(t *testing.T) {
			t.Parallel()
			random := roll(uint64(stampedIn10))
			database := connectTo(t, newDatabase(t, recording.FullLinkTable(random.tangledHistory(stampedIn10)...)).Config())
			now := second(80.25)
			caching := cached(64<<20, &now)
			caching.Slicing.MostRows, caching.Late = 100, time.Second
			afresh, remembered := asker(t, database, cached(0, &now)), asker(t, database, caching)
			for _, q := range queries {
				q.Lookback = 30 + random.IntN(60)
				q = q.between(at(0)+random.tick(100)+250, second(60)+random.tick(60))
				require.JSONEq(t, afresh(q).content(), remembered(q).content(), q)
			}
		})
	}
}
