package audit

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// Database runs statements. *tables.DB is one.
type Database interface {
	Catalog(ctx context.Context) (*tables.Catalog, error)
	Query(ctx context.Context, statement sqlgen.Statement, read func(tables.Row)) error
}

// Settings are those of a data source that bear on its answers.
type Settings struct {
	// Table is used when a query names none. Blank picks one by what it records.
	Table         string
	PayloadLength int
	Slicing       slice.Policy
	Now           func() time.Time
}

// Auditor answers questions from one database. It is safe for concurrent use.
type Auditor struct {
	db       Database
	settings Settings
	schema   atomic.Pointer[schema]
	// lastAbsent holds, by statement, when a search of a whole table last found no row.
	lastAbsent sync.Map
}

// New returns an Auditor. It does not touch the database yet.
func New(db Database, settings Settings) *Auditor { return &Auditor{db: db, settings: settings} }

// Ask answers a query. An error that is not the database's is the query's. Even then, the result holds the
// statements that were sent.
func (a *Auditor) Ask(ctx context.Context, request Request) (Result, error) {
	q, err := parseQuery(request)
	if err != nil {
		return Result{}, err
	}
	if a.settings.PayloadLength == 0 && slices.Contains(q.fields(), event.Payload) {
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
