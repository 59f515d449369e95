package plugin

import (
	"encoding/json"
	"net/http"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// checkSettings takes some of jsonData, and gives what Save & test would say of it, by key. It connects to nothing.
func checkSettings(w http.ResponseWriter, request *http.Request) {
	var jsonData json.RawMessage
	if request.Body == nil || json.NewDecoder(request.Body).Decode(&jsonData) != nil || lenient.Unmarshal(jsonData, &savedSettings{}) != nil {
		reply(w, http.StatusBadRequest, message{`Send the settings as in jsonData, such as {"timeoutSeconds": "2m"}.`})
		return
	}
	_, err := parseSettings(backend.DataSourceInstanceSettings{JSONData: jsonData})
	problems := lenient.Problems(err)
	for key, problem := range problems {
		problems[key] = answer.Sentence(pageLabels.Replace(problem))
	}
	reply(w, http.StatusOK, map[string]any{"problems": problems})
}
