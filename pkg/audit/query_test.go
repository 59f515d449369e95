package audit

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/layout"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// FuzzQuery holds that any text is refused, or becomes a query within the limits whose filters and groups can be written.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{
		`{"queryType": "drops", "view": "totals", "groupBy": ["reason", "topic.2"], "limit": "10", "filters": [{"field": "topic", "op": "topic", "values": ["a/+"]}]}`,
		`{"queryType": "clients", "sortBy": "silent", "filters": {"field": "silent", "op": ">", "values": 60}, "adhocFilters": [{"field": "ip", "op": "cidr", "values": "::1/64"}]}`,
		`{"queryType": "latency", "stage": "total", "timezone": "asia/kolkata", "intervalMs": 1000, "filters": [{"field": "attr.a", "op": "=~", "values": ["(?i)\\bx{2,}"]}]}`,
		`{"queryType": "values", "field": "subnet", "filters": [{"field": "topic", "op": "covers", "values": ["$SYS/a"]}]}`,
	} {
		f.Add(seed)
	}
	table := scan.Table{Table: tables.Table{Name: "t", TimeColumn: "ts", Columns: map[string]tables.ColumnType{}}, Layout: layout.All[0]}
	for _, source := range table.Layout.Sources {
		table.Columns[source.Column] = tables.TextColumn
	}
	const rowLimit = 500
	f.Fuzz(func(t *testing.T, text string) {
		q, err := parseQuery(Request{JSON: []byte(text), From: time.Unix(1e9, 0), To: time.Unix(1e9+3600, 0), RowLimit: rowLimit})
		if err != nil {
			require.NotEmpty(t, err.Error())
			return
		}
		require.True(t, q.limit > 0 && q.limit <= rowLimit)
		require.Contains(t, q.question.Views, q.view)
		reader := scan.Reader{Table: table, Events: event.All}
		q = q.withAdHoc(reader)
		statement := sqlgen.List(append(sqlgen.Each(q.groupedOnEvents(), reader.Value), reader.Where(q.conditions...))...).Render(sqlgen.GreptimeDB)
		require.NotContains(t, statement.SQL, ";")
		require.NotContains(t, strings.Join(statement.Args, ""), "\x00")
	})
}
