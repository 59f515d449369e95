package release

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type manifest struct {
	ID, Executable string
	Info           struct {
		Version, Updated string
		Logos            struct{ Small, Large string }
		Screenshots      []struct{ Path string }
	}
	Includes []struct{ Path string }
}

// Package zips the built plugin in dist as <id>-<version>.zip in folder, writes its checksum beside it in sha256sum's
// format, and returns its path. The same files give the same bytes.
func Package(dist, folder string) (string, error) {
	files := os.DirFS(dist)
	plugin, built, err := inspect(files)
	if err != nil {
		return "", fmt.Errorf(`%s is not a complete plugin (%w): run "go tool mage package", which builds it first`, dist, err)
	}
	archive, err := plugin.zip(files, built)
	if err != nil {
		return "", err
	}
	name := plugin.ID + "-" + plugin.Info.Version + ".zip"
	target := filepath.Join(folder, name)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	if err := os.WriteFile(target, archive, 0o644); err != nil {
		return "", err
	}
	return target, os.WriteFile(target+".sha256", fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(archive), name), 0o644)
}

// inspect reads plugin.json, and checks that all which it names, or Grafana and its catalog need, is there.
func inspect(files fs.FS) (plugin manifest, built time.Time, err error) {
	content, err := fs.ReadFile(files, "plugin.json")
	if err != nil {
		return plugin, built, err
	}
	if err := json.Unmarshal(content, &plugin); err != nil {
		return plugin, built, fmt.Errorf("plugin.json: %w", err)
	}
	if built, err = time.Parse(time.DateOnly, plugin.Info.Updated); err != nil || strings.Contains(plugin.Info.Version, "%") {
		return plugin, built, fmt.Errorf("plugin.json has the version %q and the date %q", plugin.Info.Version, plugin.Info.Updated)
	}
	needed := []string{
		"module.js", "module.js.map", "go_plugin_build_manifest", "LICENSE", "README.md", plugin.Executable + "_linux_amd64", plugin.Info.Logos.Small, plugin.Info.Logos.Large,
	}
	for _, included := range slices.Concat(plugin.Includes, plugin.Info.Screenshots) {
		needed = append(needed, included.Path)
	}
	for _, name := range needed {
		if _, err := fs.Stat(files, name); err != nil {
			return plugin, built, err
		}
	}
	return plugin, built, nil
}

func (m manifest) zip(files fs.FS, built time.Time) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		// Modes are not copied: Grafana runs as another user, and a build on Windows has none.
		header := &zip.FileHeader{Name: path.Join(m.ID, name), Method: zip.Deflate, Modified: built}
		if header.SetMode(0o644); strings.HasPrefix(name, m.Executable+"_") {
			header.SetMode(0o755)
		}
		member, err := archive.CreateHeader(header)
		if err == nil {
			_, err = member.Write(content)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	err = archive.Close()
	return packed.Bytes(), err
}
