package faults

import (
	"context"
	"flag"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

var soakTime = flag.Duration("soak", 6*time.Second, "how long TestACrowd lasts")

const viewers = 50

// crowd is the state that the viewers share.
type crowd struct {
	exams   []exam
	current atomic.Pointer[plugin.Datasource]
	// outages is odd while the database is restarting.
	outages                 atomic.Int64
	right, cancelled, other atomic.Int64
}

func (c *crowd) view(t *testing.T, random *rand.Rand) {
	e := c.exams[random.IntN(len(c.exams))]
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if random.IntN(4) == 0 {
		defer time.AfterFunc(time.Duration(random.IntN(200))*time.Millisecond, cancel).Stop()
	}
	outages, s := c.outages.Load(), source{c.current.Load()}
	ask := s.ask
	if random.IntN(10) == 0 && e.query["queryType"] == "sql" {
		ask = s.alert
	}
	got := ask(ctx, e.query)
	e.assertRightOrFailed(t, got)
	switch {
	case got.Error == nil:
		c.right.Add(1)
	case ctx.Err() != nil:
		c.cancelled.Add(1)
	default:
		c.other.Add(1)
		excused := outages%2 == 1 || outages != c.outages.Load() || s.Datasource != c.current.Load() || db.FaultOf(got.Error) == db.TimedOut
		assert.True(t, excused, "%v: %v", e.query, got.Error)
	}
	time.Sleep(time.Duration(random.IntN(50)) * time.Millisecond)
}

func heapBytes() uint64 {
	runtime.GC()
	runtime.GC() // The first only marks what sync.Pool holds.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestACrowd(t *testing.T) {
	database := ownDatabase(t)
	between := newProxy(t, database)
	c := &crowd{exams: examsOf(t, database)}
	goroutines, heap := runtime.NumGoroutine(), heapBytes()
	configure := func(n int) *plugin.Datasource {
		jsonData := object{"host": between.address, "maxConnections": 1 + (n+3)%6, "cacheMegabytes": []int{128, 0, 1}[n%3]}
		return c.current.Swap(testdb.OpenDatasource(settingsOf(database, jsonData), environment()))
	}
	configure(0)

	var working sync.WaitGroup
	var over atomic.Bool
	for i := range uint64(viewers) {
		working.Go(func() {
			for random := rand.New(rand.NewPCG(i, 0)); !over.Load() && !t.Failed(); {
				c.view(t, random)
			}
		})
	}
	var restartErr error
	changes := max(6, int(*soakTime/(20*time.Second)))
	for n := 1; n <= changes; n++ {
		time.Sleep(*soakTime / time.Duration(changes))
		working.Go(configure(n).Dispose)
		if n == changes/2 {
			c.outages.Add(1)
			restartErr = database.Server.Restart(t.Context())
			c.outages.Add(1)
		}
	}
	over.Store(true)
	working.Wait()
	require.NoError(t, restartErr)
	last := source{c.current.Swap(nil)}
	last.requireRight(t, c.exams...)
	last.Dispose()

	// Not require.Eventually, which has a goroutine of its own.
	for limit := time.Now().Add(patience); (runtime.NumGoroutine() > goroutines || between.open.Load() > 0) && time.Now().Before(limit); {
		time.Sleep(tick)
	}
	t.Logf("%d right, %d cancelled, %d other errors; goroutines %d to %d; heap %d KiB to %d KiB",
		c.right.Load(), c.cancelled.Load(), c.other.Load(), goroutines, runtime.NumGoroutine(), heap>>10, heapBytes()>>10)
	require.Positive(t, c.right.Load())
	require.Positive(t, c.cancelled.Load())
	require.LessOrEqual(t, runtime.NumGoroutine(), goroutines)
	require.Zero(t, between.open.Load())
	require.Less(t, heapBytes(), heap+4<<20)
}
