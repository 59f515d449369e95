package plugin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func check(jsonData string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	request := httptest.NewRequest(http.MethodPost, "/settings/check", strings.NewReader(jsonData))
	New(backend.DataSourceInstanceSettings{}, Production).routes().ServeHTTP(response, request)
	return response
}

func problemsOf(t *testing.T, jsonData string) map[string]string {
	response := check(jsonData)
	require.Equal(t, http.StatusOK, response.Code)
	var got struct{ Problems map[string]string }
	require.NoError(t, json.Unmarshal(response.Body.Bytes(), &got))
	return got.Problems
}

func TestThePageTakesTheLengthsOfTimeThatSavingTakes(t *testing.T) {
	for typed, isRight := range map[string]bool{"1m": true, "90s": true, "1h30m": true, "1.5m": true, "1d": true, "2000ms": true, "45": true, "": true, "soon": false, "0.5s": false, "1..m": false} {
		jsonData := fmt.Sprintf(`{"host": "db", "timeoutSeconds": %[1]q, "lateSeconds": %[1]q}`, typed)
		_, err := parse(jsonData)
		require.Equal(t, isRight, err == nil, typed)
		require.Equal(t, isRight, len(problemsOf(t, jsonData)) == 0, typed)
	}
	problems := problemsOf(t, `{"timeoutSeconds": "2d", "lateSeconds": "2d"}`)
	require.Len(t, problems, 1)
	require.Regexp(t, `^Timeout is "2d": .* up to 1d\.$`, problems["timeoutSeconds"])
}

func TestEachWrongFilterOfAScopeHasItsOwnProblem(t *testing.T) {
	problems := problemsOf(t, `{"scope": [
		{"field": "username", "op": "=~", "values": ["tenant-("]},
		{"field": "user", "values": ["a"]},
		{"field": "ip", "op": "cidr", "values": ["10.0.0/33"]},
		{"field": "clientid", "values": []},
		{"field": "payload", "op": "contains", "values": ["a"]},
		{"field": "clientid", "op": "sameAs", "values": ["client.username"]}]}`)
	want := map[string]string{"filters[0]": "tenant-(", "filters[2]": "10.0.0/33", "filters[3]": "no values", "filters[4]": "payloads", "filters[5]": "client.username"}
	require.Len(t, problems, len(want), problems)
	for key, mention := range want {
		assert.Contains(t, problems[key], mention)
	}

	require.Contains(t, problemsOf(t, `{"scope": [{"field": "user", "value": "a"}]}`)["scope"], `no key "value"`)
	tooMany := strings.Repeat(`{"field": "user", "values": ["a"]},`, 200)
	require.Contains(t, problemsOf(t, `{"scope": [`+tooMany+`{}]}`)["scope"], "201 filters")
}

func TestTheCatalogMarksTheFieldsThatAScopeTakes(t *testing.T) {
	marked := map[string]bool{}
	for _, field := range NewCatalog().Fields {
		name := strings.NewReplacer(".NAME", ".site", ".N", ".2").Replace(field.Name)
		value := "1"
		if len(field.Values) > 0 {
			value = field.Values[0]
		}
		problems := problemsOf(t, fmt.Sprintf(`{"scope": {"field": %q, "values": [%q]}}`, name, value))
		assert.Equal(t, len(problems) == 0, field.InScope, "%s: %v", name, problems)
		marked[name] = field.InScope
	}
	require.True(t, marked["user"])
	require.False(t, marked["payload"])
}

func TestSettingsThatCannotBeReadAreNotPassedAsRight(t *testing.T) {
	for _, body := range []string{"", "[]", "{", `{"timeoutSeconds": {}}`} {
		require.Equal(t, http.StatusBadRequest, check(body).Code, body)
	}
}
