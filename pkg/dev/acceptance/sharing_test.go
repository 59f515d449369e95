package acceptance

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	answers "github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	queries "github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// slowed has each statement take a second of a test's made-up time, so that which of them overlap does not depend on
// the machine. The real work is done outside the test's bubble, whose clock stands still meanwhile.
type slowed struct {
	*db.DB
	mutex sync.Mutex
	work  chan func()
	done  chan struct{}
	sent  []string
}

func slow(t *testing.T) *slowed {
	// Rows keep arriving after the recording, as nothing past the newest is cached.
	table := recorded.FullLink
	table.Rows = append(times(60, func(i float64) []testdb.Row {
		return []testdb.Row{row(second(180+60*i), "client.ping", "clientid", "a")}
	}), table.Rows...)
	database := &slowed{DB: connectTo(t, newDatabase(t, table).Config()), work: make(chan func()), done: make(chan struct{})}
	go func() {
		for next := range database.work {
			next()
			database.done <- struct{}{}
		}
	}()
	t.Cleanup(func() { close(database.work) })
	return database
}

func (database *slowed) outside(ctx context.Context, work func() error) error {
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		return ctx.Err()
	}
	return database.atOnce(work)
}

func (database *slowed) atOnce(work func() error) (err error) {
	database.mutex.Lock()
	defer database.mutex.Unlock()
	database.work <- func() { err = work() }
	<-database.done
	return err
}

func (database *slowed) Catalog(ctx context.Context) (catalog *db.Catalog, err error) {
	err = database.outside(ctx, func() (err error) {
		catalog, err = database.DB.Catalog(context.Background())
		return err
	})
	return catalog, err
}

func (database *slowed) Query(ctx context.Context, statement sqlgen.Expr, read func(db.Row)) error {
	if strings.Contains(string(statement), " AS spelling ") {
		return nil // The table holds no other spelling. Saying so at once keeps the tests' sums simple.
	} else if strings.Contains(string(statement), " AS sampled") {
		return database.atOnce(func() error { return database.DB.Query(context.Background(), statement, read) })
	}
	return database.outside(ctx, func() error {
		database.sent = append(database.sent, statement.Render(server.Dialect).SQL)
		return database.DB.Query(context.Background(), statement, read)
	})
}

// take gives the statements sent since it was last called.
func (database *slowed) take() []string {
	defer func() { database.sent = nil }()
	return database.sent
}

func countOf(statements []string, part string) int {
	return len(slices.DeleteFunc(slices.Clone(statements), func(statement string) bool { return !strings.Contains(statement, part) }))
}

func overview(now int64) (panels []query) {
	for _, q := range []query{
		{QueryType: "events", View: "series", GroupBy: []string{"event"}},
		total("drops").where("class", "=", "loss"),
		{QueryType: "drops", GroupBy: []string{"reason"}},
		total("drops", "topic"),
		{QueryType: "denials", Measure: "ratio"},
		total("denials", "clientid"), total("disconnects", "reason"),
		{QueryType: "loginFailures"},
		{QueryType: "ackRatio"},
		total("ackRatio", "subscriber"),
	} {
		q.step = time.Minute
		panels = append(panels, q.on(recorded.FullLink).between(now-6*timegrid.Hour, now))
	}
	return panels
}

func TestPanelsAndViewersShareStatements(t *testing.T) {
	database, start := slow(t), at(20*time.Minute+1234*time.Millisecond)
	want := map[int64][]string{}
	for _, now := range []int64{start, start + 30_000} {
		for _, q := range overview(now) {
			want[now] = append(want[now], asker(t, database.DB, cached(0, &now))(q).content())
		}
	}

	synctest.Test(t, func(t *testing.T) {
		// What a refresh sends depends on its minute and round. So each is by a data source of its own, with the same past.
		loadAndRefresh := func(viewers int) (first, refresh []string) {
			now := start
			ask := asker(t, database, cached(64<<20, &now))
			view := func(viewers int) []string {
				var loading sync.WaitGroup
				answers := make([]answer, 10*viewers)
				for i := range answers {
					loading.Go(func() { answers[i] = ask(overview(now)[i%10]) })
				}
				loading.Wait()
				for i, got := range answers {
					require.Equal(t, want[now][i%10], got.content())
				}
				return database.take()
			}
			first = view(1)
			now += 30_000
			return first, view(viewers)
		}

		first, one := loadAndRefresh(1)
		require.Equal(t, 1, countOf(first, "count(at_time)"), "five panels count outcomes with one scan")
		require.Equal(t, 6, countOf(first, "GROUP BY 1, 2"), "the ack ratio and its worst subscribers are one pass, an hour at a time")
		require.Equal(t, 2, countOf(one, "GROUP BY 1, 2"), "a refresh reads a rollup's two edges")

		_, many := loadAndRefresh(20)
		require.ElementsMatch(t, one, many)
	})
}

