package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// timing is a dashboard's runs. The baseline of each is the floor.
type timing struct {
	passes            []string
	firsts, refreshes []pair
	memory            megabytes
	timeouts          int
	failures          failures
}

// dashboards loads each shipped one over its default range, with default settings, the state built and a cold cache.
func (b *bench) dashboards(ctx context.Context) error {
	chosen, err := shippedDashboards(b.Dashboards, b.Day)
	if err != nil {
		return err
	}
	// Traffic needs publish rows, and so has a fleet of its own.
	return b.printDashboards(ctx, slices.DeleteFunc(chosen, func(one dashboard) bool { return one.name == metered }))
}

func (b *bench) traffic(ctx context.Context) error {
	one, err := b.shippedDashboard(metered)
	if err != nil {
		return err
	}
	return b.printDashboards(ctx, []dashboard{one})
}

func (b *bench) printDashboards(ctx context.Context, chosen []dashboard) error {
	for _, one := range chosen {
		t, err := b.timeDashboard(ctx, one)
		if err != nil {
			return fmt.Errorf("%s: %w", one.name, err)
		}
		b.printHeader("Dashboard", "Passes", "Floor", "First load", "Times the floor (range)", "Timeouts", "Statements",
			"Refresh", "Times the floor (range)", "Peak memory", "Failed panels")
		b.printRow(fmt.Sprintf("%s, %.3g h", one.name, one.length.Hours()), strings.Join(t.passes, ", "), seconds(median(t.firsts, theirSeconds)),
			seconds(median(t.firsts, ourSeconds)), spread(t.firsts, timesTheirs), fmt.Sprint(t.timeouts),
			fmt.Sprint(median(t.firsts, func(p pair) float64 { return p.ours.statements })),
			seconds(median(t.refreshes, ourSeconds)), spread(t.refreshes, timesTheirs), t.memory.String(), t.failures.String())
	}
	return nil
}

// scaling sets Connections on the large fleet beside the same on the small one, if that has been measured.
func (b *bench) scaling(ctx context.Context) error {
	one, err := b.shippedDashboard("connections")
	if err != nil {
		return err
	}
	t, err := b.timeDashboard(ctx, one)
	if err != nil {
		return err
	}
	took, timeRatio, memoryRatio := median(t.firsts, ourSeconds), "", ""
	if tenth, measured := b.timings[[2]string{small, one.name}]; measured && b.name == large {
		timeRatio, memoryRatio = fmt.Sprintf("%.2f", took/median(tenth.firsts, ourSeconds)), fmt.Sprintf("%.2f", t.memory/tenth.memory)
		if anyFailed(slices.Concat(t.firsts, tenth.firsts)) {
			timeRatio, memoryRatio = noRatio, noRatio
		}
	}
	b.printHeader("Connections, devices", "Floor", "First load", "Times the small fleet's", "Peak memory", "Times the small fleet's", "Timeouts", "Failed panels")
	b.printRow(fmt.Sprint(b.fleet.Devices), seconds(median(t.firsts, theirSeconds)), seconds(took), timeRatio, t.memory.String(), memoryRatio,
		fmt.Sprint(t.timeouts), t.failures.String())
	return nil
}

// timeDashboard measures a dashboard only once on each fleet.
func (b *bench) timeDashboard(ctx context.Context, one dashboard) (timing, error) {
	key := [2]string{b.name, one.name}
	if t, measured := b.timings[key]; measured {
		return t, nil
	}
	floor, err := floorOf(one.panels, one.name == "client")
	if err != nil {
		return timing{}, err
	}
	t := timing{failures: failures{}}
	for _, pass := range floor {
		t.passes = append(t.passes, pass.name)
	}
	for range b.Runs {
		var first, refresh load
		memory, err := b.withState(ctx, nil, func(p *process) error {
			first = p.loadUntilWhole(ctx, one, b.Attempts)
			refresh = p.loadUntilWhole(ctx, one, b.Attempts)
			return ctx.Err()
		})
		if err != nil {
			return t, err
		}
		least, err := b.sql.load(ctx, floor, timegrid.Span{From: b.end - one.length.Milliseconds(), To: b.end})
		if err != nil {
			return t, err
		}
		if least.rows < float64(len(floor)) {
			return t, errors.New("the floor's statements found no rows, so it measures nothing")
		}
		t.firsts, t.refreshes = append(t.firsts, pair{first, least}), append(t.refreshes, pair{refresh, least})
		t.memory, t.timeouts = max(t.memory, memory), max(t.timeouts, first.timeouts+refresh.timeouts)
		t.failures.add(one.panels, first, refresh)
	}
	b.timings[key] = t
	return t, nil
}

// loadUntilWhole loads a dashboard over a range that ends now, again and again until no panel times out.
func (p *process) loadUntilWhole(ctx context.Context, one dashboard, attempts int) (last load) {
	began, statements, timeouts := time.Now(), 0.0, 0
	for timeouts < attempts {
		now := p.now()
		last = p.try(ctx, one.panels, timegrid.Span{From: now - one.length.Milliseconds(), To: now})
		if statements += last.statements; !slices.Contains(last.errs, errTimedOut) {
			break
		}
		timeouts++
	}
	last.took, last.statements, last.timeouts = time.Since(began), statements, timeouts
	return last
}
