package fleet

import (
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
)

// batch is the time whose rows are loaded at once: about 400,000 of the article's fleet.
const batch = 10 * slice.Minute

// Loader takes rows in bulk. A testdb.Database is one.
type Loader interface {
	Create(ctx context.Context, content ...testdb.Table) error
	BulkLoad(ctx context.Context, batch *testdb.Batch) error
	Settle(ctx context.Context, table testdb.Table) error
}

// Load creates the layout's table and fills it with a span of whole seconds. It reports its progress to out.
func (f Fleet) Load(ctx context.Context, database Loader, layout Layout, span slice.Span, out io.Writer) error {
	if err := database.Create(ctx, layout.Table); err != nil {
		return err
	}
	// One batch is made while the one before it is loaded.
	batches := make(chan *testdb.Batch)
	group, loading := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(batches)
		for from := span.From; from < span.To; from += batch {
			select {
			case batches <- f.rows(layout, slice.Span{From: from, To: from + batch}.Within(span)):
			case <-loading.Done():
				return loading.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		began, rows, done := time.Now(), 0, int64(0)
		for next := range batches {
			if err := database.BulkLoad(loading, next); err != nil {
				return err
			}
			rows, done = rows+next.Len(), min(done+batch, span.Length())
			fmt.Fprintf(out, "\rLoading %s: %3d%%, %d rows in %s ", layout.Table.Name, 100*done/span.Length(), rows, time.Since(began).Round(time.Second))
		}
		fmt.Fprintln(out)
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return database.Settle(ctx, layout.Table)
}

func (f Fleet) rows(layout Layout, span slice.Span) *testdb.Batch {
	rows, cells := testdb.NewBatch(layout.Table), make([]string, len(layout.Table.Columns))
	f.Each(span, func(e Event) {
		if layout.holds.Has(e.Kind) {
			for i, column := range layout.Table.Columns {
				cells[i] = layout.cell(e, column.Name)
			}
			rows.Add(e.At, cells)
		}
	})
	return rows
}
