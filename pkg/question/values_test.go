package question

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
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

func TestValuesFromHalvesAreMergedInTheFieldsOrder(t *testing.T) {
	answers := [][]string{nil, {"9", "60", "300"}, {"9", "10", "600"}}
	database := &scripted.DB{Answer: func(string) (rows []string, err error) {
		if rows, answers = answers[0], answers[1:]; rows == nil {
			err = &db.Error{Fault: db.OutOfMemory}
		}
		return rows, err
	}}
	r := &query.Run{
		Query:  query.Query{Question: Values, Field: event.Keepalive, Limit: 2, Ascending: true, Span: timegrid.Span{To: timegrid.Hour}},
		Reader: mapper.Reader{Table: scripted.Table(layout.All[0]), Events: event.All}, Result: &answer.Result{},
		Session: fetch.New(database, fetch.Settings{Now: time.Now}).Open(),
	}
	require.NoError(t, listValues(t.Context(), r))
	require.Equal(t, [][]any{{"9", "9"}, {"10", "10"}}, r.Result.Table.Rows)
	require.Equal(t, answer.Truncated, r.Result.Notices[0].Code)
}
