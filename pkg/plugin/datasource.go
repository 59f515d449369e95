// Package plugin holds Grafana's handlers: queries, Save & test, and the resource routes.
package plugin

import (
	"context"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/instancemgmt"
	"github.com/grafana/grafana-plugin-sdk-go/backend/resource/httpadapter"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// ID is the plugin's id in plugin.json.
const ID = "mqttaudit-emqx-datasource"

// Datasource is one configured data source, with one pool of connections.
type Datasource struct {
	backend.CallResourceHandler

	settings settings
	now      func() time.Time
	db       *tables.DB
	auditor  *audit.Auditor
	// unusable is set, and db and auditor are nil, if the settings are wrong. The editors' catalog is served all the same.
	unusable error
}

var (
	_ backend.QueryDataHandler      = (*Datasource)(nil)
	_ backend.CheckHealthHandler    = (*Datasource)(nil)
	_ instancemgmt.InstanceDisposer = (*Datasource)(nil)
)

// Environment is what a data source depends on besides its settings.
type Environment struct {
	Now     func() time.Time
	Slicing slice.Policy
	// Lookup resolves host names. Nil means the system's resolver.
	Lookup func(ctx context.Context, host string) ([]string, error)
}

// Production is the real environment.
var Production = Environment{Now: time.Now, Slicing: slice.DefaultPolicy}

// NewInstance is the factory for the SDK's instance manager.
func NewInstance(_ context.Context, instance backend.DataSourceInstanceSettings) (instancemgmt.Instance, error) {
	return New(instance, Production), nil
}

// New prepares a data source. It does not connect yet.
func New(instance backend.DataSourceInstanceSettings, environment Environment) *Datasource {
	d := &Datasource{now: environment.Now}
	d.CallResourceHandler = httpadapter.New(d.routes())
	if d.settings, d.unusable = parseSettings(instance); d.unusable != nil {
		return d
	}
	d.settings.connection.Lookup = environment.Lookup
	if d.db, d.unusable = tables.Open(d.settings.connection); d.unusable != nil {
		return d
	}
	d.auditor = audit.New(d.db, audit.Settings{
		Table: d.settings.table, PayloadLength: d.settings.payloadLength, Slicing: environment.Slicing, Now: environment.Now,
	})
	return d
}

// Dispose closes the pool.
func (d *Datasource) Dispose() {
	if d.db != nil {
		d.db.Close()
	}
}

func (d *Datasource) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, d.settings.connection.Timeout)
}
