package plugin

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/owntable"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// ifAdmin keeps viewers from routes that read tables of the caller's choosing. An admin could change the settings anyway.
func (d *Datasource) ifAdmin(serve func(context.Context, *http.Request) (status int, body any, err error)) http.HandlerFunc {
	return d.ifUsable(func(w http.ResponseWriter, request *http.Request) {
		if user := backend.PluginConfigFromContext(request.Context()).User; user == nil || user.Role != "Admin" {
			reply(w, http.StatusForbidden, message{"Only an admin of the organisation may look into tables to map them. Ask one, or provision jsonData.columns."})
			return
		}
		defer d.use()()
		ctx, cancel := d.withTimeout(request.Context())
		defer cancel()
		status, body, err := serve(ctx, request)
		if err != nil {
			status, body = http.StatusBadGateway, message{answer.Sentence(err)}
		}
		reply(w, status, body)
	})
}

func (d *Datasource) offerTables(ctx context.Context, _ *http.Request) (int, any, error) {
	offer, err := owntable.NewOffer(ctx, d.auditor)
	return http.StatusOK, offer, err
}

func (d *Datasource) proposeMapping(ctx context.Context, request *http.Request) (int, any, error) {
	catalog, err := d.auditor.Catalog(ctx)
	if err != nil {
		return 0, nil, err
	}
	table, missing := mapping.FindTable(catalog, request.URL.Query().Get("table"))
	if missing != nil {
		return http.StatusBadRequest, message{answer.Sentence(missing)}, nil //nolint:nilerr // It is the caller's mistake.
	}
	proposal, err := d.auditor.Propose(ctx, catalog, table)
	return http.StatusOK, proposal, err
}

func (d *Datasource) reviewMapping(ctx context.Context, request *http.Request) (int, any, error) {
	var sent struct {
		Table   string
		Mapping json.RawMessage
	}
	if request.Body == nil || json.NewDecoder(request.Body).Decode(&sent) != nil {
		return http.StatusBadRequest, message{`Send the mapping as {"table": "...", "mapping": {...}}.`}, nil //nolint:nilerr // It is the caller's mistake.
	}
	review, err := owntable.NewReview(ctx, d.auditor, mapping.ParseOne(sent.Table, sent.Mapping))
	return http.StatusOK, review, err
}
