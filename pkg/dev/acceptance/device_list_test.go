package acceptance

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

func listed(view string, ids []string, groupBy ...string) query {
	return query{QueryType: "clients", View: view, GroupBy: groupBy, Unseen: true}.where("clientid", "=", ids...)
}

// checkList asks about a short list and a long one, which are read in different ways.
func (c trial) checkList() {
	newest, everyone := c.newest(c.to), slices.Sorted(maps.Keys(c.newest(never)))
	for _, ids := range [][]string{append(everyone[:30:30], "Steady-1"), append(numbered("serial-%d", 1200), everyone...)} {
		var lines []string
		states := map[string]float64{}
		for _, id := range ids {
			state := "neverSeen"
			if last := newest[id]; last != nil {
				state = map[bool]string{true: "online", false: "offline"}[last.end >= c.to]
			}
			lines, states[state] = append(lines, joinLabels([]string{id, state})), states[state]+1
		}
		c.wantLines(lines, c.ask(listed("rows", ids)).pick("clientid", "state"), list("clients"))
		c.wantTotals(states, listed("totals", ids, "state"))
	}
}

func TestAnIDWithAnyRowHasBeenSeen(t *testing.T) {
	s := madeUp(t, connect(1, "up", "10.0.0.1:1", "username", "u"), row(second(2), delivered, "clientid", "listener", "qos", 0), row(second(3), connack, "clientid", "refused", "reason_code", "banned"))
	ids := []string{"up", "listener", "refused", "ghost", "ghost"}
	require.ElementsMatch(t, []string{"up | online", "listener | unknown", "refused | unknown", "ghost | neverSeen"}, s.ask(t, listed("rows", ids)).pick("clientid", "state"))
	require.Equal(t, []string{"ghost"}, s.ask(t, listed("rows", ids).where("state", "=", "neverseen")).column("clientid"))
	require.Equal(t, map[string]any{"u": 1.0, "(none)": 1.0}, s.send(t, listed("totals", []string{"up", "ghost"}, "client.username").dataQuery(), fromAnAlert).valid("by user").totals())

	without := listed("totals", ids).where("state", "=", "neverSeen")
	without.Unseen = false
	require.ErrorContains(t, s.send(t, without.dataQuery(), fromAnAlert).Error, "Include unseen")
	require.Contains(t, lenient.Problems(s.send(t, rawQuery(`{"queryType": "clients", "includeUnseen": true}`), nil).Error), "includeUnseen")
	require.NoError(t, s.send(t, rawQuery(`{"queryType": "clients", "includeUnseen": true, "filters": [{"field": "clientid", "values": []}]}`), nil).Error, "a blank filter is off")
	open(t, public, nil).ask(t, listed("rows", ids).on(recorded.Audit)).requireNotRecorded(connected)
}

func TestTenThousandIDsAnswerInAPanelAnExportAndAnAlert(t *testing.T) {
	s := withoutJournal(t, public, nil)
	ids := append(numbered("0f8fad5b-d9cb-469f-a165-%012d", 9999), "steady-dev-01")
	repeated := slices.Concat(ids, ids[:50])
	rows := s.ask(t, listed("rows", repeated))
	require.ElementsMatch(t, ids, rows.column("clientid"))
	require.NotContains(t, rows.codes(), "truncated")
	require.Equal(t, 9999.0, s.send(t, listed("totals", repeated).where("state", "=", "neverSeen").dataQuery(), fromAnAlert).valid("an alert").value())

	posted := download{t: t}
	_, form, _ := strings.Cut(exportRoute(listed("rows", ids), "ndjson"), "?")
	request := &backend.CallResourceRequest{Method: http.MethodPost, Path: "export", URL: "export", Headers: map[string][]string{"Content-Type": {"application/x-www-form-urlencoded"}}, Body: []byte(form)}
	require.NoError(t, s.CallResource(t.Context(), request, backend.CallResourceResponseSenderFunc(func(response *backend.CallResourceResponse) error {
		posted.status, posted.body = max(posted.status, response.Status), append(posted.body, response.Body...)
		return nil
	})))
	require.Equal(t, rows.pick("clientid", "state"), pick(posted.rows(), "clientid", "state"))

	refused := s.send(t, listed("rows", append(ids, "one more")).dataQuery(), nil)
	require.ErrorContains(t, refused.Error, "10001 different values, and the most is 10000")
	require.Equal(t, "-- No table was read.", refused.sql())
}
