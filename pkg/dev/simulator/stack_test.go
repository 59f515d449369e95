package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

const projectRoot = "../../.."

func TestTheStackIsPinnedLocalAndComplete(t *testing.T) {
	content, err := os.ReadFile(filepath.Join(projectRoot, "docker-compose.yaml"))
	require.NoError(t, err)
	var stack struct {
		Services map[string]struct {
			Image          string
			Ports, Command []string
			Volumes        []any
		}
	}
	require.NoError(t, yaml.Unmarshal(content, &stack))
	unplayed := len(casts)
	for name, service := range stack.Services {
		require.Regexp(t, `\d+\.\d+\.\d+\}?$`, service.Image, name)
		for _, port := range service.Ports {
			require.Regexp(t, `^127\.0\.0\.1:`, port, name)
		}
		for _, volume := range service.Volumes {
			// Docker would mount an empty folder in place of a missing file.
			if mount, _ := volume.(string); strings.HasPrefix(mount, "./") {
				source, _, _ := strings.Cut(mount, ":")
				_, err := os.Stat(filepath.Join(projectRoot, source))
				require.NoError(t, err, name)
			}
		}
		for _, argument := range service.Command {
			if cast, ok := strings.CutPrefix(argument, "-cast="); ok {
				require.Contains(t, casts, cast)
				unplayed--
			}
		}
	}
	require.Zero(t, unplayed)
}
