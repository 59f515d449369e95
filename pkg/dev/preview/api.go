package main

import (
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/mqttaudit/emqx-audit/pkg/dev/host"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// uid is not the shipped one, so that nothing works by chance.
const uid = "preview-source"

// api holds one data source, in memory.
type api struct {
	plugin *host.Plugin
	demo   backend.DataSourceInstanceSettings

	mu      sync.Mutex
	saved   backend.DataSourceInstanceSettings
	version int
}

func newAPI(running *host.Plugin, demo backend.DataSourceInstanceSettings) *api {
	demo.UID, demo.Name = uid, "EMQX Audit"
	a := &api{plugin: running, demo: demo}
	a.save(demo)
	return a
}

func (a *api) routes() *http.ServeMux {
	const source = "/api/datasources/uid/" + uid
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/ds/query", a.query)
	mux.HandleFunc("GET "+source, a.showSettings)
	mux.HandleFunc("PUT "+source, a.updateSettings)
	mux.HandleFunc("DELETE "+source, func(w http.ResponseWriter, r *http.Request) {
		a.save(a.demo)
		a.showSettings(w, r)
	})
	mux.HandleFunc("GET "+source+"/health", a.health)
	mux.HandleFunc("GET "+source+"/resources/{path...}", a.resource)
	mux.HandleFunc("POST "+source+"/resources/{path...}", a.resource)
	return mux
}

func (a *api) save(settings backend.DataSourceInstanceSettings) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.version++
	// The SDK makes a new instance when this time changes.
	settings.Updated = time.Unix(int64(a.version), 0)
	a.saved = settings
}

func (a *api) context() backend.PluginContext {
	a.mu.Lock()
	defer a.mu.Unlock()
	return backend.PluginContext{PluginID: plugin.ID, PluginVersion: "preview", DataSourceInstanceSettings: new(a.saved), User: &backend.User{Login: "preview", Role: "Admin"}}
}

func (a *api) showSettings(w http.ResponseWriter, _ *http.Request) {
	saved := a.context().DataSourceInstanceSettings
	isSet := map[string]bool{}
	for name, secret := range saved.DecryptedSecureJSONData {
		isSet[name] = secret != ""
	}
	reply(w, http.StatusOK, map[string]any{
		"id": saved.ID, "uid": uid, "name": saved.Name, "type": plugin.ID, "version": saved.Updated.Unix(),
		"jsonData": saved.JSONData, "secureJsonFields": isSet,
	})
}

// updateSettings keeps the secrets that are not sent, as Grafana does.
func (a *api) updateSettings(w http.ResponseWriter, r *http.Request) {
	var sent struct {
		JSONData       json.RawMessage   `json:"jsonData"`
		SecureJSONData map[string]string `json:"secureJsonData"`
	}
	if failed(w, http.StatusBadRequest, json.NewDecoder(r.Body).Decode(&sent)) {
		return
	}
	settings := *a.context().DataSourceInstanceSettings
	settings.JSONData, settings.DecryptedSecureJSONData = sent.JSONData, maps.Clone(settings.DecryptedSecureJSONData)
	maps.Copy(settings.DecryptedSecureJSONData, sent.SecureJSONData)
	a.save(settings)
	a.showSettings(w, r)
}

func (a *api) health(w http.ResponseWriter, r *http.Request) {
	result, err := a.plugin.CheckHealth(r.Context(), &backend.CheckHealthRequest{PluginContext: a.context()})
	if failed(w, http.StatusBadGateway, err) {
		return
	}
	status := http.StatusOK
	if result.Status != backend.HealthStatusOk {
		status = http.StatusBadRequest
	}
	reply(w, status, map[string]string{"status": result.Status.String(), "message": result.Message})
}

func (a *api) resource(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if failed(w, http.StatusBadRequest, err) {
		return
	}
	path := r.PathValue("path")
	request := &backend.CallResourceRequest{PluginContext: a.context(), Method: r.Method, Path: path, URL: path + "?" + r.URL.RawQuery, Headers: r.Header, Body: body}
	failed(w, http.StatusBadGateway, a.plugin.CallResource(r.Context(), request, backend.CallResourceResponseSenderFunc(func(response *backend.CallResourceResponse) error {
		// Only the first part of a stream has a status.
		if response.Status != 0 {
			maps.Copy(w.Header(), response.Headers)
			w.WriteHeader(response.Status)
		}
		_, err := w.Write(response.Body)
		return err
	})))
}

func (a *api) query(w http.ResponseWriter, r *http.Request) {
	var sent struct {
		From    int64             `json:"from,string"`
		To      int64             `json:"to,string"`
		Queries []json.RawMessage `json:"queries"`
	}
	if failed(w, http.StatusBadRequest, json.NewDecoder(r.Body).Decode(&sent)) {
		return
	}
	request := &backend.QueryDataRequest{PluginContext: a.context()}
	for _, text := range sent.Queries {
		// Grafana's defaults.
		common := struct {
			RefID, QueryType          string
			IntervalMs, MaxDataPoints float64
		}{RefID: "A", IntervalMs: 1000, MaxDataPoints: 100}
		if failed(w, http.StatusBadRequest, json.Unmarshal(text, &common)) {
			return
		}
		request.Queries = append(request.Queries, backend.DataQuery{
			RefID: common.RefID, QueryType: common.QueryType, JSON: text,
			Interval: time.Duration(common.IntervalMs) * time.Millisecond, MaxDataPoints: int64(common.MaxDataPoints),
			TimeRange: backend.TimeRange{From: time.UnixMilli(sent.From), To: time.UnixMilli(sent.To)},
		})
	}
	response, err := a.plugin.QueryData(r.Context(), request)
	if failed(w, http.StatusBadGateway, err) {
		return
	}
	status := http.StatusOK
	for _, answer := range response.Responses {
		if answer.Error != nil {
			status = http.StatusBadRequest
		}
	}
	reply(w, status, response)
}

func failed(w http.ResponseWriter, status int, err error) bool {
	if err != nil {
		reply(w, status, map[string]string{"message": err.Error()})
	}
	return err != nil
}

func reply(w http.ResponseWriter, status int, body any) {
	encoded, err := json.Marshal(body)
	if err != nil {
		log.Println(err)
		status = http.StatusInternalServerError
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encoded) // The page may have moved on.
}
