package enginetest

import (
	"crypto/sha256"
	"fmt"
	"regexp"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/journal"
)

// instant matches a time, as a timestamp or in epoch milliseconds.
var instant = regexp.MustCompile(`'\d{4}-[\d:.T-]+Z'|\b1\d{12}\b`)

// Sample keeps one of the statements that differ only in their times, as those for the slices of one question do. Those
// that gave no rows are kept apart, so that one of them cannot stand for one that did.
type Sample map[[sha256.Size]byte]bool

// skips reports whether such a statement has been seen. A nil Sample skips none.
func (s Sample) skips(entry journal.Entry) bool {
	if s == nil {
		return false
	}
	statement := entry.Statement.Render(sqlgen.GreptimeDB)
	key := sha256.Sum256(fmt.Appendf(nil, "%s %t %s %q", entry.Snapshot, len(entry.Rows) > 0, instant.ReplaceAllString(statement.SQL, ""), statement.Args))
	seen := s[key]
	s[key] = true
	return seen
}
