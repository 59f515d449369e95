package dashboards_test

import (
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

type board struct {
	UID, Title string
	Templating struct{ List []variable }
	Links      []struct {
		URL                   string
		KeepTime, IncludeVars bool
	}
	Panels []panel
	text   string
}

type variable struct {
	Name, Type, Query string
	Datasource        map[string]string
	Current           struct{ Value string }
}

type panel struct {
	ID                       int
	Type, Title, Description string
	Datasource               map[string]string
	GridPos                  struct{ X, Y, W, H int }
	Targets                  []map[string]any
	Transformations          []any
	FieldConfig              struct {
		Defaults  struct{ Unit, NoValue string }
		Overrides []struct {
			Matcher struct {
				ID      string
				Options any
			}
			Properties []struct {
				ID    string
				Value json.RawMessage
			}
		}
	}
}

// links gives the URL on each field or type of field.
func (p panel) links(t *testing.T) map[string]string {
	urls := map[string]string{}
	for _, override := range p.FieldConfig.Overrides {
		for _, property := range override.Properties {
			if property.ID == "links" && property.Value != nil {
				var links []struct{ URL string }
				require.NoError(t, json.Unmarshal(property.Value, &links))
				require.Len(t, links, 1, "a second link would cost a click")
				urls[override.Matcher.Options.(string)] = links[0].URL
			}
		}
	}
	return urls
}

func (b board) variableNames() (names []string) {
	for _, v := range b.Templating.List {
		names = append(names, v.Name)
	}
	return names
}

// shipped gives the dashboards that plugin.json lists, by uid.
func shipped(t *testing.T) map[string]board {
	var manifest struct {
		ID       string
		Includes []struct{ Type, Name, Path string }
	}
	require.NoError(t, json.Unmarshal(projectFile(t, "plugin.json"), &manifest))
	require.Equal(t, plugin.ID, manifest.ID)
	boards := map[string]board{}
	for _, included := range manifest.Includes {
		b := board{text: string(projectFile(t, included.Path))}
		require.NoError(t, json.Unmarshal([]byte(b.text), &b))
		require.Equal(t, []string{"dashboard", b.Title}, []string{included.Type, included.Name})
		boards[b.UID] = b
	}
	return boards
}

func TestSavedLinksKeepWorking(t *testing.T) {
	own := map[string][]string{}
	for uid, b := range shipped(t) {
		list := b.Templating.List
		require.Equal(t, variable{Name: "datasource", Type: "datasource", Query: plugin.ID}, list[0])
		require.Equal(t, variable{Name: "table", Type: "textbox"}, list[1])
		require.Equal(t, variable{Name: "filters", Type: "adhoc", Datasource: throughVariable}, list[len(list)-1])
		own[uid] = b.variableNames()[2 : len(list)-1]
	}
	require.Equal(t, map[string][]string{
		"emqx-audit-overview": {"show"}, "emqx-audit-incident": {"trait", "value"}, "emqx-audit-client": {"client", "every", "topic", "address", "show"}, "emqx-audit-connections": {"address", "show"},
		"emqx-audit-delivery": {"topic", "show"}, "emqx-audit-trace": {"message", "publisher", "topic", "client", "show"},
		"emqx-audit-access": {"address", "topic", "show"}, "emqx-audit-service": {"topic", "by", "clients_by", "uptime_target", "show"},
		"emqx-audit-commands": {"request", "reply", "window", "target", "trait", "value", "show"}, "emqx-audit-traffic": {"topic", "by", "clients_by"},
	}, own)
}

func TestThePanelsThatAlertsLinkToKeepTheirIds(t *testing.T) {
	boards := shipped(t)
	for uid, panels := range map[string]map[int]string{
		"overview": {20: "What the audit records"}, "access": {13: "Refused logins by user"}, "connections": {5: "Disconnects", 10: "Connected but silent"},
		"client":   {9: "Findings", 10: "Sessions", 12: "Missed reports", 13: "Messages that may not have arrived"},
		"incident": {6: "Losses", 7: "Denials", 8: "Refused logins", 9: "Broken connections", 18: "Gone quiet"},
	} {
		titles := map[int]string{}
		for _, p := range boards["emqx-audit-"+uid].Panels {
			titles[p.ID] = p.Title
		}
		require.Subset(t, titles, panels, uid)
	}
}

var throughVariable = map[string]string{"type": plugin.ID, "uid": "${datasource}"}

func TestEachPanelExplainsItselfAndHasItsOwnPlace(t *testing.T) {
	for _, b := range shipped(t) {
		taken, bottom := map[[2]int]bool{}, 0
		ids := map[int]bool{}
		for _, p := range b.Panels {
			require.False(t, ids[p.ID], "%s has another panel's id", p.Title)
			if ids[p.ID] = true; p.Type != "text" {
				require.NotEmpty(t, p.Description, p.Title)
				require.Equal(t, throughVariable, p.Datasource, p.Title)
				require.NotEmpty(t, p.FieldConfig.Defaults.Unit, p.Title)
				// Grafana shows it after an error too, so it must not say that nothing happened.
				require.Contains(t, []string{"No answer", "Not recorded, or the query failed", "No rows to show"}, p.FieldConfig.Defaults.NoValue, p.Title)
			}
			require.Empty(t, p.Transformations, "%s could lose the notices of an empty answer", p.Title)
			require.LessOrEqual(t, p.GridPos.X+p.GridPos.W, 24, p.Title)
			bottom = max(bottom, p.GridPos.Y+p.GridPos.H)
			for cell := range p.GridPos.W * p.GridPos.H {
				at := [2]int{p.GridPos.X + cell%p.GridPos.W, p.GridPos.Y + cell/p.GridPos.W}
				require.False(t, taken[at], "%s overlaps another panel", p.Title)
				taken[at] = true
			}
		}
		require.Equal(t, 24*bottom, len(taken), "%s has a hole", b.Title) //nolint:testifylint // Len would print the grid.
	}
}

var variableUse = regexp.MustCompile(`\$\{?([a-z]\w*)`)

// follow checks that a link's dashboard and variables exist, and gives its parameters.
func follow(t *testing.T, boards map[string]board, link string) url.Values {
	parsed, err := url.Parse(link)
	require.NoError(t, err)
	uid := strings.TrimPrefix(parsed.Path, "/d/")
	require.Contains(t, slices.Collect(maps.Keys(boards)), uid, link)
	for key := range parsed.Query() {
		if name, ok := strings.CutPrefix(key, "var-"); ok {
			require.Contains(t, boards[uid].variableNames(), name, link)
		}
	}
	return parsed.Query()
}

func TestEveryLinkNamesADashboardAndVariablesThatExist(t *testing.T) {
	boards := shipped(t)
	for _, b := range boards {
		for _, use := range variableUse.FindAllStringSubmatch(b.text, -1) {
			require.Contains(t, b.variableNames(), use[1], b.Title)
		}
		require.Len(t, b.Links, len(boards)-1)
		for _, link := range b.Links {
			follow(t, boards, link.URL)
			require.True(t, link.KeepTime && link.IncludeVars, link.URL)
		}
		for _, p := range b.Panels {
			for _, link := range p.links(t) {
				parameters := follow(t, boards, link)
				require.Subset(t, slices.Collect(maps.Keys(parameters)), []string{"${__url_time_range}", "var-datasource", "var-table"})
				for key, values := range parameters {
					if strings.HasPrefix(key, "var-") {
						require.Regexp(t, `^\$\{[\w.]+:percentencode\}$`, values[0], "a device's text must stay one value")
					}
				}
			}
		}
	}
}
