// Package journal keeps what the tests ask of PostgreSQL: each statement in both spellings, the rows that it gave, and
// the tables as they stood. Package enginetest then asks the same of DataFusion.
package journal

import (
	"encoding/gob"
	"os"
	"path/filepath"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// FolderVariable is the environment variable that names the journal's folder. Without it nothing is kept.
const FolderVariable = "EMQX_AUDIT_JOURNAL"

// Journal is a folder. Each file is named after its content, so the tests of several packages can write to it at once,
// and what they have in common is kept once.
type Journal string

// Entry is one statement, and PostgreSQL's answer.
type Entry struct {
	Statement sqlgen.Expr
	// Snapshot names the tables that it read.
	Snapshot string
	Columns  []db.Column
	Rows     [][]Cell
}

// Cell is a value as text.
type Cell struct {
	Text string
	Null bool
}

// Table is a table at one moment.
type Table struct {
	Name string
	// Columns have PostgreSQL's names for their types.
	Columns []struct{ Name, Type string }
	// CSV is the path of its rows, which have a header.
	CSV string
}

const (
	entrySuffix    = ".entry"
	snapshotSuffix = ".snapshot"
)

// Entries lists the names of the entries. Those of one snapshot come together.
func (j Journal) Entries() ([]string, error) {
	return filepath.Glob(j.path("*" + entrySuffix))
}

// ReadEntry reads an entry by the name that Entries gave.
func ReadEntry(name string) (Entry, error) { return read[Entry](name) }

// ReadSnapshot gives the tables that an entry names.
func (j Journal) ReadSnapshot(name string) ([]Table, error) {
	return read[[]Table](j.path(name + snapshotSuffix))
}

func (j Journal) path(name string) string { return filepath.Join(string(j), name) }

func read[T any](path string) (value T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	err = gob.NewDecoder(file).Decode(&value)
	return value, err
}
