package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// firstDay stands in for what a new user has outside Grafana: an empty database, its console, and a broker.
type firstDay struct {
	server *testdb.Server
	// events are what the broker's clients did.
	events    []testdb.Row
	databases atomic.Int64
}

func (f *firstDay) addRoutes(mux *http.ServeMux) {
	mux.HandleFunc("POST /api/demo/databases", func(w http.ResponseWriter, r *http.Request) {
		database, err := f.server.CreateDatabase(r.Context(), fmt.Sprint("empty", f.databases.Add(1)))
		if !failed(w, http.StatusBadGateway, err) {
			reply(w, http.StatusOK, database.Name)
		}
	})
	mux.HandleFunc("POST /api/demo/table", func(w http.ResponseWriter, r *http.Request) {
		var sent struct{ Database, Definition string }
		if !failed(w, http.StatusBadRequest, json.NewDecoder(r.Body).Decode(&sent)) {
			failed(w, http.StatusBadRequest, f.server.Database(sent.Database).Define(r.Context(), sent.Definition))
		}
	})
	mux.HandleFunc("POST /api/demo/broker", func(w http.ResponseWriter, r *http.Request) {
		var sent brokerForms
		if failed(w, http.StatusBadRequest, json.NewDecoder(r.Body).Decode(&sent)) {
			return
		}
		if written, err := sent.write(f.events); !failed(w, http.StatusBadRequest, err) {
			failed(w, http.StatusBadRequest, f.server.Database(sent.Database).Insert(r.Context(), written))
		}
	})
}

// brokerForms are what is entered in EMQX.
type brokerForms struct{ Database, TimeColumn, Rule, WriteSyntax string }

var eventTopics = map[any]string{
	"client.connected": "client/connected", "client.connack": "client/connack", "client.disconnected": "client/disconnected",
	"client.check_authn_complete": "auth/check_authn_complete", "client.check_authz_complete": "auth/check_authz_complete",
	"session.subscribed": "session/subscribed", "session.unsubscribed": "session/unsubscribed", "message.delivered": "message/delivered",
	"message.acked": "message/acked", "message.dropped": "message/dropped", "delivery.dropped": "message/delivery_dropped",
}

var (
	assignment = regexp.MustCompile(`(\w+)=\$\{(\w+)\}`)
	quoted     = regexp.MustCompile(`"([^"]+)"`)
)

// write gives the events that the rule's FROM selects, with the columns that the write syntax fills from its SELECT.
// It does not work out the rule's expressions.
func (b brokerForms) write(events []testdb.Row) (testdb.Table, error) {
	selected, from, found := strings.Cut(b.Rule, "\nFROM\n")
	if !found || strings.Contains(from, "WHERE") {
		return testdb.Table{}, errors.New("the stand-in for a broker takes a rule with a FROM and no WHERE")
	}
	name, _, _ := strings.Cut(b.WriteSyntax, ",")
	table := testdb.Table{Name: name, TimeColumn: testdb.Column{Name: b.TimeColumn}}
	for _, field := range assignment.FindAllStringSubmatch(b.WriteSyntax, -1) {
		if regexp.MustCompile(`\b` + field[2] + `(,|$)`).MatchString(selected) {
			table.Columns = append(table.Columns, testdb.Column{Name: field[1]})
		}
	}
	var sources []*regexp.Regexp
	for _, source := range quoted.FindAllStringSubmatch(from, -1) {
		sources = append(sources, filter.Covering(source[1]))
	}
	for _, row := range events {
		topic := "$events/" + eventTopics[row["event"]]
		if row["event"] == "message.publish" {
			topic = fmt.Sprint(row["topic"])
		}
		if slices.ContainsFunc(sources, func(source *regexp.Regexp) bool { return source.MatchString(topic) }) {
			table.Rows = append(table.Rows, row)
		}
	}
	return table, nil
}
