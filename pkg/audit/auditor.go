package audit

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// Database runs statements. *tables.DB is one.
type Database interface {
	Catalog(ctx context.Context) (*tables.Catalog, error)
	Query(ctx context.Context, statement sqlgen.Expr, read func(tables.Row)) error
	TableBytes(ctx context.Context, name string) (*int64, sqlgen.Expr, error)
	// Interrupted is the error for work that ended because its context did.
	Interrupted(ctx context.Context) error
}

// Settings are those of a data source that bear on its answers.
type Settings struct {
	// Table is used when a query names none. Blank picks one by what it records.
	Table         string
	PayloadLength int
	// Scope keeps the only rows that any question may read.
	Scope []filter.Condition
	// OfferSQL adds a raw SQL form of the query to its result, where there is one.
	OfferSQL bool
	// CacheBytes is 0 for no cache. Late is how long after its time a row may arrive.
	CacheBytes int64
	Late       time.Duration
	Slicing    slice.Policy
	Now        func() time.Time
}

// Auditor answers questions from one database. It is safe for concurrent use.
type Auditor struct {
	db       Database
	settings Settings
	schema   atomic.Pointer[schema]

	cache         *slice.Cache
	reportedBytes atomic.Int64
	// absent holds until when a search of a whole table found no row. The samples are those of large tables, and
	// tooLarge the reads that gave too many rows.
	absent, inSample, notInSample, tooLarge memory

	schemas    slice.Flights[*schema]
	statements slice.Flights[slice.Rows]
	slices     slice.Flights[fetched]
}

// New returns an Auditor. It does not touch the database yet.
func New(db Database, settings Settings) *Auditor {
	return &Auditor{
		db: db, settings: settings, cache: slice.NewCache(settings.CacheBytes),
		absent: newMemory(), inSample: newMemory(), notInSample: newMemory(), tooLarge: newMemory(),
	}
}

// Forget drops all that is kept of the database, as a back-fill calls for.
func (a *Auditor) Forget() {
	a.cache.Drop()
	a.reportCacheSize()
	for _, kept := range []memory{a.absent, a.inSample, a.notInSample, a.tooLarge} {
		kept.times.Purge()
	}
	a.schema.Store(nil)
}

// Ask answers a query. An error that is not the database's is the query's. Even then, the result holds the
// statements that were sent.
func (a *Auditor) Ask(ctx context.Context, request Request) (Result, error) {
	q, err := parseQuery(request)
	if err != nil {
		return Result{}, err
	}
	if a.settings.PayloadLength == 0 && slices.Contains(append(q.fields(), filter.FieldsOf(q.adHoc)...), event.Payload) {
		return Result{}, errors.New("payloads are private in this data source: remove payload from the query, or set payloadLength above 0 in its settings")
	}
	if q.table == "" {
		q.table = a.settings.Table
	}

	if known := a.schema.Load(); known != nil && a.settings.Now().Sub(known.readAt) < schemaLife {
		result, err := a.newRun(q, known, true).answer(ctx)
		if !errors.Is(err, errSchemaInDoubt) && tables.FaultOf(err) != tables.Rejected {
			return result, err
		}
	}
	fresh, err := a.readSchema(ctx)
	if err != nil {
		return Result{View: q.view}, err
	}
	return a.newRun(q, fresh, false).answer(ctx)
}

// errSchemaInDoubt ends a run that would fail, or give less, for want of a table or column that may exist by now.
var errSchemaInDoubt = errors.New("audit: the catalog must be read again")
