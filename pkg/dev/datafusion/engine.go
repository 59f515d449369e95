// Package datafusion runs statements over Parquet files on DataFusion, GreptimeDB's query engine, as its makers build
// it for Python. It has none of GreptimeDB's storage, catalog or compatibility parser.
package datafusion

import (
	"bytes"
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/jackc/puddle/v2"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// Version is that of the DataFusion in requirements.txt.
const Version = "52.1.0"

// Engine is a pool of processes. It is safe for concurrent use.
type Engine struct{ workers *puddle.Pool[*worker] }

// Start installs DataFusion if need be, and prepares to run so many statements at once.
func Start(ctx context.Context, atOnce int) (*Engine, error) {
	python, err := install(ctx)
	if err != nil {
		return nil, err
	}
	workers, err := puddle.NewPool(&puddle.Config[*worker]{
		Constructor: func(context.Context) (*worker, error) { return startWorker(python) },
		Destructor:  (*worker).stop,
		MaxSize:     int32(atOnce),
	})
	return &Engine{workers}, err
}

// Stop ends the processes, once their statements have ended.
func (e *Engine) Stop() { e.workers.Close() }

func (e *Engine) call(ctx context.Context, request map[string]any) ([]byte, error) {
	lent, err := e.workers.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	got, err := lent.Value().call(ctx, request)
	if err != nil {
		lent.Destroy()
		return nil, err
	}
	lent.Release()
	if got.Error != "" {
		return nil, errors.New(got.Error)
	}
	return got.stream, nil
}

// Result is a statement's rows, as text. A nil cell is NULL.
type Result struct {
	Columns []Column
	Rows    [][]*string
}

// Query runs a statement. The store's files must not change after its first one.
func (e *Engine) Query(ctx context.Context, store Store, statement sqlgen.Statement) (result Result, err error) {
	result.Columns, err = e.query(ctx, store, statement, func(batch Batch) error {
		for i := range batch[0].Len() {
			row := make([]*string, len(batch))
			for j, column := range batch {
				if column.IsValid(i) {
					row[j] = new(column.Value(i))
				}
			}
			result.Rows = append(result.Rows, row)
		}
		return nil
	})
	return result, err
}

// Batch is some of a result's rows, by column.
type Batch []*array.String

// Scan is Query for large results. It hands over the rows as they lie in Arrow's batches.
func (e *Engine) Scan(ctx context.Context, store Store, statement sqlgen.Statement, each func(Batch) error) error {
	_, err := e.query(ctx, store, statement, each)
	return err
}

// Describe plans a statement, and gives its columns.
func (e *Engine) Describe(ctx context.Context, store Store, statement sqlgen.Statement) ([]Column, error) {
	return e.query(ctx, store, statement, nil)
}

// query only plans if each is nil.
func (e *Engine) query(ctx context.Context, store Store, statement sqlgen.Statement, each func(Batch) error) (columns []Column, err error) {
	names, err := store.Tables()
	if err != nil {
		return nil, err
	}
	stream, err := e.call(ctx, map[string]any{"folder": store, "tables": names, "sql": statement.SQL, "args": statement.Args, "describe": each == nil})
	if err != nil {
		return nil, err
	}
	batches, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil, err
	}
	defer batches.Release()
	for _, field := range batches.Schema().Fields() {
		own, _ := field.Metadata.GetValue("type")
		columns = append(columns, Column{Name: field.Name, Type: own})
	}
	batch := make(Batch, len(columns))
	for batches.Next() {
		for i, column := range batches.RecordBatch().Columns() {
			batch[i] = column.(*array.String)
		}
		if err := each(batch); err != nil {
			return nil, err
		}
	}
	return columns, batches.Err()
}
