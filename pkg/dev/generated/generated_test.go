package generated

import (
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheGeneratedFilesAreFresh(t *testing.T) {
	fresh, project := t.TempDir(), os.DirFS("../../..")
	require.NoError(t, Write(fresh))
	for _, pattern := range []string{"dashboards/*.json", "provisioning/alerting/*", "docs/reference/*"} {
		want, _ := fs.Glob(os.DirFS(fresh), pattern)
		require.NotEmpty(t, want)
		if have, _ := fs.Glob(project, pattern); pattern != "docs/reference/*" {
			require.Equal(t, want, have)
		}
		for _, name := range want {
			content, err := fs.ReadFile(os.DirFS(fresh), name)
			require.NoError(t, err)
			if saved, _ := fs.ReadFile(project, name); !slices.Equal(content, saved) {
				t.Errorf(`%s is stale: run "go tool mage generate"`, name)
			}
		}
	}
}
