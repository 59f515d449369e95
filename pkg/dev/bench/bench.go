package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// connections is the plugin's default, and so the baseline's too.
const connections = 4

// spare is the time loaded past the ranges' end, for a refresh to move into.
const spare = 20 * timegrid.Minute

var fullLink = fleet.Layouts["full-link"]

type bench struct {
	Options
	printer
	// name is that of the fleet that is being measured.
	name     string
	fleet    fleet.Fleet
	database database
	sql      baseline
	// end is where every first load's range ends.
	end int64
	// timings are by the names of the fleet and the dashboard.
	timings map[[2]string]timing
}

// Run loads each fleet that a chosen measurement needs, and prints each measurement as it is made.
func Run(ctx context.Context, options Options, out io.Writer) error {
	b, measured := bench{Options: options, printer: printer{out: out}, timings: map[[2]string]timing{}}, false
	for _, b.name = range fleetNames {
		chosen := slices.DeleteFunc(slices.Clone(measurements), func(one measurement) bool {
			return !slices.Contains(one.fleets, b.name) || !options.Only.MatchString(one.name)
		})
		if len(chosen) == 0 || !options.Fleets.MatchString(b.name) {
			continue
		}
		if measured && options.Port != 0 {
			return errors.New("the database at BENCH_PORT holds one fleet: name just that one in BENCH_FLEETS")
		}
		if err := b.measure(ctx, chosen); err != nil {
			return fmt.Errorf("the %s fleet: %w", b.name, err)
		}
		measured = true
	}
	if !measured {
		return errors.New("BENCH_ONLY and BENCH_FLEETS together choose no measurement: pkg/dev/bench/doc.go lists them")
	}
	return nil
}

func (b *bench) measure(ctx context.Context, chosen []measurement) (err error) {
	if b.database, err = b.openDatabase(ctx, b.folderOf(b.name)); err != nil {
		return err
	}
	defer b.database.stop()
	if err := b.load(ctx); err != nil {
		return err
	}
	config := b.database.Config()
	config.MaxConnections = connections
	database, err := db.Open(config)
	if err != nil {
		return err
	}
	defer database.Close()
	b.sql = baseline{database}
	if err := b.findEnd(ctx); err != nil {
		return err
	}
	// Neither side should pay for the database's opening its files.
	if _, err := b.sql.load(ctx, overview, b.last(0.1, b.end)); err != nil {
		return err
	}
	for _, one := range chosen {
		if err := one.measure(b, ctx); err != nil {
			return fmt.Errorf("%s: %w", one.name, err)
		}
	}
	return nil
}

// load has a connection of its own, as the settings that it makes reach only later ones.
func (b *bench) load(ctx context.Context) error {
	database, err := db.Open(b.database.Config())
	if err != nil {
		return err
	}
	defer database.Close()
	catalog, err := database.Catalog(ctx)
	if err != nil {
		return err
	}
	b.titles = nil
	fmt.Fprintf(b.out, "\nThe %s fleet in the %s table, on %s\n", b.name, b.Table.name, cmp.Or(b.database.label, catalog.Engine.String()))
	if slices.ContainsFunc(catalog.Tables, func(table db.Table) bool { return table.Name == fullLink.Table.Name }) {
		return nil
	}
	hour := time.Now().Truncate(time.Hour).UnixMilli()
	made := b.fleetOf(b.name, hour)
	layout, spans := b.Table.apply(made.FullLink()), b.spansOf(b.name, hour)
	if companionDays[b.name] > 0 {
		if err := made.LoadCompanion(ctx, b.database.loader, layout, spans[0], b.out); err != nil {
			return err
		}
		spans[0].From = hour - besideCompanion
	}
	return made.Load(ctx, b.database.loader, layout, spans[0], b.out, spans[1:]...)
}

func (b *bench) findEnd(ctx context.Context) error {
	newest := sqlgen.Format(`SELECT %s AS at_ms FROM %s ORDER BY "timestamp" DESC LIMIT 1`, millis(`"timestamp"`), table)
	return b.sql.db.Query(ctx, newest, func(row db.Row) {
		hour := timegrid.RoundDown(row.Int(0)+timegrid.Minute, timegrid.Hour)
		b.fleet, b.end = b.fleetOf(b.name, hour), endOf(hour)
	})
}

// last is the range of a share of the day that ends at the given time.
func (b *bench) last(share float64, end int64) timegrid.Span {
	return timegrid.Span{From: end - int64(float64(b.Day.Milliseconds())*share), To: end}
}
