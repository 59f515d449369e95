package listing

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

func TestAMillisecondThatTheLimitCutsIsReadAgainInCausalOrder(t *testing.T) {
	rows := rollup.Selection(mapper.Reader{Table: scripted.Table(layout.All[0]), Events: event.Connections}, sqlgen.True, sqlgen.True)
	row := func(millis int, name string) string {
		return fmt.Sprint(millis, ",client.", name, strings.Repeat(",null", len(Of(rows).fields)))
	}
	db := &scripted.DB{Answer: func(sql string) ([]string, error) {
		if strings.Contains(sql, "ORDER BY at_time") {
			return []string{row(9, "connected"), row(5, "connected"), row(5, "connected")}, nil
		}
		return []string{row(5, "disconnected"), row(5, "connected")}, nil
	}}
	var result answer.Result
	session := fetch.New(db, fetch.Settings{Slicing: timegrid.DefaultPolicy, Now: time.Now}).Open()
	table, err := Newest(t.Context(), session, rows, timegrid.Span{To: 10}, 2, &result)
	require.NoError(t, err)
	require.Len(t, table.Rows, 2)
	require.Equal(t, []any{answer.Instant(9), "client.connected"}, table.Rows[0][:2])
	require.Equal(t, []any{answer.Instant(5), "client.disconnected"}, table.Rows[1][:2])
	require.Equal(t, answer.Truncated, result.Notices[0].Code)
}

func TestLongRowsGiveThoseThatFit(t *testing.T) {
	const stored, rowBytes = 80, 1 << 20
	rows := rollup.Selection(mapper.Reader{Table: scripted.Table(layout.All[0]), Events: event.Connections}, sqlgen.True, sqlgen.True)
	rest := ",client.connected," + strings.Repeat("x", rowBytes) + strings.Repeat(",null", len(Of(rows).fields)-1)
	db := &scripted.DB{Answer: func(string) (newestFirst []string, _ error) {
		for millis := stored; millis > 0; millis-- {
			newestFirst = append(newestFirst, fmt.Sprint(millis, rest))
		}
		return newestFirst, nil
	}}
	var result answer.Result
	session := fetch.New(db, fetch.Settings{Slicing: timegrid.DefaultPolicy, Now: time.Now}).Open()
	table, err := Newest(t.Context(), session, rows, timegrid.Span{To: stored + 1}, 1000, &result)
	require.NoError(t, err)
	require.Len(t, table.Rows, mostBytes/rowBytes-1)
	for i, row := range table.Rows {
		require.Equal(t, answer.Instant(int64(stored-i)), row[0])
	}
	require.Len(t, result.Notices, 1)
	require.Contains(t, result.Notices[0].Text, "Only 29 rows are shown")
}
