package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// Recorder writes one database's statements to a journal. It is a db.Tracer.
type Recorder struct {
	journal Journal
	// address is a connection string for the database's owner.
	address string
	// changed is set from a write until the next snapshot.
	changed atomic.Bool

	mutex    sync.Mutex
	snapshot string
}

// Recorder starts on a database.
func (j Journal) Recorder(address string) *Recorder {
	return &Recorder{journal: j, address: address}
}

// NoteChange must be called before the first statement, and after each write. No statement may overlap a write.
func (r *Recorder) NoteChange() { r.changed.Store(true) }

// TraceStatement keeps a statement that gives its rows, unless it reads the catalog, which each engine has its own of.
func (r *Recorder) TraceStatement(statement sqlgen.Expr) (row func(db.Row), end func([]db.Column, error)) {
	entry := Entry{Statement: statement}
	row = func(values db.Row) {
		cells := make([]Cell, len(values))
		for i, value := range values {
			cells[i] = Cell{Text: string(value), Null: value == nil}
		}
		entry.Rows = append(entry.Rows, cells)
	}
	return row, func(columns []db.Column, err error) {
		if entry.Columns = columns; err != nil || readsCatalog(statement) {
			return
		}
		// A statement that went missing would pass unchecked, so the tests must not go on.
		if err := r.keep(entry); err != nil {
			panic(fmt.Sprintf("journal: cannot keep a statement: %v", err))
		}
	}
}

func readsCatalog(statement sqlgen.Expr) bool {
	text := statement.Render(sqlgen.PostgreSQL).SQL
	return strings.Contains(text, "FROM information_schema.") || strings.Contains(text, "FROM pg_")
}

func (r *Recorder) keep(entry Entry) (err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.changed.Swap(false) {
		if r.snapshot, err = r.takeSnapshot(); err != nil {
			return err
		}
	}
	entry.Snapshot = r.snapshot
	return r.journal.encode(entry.Snapshot+"-"+digest([]byte(entry.Statement))+entrySuffix, entry)
}

func digest(content []byte) string { return fmt.Sprintf("%.12x", sha256.Sum256(content)) }

func (j Journal) encode(name string, value any) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(value); err != nil {
		return err
	}
	return j.create(name, content.Bytes())
}

// create leaves a file alone if it exists.
func (j Journal) create(name string, content []byte) error {
	file, err := os.OpenFile(j.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