func TestViewersWhoseRangesDifferBySecondsReadTheClosedTimeOnce(t *testing.T) {
	database, now := slow(t), at(20*time.Minute)
	viewed := func(viewer int) query {
		end := now - int64(viewer)*1234
		return total("drops", "topic").on(recorded.FullLink).between(end-6*timegrid.Hour, end)
	}
	want := asker(t, database.DB, cached(0, &now))(viewed(0)).totals()
	require.NotEmpty(t, want)
	synctest.Test(t, func(t *testing.T) {
		ask := asker(t, database, cached(64<<20, &now))
		var loading sync.WaitGroup
		answers := make([]answer, 20)
		for i := range answers {
			loading.Go(func() { answers[i] = ask(viewed(i)) })
		}
		loading.Wait()
		for _, got := range answers {
			require.Equal(t, want, got.totals())
		}
		long := 0
		for _, statement := range database.take() {
			if spans := spansOf(statement); strings.Contains(statement, "population") && spans[0].Length() > timegrid.Hour {
				long++
			}
		}
		require.Equal(t, 1, long)
	})
}

func TestAReportsPanelsShareTheirPassesOverDeliveries(t *testing.T) {
	database, now, end := slow(t), at(time.Hour), timegrid.RoundUp(at(10*time.Minute), timegrid.Minute)
	synctest.Test(t, func(t *testing.T) {
		ask := asker(t, database, cached(64<<20, &now))
		passes := func(question string, measures ...string) int {
			for _, measure := range measures {
				for _, view := range []string{"totals", "series"} {
					q := query{QueryType: question, View: view, Measure: measure, step: time.Minute}
					require.NoError(t, ask(q.on(recorded.FullLink).between(end-3*timegrid.Hour, end)).Error)
				}
			}
			return countOf(database.take(), "GROUP BY 1, 2")
		}
		require.Equal(t, 3, passes("latency", "p50", "p95", "p99"), "three hours are read once")
		require.Equal(t, 3, passes("ackRatio", "ratio", "deliveries", "deliveryRatio"))
	})
}

func TestAQuestionThatTimedOutGoesOnWhereItStopped(t *testing.T) {
	database, now, end := slow(t), at(time.Hour), timegrid.RoundUp(at(10*time.Minute), 15*timegrid.Minute)
	// Its six statements take three seconds, two at a time, and the catalog and the checkpoint take three more.
	acked := total("ackRatio").of("acked").on(recorded.FullLink).between(end-6*timegrid.Hour, end)
	want := asker(t, database.DB, cached(0, &now))(acked).value()

	synctest.Test(t, func(t *testing.T) {
		auditor := audit.New(database, cached(64<<20, &now))
		ask := func() (answers.Result, error) {
			ctx, cancel := context.WithTimeout(t.Context(), 5500*time.Millisecond)
			defer cancel()
			return auditor.Ask(ctx, queries.Request{JSON: []byte(acked.String()), From: acked.from, To: acked.to, RowLimit: 10})
		}
		_, err := ask()
		require.Equal(t, db.TimedOut, db.FaultOf(err))
		require.ErrorContains(t, err, "a refresh will get further")
		result, err := ask()
		require.NoError(t, err)
		require.Equal(t, want, *result.Groups[0].Total)
	})
}

func TestAnAnswerOutlivesTheChecksOfItsZero(t *testing.T) {
	database, now, nobody := slow(t), at(time.Hour), total("drops").where("clientid", "=", "nobody").withDefaults()
	synctest.Test(t, func(t *testing.T) {
		// The catalog and the count take a second each, and so does the first check.
		ctx, cancel := context.WithTimeout(t.Context(), 3500*time.Millisecond)
		defer cancel()
		result, err := audit.New(database, cached(0, &now)).Ask(ctx, queries.Request{JSON: []byte(nobody.String()), From: nobody.from, To: nobody.to, RowLimit: 10})
		require.NoError(t, err)
		require.Zero(t, *result.Groups[0].Total)
		require.Equal(t, answers.PartlySearched, result.Notices[0].Code)
	})
}

// expired has passed its deadline, and no wait notices. So only work that looks at it stops.
type expired struct{ context.Context }

func (expired) Err() error { return context.DeadlineExceeded }

func TestTimeThatRunsOutInThePluginIsATimeout(t *testing.T) {
	now, online := at(time.Hour), total("sessions").withDefaults()
	auditor := audit.New(connectTo(t, public.Config()), cached(64<<20, &now))
	_, err := auditor.Ask(expired{context.Background()}, queries.Request{JSON: []byte(online.String()), From: online.from, To: online.to, RowLimit: 10})
	require.Equal(t, db.TimedOut, db.FaultOf(err), err)
}

func TestOneCallersCancelDoesNotFailTheRest(t *testing.T) {
	database, now, denials := slow(t), at(time.Hour), total("denials").withDefaults()

	synctest.Test(t, func(t *testing.T) {
		auditor := audit.New(database, cached(0, &now))
		request := queries.Request{JSON: []byte(denials.String()), From: denials.from, To: denials.to, RowLimit: 10}
		// The catalog takes the first second, so this caller leaves in the middle of the statement that it started.
		impatient, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		left := make(chan error)
		go func() {
			_, err := auditor.Ask(impatient, request)
			left <- err
		}()
		time.Sleep(1200 * time.Millisecond)
		result, err := auditor.Ask(t.Context(), request)
		require.NoError(t, err)
		require.Equal(t, 26.0, *result.Groups[0].Total)
		require.Equal(t, db.TimedOut, db.FaultOf(<-left))
		require.Len(t, database.take(), 1)
	})
}
