package fetch

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// testBudget makes a question of up to 1,000 bytes small.
const testBudget = 64_000

// ask opens a request of one question.
func ask(ctx context.Context, b *Budget) (_ context.Context, _ *Claim, end func()) {
	request := b.Begin(ctx)
	ctx, claim := request.Claim(ctx)
	return ctx, claim, func() {
		claim.End(0)
		request.End()
	}
}

// holding is a question that has taken so many bytes.
func holding(t *testing.T, b *Budget, bytes int64) (end func()) {
	ctx, claim, end := ask(t.Context(), b)
	require.NoError(t, claim.Take(ctx, nil, bytes))
	return end
}

// spend leaves neither shared memory nor the turn.
func spend(t *testing.T, b *Budget) (end func()) {
	shared, turn := holding(t, b, testBudget), holding(t, b, 2*testBudget)
	return func() {
		shared()
		turn()
	}
}

func TestLargeQuestionsQueueWhileSmallOnesAndAlertsPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, served := NewBudget(testBudget), make(chan string, 10)
		arrive := func(ctx context.Context, name string, bytes int64) {
			go func() {
				ctx, claim, end := ask(ctx, b)
				defer end()
				assert.NoError(t, claim.Take(ctx, nil, bytes))
				served <- name
			}()
			synctest.Wait()
		}
		shared, turn := holding(t, b, testBudget), holding(t, b, 2*testBudget)
		arrive(t.Context(), "first", 2*testBudget)
		arrive(t.Context(), "second", 2*testBudget)
		arrive(t.Context(), "middling", 1001)
		arrive(t.Context(), "small", 1000)
		arrive(db.Urgent(t.Context()), "alert", 2*testBudget)
		require.Equal(t, []string{"small", "alert"}, []string{<-served, <-served})
		require.Equal(t, 3, b.Usage().Waiting)

		shared()
		require.Equal(t, "middling", <-served)
		turn()
		require.Equal(t, []string{"first", "second"}, []string{<-served, <-served})
		synctest.Wait()
		require.Equal(t, Usage{Peak: 5 * testBudget}, b.Usage())
	})
}

func TestAnAlertIsFirstToGetMemoryThatComesFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, alerting := NewBudget(testBudget), db.Urgent(t.Context())
		shared, turn := holding(t, b, testBudget), holding(t, b, 2*testBudget)
		_, largeAlert, _ := ask(alerting, b)
		require.NoError(t, largeAlert.Take(alerting, nil, 2*testBudget))
		served := make(chan bool, 2)
		for _, ctx := range []context.Context{t.Context(), alerting} {
			ctx, claim, _ := ask(ctx, b)
			go func() { served <- claim.Take(ctx, nil, testBudget) == nil && db.IsUrgent(ctx) }()
			synctest.Wait()
		}
		shared()
		require.True(t, <-served)
		turn()
	})
}

func TestARequestKeepsTheTurnWhileItsAnswersFitNowhereElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(testBudget)
		request := b.Begin(t.Context())
		ctx, first := request.Claim(t.Context())
		require.NoError(t, first.Take(ctx, nil, 3*testBudget))
		_, other, _ := ask(t.Context(), b)
		go func() { assert.NoError(t, other.Take(t.Context(), nil, 2*testBudget)) }()
		synctest.Wait()
		first.End(2 * testBudget)

		ctx, second := request.Claim(t.Context())
		require.NoError(t, second.Take(ctx, nil, 3*testBudget))
		second.End(0)
		require.Equal(t, 1, b.Usage().Waiting)
		request.End()
		require.Equal(t, Usage{Held: 2 * testBudget, Peak: 5 * testBudget}, b.Usage())
	})
}

type timingOut struct{ *scripted.DB }

func (timingOut) Interrupted(context.Context) error { return &db.Error{Fault: db.TimedOut} }

func TestAWaitForMemoryEndsAtTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(testBudget)
		free := spend(t, b)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		ctx, claim, end := ask(ctx, b)
		err := claim.Take(ctx, timingOut{}, testBudget)
		require.Equal(t, db.TimedOut, db.FaultOf(err))
		require.ErrorContains(t, err, "other large questions held the plugin's memory")
		end()
		free()
		require.Equal(t, Usage{Peak: 3 * testBudget}, b.Usage())
	})
}

// numbered gives each hour the rows 1 to n. Its statement is the two ends of the span, and n.
func numbered(n int) Sliced {
	return Sliced{Table: bounds.Table, Statement: func(cut mapper.Slices) sqlgen.Expr { return bounds.Statement(cut) + " " + sqlgen.Int(n) }, Longest: 2 * timegrid.Hour}
}

