package fleet

import (
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// The time whose rows are loaded at once, and so lie in one file. GreptimeDB merges a busy table's files by the hour,
// while a storm's rows are too new for that.
const (
	calmBatch  = timegrid.Hour
	stormBatch = 30 * timegrid.Second
)

func (f Fleet) batches(span timegrid.Span) (all []timegrid.Span) {
	for from := span.From; from < span.To; from = all[len(all)-1].To {
		to := timegrid.RoundDown(from, calmBatch) + calmBatch
		if f.Storm.Holds(from) {
			to = from + stormBatch
		} else if from < f.Storm.From {
			to = min(to, f.Storm.From)
		}
		all = append(all, timegrid.Span{From: from, To: to}.Within(span))
	}
	return all
}

// Loader takes rows in bulk. A testdb.Database is one.
type Loader interface {
	Create(ctx context.Context, content ...testdb.Table) error
	BulkLoad(ctx context.Context, batch *testdb.Batch) error
	Settle(ctx context.Context, table testdb.Table) error
}

// Load creates the layout's table and fills it with a span of whole seconds, and any later ones. It reports its progress to out.
func (f Fleet) Load(ctx context.Context, database Loader, layout Layout, span timegrid.Span, out io.Writer, later ...timegrid.Span) error {
	batches := f.batches(span)
	for _, more := range later {
		batches = append(batches, f.batches(more)...)
	}
	return load(ctx, database, layout, batches, f.Each, out)
}

type source func(span timegrid.Span, emit func(Event))

func load(ctx context.Context, database Loader, layout Layout, spans []timegrid.Span, each source, out io.Writer) error {
	if err := database.Create(ctx, layout.Table); err != nil {
		return err
	}
	// One batch is made while the one before it is loaded.
	batches := make(chan *testdb.Batch)
	group, loading := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(batches)
		for _, one := range spans {
			select {
			case batches <- each.rows(layout, one):
			case <-loading.Done():
				return loading.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		began, rows, done := time.Now(), 0, 0
		for next := range batches {
			if err := database.BulkLoad(loading, next); err != nil {
				return err
			}
			rows, done = rows+next.Len(), done+1
			fmt.Fprintf(out, "\rLoading %s: %3d%%, %d rows in %s ", layout.Table.Name, 100*done/len(spans), rows, time.Since(began).Round(time.Second))
		}
		fmt.Fprintln(out)
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return database.Settle(ctx, layout.Table)
}

func (each source) rows(layout Layout, span timegrid.Span) *testdb.Batch {
	rows, cells := testdb.NewBatch(layout.Table), make([]string, len(layout.Table.Columns))
	each(span, func(e Event) {
		if layout.holds.Has(e.Kind) {
			for i, column := range layout.Table.Columns {
				cells[i] = layout.cell(e, column.Name)
			}
			rows.Add(e.At, cells)
		}
	})
	return rows
}
