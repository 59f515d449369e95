package enginetest

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/journal"
)

// instant matches a time, as a timestamp or in epoch milliseconds.
var instant = regexp.MustCompile(`'\d{4}-[\d:.T-]+Z'|\b1\d{12}\b`)

// perText is how many sets of tables and bound values a sample tries for one text.
const perText = 2

// Sample keeps a few of the statements whose text differs only in its times, as that for the slices of one question does.
// Those that gave no rows are kept apart, so that one of them cannot stand for one that did.
type Sample map[[sha256.Size]byte][]string

// skips reports whether enough such statements have been seen. A nil Sample skips none.
func (s Sample) skips(entry journal.Entry) bool {
	if s == nil {
		return false
	}
	statement := entry.Statement.Render(sqlgen.GreptimeDB)
	text := sha256.Sum256(fmt.Appendf(nil, "%t %s", len(entry.Rows) > 0, instant.ReplaceAllString(statement.SQL, "")))
	inputs := fmt.Sprintf("%s %q", entry.Snapshot, statement.Args)
	if len(s[text]) == perText || slices.Contains(s[text], inputs) {
		return true
	}
	s[text] = append(s[text], inputs)
	return false
}
