package dashboards_test

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// figure is a number on the screen, with the cells of its row.
type figure struct {
	cells  map[string]string
	number float64
}

// figuresOf gives each row's first number, or for traits the clients that were affected.
func figuresOf(frames data.Frames) (figures []figure) {
	for row := 0; row < frames[0].Rows() && !isEmpty(frames); row++ {
		one, isFound := figure{cells: map[string]string{}}, false
		for _, field := range frames[0].Fields {
			value, known := field.ConcreteAt(row)
			if one.cells[field.Name] = fmt.Sprint(value); known && field.Type().Numeric() && (!isFound || field.Name == "affected") {
				one.number, _ = field.FloatAt(row)
				isFound = true
			}
		}
		if isFound {
			figures = append(figures, one)
		}
	}
	return figures
}

// click gives the dashboard that a link opens, and its viewer.
func (v viewer) click(t *testing.T, boards map[string]board, from board, link string, cells map[string]string, column string) (board, viewer) {
	values, opened := v.valuesOn(from), v
	opened.typed, opened.adHoc = map[string]string{}, nil
	filled := os.Expand(link, func(name string) string {
		switch name, _, _ = strings.Cut(name, ":"); {
		case name == "filters":
			opened.adHoc = v.adHoc
			return ""
		case strings.HasPrefix(name, "__value."):
			return url.QueryEscape(cells[column])
		case strings.HasPrefix(name, "__data.fields."):
			return url.QueryEscape(cells[strings.TrimPrefix(name, "__data.fields.")])
		}
		return url.QueryEscape(values[name])
	})
	for key, value := range follow(t, boards, filled) {
		opened.typed[strings.TrimPrefix(key, "var-")] = value[0]
	}
	path, _, _ := strings.Cut(strings.TrimPrefix(link, "/d/"), "?")
	return boards[path], opened
}

// shows reports whether a panel has the figure: as the same question and measure, and under no other name.
func (v viewer) shows(t *testing.T, b board, asked map[string]any, want figure) bool {
	for _, p := range b.Panels {
		for _, target := range p.Targets {
			isAlike := target["measure"] == asked["measure"] && target["baseline"] == asked["baseline"] || asked["view"] == "traits" && target["baseline"] == nil
			if target["view"] != "totals" || target["queryType"] != asked["queryType"] || !isAlike {
				continue
			}
			got := figuresOf(v.see(t, b, target))
			groups, _ := target["groupBy"].([]any)
			if asked["view"] == "traits" && target["measure"] == "unanswered" && groups != nil {
				got, groups = []figure{{number: float64(len(got))}}, nil // A row for each device.
			}
			if slices.ContainsFunc(got, func(one figure) bool {
				return one.number == want.number && !slices.ContainsFunc(groups, func(group any) bool {
					label, isNamed := want.cells[group.(string)]
					return isNamed && label != one.cells[group.(string)]
				})
			}) {
				return true
			}
		}
	}
	return false
}

func TestEveryLinkOnANumberOpensThatNumber(t *testing.T) {
	t.Parallel()
	boards, links, followed := shipped(t), map[string]bool{}, map[string]bool{}
	onRecording := viewer{source: open(t, public.Settings(nil)), table: recorded.Recommended}
	lastHours := timegrid.Span{From: week(t).span.To - 3*timegrid.Hour, To: week(t).span.To}
	onWeek := viewer{source: open(t, week(t).Settings(nil)), table: fleet.DailyTable.Table, during: &lastHours}
	narrowed, filtered := onRecording, onRecording
	narrowed.typed = map[string]string{"topic": "factory/+/q1", "address": "127.0.0.0/8", "window": "5"}
	filtered.adHoc = []map[string]any{{"field": "clientid", "op": "!~", "values": []string{".*full.*"}}, {"field": "qos", "op": "!=", "values": []string{"2"}}}

	eachQuery(t, func(b board, p panel, target map[string]any) {
		if target["view"] != "totals" && target["view"] != "traits" {
			return
		}
		// A score among peers, or a count of the day before, opens the count that it was compared from.
		if target = maps.Clone(target); target["against"] != nil || target["only"] != nil {
			target["against"], target["baseline"], target["only"] = nil, nil, nil
		}
		for column, link := range p.links(t) {
			name := b.Title + ": " + p.Title + ": " + column
			links[name] = true
			for _, v := range []viewer{onRecording, narrowed, filtered, onWeek} {
				figures := slices.DeleteFunc(figuresOf(v.see(t, b, target)), func(one figure) bool {
					return one.cells[column] == "(none)" || one.cells[column] == "" && column != "number"
				})
				for _, one := range figures[:min(len(figures), 2)] {
					opened, there := v.click(t, boards, b, link, one.cells, column)
					assert.True(t, there.shows(t, opened, target, one), "%s shows %v, and opens %s with %v", name, one.cells, opened.Title, there.typed)
					// A count of 0 would match by chance. A score may be 0 at any time of day.
					followed[name] = followed[name] || one.number != 0 || target["baseline"] != nil
				}
			}
		}
	})
	maps.DeleteFunc(links, func(name string, _ bool) bool { return followed[name] })
	// These share their link with In common: Broken connections, and no cohort has their trouble.
	require.Subset(t, []string{
		"EMQX Audit: Incident: In common: Losses: value", "EMQX Audit: Incident: In common: Denials: value", "EMQX Audit: Incident: In common: Refused logins: value",
	}, slices.Collect(maps.Keys(links)))
}
