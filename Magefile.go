//go:build mage

// EMQX Audit's tasks. Run them with "go tool mage".
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"

	"github.com/grafana/grafana-plugin-sdk-go/build"
	"github.com/magefile/mage/mg"
	"github.com/magefile/mage/sh"
	"github.com/magefile/mage/target"

	"github.com/mqttaudit/emqx-audit/pkg/dev/bench"
	"github.com/mqttaudit/emqx-audit/pkg/dev/demo"
	"github.com/mqttaudit/emqx-audit/pkg/dev/enginetest"
	"github.com/mqttaudit/emqx-audit/pkg/dev/generated"
	"github.com/mqttaudit/emqx-audit/pkg/dev/journal"
	"github.com/mqttaudit/emqx-audit/pkg/dev/release"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

func init() {
	// The SDK looks for plugin.json in src.
	_ = build.SetBeforeBuildCallback(func(config build.Config) (build.Config, error) {
		config.PluginJSONPath = "."
		return config, nil
	})
	// The plugin is built without cgo. Tests that agree share its compiled packages, and need no C compiler.
	if os.Getenv("CGO_ENABLED") == "" {
		_ = os.Setenv("CGO_ENABLED", "0")
	}
}

// Demo loads a real broker's recording into a throw-away database and has the built plugin tell its story.
func Demo(ctx context.Context) error {
	mg.SerialDeps(database, backend)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	return demo.Run(ctx, builtBackend, os.Stdout)
}

var builtBackend = filepath.Join("dist", fmt.Sprintf("gpx_emqx_audit_%s_%s", runtime.GOOS, runtime.GOARCH))

// Preview serves the editors and dashboards on loopback, against the built plugin and the demo's database.
func Preview() error {
	mg.SerialDeps(database, frontend, backend)
	return sh.RunV("npm", "run", "preview")
}

// BrowserTest clicks through the preview in Chromium.
func BrowserTest() error {
	mg.SerialDeps(database, frontend, backend)
	return sh.RunV("npm", "run", "browserTest")
}

// Pictures remakes those of the manual and the catalog, from the preview.
func Pictures() error {
	mg.SerialDeps(database, frontend, backend)
	return sh.RunV("npm", "run", "pictures")
}

// Bench times the built plugin beside hand-written SQL, on a day of a large fleet. pkg/dev/bench/doc.go lists its variables.
func Bench(ctx context.Context) error { return measure(ctx, bench.Run) }

// BenchTables times writes and questions on GreptimeDB, for each key and set of indexes that the table could have.
func BenchTables(ctx context.Context) error { return measure(ctx, bench.CompareDesigns) }

func measure(ctx context.Context, run func(context.Context, bench.Options, io.Writer) error) error {
	options, err := bench.OptionsFromEnvironment(builtBackend)
	if err != nil {
		return err
	}
	mg.SerialDeps(backend)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	return run(ctx, options, os.Stdout)
}

// Generate writes the dashboards, the alert rules and the manual's reference pages.
func Generate() error { return generated.Write(".") }

// Test runs the Go and front-end tests, against GreptimeDB if GREPTIME_BIN names it and PostgreSQL otherwise.
func Test() {
	mg.SerialDeps(database, frontend)
	mg.Deps(goTests, frontendTests)
}

func goTests() error { return sh.RunV("go", "test", "-count=1", "-timeout=2h", "./...") }

func frontendTests() error { return sh.RunV("npm", "test") }

// RaceTest runs the tests of what requests share under the race detector, which needs a C compiler.
func RaceTest() error {
	mg.SerialDeps(database)
	race := func(arguments ...string) error {
		return sh.RunWithV(map[string]string{"CGO_ENABLED": "1"}, "go", append([]string{"test", "-race", "-count=1"}, arguments...)...)
	}
	if err := race("./pkg/audit/...", "./pkg/db", "./pkg/engine/...", "./pkg/plugin"); err != nil {
		return err
	}
	// These ask through all of those packages at once.
	return race("-run", "TestACrowd", "./pkg/dev/faults")
}

// EngineTest runs each statement that the Go tests send to PostgreSQL on DataFusion too, and compares the rows.
func EngineTest(ctx context.Context) (err error) {
	if err := os.Unsetenv("GREPTIME_BIN"); err != nil {
		return err
	}
	mg.SerialDeps(database)
	// A journal that Test has kept spares running the tests again.
	folder, packages := os.Getenv(journal.FolderVariable), []string{"./pkg/dev/enginetest", "./pkg/dev/columnstore"}
	if folder == "" {
		packages = []string{"./pkg/dev/..."}
		if folder, err = os.MkdirTemp("", "emqx-audit-journal-"); err != nil {
			return err
		}
		defer os.RemoveAll(folder)
	}
	// The tag adds the tests that need DataFusion, which show that this check can fail. Packages take turns, or two
	// would install it at once.
	arguments := append([]string{"test", "-count=1", "-p=1", "-timeout=30m", "-tags=datafusion"}, packages...)
	if err := sh.RunWithV(map[string]string{journal.FolderVariable: folder}, "go", arguments...); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	var sample enginetest.Sample
	if os.Getenv("ENGINE_TEST_SAMPLE") != "" {
		sample = enginetest.Sample{}
	}
	return enginetest.Replay(ctx, journal.Journal(folder), sample, os.Stdout)
}

// Build puts the plugin in dist, with back ends for this machine and for Linux, which Grafana's image runs.
func Build() error {
	mg.SerialDeps(frontend, backend)
	if runtime.GOOS == "linux" {
		return nil
	}
	return build.Build{}.Custom("linux", runtime.GOARCH)
}

// Package builds the plugin for every platform, and puts the zip that Grafana installs in release.
func Package() error {
	// Whatever an earlier build left in dist would be zipped too.
	if err := sh.Rm("dist"); err != nil {
		return err
	}
	mg.SerialDeps(frontend)
	for _, platform := range [][2]string{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}, {"windows", "amd64"}} {
		if err := (build.Build{}).Custom(platform[0], platform[1]); err != nil {
			return err
		}
	}
	zip, err := release.Package("dist", "release")
	if err == nil {
		fmt.Println(zip)
	}
	return err
}

func database() error {
	if binary, err := exec.LookPath(os.Getenv("GREPTIME_BIN")); err == nil {
		// Each package's tests run in their own folder.
		absolute, _ := filepath.Abs(binary)
		_ = os.Setenv("GREPTIME_BIN", absolute)
	}
	return testdb.Install()
}

func backend() error { return build.Build{}.Custom(runtime.GOOS, runtime.GOARCH) }

func frontend() error {
	if _, err := exec.LookPath("npm"); err != nil {
		return fmt.Errorf("the front end needs Node.js 20 or later, with npm: install it and run this again (%w)", err)
	}
	stale, err := target.Path(filepath.Join("node_modules", ".package-lock.json"), "package-lock.json")
	if err != nil {
		return err
	}
	if stale {
		if err := sh.RunV("npm", "ci"); err != nil {
			return err
		}
	}
	return sh.RunV("npm", "run", "build")
}
