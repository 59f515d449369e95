package audit

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

func TestTheTableThatRecordsTheQuestionIsChosen(t *testing.T) {
	lifecycle, traces := scripted.Table(layout.All[1]).Table, scripted.Table(layout.All[2]).Table
	database := &scripted.DB{Tables: []db.Table{traces, lifecycle}, Answer: func(string) ([]string, error) { return nil, nil }}
	auditor := New(database, Settings{Settings: fetch.Settings{Slicing: timegrid.DefaultPolicy, Now: time.Now}})
	ask := func(text string) (answer.Result, error) {
		return auditor.Ask(t.Context(), query.Request{JSON: []byte(text), From: time.Unix(0, 0), To: time.Unix(60, 0), RowLimit: 10})
	}
	for question, want := range map[string]string{"disconnects": lifecycle.Name, "publishes": traces.Name} {
		result, err := ask(`{"queryType": "` + question + `"}`)
		require.NoError(t, err)
		require.False(t, result.Unrecorded)
		require.Equal(t, want, result.TableName)
	}

	result, err := ask(`{"queryType": "disconnects", "table": "` + traces.Name + `"}`)
	require.NoError(t, err)
	require.True(t, result.Unrecorded)
	require.Empty(t, result.Groups)

	_, err = ask(`{"queryType": "drops", "table": "other"}`)
	require.Contains(t, lenient.Problems(err)["table"], `unknown table "other"`)
}
