// Package generated lists the project's generated files, and writes them.
package generated

import (
	"maps"
	"os"
	"path/filepath"

	"github.com/mqttaudit/emqx-audit/pkg/dev/dashboards"
	"github.com/mqttaudit/emqx-audit/pkg/dev/manual"
)

// Files gives the content of each, by its path from the project's root.
func Files() (map[string][]byte, error) {
	files, err := dashboards.Files()
	if err == nil {
		maps.Copy(files, manual.Files())
	}
	return files, err
}

// Write regenerates the files under the project's root.
func Write(root string) error {
	files, err := Files()
	if err != nil {
		return err
	}
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
