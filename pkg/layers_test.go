package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// layers may import those after them. The first is main itself.
var layers = []string{".", "plugin", "audit", "question", "engine", "schema", "db"}

// upward lists, by layer or by package, all that is imported from a layer above.
var upward = map[string][]string{
	// The types that the layers pass along.
	"question": {"audit/answer", "audit/coverage", "audit/query"},
	"engine":   {"audit/answer"},
	// Raw SQL makes its own frames, since its columns are no fields.
	"question/rawsql": {"plugin/frames"},
	// A statement is written for a span of time.
	"schema/mapper": {"engine/timegrid"},
}

func layerOf(pkg string) string {
	layer, _, _ := strings.Cut(pkg, "/")
	return layer
}

// shippedImports gives the packages under pkg that each shipped one imports, whatever a file's build tags.
func shippedImports(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "dev" || entry.Name() == "testdata":
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		own := imports[path.Dir(name)]
		for _, spec := range file.Imports {
			if imported, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/mqttaudit/emqx-audit/pkg/"); isOurs {
				own = append(own, imported)
			}
		}
		imports[path.Dir(name)] = own
		return nil
	}))
	return imports
}

func TestImportsRunDownTheLayers(t *testing.T) {
	used := map[string]map[string]bool{}
	for importer := range upward {
		used[importer] = map[string]bool{}
	}
	for pkg, imports := range shippedImports(t) {
		layer := layerOf(pkg)
		require.Contains(t, layers, layer, "%s is in no layer", pkg)
		for _, imported := range imports {
			switch {
			case layerOf(imported) == "dev":
				t.Errorf("%s imports %s, which is not shipped", pkg, imported)
			case slices.Index(layers, layerOf(imported)) >= slices.Index(layers, layer):
			case slices.Contains(upward[layer], imported):
				used[layer][imported] = true
			case slices.Contains(upward[pkg], imported):
				used[pkg][imported] = true
			default:
				t.Errorf("%s imports %s, from a layer above it", pkg, imported)
			}
		}
	}
	for importer, allowed := range upward {
		require.ElementsMatch(t, allowed, slices.Collect(maps.Keys(used[importer])), "%s has an exception that it does not need", importer)
	}
}
