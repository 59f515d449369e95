package acceptance

import (
	"context"
	"math"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// cramped runs out of memory on a statement whose time bounds hold too many of a table's rows. The faults package
// provokes GreptimeDB's own limit; this one works on either engine.
type cramped struct {
	*db.DB
	rows []testdb.Row
	most int

	mutex   sync.Mutex
	refused []sqlgen.Expr
}

var timeBounds = regexp.MustCompile(`"timestamp" >= '([^']+)' AND "timestamp" < '([^']+)'`)

func spansOf(statement string) (spans []timegrid.Span) {
	for _, bounds := range timeBounds.FindAllStringSubmatch(statement, -1) {
		from, _ := time.Parse(time.RFC3339, bounds[1])
		to, _ := time.Parse(time.RFC3339, bounds[2])
		spans = append(spans, timegrid.Span{From: from.UnixMilli(), To: to.UnixMilli()})
	}
	return spans
}

func (database *cramped) Query(ctx context.Context, statement sqlgen.Expr, read func(db.Row)) error {
	spans, scanned := spansOf(string(statement)), 0
	for _, one := range database.rows {
		if slices.ContainsFunc(spans, func(span timegrid.Span) bool { return span.Holds(one[testdb.Time].(int64)) }) {
			scanned++
		}
	}
	if scanned <= database.most {
		return database.DB.Query(ctx, statement, read)
	}
	database.mutex.Lock()
	defer database.mutex.Unlock()
	database.refused = append(database.refused, statement)
	return &db.Error{Fault: db.OutOfMemory}
}

// takeRefused gives the statements that ran out of memory since it was last called.
func (database *cramped) takeRefused() []sqlgen.Expr {
	database.mutex.Lock()
	defer database.mutex.Unlock()
	defer func() { database.refused = nil }()
	return database.refused
}

func TestRunningOutOfMemoryChangesNoAnswer(t *testing.T) {
	random := roll(11)
	rows := random.history()
	from, to := stretched(rows)
	// This message's rows are few, and lie hours apart.
	traced := messageID(from, 99)
	rows = append(rows, row(from+5, delivered, "clientid", "a", "id", traced, "qos", 1), row(from+3*timegrid.Hour, acked, "clientid", "a", "id", traced, "qos", 1))
	roomy, now := connectTo(t, newDatabase(t, recording.FullLinkTable(rows...)).Config()), to+timegrid.Hour
	database := &cramped{DB: roomy, rows: rows, most: len(rows) / 5}

	queries := slices.DeleteFunc(random.questions(0, 0), func(q query) bool { return q.QueryType == "trace" })
	queries = append(queries, list("diagnose").where("finding", "!=", "unheard"), list("pipeline"), list("ackRatio"), list("trace").where("msg_id", "=", traced), list("trace").where("outcome", "=", "denied"),
		query{QueryType: "events", Limit: 200}, query{QueryType: "values", Field: "msg_id", Limit: 30}, query{QueryType: "values", Field: "qos"},
		total("events").of("distinctClients"), total("events", "event").of("distinctClients"), total("denials", "clientid").of("perClient"),
		total("latency", "subscriber").of("p95"), total("drops", "msg_id"))
	for _, q := range queries {
		q.step, q.AckWindow, q.Lookback = 6*time.Hour, 600, 1800
		q = q.between(from+17_345, to)
		want := asker(t, roomy, cached(0, &now))(q).content()
		// The last has so few rows for a statement that groups are ranked in the database.
		for _, c := range []struct {
			cache    int64
			mostRows int
		}{{0, math.MaxInt32}, {64 << 20, math.MaxInt32}, {0, 12}} {
			if c.mostRows == 12 && !slices.Contains(q.GroupBy, "msg_id") {
				continue
			}
			settings := cached(c.cache, &now)
			settings.Slicing.MostRows = c.mostRows
			ask := asker(t, database, settings)
			require.Equal(t, want, ask(q).content(), "%s with %v", q, c)
			refused := database.takeRefused()
			if c.cache == 0 && q.QueryType != "ackRatio" && q.QueryType != "latency" {
				require.NotEmpty(t, refused, "%s never ran out of memory, so it proves nothing", q)
			}
			require.Equal(t, want, ask(q).content(), "%s again, with %v", q, c)
			database.takeRefused()
		}
	}
}

func TestAMinuteThatIsTooMuchIsReportedAndNothingIsSentTwice(t *testing.T) {
	database, now := &cramped{DB: connectTo(t, public.Config()), rows: recorded.FullLink.Rows, most: 10}, at(time.Hour)
	ask := asker(t, database, cached(0, &now))
	for _, q := range []query{total("drops"), total("drops").of("distinctClients"), list("drops"), list("latency"), list("trace"), {QueryType: "values"}} {
		got := ask(q.on(recorded.FullLink))
		require.ErrorContains(t, got.Error, "ran out of memory even for one minute", q)
		require.ErrorContains(t, got.Error, "scan_memory_limit")
		require.Equal(t, db.OutOfMemory, db.FaultOf(got.Error))
		require.True(t, got.empty())
		refused := database.takeRefused()
		slices.Sort(refused)
		require.Len(t, slices.Compact(slices.Clone(refused)), len(refused), q)
	}
}

func TestAFindingThatCannotBeHalvedIsLeftOutWithANotice(t *testing.T) {
	rows := roll(11).history()
	from, to := stretched(rows)
	roomy, now := connectTo(t, newDatabase(t, recording.FullLinkTable(rows...)).Config()), to+timegrid.Hour
	ask, diagnose := asker(t, &cramped{DB: roomy, rows: rows, most: len(rows) / 5}, cached(0, &now)), list("diagnose").between(from, to)

	got, want := ask(diagnose), asker(t, roomy, cached(0, &now))(diagnose)
	require.NotEmpty(t, want.rows())
	require.Equal(t, want.rows(), got.rows())
	require.Contains(t, got.codes(), "partlySearched")
	require.Contains(t, got.noticeText(), `"Unheard messages" was not checked`)
	require.ErrorContains(t, ask(diagnose.where("finding", "=", "unheard")).Error, "ran out of memory")
}

func TestRefusalsSinceTheLastSuccessAreCountedInLittleMemory(t *testing.T) {
	rows := times(40, func(i float64) []testdb.Row {
		login := func(id string, isLetIn bool) testdb.Row {
			return row(second(600*(i-40)), connack, "clientid", id, "reason_code", map[bool]string{true: "success", false: "banned"}[isLetIn])
		}
		return []testdb.Row{login("never", false), login("once", i == 9), login("recovered", i == 39)}
	})
	database, now := &cramped{DB: connectTo(t, newDatabase(t, recording.FullLinkTable(rows...)).Config()), rows: rows, most: 30}, second(hour)
	got := asker(t, database, cached(0, &now))(list("diagnose").where("finding", "=", "loginFailing").between(second(-7*hour), second(0)))
	require.NotEmpty(t, database.takeRefused())
	require.Equal(t, []string{"never", "once"}, got.column("clientid"))
	require.Contains(t, got.rows()[0]["evidence"], "40 attempts")
	require.Contains(t, got.rows()[1]["evidence"], "30 attempts")
}
