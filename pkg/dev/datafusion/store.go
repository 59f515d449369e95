package datafusion

import (
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
)

// Store is a folder that holds a folder of Parquet files for each table. Those are named in hex, since a table's name
// may hold any character.
type Store string

// Tables lists the names of the store's tables.
func (s Store) Tables() ([]string, error) {
	folders, err := os.ReadDir(string(s))
	if err != nil {
		return nil, err
	}
	names := make([]string, len(folders))
	for i, folder := range folders {
		name, err := hex.DecodeString(folder.Name())
		if err != nil {
			return nil, fmt.Errorf("%s holds %s, which is no table: use an empty folder", s, folder.Name())
		}
		names[i] = string(name)
	}
	return names, nil
}

// Column is a column of a table or of a result.
type Column struct {
	Name string `json:"name"`
	// Type is Arrow's name for it, such as string, int64 or timestamp[ms].
	Type string `json:"type"`
	// Indexed gives it a bloom filter, which is what GreptimeDB's skipping index is.
	Indexed bool `json:"indexed"`
}

// CSV is a file of rows for one table, with a header. An empty cell is NULL unless it is in quotes.
type CSV struct {
	Table, Path string
	// Columns start with the time.
	Columns []Column
	// Key names the columns by which the rows are sorted before they are by time.
	Key []string
}

// Import adds the rows to their table, as one more file. The engine skips a file's rows by groups of so many.
func (e *Engine) Import(ctx context.Context, store Store, rows CSV, rowsPerGroup int) error {
	folder := filepath.Join(string(store), hex.EncodeToString([]byte(rows.Table)))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	files, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	parquet := filepath.Join(folder, fmt.Sprintf("%06d.parquet", len(files)))
	_, err = e.call(ctx, map[string]any{"csv": rows.Path, "parquet": parquet, "columns": rows.Columns, "key": rows.Key, "rowsPerGroup": rowsPerGroup})
	return err
}
