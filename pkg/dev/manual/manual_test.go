package manual

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

var (
	project = os.DirFS("../../..")
	link    = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	heading = regexp.MustCompile(`(?m)^#+ \[?([^\]\n]+)`)
	notInID = regexp.MustCompile(`[^\w -]`)
	example = regexp.MustCompile("(?s)```json\n(.*?)```")
)

func pages(t *testing.T) map[string]string {
	texts := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/reference/*.md"} {
		names, _ := fs.Glob(project, pattern)
		require.NotEmpty(t, names, pattern)
		for _, name := range names {
			content, err := fs.ReadFile(project, name)
			require.NoError(t, err)
			texts[name] = string(content)
		}
	}
	return texts
}

func TestEveryLinkLeadsToAFileAndAHeading(t *testing.T) {
	all, linked := pages(t), map[string]bool{}
	for name, text := range all {
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			target := name
			if found[1] != "" {
				target = path.Join(path.Dir(name), found[1])
			}
			_, err := fs.Stat(project, target)
			require.NoError(t, err, name)
			linked[target] = linked[target] || name == "README.md" || strings.HasSuffix(target, ".png")
			assert.True(t, found[2] == "" || slices.ContainsFunc(heading.FindAllStringSubmatch(all[target], -1), func(title []string) bool {
				return strings.ReplaceAll(notInID.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == found[2]
			}), "%s: %s", name, found[0])
		}
	}
	pictures, _ := fs.Glob(project, "docs/img/*")
	for _, name := range slices.AppendSeq(pictures, maps.Keys(all)) {
		assert.True(t, linked[name] || name == "README.md", "nothing leads to %s", name)
	}
}

func TestEachPageAboutAProblemHasAPicture(t *testing.T) {
	all := pages(t)
	_, problems, _ := strings.Cut(all["README.md"], "| Solve a problem")
	problems, _, _ = strings.Cut(problems, "| Reference")
	require.NotEmpty(t, problems)
	for _, found := range link.FindAllStringSubmatch(problems, -1) {
		assert.Contains(t, all[found[1]], "](img/", found[1])
	}
}

func TestEveryExampleIsAQueryWithNoSpareKey(t *testing.T) {
	asked := 0
	for name, text := range pages(t) {
		for _, found := range example.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(found[1], "rawSql") {
				q, err := query.Parse(query.Request{JSON: []byte(found[1]), To: time.Now(), RowLimit: 1000}, audit.Questions)
				require.NoError(t, err, name)
				require.Empty(t, q.Unused.Text, name)
				asked++
			}
		}
	}
	require.Positive(t, asked)
}

func TestTheReferenceNamesAllThatTheCatalogOffers(t *testing.T) {
	catalog, all := plugin.NewCatalog(), pages(t)
	require.NotEmpty(t, catalog.Notices)
	for _, question := range catalog.Questions {
		assert.Contains(t, all["docs/reference/questions.md"], question.Meaning)
		for _, measure := range question.Measures {
			assert.Contains(t, all["docs/reference/questions.md"], "`"+measure.Name+"`: "+measure.Meaning)
		}
		for _, option := range question.Options {
			assert.Contains(t, all["docs/reference/questions.md"], "`"+option.Name+"`: "+option.Meaning)
		}
	}
	for _, macro := range catalog.Macros {
		assert.Contains(t, all["docs/reference/raw-sql.md"], "`"+macro.Name)
	}
}
