package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// Database runs statements. *db.DB is one.
type Database interface {
	Catalog(ctx context.Context) (*db.Catalog, error)
	Query(ctx context.Context, statement sqlgen.Expr, read func(db.Row)) error
	TableBytes(ctx context.Context, name string) (*int64, sqlgen.Expr, error)
	// Interrupted is the error for the plugin's own work, and LeftWaiting for a wait for another question's, once the
	// context has ended.
	Interrupted(ctx context.Context) error
	LeftWaiting(ctx context.Context) error
}

// Settings say how time is sliced and cached.
type Settings struct {
	// CacheBytes is 0 for no cache. Late is how long after its time a row may arrive.
	CacheBytes int64
	Late       time.Duration
	Slicing    timegrid.Policy
	Now        func() time.Time
}

// Fetcher holds what the questions of one data source share. It is safe for concurrent use.
type Fetcher struct {
	Settings
	DB Database
	// Notes hold a time for each of a bounded number of things that were slow to find out. The key of a fact about a
	// table's rows must have the Round in it.
	Notes *lru.Cache[Key, int64]

	cache         *cache.Cache
	reportedBytes atomic.Int64
	statements    cache.Flights[cache.Rows]
	slices        cache.Flights[fetched]
	underway      underway
	// checkpoints are the newest of each table, by its key.
	checkpoints sync.Map
	settling    cache.Flights[checkpoint]
	watches     *lru.Cache[Key, *watch]
	// spellings are those of each table's closed time, by its identity and the minute.
	spellings        *lru.Cache[Key, *spellings]
	spellingSearches cache.Flights[[]string]
}

// Key names a note.
type Key [sha256.Size]byte

// KeyOf is the same for the same parts.
func KeyOf(parts ...any) Key { return sha256.Sum256(fmt.Appendf(nil, "%#v", parts)) }

const (
	mostNotes  = 4096
	mostTables = 64
	// maxBoundValues is the most that every version of the protocol's servers can take.
	maxBoundValues = math.MaxInt16
	maxResultBytes = 64 << 20
)

// The SDK serves Prometheus's default registry. The figures are for all of the process's data sources together.
var (
	cacheHits  = promauto.NewCounter(prometheus.CounterOpts{Name: db.MetricPrefix + "cache_slices_served_total", Help: "Slices of time that came from the cache."})
	cacheBytes = promauto.NewGauge(prometheus.GaugeOpts{Name: db.MetricPrefix + "cache_bytes", Help: "The size of the slices in the cache."})
)

var (
	// ErrTooManyRows is a statement, or a merging of its rows, that went past a limit.
	ErrTooManyRows = errors.New("an exact answer needs too many rows from the database")
	// ErrTooManyBytes is ErrTooManyRows for rows that are too large to hold.
	ErrTooManyBytes = fmt.Errorf("%w (over %d MB at once): add a filter, lower the limit, or shorten the time range", ErrTooManyRows, maxResultBytes>>20)
	// ErrPanic is a fault of the plugin's own, which ends one question and not the process.
	ErrPanic = errors.New("the plugin failed")
)

// New returns a Fetcher. It does not touch the database yet.
func New(database Database, settings Settings) *Fetcher {
	notes, _ := lru.New[Key, int64](mostNotes) // The only error is for a size below 1.
	spelled, _ := lru.New[Key, *spellings](mostTables)
	watches, _ := lru.New[Key, *watch](mostTables)
	return &Fetcher{Settings: settings, DB: database, Notes: notes, watches: watches, spellings: spelled, cache: cache.NewCache(settings.CacheBytes)}
}

// Forget drops the cache and the notes.
func (f *Fetcher) Forget() {
	f.cache.Drop()
	f.reportCacheSize()
	f.Notes.Purge()
	f.spellings.Purge()
	f.checkpoints.Clear()
	f.watches.Purge()
}

func (f *Fetcher) reportCacheSize() {
	size := f.cache.Bytes()
	cacheBytes.Add(float64(size - f.reportedBytes.Swap(size)))
}

// Share does some work once for all the questions that need it at the same time.
func Share[V any](ctx context.Context, database Database, flights *cache.Flights[V], key string, work func(context.Context) (V, error)) (result V, err error) {
	if ctx.Err() != nil {
		return result, database.Interrupted(ctx)
	}
	// An alert must not wait for a statement that is queued behind dashboards.
	result, err = flights.Do(ctx, fmt.Sprint(db.IsUrgent(ctx), key), func(ctx context.Context) (_ V, err error) {
		defer CatchPanic(&err)
		return work(ctx)
	})
	switch {
	case errors.Is(err, cache.ErrLeft):
		err = database.LeftWaiting(ctx)
	case err != nil && ctx.Err() != nil && db.FaultOf(err) == "":
		err = database.Interrupted(ctx)
	}
	return result, err
}

// Together does some works at the same time. The first that fails ends the others.
func Together(ctx context.Context, works ...func(context.Context) error) error {
	group, running := errgroup.WithContext(ctx)
	for _, work := range works {
		group.Go(func() (err error) {
			defer CatchPanic(&err)
			return work(running)
		})
	}
	return group.Wait()
}

// CatchPanic is deferred in each goroutine that works on a question. Grafana's SDK guards only its own.
func CatchPanic(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *db.Error:
		*err = misread{cause}
	default:
		*err = fmt.Errorf("%w (%v): please report this, with the SQL from the query inspector", ErrPanic, cause)
	}
}

// misread is a cell of another type than its statement was written for. Unless a fresh catalog mends that, the fault is ours.
type misread struct{ error }

func (e misread) Unwrap() []error { return []error{e.error, ErrPanic} }

// stream runs a statement, and fails if it gives more than so many rows.
func (f *Fetcher) stream(ctx context.Context, statement sqlgen.Expr, mostRows int, take func(db.Row)) error {
	if statement.BoundValues() > maxBoundValues {
		return errors.New("the filters have too many values for one statement: use fewer, or a prefix or a regex in their place")
	}
	rows := 0
	err := f.DB.Query(ctx, statement, func(row db.Row) {
		rows++
		take(row)
	})
	if err == nil && rows > mostRows {
		return fmt.Errorf("%w (over %d at once): add a filter, group by fewer fields, or shorten the time range", ErrTooManyRows, mostRows)
	}
	return err
}

// query is stream for rows that are held, so it limits their bytes too.
func (f *Fetcher) query(ctx context.Context, statement sqlgen.Expr, mostRows int, take func(db.Row)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	bytes := 0
	err := f.stream(ctx, statement, mostRows, func(row db.Row) {
		for _, cell := range row {
			bytes += len(cell)
		}
		if bytes > maxResultBytes {
			stop()
		} else {
			take(row)
		}
	})
	if bytes > maxResultBytes {
		return ErrTooManyBytes
	}
	return err
}

// Fetch is query, shared with identical statements in flight. It hands over no row of a statement that fails, and
// stops handing them over when the context ends.
func (f *Fetcher) Fetch(ctx context.Context, statement sqlgen.Expr, mostRows int, take func(db.Row)) error {
	rows, err := Share(ctx, f.DB, &f.statements, string(statement), func(ctx context.Context) (rows cache.Rows, err error) {
		err = f.query(ctx, statement, mostRows, func(row db.Row) { rows.Append(row) })
		return rows, err
	})
	if err != nil {
		return err
	}
	for row := range rows.All() {
		if ctx.Err() != nil {
			return f.DB.Interrupted(ctx)
		}
		take(row)
	}
	return nil
}
