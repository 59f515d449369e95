package bench

import (
	"context"
	"errors"
	"os"
	"regexp"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/lenient"
)

// Options say what to measure.
type Options struct {
	// Binary is the built plugin.
	Binary string
	// Day is the longest range. The others are shares of it.
	Day  time.Duration
	Runs int
	// Only picks the measurements by name.
	Only *regexp.Regexp
	// Database, unless it is nil, is used instead of a throw-away one. It is loaded only if it has no fleet yet.
	Database *testdb.Database
}

// OptionsFromEnvironment reads the BENCH_ variables.
func OptionsFromEnvironment(ctx context.Context, binary string) (Options, error) {
	number := func(name string, fallback, most int) (int, error) {
		return lenient.Text(os.Getenv(name)).Positive(name, fallback, most)
	}
	hours, hoursErr := number("BENCH_HOURS", 24, 144)
	runs, runsErr := number("BENCH_RUNS", 3, 100)
	port, portErr := number("BENCH_PORT", 0, 65535)
	only, onlyErr := regexp.Compile(os.Getenv("BENCH_ONLY"))
	options := Options{Binary: binary, Day: time.Duration(hours) * time.Hour, Runs: runs, Only: only}
	if err := errors.Join(hoursErr, runsErr, portErr, onlyErr); err != nil || port == 0 {
		return options, err
	}
	database, err := testdb.Attach(ctx, port, os.Getenv("BENCH_PASSWORD"))
	options.Database = &database
	return options, err
}
