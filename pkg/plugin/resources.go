package plugin

import (
	"encoding/json"
	"net/http"

	"github.com/grafana/grafana-plugin-sdk-go/backend/log"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
)

// routes can be called by anyone who may query the data source.
func (d *Datasource) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /catalog", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, NewCatalog()) })
	mux.HandleFunc("GET /tables", d.serveTables)
	return mux
}

type tableEntry struct {
	Name   string `json:"name"`
	Layout string `json:"layout"`
	// Events can be recorded. OptionalEvents are those of them that only some brokers or rules write.
	Events         []string `json:"events"`
	OptionalEvents []string `json:"optionalEvents"`
	// Fields gives, for each field that the table keeps, the events on which it does.
	Fields map[event.Field][]string `json:"fields"`
}

type failure struct {
	Message string `json:"message"`
}

func (d *Datasource) serveTables(w http.ResponseWriter, request *http.Request) {
	if d.unusable != nil {
		reply(w, http.StatusBadRequest, failure{sentence(d.unusable)})
		return
	}
	ctx, cancel := d.withTimeout(request.Context())
	defer cancel()
	survey, err := d.auditor.Survey(ctx)
	if err != nil {
		reply(w, http.StatusBadGateway, failure{sentence(err)})
		return
	}
	entries := []tableEntry{}
	for _, table := range survey.Tables {
		entry := tableEntry{
			Name: table.Name, Layout: table.Layout.Name,
			Events: table.Layout.Holds.Names(), OptionalEvents: table.Layout.Optional.Names(), Fields: map[event.Field][]string{},
		}
		for _, definition := range event.Fields {
			if kinds := (scan.Reader{Table: table, Events: event.All}).Carries(definition.Field) &^ event.Unknown; kinds != 0 {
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
