package bench

import (
	"errors"
	"os"
	"regexp"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/lenient"
)

// The engines that can be measured.
const (
	dataFusion = "datafusion"
	postgreSQL = "postgresql"
	greptimeDB = "greptimedb"
)

// Options say what to measure.
type Options struct {
	// Binary is the built plugin.
	Binary string
	Engine string
	// Day is the longest range. The others are shares of it.
	Day  time.Duration
	Runs int
	// Only picks the measurements by name, and Dashboards the dashboards by their files' names.
	Only, Dashboards *regexp.Regexp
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
	only, onlyErr := regexp.Compile(os.Getenv("BENCH_ONLY"))
	dashboards, dashboardsErr := regexp.Compile(os.Getenv("BENCH_DASHBOARDS"))
	engine, engineErr := lenient.ChooseName("BENCH_ENGINE", lenient.Text(os.Getenv("BENCH_ENGINE")), dataFusion, postgreSQL)
	if os.Getenv("GREPTIME_BIN") != "" {
		if engine = greptimeDB; os.Getenv("BENCH_ENGINE") != "" {
			engineErr = errors.New("BENCH_ENGINE and GREPTIME_BIN each name a database to measure: unset one of them")
		}
	}
	return Options{
		Binary: binary, Engine: engine, Day: time.Duration(hours) * time.Hour, Runs: runs, Only: only, Dashboards: dashboards,
		Port: port, Password: os.Getenv("BENCH_PASSWORD"), Folder: os.Getenv("BENCH_FOLDER"),
	}, errors.Join(hoursErr, runsErr, portErr, onlyErr, dashboardsErr, engineErr)
}
