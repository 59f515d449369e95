package plugin

import (
	"bytes"
	"encoding/json"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the front end's copy of the catalog")

func get(path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	New(backend.DataSourceInstanceSettings{}, Production).routes().ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response
}

// The front end's tests draw the editor from this copy, so it must be what the route serves, even with no settings.
func TestTheFrontEndIsTestedOnTheRealCatalog(t *testing.T) {
	const copyPath = "../../src/testdata/catalog.json"
	served := get("/catalog").Body.Bytes()
	if *update {
		var indented bytes.Buffer
		require.NoError(t, json.Indent(&indented, served, "", " "))
		require.NoError(t, os.WriteFile(copyPath, indented.Bytes(), 0o644))
	}
	copied, err := os.ReadFile(copyPath)
	require.NoError(t, err)
	require.JSONEq(t, string(copied), string(served), "run: go test ./pkg/plugin -update")
}

func TestTablesSayWhatIsWrongWithTheSettings(t *testing.T) {
	response := get("/tables")
	require.Equal(t, http.StatusBadRequest, response.Code)
	require.Contains(t, response.Body.String(), `{"message":"The host is missing`)
}
