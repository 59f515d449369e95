package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/owntable"
)

// callAs posts a body if there is one.
func (s source) callAs(t *testing.T, user *backend.User, route string, body any) (response backend.CallResourceResponse) {
	path, _, _ := strings.Cut(route, "?")
	request := &backend.CallResourceRequest{PluginContext: backend.PluginContext{User: user}, Method: http.MethodGet, Path: path, URL: route}
	if body != nil {
		request.Method = http.MethodPost
		request.Body, _ = json.Marshal(body)
	}
	require.NoError(t, s.CallResource(t.Context(), request, backend.CallResourceResponseSenderFunc(func(part *backend.CallResourceResponse) error {
		response = *part
		return nil
	})))
	return response
}

func (s source) askAsAdmin(t *testing.T, route string, body, into any) {
	t.Helper()
	response := s.callAs(t, &backend.User{Role: "Admin"}, route, body)
	require.Equal(t, http.StatusOK, response.Status, "%s", response.Body)
	require.NoError(t, json.Unmarshal(response.Body, into))
}

func (s source) review(t *testing.T, table string, m any) (review owntable.Review) {
	t.Helper()
	s.askAsAdmin(t, "mapping/review", map[string]any{"table": table, "mapping": m}, &review)
	return review
}

// working asks every shipped query for real, and gives whether each panel and rule gets an answer. It leaves out
// those that did not work with more of the table.
func (s source) working(t *testing.T, withMore []bool) (works []bool) {
	uses, err := owntable.Shipped()
	require.NoError(t, err)
	for i, use := range uses {
		works = append(works, (withMore == nil || withMore[i]) && !slices.ContainsFunc(use.Queries, func(text string) bool {
			got := s.send(t, rawQuery(text), map[string]string{"FromAlert": fmt.Sprint(use.Dashboard == "")})
			return got.Error != nil || slices.Contains(got.codes(), "notRecorded")
		}))
	}
	return works
}

func TestAReviewForeseesWhatTheSavedMappingDoes(t *testing.T) {
	t.Parallel()
	table := designed("device_log", "ts TIMESTAMP, device_id STRING, kind STRING, why STRING, addr STRING, mqtt_topic STRING")
	for _, one := range keeping(recorded.Recommended.Rows, isConnectionEvent) {
		names := map[any]string{connected: "online", disconnected: "offline", subscribed: "SUB", unsubscribed: "bye"}
		table.Rows = append(table.Rows, testdb.Row{
			testdb.Time: stampOf(one), "device_id": one["clientid"], "kind": names[one["event"]], "why": one["reason"], "addr": one["peername"], "mqtt_topic": one["topic"],
		})
	}
	database := newDatabase(t, table)
	unsaved := open(t, database, nil)
	m := unsaved.proposal(t, table.Name)
	require.Equal(t, ownMapping{
		"time": "ts", "clientid": "device_id", "event": "kind", "reason": "why", "peername": "addr", "topic": "mqtt_topic",
		"events": map[string]any{"online": connected, "offline": disconnected, "SUB": subscribed},
	}, m)
	review := unsaved.review(t, table.Name, m)
	require.Empty(t, review.Problems)
	require.Contains(t, review.Names, owntable.Name{Name: "bye"})
	unsaved.requireRefusal(t, total("events"), "no audit table")

	saved := open(t, database, mappedAs(table.Name, m)).working(t, nil)
	m["reason"] = nil
	withoutReasons := open(t, database, mappedAs(table.Name, m)).working(t, saved)
	cases := map[string]bool{}
	for i, verdict := range review.Verdicts {
		require.Equal(t, saved[i], verdict.Obstacle == "", verdict)
		require.Equal(t, saved[i] && !withoutReasons[i], slices.Contains(verdict.Needs, "reason"), verdict)
		cases[fmt.Sprint(verdict.Dashboard == "", saved[i], withoutReasons[i])] = true
	}
	require.Len(t, cases, 6, "of panels and of rules, some work, some need the reason and some do not work")
	require.True(t, slices.ContainsFunc(review.Verdicts, func(v owntable.Verdict) bool { return slices.Contains(v.Needs, "events."+disconnected) }))
}

