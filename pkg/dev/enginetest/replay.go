package enginetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/datafusion"
	"github.com/mqttaudit/emqx-audit/pkg/dev/journal"
)

const (
	// rowsPerGroup is small, so that even the recording's statements skip rows by their statistics.
	rowsPerGroup = 1000
	shownAtMost  = 20
)

// Replay checks every entry that the sample keeps, and reports to out. It fails if any differs, or if there is none.
func Replay(ctx context.Context, kept journal.Journal, sample Sample, out io.Writer) error {
	entries, err := kept.Entries()
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return errors.New("the tests recorded no statement, so nothing was checked")
	}
	engine, err := datafusion.Start(ctx, runtime.NumCPU())
	if err != nil {
		return err
	}
	defer engine.Stop()

	r := replay{journal: kept, engine: engine, out: out}
	var checks errgroup.Group
	ran := 0
	checks.SetLimit(runtime.NumCPU())
	for _, name := range entries {
		entry, store, err := r.open(ctx, name)
		if err != nil {
			return err
		}
		if sample.skips(entry) {
			continue
		}
		ran++
		checks.Go(func() error {
			r.report(entry, r.check(ctx, store, entry))
			return ctx.Err()
		})
	}
	if err := checks.Wait(); err != nil {
		return err
	}
	fmt.Fprintf(out, "%d of %d statements ran on DataFusion %s, and PostgreSQL had rows for %d of them.\n", ran, len(entries), datafusion.Version, r.withRows)
	fmt.Fprintf(out, "engineTest: %d passed, %d failed\n", ran-r.failed, r.failed)
	if r.failed > 0 {
		return fmt.Errorf("%d statements do not give PostgreSQL's rows on DataFusion", r.failed)
	}
	return nil
}

type replay struct {
	journal journal.Journal
	engine  *datafusion.Engine

	mutex            sync.Mutex
	out              io.Writer
	failed, withRows int
}

var arrowTypes = map[string]string{
	"numeric": "float64", "smallint": "int16", "timestamp without time zone": "timestamp[us]", "timestamp with time zone": "timestamp[us]",
	"text": "string", "character varying": "string", "bigint": "int64", "integer": "int32", "double precision": "double", "boolean": "bool",
	"timestamp(0) without time zone": "timestamp[s]", "timestamp(3) without time zone": "timestamp[ms]", "timestamp(6) without time zone": "timestamp[us]",
}

// open reads an entry, and has its tables written as Parquet unless they have been.
func (r *replay) open(ctx context.Context, name string) (journal.Entry, datafusion.Store, error) {
	entry, err := journal.ReadEntry(name)
	if err != nil {
		return entry, "", err
	}
	store := datafusion.Store(filepath.Join(string(r.journal), entry.Snapshot))
	if err := os.Mkdir(string(store), 0o700); errors.Is(err, os.ErrExist) {
		return entry, store, nil
	}
	snapshot, err := r.journal.ReadSnapshot(entry.Snapshot)
	if err != nil {
		return entry, store, err
	}
	for _, table := range snapshot {
		rows := datafusion.CSV{Table: table.Name, Path: table.CSV}
		for _, column := range table.Columns {
			rows.Columns = append(rows.Columns, datafusion.Column{Name: column.Name, Type: arrowTypes[numericPrecision.ReplaceAllString(column.Type, "numeric")]})
		}
		if err := r.engine.Import(ctx, store, rows, rowsPerGroup); err != nil {
			return entry, store, fmt.Errorf("cannot copy table %s, whose columns are %q: %w", table.Name, table.Columns, err)
		}
	}
	return entry, store, nil
}

var numericPrecision = regexp.MustCompile(`^numeric\(.*\)$`)

func (r *replay) check(ctx context.Context, store datafusion.Store, entry journal.Entry) error {
	statement := entry.Statement.Render(sqlgen.GreptimeDB)
	return compare(entry, statement.SQL, func(sql string) (datafusion.Result, error) {
		return r.engine.Query(ctx, store, sqlgen.Statement{SQL: sql, Args: statement.Args})
	})
}

func (r *replay) report(entry journal.Entry, difference error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(entry.Rows) > 0 {
		r.withRows++
	}
	if difference == nil {
		return
	}
	if r.failed++; r.failed <= shownAtMost {
		fmt.Fprintf(r.out, "--- FAIL: %v\n%s\n\n", difference, entry.Statement.Render(sqlgen.GreptimeDB))
	}
}
