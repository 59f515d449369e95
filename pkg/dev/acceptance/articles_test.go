package acceptance

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// statement is what one of the articles' queries selects, in terms of the table's own columns.
type statement struct {
	table testdb.Table
	// where maps a column to a regex for its whole value.
	where     map[string]string
	ascending bool
	limit     int
	countBy   string
}

func (s statement) rows() []testdb.Row {
	rows := slices.DeleteFunc(slices.Clone(s.table.Rows), func(r testdb.Row) bool {
		for column, pattern := range s.where {
			if text, ok := r[column].(string); !ok || !(where{Op: "=~"}).matches(text, pattern) {
				return true
			}
		}
		return false
	})
	slices.SortFunc(rows, func(a, b testdb.Row) int { return cmp.Compare(b[testdb.Time].(int64), a[testdb.Time].(int64)) })
	rows = rows[:min(len(rows), cmp.Or(s.limit, len(rows)))]
	if s.ascending {
		slices.Reverse(rows)
	}
	return rows
}

func TestEveryQueryOfTheArticlesHasADocumentedEquivalent(t *testing.T) {
	type columns = map[string]string
	auditLog, lifecycleLog, fullLink := recorded.Audit, recorded.Lifecycle, recorded.FullLink
	id := auditLog.Rows[500]["msg_id"].(string)
	statements := map[string]statement{
		"Latest records":            {table: auditLog, limit: 20},
		"Records by stage":          {table: auditLog, countBy: "event"},
		"Records of a topic":        {table: auditLog, where: columns{"topic": "factory/fanout/alert"}, limit: 50},
		"Records of a publisher":    {table: auditLog, where: columns{"pub_clientid": "normal-pub"}, limit: 50},
		"One message, oldest first": {table: auditLog, where: columns{"msg_id": id}, ascending: true},

		"Events by type":             {table: lifecycleLog, countBy: "event_type"},
		"Recent events":              {table: lifecycleLog, limit: 50},
		"One client, oldest first":   {table: lifecycleLog, where: columns{"clientid": "lifecycle-sub-001"}, ascending: true},
		"Disconnect reasons":         {table: lifecycleLog, where: columns{"event_type": "client_disconnected"}, limit: 20},
		"Authorization results":      {table: lifecycleLog, where: columns{"event_type": "client_check_authz_complete"}, limit: 50},
		"Recent deliveries and acks": {table: lifecycleLog, where: columns{"event_type": "message_delivered|message_acked"}, limit: 50},
		"Drops":                      {table: lifecycleLog, where: columns{"event_type": "message_dropped|delivery_dropped"}, limit: 50},

		"Lifecycle of a client": {table: fullLink, ascending: true, where: columns{
			"clientid": "takeover-twin", "event": strings.Join([]string{authn, connected, connack, subscribed, disconnected}, "|"),
		}},
		"Failed authentications": {table: fullLink, where: columns{"event": authn, "reason_code": "[^s].*"}},
		"Denials":                {table: fullLink, where: columns{"event": authz, "result": "deny"}},
		"Deliveries and acks":    {table: fullLink, where: columns{"event": delivered + "|" + acked}},
		"Drops at publish":       {table: fullLink, where: columns{"event": messageDropped}},
		"Drops at delivery":      {table: fullLink, where: columns{"event": deliveryDropped}},
		"Events of a client":     {table: fullLink, where: columns{"clientid": "slow-sub"}},
		"Events of a user":       {table: fullLink, where: columns{"username": "test"}},
		"Events from a network":  {table: fullLink, where: columns{"peername": `203\.0\..*`}},
		"Events of a topic":      {table: fullLink, where: columns{"topic": "factory/queuefull"}},
		"Events of a type":       {table: fullLink, where: columns{"event": messageDropped}},
	}

	documented := regexp.MustCompile("(?m)^\\| (.+) \\| `(\\{.+\\})` \\|$").FindAllStringSubmatch(string(projectFile(t, "docs/reference/articles.md")), -1)
	require.Len(t, documented, len(statements))
	for _, entry := range documented {
		title, text := entry[1], strings.ReplaceAll(entry[2], "$id", id)
		want := statements[title]
		require.NotEmpty(t, want.rows(), title)
		got := open(t, public, map[string]any{"table": want.table.Name, "maxConnections": 1}).send(t, rawQuery(text), nil).valid(title)

		counts := map[string]any{}
		var times []int64
		for _, r := range want.rows() {
			times = append(times, r[testdb.Time].(int64))
			if name, ok := r[want.countBy].(string); ok {
				add(counts, strings.Replace(name, "_", ".", 1), 1)
			}
		}
		if want.countBy != "" {
			require.Equal(t, counts, got.totals(), title)
		} else {
			require.Equal(t, times, got.times(), title)
		}
	}
}
