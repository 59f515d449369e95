package plugin

import (
	"context"
	"errors"
	"strconv"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/config"
	"github.com/grafana/grafana-plugin-sdk-go/experimental/concurrent"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/frames"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// queriesAtOnce is the SDK's maximum. The pool is what limits the load on the database.
const queriesAtOnce = 10

// QueryData answers each query by itself, so that one bad query does not fail the others.
func (d *Datasource) QueryData(ctx context.Context, request *backend.QueryDataRequest) (*backend.QueryDataResponse, error) {
	// The SDK leaves this header out of those that it hands to each query.
	fromAlert := request.Headers["FromAlert"] == "true"
	return concurrent.QueryData(ctx, request, func(ctx context.Context, query concurrent.Query) backend.DataResponse {
		result, err := d.ask(ctx, query.DataQuery)
		response := backend.DataResponse{Frames: frames.Of(result)}
		switch {
		case err != nil:
			response.Error = err
			response.Status, response.ErrorSource = classify(err)
		case result.Unrecorded && fromAlert:
			// Nobody reads an alert's notices, and "no data" is often set to mean that all is well.
			response.Error = errors.New(result.Notices[0].Text)
			response.Status, response.ErrorSource = backend.StatusBadRequest, backend.ErrorSourceDownstream
		}
		return response
	}, queriesAtOnce)
}

func (d *Datasource) ask(ctx context.Context, query backend.DataQuery) (audit.Result, error) {
	if d.unusable != nil {
		return audit.Result{}, d.unusable
	}
	ctx, cancel := d.withTimeout(ctx)
	defer cancel()
	rowLimit := d.settings.rowLimit
	if grafanas, _ := strconv.Atoi(config.GrafanaConfigFromContext(ctx).Get(config.SQLRowLimit)); grafanas > 0 {
		rowLimit = min(rowLimit, grafanas)
	}
	return d.auditor.Ask(ctx, audit.Request{
		JSON: query.JSON, QueryType: query.QueryType, Interval: query.Interval, MaxPoints: query.MaxDataPoints,
		From: query.TimeRange.From, To: query.TimeRange.To, RowLimit: rowLimit,
	})
}

// classify blames the plugin only for a statement that it should never have written. A panic is the SDK's to report.
func classify(err error) (backend.Status, backend.ErrorSource) {
	switch tables.FaultOf(err) {
	case "":
		return backend.StatusBadRequest, backend.ErrorSourceDownstream
	case tables.BadSyntax:
		return backend.StatusInternal, backend.ErrorSourcePlugin
	case tables.TimedOut:
		return backend.StatusTimeout, backend.ErrorSourceDownstream
	default:
		return backend.StatusBadGateway, backend.ErrorSourceDownstream
	}
}
