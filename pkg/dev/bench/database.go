package bench

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/columnstore"
	"github.com/mqttaudit/emqx-audit/pkg/dev/datafusion"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// database is what is measured.
type database struct {
	testdb.Database
	loader fleet.Loader
	// label is blank if the database tells its own make.
	label string
	// running counts the statements that it is working on.
	running func(context.Context) (int, error)
	stop    func()
}

func served(by testdb.Database, stop func()) database {
	return database{Database: by, loader: by, stop: stop, running: func(ctx context.Context) (int, error) { return by.Running(ctx, fullLink.Table.Name) }}
}

// awaitIdle waits for the statements of panels that timed out. They run on, and would slow whatever is timed next.
func (d database) awaitIdle(ctx context.Context) error {
	for {
		if count, err := d.running(ctx); count == 0 || err != nil {
			return err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (o Options) openDatabase(ctx context.Context, folder string) (database, error) {
	switch {
	case o.Port != 0:
		running, err := testdb.Attach(ctx, o.Port, o.Password)
		return served(running, func() {}), err
	case o.Engine == dataFusion:
		return startColumnStore(ctx, folder)
	}
	if err := testdb.Install(); err != nil {
		return database{}, err
	}
	server, err := testdb.Start(ctx)
	if err != nil {
		return database{}, err
	}
	public, err := server.CreateDatabase(ctx, "public")
	if err != nil {
		server.Stop()
	}
	return served(public, server.Stop), err
}

func startColumnStore(ctx context.Context, folder string) (database, error) {
	temporary, err := os.MkdirTemp("", "emqx-audit-parquet-")
	if err != nil {
		return database{}, err
	}
	server, err := columnstore.Start(ctx, cmp.Or(folder, temporary), connections)
	if err != nil {
		_ = os.Remove(temporary)
		return database{}, err
	}
	found := database{loader: server, label: fmt.Sprintf("DataFusion %s over Parquet", datafusion.Version), stop: func() {
		server.Stop()
		_ = os.RemoveAll(temporary)
	}}
	found.running = func(context.Context) (int, error) { return server.Running(), nil }
	if found.Database, err = testdb.Attach(ctx, server.Port, ""); err != nil {
		found.stop()
	}
	return found, err
}
