package plugin

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/instancemgmt"
	"github.com/grafana/grafana-plugin-sdk-go/backend/resource/httpadapter"
	"github.com/grafana/grafana-plugin-sdk-go/config"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/alerting"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// ID is the plugin's id in plugin.json.
const ID = "mqttaudit-emqx-datasource"

// questionsPerConnection keeps the pool busy while some questions share a statement or work on its rows.
const questionsPerConnection = 2

// Datasource is one configured data source, with one pool of connections.
type Datasource struct {
	uid, name  string
	resources  backend.CallResourceHandler
	settings   settings
	now        func() time.Time
	db         *db.DB
	auditor    *audit.Auditor
	failures   *alerting.Failures
	gate       *fetch.Gate
	questions  cache.Flights[outcome]
	frameBytes int64
	// unusable is set, and db and auditor are nil, if the settings are wrong. The editors' catalog is served all the same.
	unusable error
	// inUse is shared by the requests that are being answered.
	inUse sync.RWMutex
	// budgeted is what it has added to the process's memory limit.
	budgeted int64
}

var (
	_ backend.QueryDataHandler      = (*Datasource)(nil)
	_ backend.CheckHealthHandler    = (*Datasource)(nil)
	_ backend.CallResourceHandler   = (*Datasource)(nil)
	_ instancemgmt.InstanceDisposer = (*Datasource)(nil)
)

// Environment is what a data source depends on besides its settings.
type Environment struct {
	Now     func() time.Time
	Slicing timegrid.Policy
	// Lookup resolves host names. Nil means the system's resolver.
	Lookup func(ctx context.Context, host string) ([]string, error)
	// Grafana is Grafana's own configuration, which says how to reach its secure SOCKS proxy. It may be nil.
	Grafana *config.GrafanaCfg
	// Tracer may be nil.
	Tracer db.Tracer
	// FrameBytes is the most that the frames of one request may hold. 0 means the usual limit.
	FrameBytes int64
}

// Production is the real environment.
var Production = Environment{Now: time.Now, Slicing: timegrid.DefaultPolicy}

// NewInstance is the factory for the SDK's instance manager.
func NewInstance(ctx context.Context, instance backend.DataSourceInstanceSettings) (instancemgmt.Instance, error) {
	environment := Production
	environment.Grafana = config.GrafanaConfigFromContext(ctx)
	d := New(instance, environment)
	if d.unusable == nil {
		d.budgeted = d.settings.cacheBytes
	}
	budgetCache(d.budgeted)
	return d, nil
}

// New prepares a data source. It does not connect yet.
func New(instance backend.DataSourceInstanceSettings, environment Environment) *Datasource {
	d := &Datasource{uid: instance.UID, name: instance.Name, now: environment.Now, failures: alerting.NewFailures()}
	d.frameBytes = cmp.Or(environment.FrameBytes, mostFrameBytes)
	d.resources = httpadapter.New(d.routes())
	if d.settings, d.unusable = parseSettings(instance); d.unusable != nil {
		return d
	}
	d.settings.connection.Lookup, d.settings.connection.Tracer, d.settings.connection.ReadOnly = environment.Lookup, environment.Tracer, true
	if d.settings.useProxy {
		if d.unusable = d.settings.connectThroughProxy(instance, environment.Grafana); d.unusable != nil {
			return d
		}
	}
	if d.db, d.unusable = db.Open(d.settings.connection); d.unusable != nil {
		return d
	}
	d.gate = fetch.NewGate(d.db, questionsPerConnection*d.settings.connection.MaxConnections)
	d.auditor = audit.New(d.db, audit.Settings{
		Settings: fetch.Settings{CacheBytes: d.settings.cacheBytes, Late: d.settings.late, Slicing: environment.Slicing, Now: environment.Now},
		Table:    d.settings.table, PayloadLength: d.settings.payloadLength, Scope: d.settings.scope, OfferSQL: d.settings.refuseRawSQL() == nil,
		Failures: d.failures, StateBytes: d.settings.stateBytes, Mappings: d.settings.mappings,
	})
	return d
}

// use keeps the pool open until done is called. A request that comes too late for that does not wait.
func (d *Datasource) use() (done func()) {
	if d.inUse.TryRLock() {
		return d.inUse.RUnlock
	}
	return func() {}
}

// Dispose closes the pool once the questions under way have ended, so that a change of settings fails no alert.
func (d *Datasource) Dispose() {
	d.inUse.Lock()
	defer d.inUse.Unlock()
	if d.db != nil {
		d.db.Close()
		d.auditor.Forget()
	}
	if d.budgeted > 0 {
		budgetCache(-d.budgeted)
		d.budgeted = 0
	}
}

func (d *Datasource) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, d.settings.connection.Timeout)
}
