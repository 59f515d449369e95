// Package bench times the built plugin beside hand-written SQL, on one database that holds the article's fleet, and
// fails if their answers differ. docs/performance.md explains the method.
package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// connections is the plugin's default, and so the baseline's too.
const connections = 4

// spare is the time loaded past the ranges' end, for a refresh to move into.
const spare = 20 * slice.Minute

var fullLink = fleet.Layouts["full-link"]

type bench struct {
	Options
	database testdb.Database
	sql      baseline
	// end is where every first load's range ends.
	end int64
	out io.Writer
}

// Run loads the fleet, and prints each measurement as it is made.
func Run(ctx context.Context, options Options, out io.Writer) error {
	b := bench{Options: options, out: out}
	if options.Database != nil {
		b.database = *options.Database
	} else {
		server, err := testdb.Start(ctx)
		if err != nil {
			return err
		}
		defer server.Stop()
		if b.database, err = server.CreateDatabase(ctx, "public"); err != nil {
			return err
		}
	}
	if err := b.load(ctx); err != nil {
		return err
	}
	config := b.database.Config()
	config.MaxConnections = connections
	db, err := tables.Open(config)
	if err != nil {
		return err
	}
	defer db.Close()
	b.sql = baseline{db, b.database.Server.Dialect}
	if err := b.findEnd(ctx); err != nil {
		return err
	}
	fmt.Fprintf(out, "\n%s\n", header)
	for _, one := range measurements {
		if !options.Only.MatchString(one.name) {
			continue
		}
		if err := one.measure(&b, ctx); err != nil {
			return fmt.Errorf("%s: %w", one.name, err)
		}
	}
	return nil
}

// load has a connection of its own, as the settings that it makes reach only later ones.
func (b *bench) load(ctx context.Context) error {
	db, err := tables.Open(b.database.Config())
	if err != nil {
		return err
	}
	defer db.Close()
	catalog, err := db.Catalog(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(b.out, catalog.Engine)
	if slices.ContainsFunc(catalog.Tables, func(table tables.Table) bool { return table.Name == fullLink.Table.Name }) {
		return nil
	}
	end := time.Now().Truncate(time.Hour).UnixMilli()
	// The quarter more is for the dashboards, whose sessions look back a day before their range.
	return fleet.Article.Load(ctx, b.database, fullLink, b.last(1.25, end).Widened(2*spare, 0), b.out)
}

func (b *bench) findEnd(ctx context.Context) error {
	newest := sqlgen.Format(`SELECT %s FROM %s ORDER BY "timestamp" DESC LIMIT 1`, b.sql.millis(`"timestamp"`), table)
	// A dashboard's range ends on no boundary.
	return b.sql.db.Query(ctx, newest.Render(), func(row tables.Row) { b.end = slice.RoundDown(row.Int(0), slice.Minute) - spare + 17_345 })
}

// last is the range of a share of the day that ends at the given time.
func (b *bench) last(share float64, end int64) slice.Span {
	return slice.Span{From: end - int64(float64(b.Day.Milliseconds())*share), To: end}
}
