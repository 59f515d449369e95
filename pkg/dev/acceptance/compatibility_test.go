package acceptance

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

var freeze = flag.String("freeze", "", "write answers.jsonl in this folder of testdata, which must not have one yet")

// frozenAnswer is what a saved query gave when it was released, and the other tests held to be right. A later release
// may add columns and notices, and reword its sentences.
type frozenAnswer struct {
	Query   json.RawMessage `json:"query"`
	Type    data.FrameType  `json:"type,omitempty"`
	Notices []string        `json:"notices,omitempty"`
	Frames  int             `json:"frames"`
	// Columns are those of the first frame, each with its type, its length and its first cells.
	Columns map[string]string `json:"columns,omitempty"`
}

const frozenCells = 12

var (
	prose = []string{"meaning", "evidence", "advice", "body", "labels", "id", "tags", "traceID", "spanID", "parentSpanID", "bytes", "ttl"}
	// The recording is moved in time when it is loaded.
	movedID     = regexp.MustCompile(`\A[0-9A-F]{16}([0-9A-F]{16})\z`)
	movedMillis = regexp.MustCompile(`\A1(?:\d{12}|\.\d+e\+12)\z`)
)

func unmoved(cell string) string {
	if millis, err := strconv.ParseFloat(cell, 64); err == nil && movedMillis.MatchString(cell) {
		return fmt.Sprintf("+%dms", int64(millis)-at(0))
	}
	return movedID.ReplaceAllString(cell, "…$1")
}

func frozenOf(t *testing.T, s source, saved json.RawMessage) frozenAnswer {
	asked := backend.DataQuery{RefID: "A", JSON: saved, Interval: 15 * time.Second, TimeRange: backend.TimeRange{From: recorded.From, To: recorded.To}}
	got := s.send(t, asked, nil).valid(string(saved))
	found := frozenAnswer{Query: saved, Type: got.Frames[0].Meta.Type, Frames: len(got.Frames), Columns: map[string]string{}}
	// Only GreptimeDB's tables have a TTL.
	found.Notices = slices.DeleteFunc(got.codes(), func(code string) bool { return code == "retention" })
	for _, field := range got.Frames[0].Fields {
		description := []string{field.Type().ItemTypeString(), field.Labels.String(), fmt.Sprint(field.Len())}
		if !slices.Contains(prose, field.Name) {
			for _, cell := range got.column(field.Name)[:min(field.Len(), frozenCells)] {
				description = append(description, unmoved(cell))
			}
		}
		found.Columns[field.Name] = joinLabels(description)
	}
	return found
}

// savedQueries finds the queries in a file of queries, a dashboard or a file of rules, each once. A variable is left
// blank, or given its default.
func savedQueries(t *testing.T, path string) (queries []json.RawMessage) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	var saved any
	require.NoError(t, yaml.Unmarshal(content, &saved))
	variables := strings.NewReplacer(`"$table"`, `""`, `"$by"`, `"topic.2"`, `"$clients_by"`, `"username"`, `"$trait"`, `"client.username"`, `"$every"`, `"60"`)
	var walk func(node any)
	walk = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				walk(item)
			}
		case map[string]any:
			if node["queryType"] == nil {
				for _, key := range slices.Sorted(maps.Keys(node)) {
					walk(node[key])
				}
				return
			}
			delete(node, "datasource")
			delete(node, "refId")
			encoded, err := json.Marshal(node)
			require.NoError(t, err)
			queries = append(queries, regexp.MustCompile(`\["\$[a-z]+"\]`).ReplaceAll([]byte(variables.Replace(string(encoded))), []byte("[]")))
		}
	}
	walk(saved)
	require.NotEmpty(t, queries, path)
	return queries
}

func TestWhatWasReleasedStillGivesItsAnswers(t *testing.T) {
	folders, err := filepath.Glob("testdata/format-*")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		var settings map[string]any
		content, err := os.ReadFile(filepath.Join(folder, "settings.json"))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(content, &settings))
		maps.DeleteFunc(settings, func(key string, _ any) bool { return key == "host" || key == "user" })
		s := open(t, public, settings)
		s.requireHealth(t, backend.HealthStatusOk)

		files, err := filepath.Glob(filepath.Join(folder, "saved", "*"))
		require.NoError(t, err)
		answers, asked := []frozenAnswer{}, map[string]bool{}
		for _, file := range files {
			for _, saved := range savedQueries(t, file) {
				if !asked[string(saved)] {
					answers, asked[string(saved)] = append(answers, frozenOf(t, s, saved)), true
				}
			}
		}
		path := filepath.Join(folder, "answers.jsonl")
		if *freeze == filepath.Base(folder) {
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			require.NoError(t, err)
			for _, one := range answers {
				require.NoError(t, json.NewEncoder(file).Encode(one))
			}
			require.NoError(t, file.Close())
		}

		content, err = os.ReadFile(path)
		require.NoError(t, err)
		lines := strings.Split(strings.TrimSpace(string(content)), "\n")
		require.Len(t, answers, len(lines))
		for i, got := range answers {
			var want frozenAnswer
			require.NoError(t, json.Unmarshal([]byte(lines[i]), &want))
			got = withoutNewerFindings(t, s, got)
			want.correct(t, s, got)
			require.Equal(t, []any{want.Type, want.Frames}, []any{got.Type, got.Frames}, "%s", want.Query)
			require.Subset(t, got.Notices, want.Notices, "%s", want.Query)
			require.Subset(t, got.Columns, want.Columns, "%s", want.Query)
		}
	}
}

// withoutNewerFindings asks a diagnosis again for the findings that were released, as new ones may appear.
func withoutNewerFindings(t *testing.T, s source, got frozenAnswer) frozenAnswer {
	var saved map[string]any
	require.NoError(t, json.Unmarshal(got.Query, &saved))
	if saved["queryType"] != "diagnose" {
		return got
	}
	others, _ := saved["filters"].([]any)
	saved["filters"] = append(others, where{"finding", "!=", []string{"breaking", "sessionLost", "otherLoss"}})
	narrowed, err := json.Marshal(saved)
	require.NoError(t, err)
	return frozenOf(t, s, narrowed)
}
