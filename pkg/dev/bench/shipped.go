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
	"github.com/mqttaudit/emqx-audit/pkg/plugin/owntable"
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
		var saved owntable.Dashboard
		if err := json.Unmarshal(files[name], &saved); err != nil {
			return nil, err
		}
		length := longest
		if since, isRelative := strings.CutPrefix(saved.Time.From, "now-"); isRelative {
			if length, err = time.ParseDuration(since); err != nil {
				return nil, err
			}
		}
		all = append(all, dashboard{strings.TrimSuffix(path.Base(name), ".json"), panelsOf(saved), min(length, longest)})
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

// panelsOf has one for each query. The client dashboard is of a busy device.
func panelsOf(saved owntable.Dashboard) (all []panel) {
	for _, use := range saved.Uses(map[string]string{"client": fleet.Device(0)}) {
		for _, query := range use.Queries {
			all = append(all, panel{name: use.Title, query: query})
		}
	}
	return all
}
