package plugin

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/log"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// CallResource ends a route's work once its response cannot be sent, which the SDK's adapter only logs.
func (d *Datasource) CallResource(ctx context.Context, request *backend.CallResourceRequest, sender backend.CallResourceResponseSender) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return d.resources.CallResource(ctx, request, backend.CallResourceResponseSenderFunc(func(response *backend.CallResourceResponse) error {
		err := sender.Send(response)
		if err != nil {
			cancel()
		}
		return err
	}))
}

// routes can be called by anyone who may query the data source, but for those that ask for an admin.
func (d *Datasource) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /catalog", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, NewCatalog()) })
	mux.HandleFunc("GET /tables", d.ifUsable(d.serveTables))
	mux.HandleFunc("GET /export", d.ifUsable(d.serveExport))
	mux.HandleFunc("POST /export", d.ifUsable(d.serveExport))
	mux.HandleFunc("POST /cache/drop", d.ifUsable(d.dropCache))
	mux.HandleFunc("GET /health/questions", d.ifUsable(d.testQuestions))
	mux.HandleFunc("POST /connection/parse", parseConnection)
	mux.HandleFunc("POST /settings/check", checkSettings)
	mux.HandleFunc("GET /mapping/tables", d.ifAdmin(d.offerTables))
	mux.HandleFunc("GET /mapping/proposal", d.ifAdmin(d.proposeMapping))
	mux.HandleFunc("POST /mapping/review", d.ifAdmin(d.reviewMapping))
	mux.HandleFunc("GET /setup", d.serveSetup)
	mux.HandleFunc("GET /setup/checklist", d.ifUsable(d.serveChecklist))
	mux.HandleFunc("GET /setup/alert-rules", d.serveAlertRules)
	return mux
}

func (d *Datasource) ifUsable(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if d.unusable != nil {
			reply(w, http.StatusBadRequest, message{strings.Join(d.wrongSettings(), " ")})
			return
		}
		serve(w, request)
	}
}

func (d *Datasource) dropCache(w http.ResponseWriter, _ *http.Request) {
	d.auditor.Forget()
	reply(w, http.StatusOK, message{"The cache is empty."})
}

type tableEntry struct {
	Name    string   `json:"name"`
	Layout  string   `json:"layout"`
	Columns []string `json:"columns"`
	// Events can be recorded. OptionalEvents are those of them that only some brokers or rules write.
	Events         []string `json:"events"`
	OptionalEvents []string `json:"optionalEvents"`
	// Fields gives, for each field that the table keeps, the events on which it does.
	Fields map[event.Field][]string `json:"fields"`
}

type message struct {
	Message string `json:"message"`
}

func (d *Datasource) serveTables(w http.ResponseWriter, request *http.Request) {
	ctx, cancel := d.withTimeout(request.Context())
	defer cancel()
	survey, err := d.auditor.Survey(ctx)
	if err != nil {
		reply(w, http.StatusBadGateway, message{answer.Sentence(err)})
		return
	}
	entries := []tableEntry{}
	for _, table := range survey.Tables {
		entry := tableEntry{
			Name: table.Name, Layout: table.Layout.Name, Columns: slices.Sorted(maps.Keys(table.Columns)),
			Events: table.Holds().Names(), OptionalEvents: table.Optional().Names(), Fields: map[event.Field][]string{},
		}
		for _, definition := range event.Fields {
			if kinds := (mapper.Reader{Table: table, Events: event.All}).AvailableOn(definition.Field) &^ event.Unknown; kinds != 0 {
				entry.Fields[definition.Field] = kinds.Names()
			}
		}
		entries = append(entries, entry)
	}
	reply(w, http.StatusOK, entries)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		log.DefaultLogger.Warn("Could not send a resource", "error", err)
	}
}
