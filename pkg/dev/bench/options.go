package bench

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// The engines that can be measured.
const (
	dataFusion = "datafusion"
	postgreSQL = "postgresql"
	greptimeDB = "greptimedb"
)

const leastDevices = 1000

// Options say what to measure.
type Options struct {
	// Binary is the built plugin.
	Binary string
	Engine string
	// Table is the design of the fleets' table.
	Table design
	// Day is the longest range. The others are shares of it.
	Day  time.Duration
	Runs int
	// Devices is the size of the large fleet.
	Devices int
	// Attempts is how often a dashboard is loaded while a panel times out.
	Attempts int
	// Only and Fleets pick the measurements and fleets by name, and Dashboards the dashboards by their files' names.
	Only, Fleets, Dashboards *regexp.Regexp
	// Port, unless it is 0, is that of a running database, and Folder, unless it is blank, holds DataFusion's files.
	// Either is loaded only if it has no fleet yet.
	Port             int
	Password, Folder string
}

// OptionsFromEnvironment reads the BENCH_ variables.
func OptionsFromEnvironment(binary string) (Options, error) {
	number := func(name string, fallback, most int) (int, error) {
		return lenient.Text(os.Getenv(name)).Positive(name, fallback, most)
	}
	hours, hoursErr := number("BENCH_HOURS", 24, 144)
	runs, runsErr := number("BENCH_RUNS", 3, 100)
	port, portErr := number("BENCH_PORT", 0, 65535)
	devices, devicesErr := number("BENCH_DEVICES", fleet.Million, 2*fleet.Million)
	if devicesErr == nil && devices < leastDevices {
		devicesErr = fmt.Errorf("BENCH_DEVICES must be at least %d, so that a tenth of it is still a fleet", leastDevices)
	}
	attempts, attemptsErr := number("BENCH_ATTEMPTS", 16, 100)
	chosen := os.Getenv("BENCH_FLEETS")
	if port != 0 {
		chosen = cmp.Or(chosen, article)
	}
	fleets, fleetsErr := regexp.Compile(chosen)
	only, onlyErr := regexp.Compile(os.Getenv("BENCH_ONLY"))
	dashboards, dashboardsErr := regexp.Compile(os.Getenv("BENCH_DASHBOARDS"))
	engine, engineErr := lenient.ChooseName("BENCH_ENGINE", lenient.Text(os.Getenv("BENCH_ENGINE")), dataFusion, postgreSQL)
	if os.Getenv("GREPTIME_BIN") != "" {
		if engine = greptimeDB; os.Getenv("BENCH_ENGINE") != "" {
			engineErr = errors.New("BENCH_ENGINE and GREPTIME_BIN each name a database to measure: unset one of them")
		}
	}
	table, tableErr := lenient.Choose("BENCH_TABLE", lenient.Text(os.Getenv("BENCH_TABLE")), []design{recommendedDesign, articleDesign}, func(d design) string { return d.name })
	return Options{
		Table: table, Binary: cmp.Or(os.Getenv("BENCH_BINARY"), binary), Engine: engine, Day: time.Duration(hours) * time.Hour, Runs: runs, Only: only, Dashboards: dashboards,
		Port: port, Password: os.Getenv("BENCH_PASSWORD"), Folder: os.Getenv("BENCH_FOLDER"), Devices: devices, Attempts: attempts, Fleets: fleets,
	}, errors.Join(hoursErr, runsErr, portErr, devicesErr, attemptsErr, fleetsErr, onlyErr, dashboardsErr, engineErr, tableErr)
}
