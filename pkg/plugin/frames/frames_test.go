package frames

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
)

func TestAnUnrecordedAnswerIsToldFromOneThatLacksAColumn(t *testing.T) {
	for unrecorded, want := range map[bool]string{
		true:  `{"table": "t", "notices": ["notRecorded"], "unrecorded": true}`,
		false: `{"table": "t", "notices": ["notRecorded"]}`,
	} {
		result := answer.Result{TableName: "t", Unrecorded: unrecorded, Notices: []answer.Notice{{Code: answer.NotRecorded}}}
		custom, err := json.Marshal(Of(result)[0].Meta.Custom)
		require.NoError(t, err)
		require.JSONEq(t, want, string(custom))
	}
}