func numberedRows(sql string) (rows []string, err error) {
	var from, to, n int64
	_, err = fmt.Sscan(sql, &from, &to, &n)
	for at := from; at < to; at += timegrid.Hour {
		for i := range n {
			rows = append(rows, fmt.Sprintf("%d,%d", at, i+1))
		}
	}
	return rows, err
}

func lastHours(hours int64) []timegrid.Grid {
	return []timegrid.Grid{timegrid.Aligned(timegrid.Span{From: now - (hours+1)*timegrid.Hour, To: now - timegrid.Hour}, timegrid.Hour)}
}

func sumOf(ctx context.Context, s *Session, read Sliced, hours int64) (sum int64, err error) {
	err = s.ReadSlices(ctx, read, lastHours(hours), func(_ int64, row db.Row) error {
		sum += row.Int(0)
		return nil
	})
	return sum, err
}

func TestRowsThatFindNoRoomAreReadAgainUnlessTheyAreTooMany(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		database, b := &scripted.DB{Newest: now, Answer: numberedRows}, NewBudget(testBudget)
		s, free := open(database), spend(t, b)
		s.Slicing.MostRows = 1000
		ctx, _, end := ask(t.Context(), b)
		defer end()
		_, err := sumOf(ctx, s, numbered(1001), 1)
		require.ErrorIs(t, err, ErrTooManyRows)
		require.Len(t, database.Sent(), 1)

		go func() {
			synctest.Wait()
			free()
		}()
		sum, err := sumOf(ctx, s, numbered(1000), 1)
		require.NoError(t, err)
		require.EqualValues(t, 500_500, sum)
		require.Len(t, database.Sent(), 2)
	})
}

func TestAQuestionThatWaitedTakesWhatOthersHaveCached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		database, b := &scripted.DB{Newest: now, Answer: numberedRows}, NewBudget(testBudget)
		s, free := open(database), spend(t, b)
		var viewers sync.WaitGroup
		for range 5 {
			viewers.Go(func() {
				ctx, _, end := ask(t.Context(), b)
				defer end()
				sum, err := sumOf(ctx, s.Open(), numbered(1000), 1)
				assert.EqualValues(t, 500_500, sum)
				assert.NoError(t, err)
			})
		}
		synctest.Wait()
		database.Sent()
		free()
		viewers.Wait()
		require.Len(t, database.Sent(), 1)
	})
}

func TestAQuestionThatAddsItsRowsUpIsSmall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, s, read := NewBudget(testBudget), open(&scripted.DB{Newest: now, Answer: numberedRows}), numbered(1000)
		_, err := sumOf(t.Context(), s, read, 4)
		require.NoError(t, err)

		defer spend(t, b)()
		ctx, _, end := ask(t.Context(), b)
		defer end()
		read.Kept = func() int64 { return 8 }
		sum, err := sumOf(ctx, s, read, 4)
		require.NoError(t, err)
		require.EqualValues(t, 4*500_500, sum)
	})
}

func TestNoRowIsHandedOverAfterTheDeadline(t *testing.T) {
	s := open(&scripted.DB{Newest: now, Answer: numberedRows})
	fetch := func(ctx context.Context, take func()) error {
		return s.Send(ctx, "0 1 100", func(db.Row) { take() })
	}
	sliced := func(ctx context.Context, take func()) error {
		return s.ReadSlices(ctx, numbered(100), lastHours(1), func(int64, db.Row) error { take(); return nil })
	}
	// The second reading of the slices is from the cache.
	for _, read := range []func(context.Context, func()) error{fetch, sliced, sliced} {
		ctx, cancel := context.WithCancel(t.Context())
		taken := 0
		require.ErrorIs(t, read(ctx, func() { taken++; cancel() }), context.Canceled)
		require.Equal(t, 1, taken)
	}
}

// pooled has few connections, each of which is held while its rows arrive.
type pooled struct {
	*scripted.DB
	connections chan struct{}
}

func (database pooled) Query(ctx context.Context, statement sqlgen.Expr, read func(db.Row)) error {
	database.connections <- struct{}{}
	defer func() { <-database.connections }()
	return database.DB.Query(ctx, statement, read)
}

