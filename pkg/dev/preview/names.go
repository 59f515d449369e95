package main

import (
	"maps"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// oddNames gives some of the recording's clients ids that a page, a variable or a link could take for its own syntax.
var oddNames = map[string]string{
	"noack-half":    "<img src=x onerror=alert(1)>",
	"noack-never":   "${__from}",
	"slow-sub":      "a,b",
	"queuefull-sub": "a&b=c",
}

// withOddNames copies a full-link table. The ledger still holds for it, under the old names.
func withOddNames(table testdb.Table) testdb.Table {
	rows := make([]testdb.Row, len(table.Rows))
	for i, row := range table.Rows {
		rows[i] = maps.Clone(row)
		for _, column := range []string{"clientid", "from_clientid"} {
			if id, _ := row[column].(string); oddNames[id] != "" {
				rows[i][column] = oddNames[id]
			}
		}
	}
	table.Name, table.Rows = "odd_names", rows
	return table
}
