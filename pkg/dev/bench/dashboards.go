package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/dashboards"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
)

type savedDashboard struct {
	Time       struct{ From string }
	Panels     []struct{ Targets []json.RawMessage }
	Templating struct {
		List []struct {
			Name    string
			Current struct{ Value any }
		}
	}
}

// dashboards loads each shipped one over its default range, with default settings and a cold cache.
func (b *bench) dashboards(ctx context.Context) error {
	files, err := dashboards.Files()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if path.Ext(name) != ".json" {
			continue
		}
		var saved savedDashboard
		if err := json.Unmarshal(files[name], &saved); err != nil {
			return err
		}
		length, err := time.ParseDuration(strings.TrimPrefix(saved.Time.From, "now-"))
		if err != nil {
			return err
		}
		if err := b.dashboard(ctx, fmt.Sprintf("Dashboard %s, %.3g h", path.Base(name), length.Hours()), saved.panels(), length); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

const mostTimeouts = 15

// dashboard loads the panels until none times out, and then refreshes them.
func (b *bench) dashboard(ctx context.Context, name string, panels []panel, length time.Duration) error {
	var first, refresh load
	timeouts := 0
	memory, err := b.inFreshProcess(ctx, nil, func(p *process) (err error) {
		loadNow := func() (load, error) {
			now := p.now()
			return p.load(ctx, panels, slice.Span{From: now - length.Milliseconds(), To: now})
		}
		began := time.Now()
		for first, err = loadNow(); errors.Is(err, errTimedOut) && timeouts < mostTimeouts; timeouts++ {
			first, err = loadNow()
		}
		if first.took = time.Since(began); err == nil {
			refresh, err = loadNow()
		}
		return err
	})
	if err == nil {
		b.reportAlone(fmt.Sprintf("%s, first load, with %d timeouts", name, timeouts), first, memory)
		b.reportAlone(name+", refreshed", refresh, memory)
	}
	return err
}

var variable = regexp.MustCompile(`"\$\{?(\w+)\}?"`)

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
				return fmt.Sprintf("%q", values[variable.FindStringSubmatch(use)[1]])
			})
			// A blank text box turns its filter off.
			all = append(all, panel{name: query, query: strings.ReplaceAll(query, `"values":[""]`, `"values":[]`)})
		}
	}
	return all
}
