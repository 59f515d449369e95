package bench

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// stormViewers is how many people open Connections during the storm.
const stormViewers = 8

// crowd is what some viewers of a dashboard met.
type crowd struct {
	slowestFirst time.Duration
	timeouts     int
	failures     failures
}

// behind gives the panels of a viewer whose range ends so many seconds earlier.
func behind(panels []panel, seconds int) []panel {
	panels = slices.Clone(panels)
	for i := range panels {
		panels[i].earlier = int64(seconds) * timegrid.Second
	}
	return panels
}

// watch has viewers, whose ranges are a second apart, load a dashboard together. Each then refreshes it with no pause
// for as long as again says so, given the number of loads that it has made.
func (b *bench) watch(ctx context.Context, p *process, shown dashboard, again func(loads int) bool) crowd {
	var viewers sync.WaitGroup
	loads := make([][]load, stormViewers)
	for i := range loads {
		own := shown
		own.panels = behind(shown.panels, i)
		viewers.Go(func() {
			for len(loads[i]) == 0 || again(len(loads[i])) && ctx.Err() == nil {
				loads[i] = append(loads[i], p.loadUntilWhole(ctx, own, b.Attempts))
			}
		})
	}
	viewers.Wait()
	met := crowd{failures: failures{}}
	for _, own := range loads {
		met.slowestFirst, met.timeouts = max(met.slowestFirst, own[0].took), max(met.timeouts, own[0].timeouts)
		met.failures.add(shown.panels, own...)
	}
	return met
}

func (t *printer) reportCrowd(work string, met crowd, memory megabytes) {
	t.printHeader("Viewers", "Slowest first load", "Timeouts", "Peak memory", "Failed panels")
	t.printRow(fmt.Sprintf("%d of Connections, %s", stormViewers, work), seconds(met.slowestFirst.Seconds()), fmt.Sprint(met.timeouts), memory.String(), met.failures.String())
}

// memory prints a row for each run, as a peak has no median.
func (b *bench) memory(ctx context.Context) error {
	shown, err := b.shippedDashboard("connections")
	if err != nil {
		return err
	}
	for range b.Runs {
		var met crowd
		memory, err := b.withState(ctx, nil, func(p *process) error {
			met = b.watch(ctx, p, shown, func(loads int) bool { return loads < 2 })
			return ctx.Err()
		})
		if err != nil {
			return err
		}
		b.reportCrowd("one load and one refresh", met, memory)
	}
	return nil
}

// staggered compares the database's time for many viewers of the ten panels, whose ranges are a second apart, with
// that for one. Each side has a process of its own.
func (b *bench) staggered(ctx context.Context) error {
	firsts, refreshes := make([]pair, b.Runs), make([]pair, b.Runs)
	for i := range b.Runs {
		var err error
		if firsts[i].theirs, refreshes[i].theirs, err = b.loadStaggered(ctx, 1); err != nil {
			return err
		}
		if firsts[i].ours, refreshes[i].ours, err = b.loadStaggered(ctx, viewerCount); err != nil {
			return err
		}
	}
	b.printHeader("Database time", "One viewer", fmt.Sprintf("%d viewers", viewerCount), "Times one's (range)", "Statements")
	for i, runs := range [][]pair{firsts, refreshes} {
		b.printRow("Overview of "+b.hours(0.25)+[]string{", first load", ", refreshed"}[i],
			seconds(median(runs, func(p pair) float64 { return p.theirs.busy })), seconds(median(runs, func(p pair) float64 { return p.ours.busy })),
			spread(runs, func(p pair) float64 { return p.ours.busy / p.theirs.busy }),
			fmt.Sprintf("%.0f, %.0f", median(runs, func(p pair) float64 { return p.theirs.statements }), median(runs, func(p pair) float64 { return p.ours.statements })))
	}
	return nil
}

// loadStaggered checks that the last of several viewers got the answers of its own range.
func (b *bench) loadStaggered(ctx context.Context, viewers int) (first, refresh load, err error) {
	var panels []panel
	for i := range viewers {
		panels = append(panels, behind(overview, i)...)
	}
	_, err = b.inFreshProcess(ctx, patient, func(p *process) (err error) {
		var span timegrid.Span
		if first, _, span, err = b.refreshed(ctx, p, panels, 0.25); err != nil {
			return err
		}
		if refresh, err = p.load(ctx, panels, span); err != nil || viewers == 1 {
			return err
		}
		last := len(panels) - len(overview)
		_, err = b.against(ctx, overview, panels[last].rangeOf(span), load{answers: refresh.answers[last:]})
		return err
	})
	return first, refresh, err
}
