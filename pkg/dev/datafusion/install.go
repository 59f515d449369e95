package datafusion

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed requirements.txt
var requirements []byte

// install gives the interpreter of a Python environment that holds DataFusion, and makes it on first use.
func install(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "emqx-audit", fmt.Sprintf("datafusion-%.4x", sha256.Sum256(requirements)))
	python, wanted, installed := filepath.Join(folder, "bin", "python"), filepath.Join(folder, "wanted.txt"), filepath.Join(folder, "installed.txt")
	if _, err := os.Stat(installed); err == nil {
		return python, nil
	}
	fmt.Fprintln(os.Stderr, "Installing DataFusion in", folder)
	if output, err := exec.CommandContext(ctx, "python3", "-m", "venv", "--clear", folder).CombinedOutput(); err != nil {
		return "", fmt.Errorf("DataFusion needs Python 3.10 or later, with its venv module: install it and run this again (%w)\n%s", err, output)
	}
	if err := os.WriteFile(wanted, requirements, 0o600); err != nil {
		return "", err
	}
	if output, err := exec.CommandContext(ctx, python, "-m", "pip", "install", "--only-binary", ":all:", "-r", wanted).CombinedOutput(); err != nil {
		return "", fmt.Errorf("pip could not install DataFusion: %w\n%s", err, output)
	}
	return python, os.Rename(wanted, installed)
}
