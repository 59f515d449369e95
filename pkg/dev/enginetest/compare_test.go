package enginetest

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/dev/datafusion"
	"github.com/mqttaudit/emqx-audit/pkg/dev/journal"
)

// A row is written as its two cells with a colon between, and NULL as a question mark.
func TestOnlyWhatSQLLeavesOpenMayDiffer(t *testing.T) {
	for _, c := range []struct{ ending, postgres, dataFusion, unlimited, difference string }{
		{"LIMIT 9", "1:a 2:b", "2:b 1:a", "", ""},
		{"LIMIT 9", "1:a 2:b", "1:a", "", "has 1 rows"},
		{"LIMIT 9", "1:a 1:a 2:b", "1:a 2:b 2:b", "", "lacks the row"},
		{"LIMIT 9", "1:?", "1:", "", "lacks the row"},
		{"LIMIT 9", "1:?", "1:NULL", "", "lacks the row"},
		{"ORDER BY n LIMIT 9", "1:a 1:b 2:c", "1:b 1:a 2:c", "", ""},
		{"ORDER BY n LIMIT 9", "1:a 2:b", "2:b 1:a", "", "row 1 is"},
		{"ORDER BY n, COALESCE(CAST(c AS VARCHAR), '(none)') LIMIT 9", "1:a 1:b", "1:b 1:a", "", "row 1 is"},
		{"ORDER BY c2 ASC NULLS LAST, at_ms DESC LIMIT 9", "1:a 1:b", "1:b 1:a", "", ""},
		{"ORDER BY c2 ASC NULLS LAST, at_ms DESC LIMIT 9", "2:a 1:a", "1:a 2:a", "", "row 1 is"},
		{"ORDER BY CAST(c1 AS VARCHAR) ASC NULLS LAST, at_ms DESC LIMIT 9", "1:a 1:b", "1:b 1:a", "", "row 1 is"},
		{"WHERE n IN (SELECT n FROM t ORDER BY n) LIMIT 9", "1:a 2:b", "2:b 1:a", "", ""},
		{"ORDER BY n LIMIT 2", "1:a 2:b", "1:a 2:c", "1:a 2:c 2:b", ""},
		{"ORDER BY n LIMIT 2", "1:a 2:b", "1:a 2:c", "1:a 2:c 3:b", "lacks the row"},
		{"ORDER BY n LIMIT 2", "1:a 2:b", "1:x 2:b", "1:a 2:b", "only under its LIMIT"},
		{"ORDER BY n LIMIT 3", "1:a 2:b", "1:a 2:c", "1:a 2:c 2:b", "lacks the row"},
	} {
		entry := journal.Entry{Columns: []db.Column{{Name: "n", OID: pgtype.Int8OID}, {Name: "c1", OID: pgtype.TextOID}}}
		for row := range strings.FieldsSeq(c.postgres) {
			number, text, _ := strings.Cut(row, ":")
			entry.Rows = append(entry.Rows, []journal.Cell{{Text: number}, {Text: text, Null: text == "?"}})
		}
		err := compare(entry, "SELECT n, c FROM t "+c.ending, func(sql string) (datafusion.Result, error) {
			rows, result := c.unlimited, datafusion.Result{Columns: []datafusion.Column{{Type: "int64"}, {Type: "string"}}}
			if strings.Contains(sql, "LIMIT") {
				rows = c.dataFusion
			}
			for row := range strings.FieldsSeq(rows) {
				number, text, _ := strings.Cut(row, ":")
				result.Rows = append(result.Rows, []*string{&number, &text})
			}
			return result, nil
		})
		if c.difference == "" {
			require.NoError(t, err, c)
		} else {
			require.ErrorContains(t, err, c.difference, c)
		}
	}
}
