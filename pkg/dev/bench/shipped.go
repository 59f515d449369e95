package bench

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/dashboards"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
)

// dashboard is a shipped one, with its default range and variables.
type dashboard struct {
	name   string
	panels []panel
	length time.Duration
}

// shippedDashboards gives those whose files' names match, none with a range over the longest.
func shippedDashboards(chosen *regexp.Regexp, longest time.Duration) (all []dashboard, err error) {
	files, err := dashboards.Files()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if path.Dir(name) != "dashboards" || !chosen.MatchString(path.Base(name)) {
			continue
		}
		var saved savedDashboard
		if err := json.Unmarshal(files[name], &saved); err != nil {
			return nil, err
		}
		length := longest
		if since, isRelative := strings.CutPrefix(saved.Time.From, "now-"); isRelative {
			if length, err = time.ParseDuration(since); err != nil {
				return nil, err
			}
		}
		all = append(all, dashboard{strings.TrimSuffix(path.Base(name), ".json"), saved.panels(), min(length, longest)})
	}
	return all, nil
}

func (o Options) shippedDashboard(name string) (dashboard, error) {
	found, err := shippedDashboards(regexp.MustCompile("^"+name+`\.json$`), o.Day)
	if err != nil {
		return dashboard{}, err
	}
	return found[0], nil
}

type savedDashboard struct {
	Time   struct{ From string }
	Panels []struct {
		Title   string
		Targets []json.RawMessage
	}
	Templating struct {
		List []struct {
			Name    string
			Current struct{ Value any }
		}
	}
}

var variable = regexp.MustCompile(`\$\{?(\w+)\}?`)

// panels has each variable's default in its place. The client dashboard is of a busy device.
func (d savedDashboard) panels() (all []panel) {
	values := map[string]string{}
	for _, one := range d.Templating.List {
		values[one.Name], _ = one.Current.Value.(string)
	}
	values["client"] = fleet.Device(0)
	for _, one := range d.Panels {
		for _, target := range one.Targets {
			compact, _ := json.Marshal(target) // It has been decoded.
			query := variable.ReplaceAllStringFunc(string(compact), func(use string) string {
				if value, isVariable := values[variable.FindStringSubmatch(use)[1]]; isVariable {
					return value
				}
				return use
			})
			// A blank text box turns its filter off.
			all = append(all, panel{name: one.Title, query: strings.ReplaceAll(query, `"values":[""]`, `"values":[]`)})
		}
	}
	return all
}