// askAtRandom reads twice, so that it waits for more while it holds a part. It may leave in the middle.
func askAtRandom(ctx context.Context, t *testing.T, s *Session, random *rand.Rand) {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	n, hours, leaves := []int64{2, 60, 400}[random.IntN(3)], 1+random.Int64N(5), random.IntN(5) == 0
	if leaves {
		go leave()
	}
	sum, err := sumOf(ctx, s, numbered(int(n)), hours)
	if err == nil {
		err = s.Send(ctx, "0 1 "+sqlgen.Int(n), func(row db.Row) { sum += row.Int(1) })
	}
	if err == nil || !leaves {
		assert.Equal(t, (hours+1)*n*(n+1)/2, sum)
		assert.NoError(t, err)
	}
}

func TestACrowdOnATinyBudgetIsAnsweredExactly(t *testing.T) {
	for seed := range uint64(30) {
		database := pooled{&scripted.DB{Newest: now, Answer: numberedRows}, make(chan struct{}, 1+seed%2)}
		b, fetcher := NewBudget(testBudget>>(seed%5*2)), open(database).Fetcher
		if seed%3 == 0 {
			fetcher.cache = cache.NewCache(0)
		}
		// Only a deadlock would reach this.
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		var viewers sync.WaitGroup
		for viewer := range uint64(16) {
			viewers.Go(func() {
				ctx := map[bool]context.Context{true: db.Urgent(ctx), false: ctx}[viewer%4 == 0]
				request := b.Begin(ctx)
				defer request.End()
				var questions sync.WaitGroup
				for question := range uint64(3) {
					questions.Go(func() {
						ctx, claim := request.Claim(ctx)
						defer claim.End(testBudget / 2)
						askAtRandom(ctx, t, fetcher.Open(), rand.New(rand.NewPCG(seed, viewer*3+question)))
					})
				}
				questions.Wait()
			})
		}
		viewers.Wait()
		cancel()
		require.Zero(t, b.Usage().Held, "seed %d", seed)
		require.False(t, t.Failed(), "seed %d", seed)
	}
}

func TestProgressIsWhatTheCacheStillHolds(t *testing.T) {
	// attempt runs out of time in the statement that starts at the given hour of eight.
	attempt := func(f *Fetcher, stopsAt int64) (progress Progress, further bool) {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			f.DB = &scripted.DB{Newest: now, Answer: func(sql string) ([]string, error) {
				for hour := stopsAt; hour < 8; hour++ {
					if strings.HasPrefix(sql, fmt.Sprint(now+(hour-9)*timegrid.Hour)) {
						<-ctx.Done()
						return nil, ctx.Err()
					}
				}
				return numberedRows(sql)
			}}
			s := f.Open()
			_, err := sumOf(ctx, s, numbered(10), 8)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			progress, further = s.Progress(ctx)
		})
		return progress, further
	}
	for _, test := range []struct {
		cacheBytes int64
		// Each round has the hour that it stops at, the hours that are then cached, and 1 if that is a gain.
		rounds [][3]int64
	}{
		{1 << 20, [][3]int64{{0, 0, 0}, {2, 2, 1}, {6, 6, 1}, {6, 6, 0}}},
		{600, [][3]int64{{4, 2, 1}, {6, 2, 0}}}, // Room for two slices.
		{0, [][3]int64{{4, 0, 0}}},
	} {
		f := open(nil).Fetcher
		f.cache = cache.NewCache(test.cacheBytes)
		steps := map[string]bool{}
		for _, round := range test.rounds {
			progress, further := attempt(f, round[0])
			require.Equal(t, []any{round[1] * timegrid.Hour, 8 * timegrid.Hour, round[2] == 1}, []any{progress.Read, progress.Total, further}, "%v", test)
			steps[progress.Step] = true
		}
		require.Len(t, steps, 1)
	}
}

func TestAShortcutIsNotJudgedByRowsThatWereLetGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, read := NewBudget(testBudget), numbered(10)
		// The quick statement has too many rows, and only its last shows that the full one may have fewer.
		read.Shortcut = &Shortcut{Quick: numbered(1001).Statement, Sift: func(row db.Row) (db.Row, []byte) {
			return row, map[bool][]byte{true: row[1]}[row.Int(1) == 1001]
		}}
		s, free := open(&scripted.DB{Newest: now, Answer: numberedRows}), spend(t, b)
		s.Slicing.MostRows = 1000
		ctx, _, end := ask(t.Context(), b)
		defer end()
		go func() {
			synctest.Wait()
			free()
		}()
		sum, err := sumOf(ctx, s, read, 1)
		require.NoError(t, err)
		require.EqualValues(t, 55, sum)
	})
}
