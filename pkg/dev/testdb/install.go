package testdb

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Install makes sure that Start has a database to run. It installs PostgreSQL if a package manager here can do so
// without a password, and otherwise returns the line to run.
func Install() error {
	if os.Getenv("GREPTIME_BIN") != "" || findPostgreSQL() != "" {
		return nil
	}
	for _, installer := range installers() {
		if installer.usable && installer.run() == nil && findPostgreSQL() != "" {
			return nil
		}
	}
	return fmt.Errorf("PostgreSQL is not installed, and could not be installed from here: run `%s`", installHint())
}

// findPostgreSQL gives the folder that holds both initdb and postgres, or blank.
func findPostgreSQL() string {
	var candidates []string
	if onPath, err := exec.LookPath("initdb"); err == nil {
		if target, err := filepath.EvalSymlinks(onPath); err == nil {
			candidates = append(candidates, target)
		}
	}
	for _, folder := range []string{"/usr/lib/postgresql/*", "/opt/homebrew/opt/postgresql*", "/usr/local/opt/postgresql*", condaPrefix()} {
		matches, _ := filepath.Glob(filepath.Join(folder, "bin", "initdb")) // The patterns are well formed.
		slices.Reverse(matches)
		candidates = append(candidates, matches...)
	}
	for _, initdb := range candidates {
		if _, err := exec.LookPath(filepath.Join(filepath.Dir(initdb), "postgres")); err == nil {
			return filepath.Dir(initdb)
		}
	}
	return ""
}

// condaPrefix is outside root's home, which the user that PostgreSQL runs as could not read.
func condaPrefix() string {
	cache, err := os.UserCacheDir()
	if err != nil || os.Geteuid() == 0 {
		cache = "/var/cache"
	}
	return filepath.Join(cache, "emqx-audit", "postgresql")
}

type installer struct {
	usable   bool
	commands [][]string
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func installers() []installer {
	root := os.Geteuid() == 0
	apt := [][]string{{"apt-get", "update"}, {"apt-get", "install", "-y", "postgresql"}}
	return []installer{
		{root && onPath("apt-get"), apt},
		{!root && onPath("brew"), [][]string{{"brew", "install", "postgresql@17"}}},
		{onPath("micromamba"), [][]string{{"micromamba", "create", "-y", "-p", condaPrefix(), "-c", "conda-forge", "postgresql"}}},
	}
}

func (i installer) run() error {
	for _, words := range i.commands {
		fmt.Fprintln(os.Stderr, "Installing PostgreSQL:", strings.Join(words, " "))
		command := exec.Command(words[0], words[1:]...)
		command.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
		command.Stdout, command.Stderr = os.Stderr, os.Stderr
		if err := command.Run(); err != nil {
			return err
		}
	}
	return nil
}

func installHint() string {
	switch {
	case onPath("apt-get"):
		return "sudo apt-get update && sudo apt-get install -y postgresql"
	case onPath("dnf"):
		return "sudo dnf install -y postgresql-server"
	}
	return "brew install postgresql@17"
}
