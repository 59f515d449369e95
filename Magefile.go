//go:build mage

// EMQX Audit's tasks. Run them with "go tool mage".
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"

	"github.com/grafana/grafana-plugin-sdk-go/build"
	"github.com/magefile/mage/mg"
	"github.com/magefile/mage/sh"
	"github.com/magefile/mage/target"

	"github.com/mqttaudit/emqx-audit/pkg/dev/demo"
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

// Demo loads a real broker's recording into a throw-away database and asks the built plugin four questions.
func Demo(ctx context.Context) error {
	mg.SerialDeps(testdb.Install, backend)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	binary := fmt.Sprintf("gpx_emqx_audit_%s_%s", runtime.GOOS, runtime.GOARCH)
	return demo.Run(ctx, filepath.Join("dist", binary), os.Stdout)
}

// Test runs the Go and front-end tests, against GreptimeDB if GREPTIME_BIN names it and PostgreSQL otherwise.
func Test() error {
	mg.SerialDeps(testdb.Install, frontend)
	if binary, err := exec.LookPath(os.Getenv("GREPTIME_BIN")); err == nil {
		// Each package's tests run in their own folder.
		absolute, _ := filepath.Abs(binary)
		_ = os.Setenv("GREPTIME_BIN", absolute)
	}
	if err := sh.RunV("go", "test", "-count=1", "-timeout=30m", "./..."); err != nil {
		return err
	}
	return sh.RunV("npm", "test")
}

// Build puts the plugin in dist, with back ends for this machine and for Linux, which Grafana's image runs.
func Build() error {
	mg.SerialDeps(frontend, backend)
	if runtime.GOOS == "linux" {
		return nil
	}
	return build.Build{}.Custom("linux", runtime.GOARCH)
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
