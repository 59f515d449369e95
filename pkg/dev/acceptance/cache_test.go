package acceptance

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// content is all that a viewer gets of an answer, but for its SQL.
func (a answer) content() string {
	a.t.Helper()
	require.NoError(a.t, a.Error, a.sql())
	meta := *a.Frames[0].Meta
	a.Frames[0].Meta.ExecutedQueryString = ""
	encoded, err := json.Marshal(a.Frames)
	require.NoError(a.t, err)
	*a.Frames[0].Meta = meta
	return string(encoded)
}

func cached(bytes int64, now *int64) audit.Settings {
	return audit.Settings{Settings: fetch.Settings{Slicing: timegrid.DefaultPolicy, CacheBytes: bytes, Late: 6 * time.Minute, Now: func() time.Time { return time.UnixMilli(*now) }}}
}

// stretched spreads a history over ten hours, which end before now.
func stretched(rows []testdb.Row) (from, to int64) {
	const factor = 240
	from = at(-11 * time.Hour)
	for _, one := range rows {
		for _, column := range []string{testdb.Time, "connected_at"} {
			if millis, ok := one[column].(int64); ok {
				one[column] = from + (millis-at(0))*factor
			}
		}
	}
	return from, from + 150*factor*timegrid.Second
}

func TestTheCacheChangesNoAnswerWhileLateRowsArrive(t *testing.T) {
	random := roll(7)
	rows := random.history()
	from, to := stretched(rows)
	now := from + 8*timegrid.Hour
	arrival := map[*testdb.Row]int64{}
	for i := range rows {
		arrival[&rows[i]] = rows[i][testdb.Time].(int64) + random.Int64N(6*timegrid.Minute)
	}
	database := newDatabase(t, recording.FullLinkTable())
	db := connectTo(t, database.Config())
	off, warm, tiny := asker(t, db, cached(0, &now)), asker(t, db, cached(64<<20, &now)), asker(t, db, cached(20<<10, &now))

	served := 0
	for round := 0; now < to; round++ {
		var arrived []testdb.Row
		for one, at := range arrival {
			if at <= now {
				arrived = append(arrived, *one)
				delete(arrival, one)
			}
		}
		require.NoError(t, database.Insert(t.Context(), recording.FullLinkTable(arrived...)))

		queries := append(random.questions(0, 0), list("diagnose"), list("pipeline"), total("disconnects", "reason"),
			total("latency", "subscriber").of("p95"), query{QueryType: "latency", Measure: "p99"})
		slices.SortFunc(queries, func(a, b query) int { return strings.Compare(a.String(), b.String()) })
		for i, q := range queries {
			// A query keeps its shape from round to round, as a panel's does, while its range moves.
			shape := roll(uint64(i))
			q.step = []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour}[shape.IntN(4)]
			q.Timezone, q.AckWindow, q.Lookback = shape.pick("UTC", "Asia/Kathmandu", "America/St_Johns"), 120*(1+shape.IntN(4)), 1800
			end := now - random.Int64N(2)*random.Int64N(timegrid.Hour)
			if q = q.between(end-2*timegrid.Hour-shape.Int64N(5*timegrid.Hour), end); (round+i)%2 == 0 {
				continue
			}
			want, got := off(q).content(), warm(q)
			require.Equal(t, want, got.content(), "warm: %s\n%s", q, got.sql())
			if random.IntN(2) == 0 {
				require.Equal(t, want, tiny(q).content(), "tiny: %s", q)
			} else {
				require.Equal(t, want, asker(t, db, cached(64<<20, &now))(q).content(), "cold: %s", q)
			}
			if got.fromCache() {
				served++
			}
		}
		now += 1 + random.Int64N(40*timegrid.Minute)
	}
	require.Greater(t, served, 30)
}

func (a answer) fromCache() bool { return strings.Contains(a.sql(), "came from the cache") }

func TestABackFillShowsOnceTheCacheIsDropped(t *testing.T) {
	database := newDatabase(t, recording.FullLinkTable(check(70, "a", "deny"), check(700, "a", "allow")))
	s, denials := open(t, database, nil), total("denials").between(second(-600), second(600))
	require.Equal(t, 1.0, s.ask(t, denials).value())
	require.NoError(t, database.Insert(t.Context(), recording.FullLinkTable(check(71, "a", "deny"))))
	require.Equal(t, 1.0, s.ask(t, denials).value())
	require.Equal(t, 2.0, open(t, database, map[string]any{"cacheMegabytes": "0"}).ask(t, denials).value())

	require.NoError(t, s.CallResource(t.Context(), &backend.CallResourceRequest{Method: http.MethodPost, Path: "cache/drop", URL: "cache/drop"},
		backend.CallResourceResponseSenderFunc(func(reply *backend.CallResourceResponse) error {
			require.Equal(t, http.StatusOK, reply.Status)
			return nil
		})))
	require.Equal(t, 2.0, s.ask(t, denials).value())
}

func TestNothingIsServedFromATableThatWasMadeAgain(t *testing.T) {
	table := recording.FullLinkTable(check(70, "a", "deny"))
	database := newDatabase(t, table)
	s, denials := open(t, database, nil), total("denials").between(second(-590), second(610))
	require.Equal(t, 1.0, s.ask(t, denials).value())
	require.True(t, s.ask(t, denials).fromCache())

	require.NoError(t, database.Exec(t.Context(), "DROP TABLE "+sqlgen.Identifier(table.Name)))
	require.NoError(t, database.Create(t.Context(), recording.FullLinkTable(check(70, "b", "deny"), check(71, "b", "deny"))))
	require.Equal(t, 2.0, s.ask(t, denials).value())
}

func TestNothingIsServedForTimeThatTheTTLHasTaken(t *testing.T) {
	const week = 7 * timegrid.Day
	table := recording.FullLinkTable(check(70, "a", "deny"), check(190, "a", "deny"), check(700, "a", "allow"))
	database, now := newDatabase(t, table), at(time.Hour)
	ask := asker(t, withOptions{DB: connectTo(t, database.Config()), ttl: 7 * 24 * time.Hour}, cached(1<<20, &now))
	denials := total("denials").between(second(-590), second(610))
	require.Equal(t, 2.0, ask(denials).value())

	// The table's clock cannot be moved, so a row in the expired time stands for the change that its TTL makes there.
	now = second(100) + week
	require.Equal(t, 2.0, ask(denials).value())
	require.NoError(t, database.Insert(t.Context(), recording.FullLinkTable(check(71, "a", "deny"), check(191, "a", "deny"))))
	require.Equal(t, 3.0, ask(denials).value(), "the expired minute is read again at once, and the later one is not")
}
