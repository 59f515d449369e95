package audit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/mqttaudit/emqx-audit/pkg/audit/alerting"
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/question"
	"github.com/mqttaudit/emqx-audit/pkg/question/commands"
	"github.com/mqttaudit/emqx-audit/pkg/question/counting"
	"github.com/mqttaudit/emqx-audit/pkg/question/delivery"
	"github.com/mqttaudit/emqx-audit/pkg/question/diagnose"
	"github.com/mqttaudit/emqx-audit/pkg/question/gaps"
	"github.com/mqttaudit/emqx-audit/pkg/question/presence"
	"github.com/mqttaudit/emqx-audit/pkg/question/subscription"
	"github.com/mqttaudit/emqx-audit/pkg/question/trace"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// Questions are all that can be asked, in the order in which an editor offers them.
var Questions = []*query.Question{
	counting.Events, counting.Lifecycle, counting.Disconnects, counting.LoginFailures, counting.Denials, counting.Drops, counting.Publishes, gaps.Question,
	delivery.AckRatio, delivery.Latency, trace.Question, commands.Question, presence.Sessions, presence.Outages, presence.Clients, subscription.Subscriptions, subscription.SharedGroups,
	diagnose.Question, question.Pipeline, question.Alerts, question.Values,
}

// Settings are those of a data source that bear on its answers.
type Settings struct {
	fetch.Settings
	// Table is used when a query names none. Blank picks one by what it records.
	Table         string
	PayloadLength int
	// StateBytes is the most that is remembered of the tables' fleets. 0 means no limit.
	StateBytes int64
	// Scope keeps the only rows that any question may read.
	Scope []filter.Condition
	// Mappings are those of the user's own tables.
	Mappings []mapping.Mapping
	// OfferSQL adds a raw SQL form of the query to its result, if it asks for that and there is one.
	OfferSQL bool
	// Failures are those of alert rules. It may be nil.
	Failures *alerting.Failures
}

// Auditor answers questions from one database. It is safe for concurrent use.
type Auditor struct {
	settings Settings
	fetcher  *fetch.Fetcher
	stores   *state.Stores
	schema   atomic.Pointer[schema]
	schemas  cache.Flights[*schema]
}

// New returns an Auditor. It does not touch the database yet.
func New(database fetch.Database, settings Settings) *Auditor {
	return &Auditor{settings: settings, fetcher: fetch.New(database, settings.Settings), stores: state.NewStores(cmp.Or(settings.StateBytes, math.MaxInt64/4))}
}

// Forget drops all that is kept of the database, as rows that were changed in place call for.
func (a *Auditor) Forget() {
	a.fetcher.Forget()
	a.stores.Forget()
	a.schema.Store(nil)
}

func (a *Auditor) parse(request query.Request) (query.Query, error) {
	q, err := query.Parse(request, Questions)
	if err == nil && a.settings.PayloadLength == 0 && slices.Contains(q.Fields(), event.Payload) {
		err = lenient.At(q.KeyOf(event.Payload), errors.New("payloads are private in this data source: remove payload from the query, or set Payload length (payloadLength) above 0 in its settings"))
	}
	q.Table = cmp.Or(q.Table, a.settings.Table)
	return q, err
}

// Ask answers a query. An error that is not the database's is the query's. Even then, the result holds the
// statements that were sent.
func (a *Auditor) Ask(ctx context.Context, request query.Request) (answer.Result, error) {
	q, err := a.parse(request)
	if err != nil {
		return answer.Result{}, err
	}
	stores := a.stores
	if request.IsTrial {
		stores = state.NewStores(0)
	}
	if known := a.schema.Load(); known != nil && a.settings.Now().Sub(known.readAt) < schemaLife {
		result, err := a.try(ctx, attempt{a.settings, stores, known, true}, q)
		if !errors.Is(err, errSchemaInDoubt) && db.FaultOf(err) != db.Rejected {
			return result, err
		}
	}
	fresh, err := a.readSchema(ctx)
	if err != nil {
		return answer.Result{View: q.View}, err
	}
	return a.try(ctx, attempt{a.settings, stores, fresh, false}, q)
}

// try turns a cell of a column that has changed its type into a rejected statement, wherever it is read.
func (a *Auditor) try(ctx context.Context, once attempt, q query.Query) (result answer.Result, err error) {
	defer fetch.CatchPanic(&err)
	result.View = q.View
	return once.answer(ctx, q, a.fetcher.Open())
}
