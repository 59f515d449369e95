package inventory

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/answer"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/layout"
	"github.com/mqttaudit/emqx-audit/pkg/query"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

func TestValuesFromHalvesAreMergedInTheFieldsOrder(t *testing.T) {
	answers := [][]string{nil, {"9", "60", "300"}, {"9", "10", "600"}}
	db := &scripted.DB{Answer: func(string) (rows []string, err error) {
		if rows, answers = answers[0], answers[1:]; rows == nil {
			err = &tables.Error{Fault: tables.OutOfMemory}
		}
		return rows, err
	}}
	r := &query.Run{
		Query:  query.Query{Field: event.Keepalive, Limit: 2, Ascending: true, Span: slice.Span{To: slice.Hour}},
		Reader: scan.Reader{Table: scripted.Table(layout.All[0]), Events: event.All}, Result: &answer.Result{},
		Session: fetch.New(db, fetch.Settings{Now: time.Now}).Open(),
	}
	require.NoError(t, listValues(t.Context(), r))
	require.Equal(t, [][]any{{"9", "9"}, {"10", "10"}}, r.Result.Table.Rows)
	require.Equal(t, answer.Truncated, r.Result.Notices[0].Code)
}