func TestColumnsAreProposedByTheirValuesWhereNamesSayNothing(t *testing.T) {
	t.Parallel()
	id := messageID(wholeSecond(1), 1)
	s := open(t, newDatabase(t,
		designed("coded", "ts TIMESTAMP, a STRING, b STRING, c STRING, d STRING, e STRING, id STRING, type STRING",
			[]any{wholeSecond(1), "onMessagePublish", id, "10.0.0.1", "emqx@n1", nil, "row-1", "meter"}, []any{wholeSecond(2), "DISCONNECT", nil, "::1", "emqx@n1", "tcp_closed", "row-2", "meter"}),
		designed("readings", "ts TIMESTAMP, device STRING, topic STRING, status BIGINT, type STRING", []any{wholeSecond(1), "a", "t", 1, "meter"})), nil)
	require.Equal(t, ownMapping{
		"time": "ts", "event": "a", "id": "b", "ip": "c", "node": "d", "reason": "e", "events": map[string]any{"onMessagePublish": publish, "DISCONNECT": disconnected},
	}, s.proposal(t, "coded"))
	require.Equal(t, ownMapping{"time": "ts", "clientid": "device", "topic": "topic", "events": map[string]any{"*": publish}}, s.proposal(t, "readings"))

	var offer owntable.Offer
	s.askAsAdmin(t, "mapping/tables", nil, &offer)
	require.Equal(t, owntable.Table{Name: "readings", Columns: []owntable.Column{
		{Name: "device", Holds: "text"}, {Name: "status", Holds: "numbers"}, {Name: "topic", Holds: "text"}, {Name: "ts", Holds: "times"}, {Name: "type", Holds: "text"},
	}}, offer.Tables[1])
	require.Equal(t, http.StatusBadRequest, s.callAs(t, &backend.User{Role: "Admin"}, "mapping/proposal?table=absent", nil).Status)
	require.Contains(t, s.review(t, "absent", ownMapping{}).Problems[""], "no such table")
}

func TestLookingIntoTablesKeepsToThePrivacySettings(t *testing.T) {
	t.Parallel()
	database := newDatabase(t, designed("log", "ts TIMESTAMP, username STRING, kind STRING, payload STRING, blob STRING",
		[]any{wholeSecond(1), "ours", "online", "up", "secret"}, []any{wholeSecond(2), "theirs", "offline", "down", "secret"}))
	s := open(t, database, map[string]any{"scope": filters("username", "=", "ours")})
	m := s.proposal(t, "log")
	require.Equal(t, map[string]any{"online": connected}, m["events"])
	require.Equal(t, []owntable.Name{{Name: "online", Event: connected, Likely: connected}}, s.review(t, "log", m).Names)
	require.Empty(t, s.review(t, "log", ownMapping{"event": "kind", "username": nil}).Names, "it cannot apply the scope")

	s = open(t, database, nil)
	require.Empty(t, s.review(t, "log", ownMapping{"event": "payload"}).Names)
	require.Empty(t, s.review(t, "log", ownMapping{"event": "blob", "payload": "blob"}).Names)
	require.ErrorContains(t, open(t, database, mappedAs("log", ownMapping{"event": "kind", "payload": "blob"})).send(t, total("events", "payload").dataQuery(), nil).Error, "payloads are private")

	for _, user := range []*backend.User{nil, {Role: "Viewer"}, {Role: "Editor"}} {
		for route, body := range map[string]any{"mapping/tables": nil, "mapping/proposal?table=log": nil, "mapping/review": map[string]any{"table": "log", "mapping": m}} {
			require.Equal(t, http.StatusForbidden, s.callAs(t, user, route, body).Status, route)
		}
	}
}
