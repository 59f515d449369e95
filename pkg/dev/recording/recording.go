package recording

import (
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

//go:embed testdata/*.jsonl.gz
var files embed.FS

// The recording began and ended within these epoch milliseconds.
const (
	recordedFrom = 1798189970000
	recordedTo   = 1798190122000
)

// Recording is the recording, moved in time so that no table's TTL has taken it.
type Recording struct {
	From, To time.Time
	// The first three hold the broker's own rows. Traces and Recommended are derived from its raw events.
	FullLink, Lifecycle, Audit, Traces, Recommended testdb.Table
	// Ledger is what the clients did and saw. Rejected are the events that the broker failed to write.
	Ledger, Rejected []testdb.Row
}

// Load moves the recording, by whole minutes, to end shortly before the given time.
func Load(before time.Time) Recording {
	shift := before.Add(-time.Minute).Sub(time.UnixMilli(recordedTo)).Truncate(time.Minute)
	read := func(name string) []testdb.Row {
		rows, err := readRows(name, shift)
		if err != nil {
			panic(fmt.Sprintf("recording: the embedded file %s is broken: %v", name, err))
		}
		return rows
	}
	raw := read("raw_events")
	return Recording{
		From: time.UnixMilli(recordedFrom).Add(shift), To: time.UnixMilli(recordedTo).Add(shift),
		FullLink:    FullLinkTable(read("emqx_full_link_events")...),
		Lifecycle:   LifecycleTable(read("emqx_client_lifecycle_logs")...),
		Audit:       AuditTable(read("mqtt_audit_logs")...),
		Traces:      TracesTable(tracesRows(raw)...),
		Recommended: RecommendedTable(recommendedRows(raw)...),
		Ledger:      read("client_ledger"),
		Rejected:    read("rejected"),
	}
}

// Layouts gives one table of each layout.
func (r Recording) Layouts() []testdb.Table {
	return []testdb.Table{r.FullLink, r.Lifecycle, r.Traces, r.Audit}
}

// Times stand in many places, JSON inside JSON included, so they are moved in the text.
var (
	epochMillis = regexp.MustCompile(`\b1[0-9]{12}\b`)
	messageID   = regexp.MustCompile(`\b[0-9A-F]{32}\b`)
)

func shiftTimes(text []byte, shift time.Duration) []byte {
	text = epochMillis.ReplaceAllFunc(text, func(digits []byte) []byte {
		millis, _ := strconv.ParseInt(string(digits), 10, 64) // The pattern admits digits only.
		return strconv.AppendInt(nil, millis+shift.Milliseconds(), 10)
	})
	// An id's first half is its time in microseconds.
	return messageID.ReplaceAllFunc(text, func(id []byte) []byte {
		micros, _ := strconv.ParseInt(string(id[:16]), 16, 64)
		return fmt.Appendf(nil, "%016X%s", micros+shift.Microseconds(), id[16:])
	})
}

func readRows(name string, shift time.Duration) ([]testdb.Row, error) {
	packed, err := files.ReadFile("testdata/" + name + ".jsonl.gz")
	if err != nil {
		return nil, err
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(unpacker)
	if err != nil {
		return nil, err
	}
	var rows []testdb.Row
	for line := range bytes.Lines(shiftTimes(text, shift)) {
		var row testdb.Row
		if err := json.Unmarshal(line, &row); err != nil {
			return nil, err
		}
		for key, value := range row {
			if number, ok := value.(float64); ok {
				row[key] = int64(number)
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}
