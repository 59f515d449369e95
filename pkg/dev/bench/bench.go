// Package bench times the built plugin beside hand-written SQL, on one database that holds the article's fleet, and
// fails if their answers differ. docs/performance.md explains the method.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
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
	database database
	sql      baseline
	// end is where every first load's range ends.
	end int64
	out io.Writer
	// titles head the table that is being printed.
	titles []string
}

// Run loads the fleet, and prints each measurement as it is made.
func Run(ctx context.Context, options Options, out io.Writer) (err error) {
	b := bench{Options: options, out: out}
	if b.database, err = options.openDatabase(ctx); err != nil {
		return err
	}
	defer b.database.stop()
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
	b.sql = baseline{db}
	if err := b.findEnd(ctx); err != nil {
		return err
	}
	// Neither side should pay for the database's opening its files.
	if _, err := b.sql.load(ctx, overview, b.last(0.1, b.end)); err != nil {
		return err
	}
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
	fmt.Fprintln(b.out, cmp.Or(b.database.label, catalog.Engine.String()))
	if slices.ContainsFunc(catalog.Tables, func(table tables.Table) bool { return table.Name == fullLink.Table.Name }) {
		return nil
	}
	end := time.Now().Truncate(time.Hour).UnixMilli()
	// The second day is for the dashboards, whose sessions look back a day before their range.
	return fleet.Article.Load(ctx, b.database.loader, fullLink, b.last(2, end).Widened(2*spare, 0), b.out)
}

func (b *bench) findEnd(ctx context.Context) error {
	newest := sqlgen.Format(`SELECT %s AS at_ms FROM %s ORDER BY "timestamp" DESC LIMIT 1`, millis(`"timestamp"`), table)
	// A dashboard's range ends on no boundary.
	return b.sql.db.Query(ctx, newest, func(row tables.Row) { b.end = slice.RoundDown(row.Int(0), slice.Minute) - spare + 17_345 })
}

// last is the range of a share of the day that ends at the given time.
func (b *bench) last(share float64, end int64) slice.Span {
	return slice.Span{From: end - int64(float64(b.Day.Milliseconds())*share), To: end}
}
