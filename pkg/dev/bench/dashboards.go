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
		if path.Dir(name) != "dashboards" || !b.Dashboards.MatchString(path.Base(name)) {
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
		// A shorter day makes the long dashboards shorter too, as no more than that is loaded.
		if err := b.dashboard(ctx, strings.TrimSuffix(path.Base(name), ".json"), saved.panels(), min(length, b.Day)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

const mostTimeouts = 15

// dashboard prints the medians of its first load, its floor and its refresh.
func (b *bench) dashboard(ctx context.Context, name string, panels []panel, length time.Duration) error {
	floor, err := floorOf(panels, name == "client")
	if err != nil {
		return err
	}
	firsts, refreshes := make([]pair, b.Runs), make([]pair, b.Runs)
	var memory string
	timeouts := 0
	for i := range b.Runs {
		memory, err = b.inFreshProcess(ctx, nil, func(p *process) (err error) {
			var timedOut int
			if firsts[i].ours, timedOut, err = p.loadUntilWhole(ctx, panels, length); err == nil {
				refreshes[i].ours, _, err = p.loadUntilWhole(ctx, panels, length)
			}
			timeouts = max(timeouts, timedOut)
			return err
		})
		if err != nil {
			return err
		}
		if firsts[i].theirs, err = b.sql.load(ctx, floor, slice.Span{From: b.end - length.Milliseconds(), To: b.end}); err != nil {
			return err
		}
		if firsts[i].theirs.rows < float64(len(floor)) {
			return errors.New("the floor's statements found no rows, so it measures nothing")
		}
	}
	var passes []string
	for _, one := range floor {
		passes = append(passes, one.name)
	}
	b.printHeader("Dashboard", "Passes", "Floor", "First load", "Times the floor (range)", "Timeouts", "Statements", "Refresh", "Peak memory")
	b.printRow(fmt.Sprintf("%s, %.3g h", name, length.Hours()), strings.Join(passes, ", "), seconds(median(firsts, theirSeconds)), seconds(median(firsts, ourSeconds)),
		spread(firsts, func(p pair) float64 { return ourSeconds(p) / theirSeconds(p) }), fmt.Sprint(timeouts),
		fmt.Sprint(median(firsts, func(p pair) float64 { return p.ours.statements })), seconds(median(refreshes, ourSeconds)), memory)
	return nil
}

// loadUntilWhole loads the panels over a range that ends now, again and again until none times out.
func (p *process) loadUntilWhole(ctx context.Context, panels []panel, length time.Duration) (whole load, timeouts int, err error) {
	for began := time.Now(); ; timeouts++ {
		now := p.now()
		if whole, err = p.load(ctx, panels, slice.Span{From: now - length.Milliseconds(), To: now}); !errors.Is(err, errTimedOut) || timeouts == mostTimeouts {
			whole.took = time.Since(began)
			return whole, timeouts, err
		}
	}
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
