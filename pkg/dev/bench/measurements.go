package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

type measurement struct {
	name    string
	fleets  []string
	measure func(*bench, context.Context) error
}

var measurements = []measurement{
	{"fleet", fleetNames, (*bench).describe},
	{"tenth", []string{article}, func(b *bench, ctx context.Context) error { return b.overview(ctx, 0.1) }},
	{"quarter", []string{article}, func(b *bench, ctx context.Context) error { return b.overview(ctx, 0.25) }},
	{"day", []string{article}, func(b *bench, ctx context.Context) error { return b.overview(ctx, 1) }},
	{"viewers", []string{article}, (*bench).viewers},
	{"staggered", []string{article}, (*bench).staggered},
	{"counting", []string{article}, (*bench).counting},
	{"timeline", []string{article}, func(b *bench, ctx context.Context) error { return b.alone(ctx, timeline, 1, nil) }},
	{"message", []string{article}, (*bench).message},
	{"baselines", []string{article}, (*bench).baselines},
	{"export", []string{article}, (*bench).exports},
	{"commands", []string{commanded}, (*bench).commands},
	{"shapes", []string{metered}, (*bench).shapes},
	{"traffic", []string{metered}, (*bench).traffic},
	{"list", []string{article, commanded}, (*bench).list},
	{"checking", []string{article, days30}, (*bench).checking},
	{"comparisons", []string{large}, (*bench).comparisons},
	{"build", []string{article, small, large}, (*bench).build},
	{"online", []string{large}, (*bench).online},
	{"history", []string{days3, days30}, (*bench).history},
	{"service", []string{days30}, (*bench).service},
	{"dashboards", []string{article, large}, (*bench).dashboards},
	{"scaling", []string{small, large}, (*bench).scaling},
	{"alerts", []string{large}, (*bench).alerts},
	{"memory", []string{large}, (*bench).memory},
	{"answers", []string{large}, (*bench).answers},
}

const (
	refreshAfter = 30 * timegrid.Second
	viewerCount  = 20
)

// patient lets a measurement end in a figure rather than a timeout. The dashboards are loaded without it.
var (
	patient  = map[string]any{"timeoutSeconds": 600}
	uncached = map[string]any{"timeoutSeconds": 600, "cacheMegabytes": 0}
)

func (b *bench) hours(share float64) string { return fmt.Sprintf("%.3g h", b.Day.Hours()*share) }

// refreshed loads the panels, waits until 30 seconds after that range's end, and gives the range of that moment.
func (b *bench) refreshed(ctx context.Context, p *process, panels []panel, share float64) (first load, before, after timegrid.Span, err error) {
	before = b.last(share, p.now())
	if first, err = p.load(ctx, panels, before); err != nil {
		return first, before, after, err
	}
	select {
	case <-time.After(time.Duration(before.To+refreshAfter-p.now()) * time.Millisecond):
	case <-ctx.Done():
	}
	return first, before, b.last(share, p.now()), ctx.Err()
}

func (b *bench) against(ctx context.Context, panels []panel, span timegrid.Span, ours load) (pair, error) {
	theirs, err := b.sql.load(ctx, panels, span)
	if err != nil {
		return pair{}, err
	}
	return pair{ours, theirs}, agree(panels, ours, theirs)
}

// inFreshProcess gives the process's peak memory, and leaves the database idle.
func (b *bench) inFreshProcess(ctx context.Context, settings map[string]any, work func(*process) error) (megabytes, error) {
	p, err := b.start(ctx, settings)
	if p == nil {
		return 0, err
	}
	if err == nil {
		err = work(p)
	}
	memory := p.peakMemory()
	if p.Stop(); err != nil {
		return 0, err
	}
	return memory, b.database.awaitIdle(ctx)
}

func (b *bench) overview(ctx context.Context, share float64) (err error) {
	var firsts, refreshes []pair
	var memory megabytes
	for range b.Runs {
		memory, err = b.inFreshProcess(ctx, patient, func(p *process) error {
			first, before, after, err := b.refreshed(ctx, p, overview, share)
			if err != nil {
				return err
			}
			refresh, err := p.load(ctx, overview, after)
			if err != nil {
				return err
			}
			cold, err := b.against(ctx, overview, before, first)
			if err != nil {
				return err
			}
			warm, err := b.against(ctx, overview, after, refresh)
			firsts, refreshes = append(firsts, cold), append(refreshes, warm)
			return err
		})
		if err != nil {
			return err
		}
	}
	b.report("Overview of "+b.hours(share)+", first load", firsts, memory)
	b.report("Overview of "+b.hours(share)+", refreshed", refreshes, memory)
	return nil
}

func (b *bench) viewers(ctx context.Context) error {
	var together, alone load
	memory, err := b.inFreshProcess(ctx, patient, func(p *process) error {
		_, _, span, err := b.refreshed(ctx, p, overview, 0.25)
		if err != nil {
			return err
		}
		if together, err = p.load(ctx, slices.Repeat(overview, viewerCount), span); err != nil {
			return err
		}
		if alone, err = p.load(ctx, overview, span); err != nil {
			return err
		}
		return agree(slices.Repeat(overview, viewerCount), together, load{answers: slices.Repeat(alone.answers, viewerCount)})
	})
	if err == nil {
		b.reportAlone("One viewer refreshing "+b.hours(0.25), alone, memory)
		b.reportAlone(fmt.Sprintf("%d viewers refreshing together", viewerCount), together, memory)
	}
	return err
}

func (b *bench) counting(ctx context.Context) error {
	for _, one := range counting {
		if err := b.alone(ctx, one, 0.25, nil); err != nil {
			return err
		}
	}
	return nil
}

// alone times one panel with the cache off, after a run of each side that is not counted. narrow, unless it is nil,
// turns the baseline's answer into the one that the plugin should give.
func (b *bench) alone(ctx context.Context, one panel, share float64, narrow func(numbers) numbers) error {
	var runs []pair
	panels, span := []panel{one}, b.last(share, b.end)
	memory, err := b.inFreshProcess(ctx, uncached, func(p *process) error {
		for range 1 + b.Runs {
			ours, err := p.load(ctx, panels, span)
			if err != nil {
				return err
			}
			theirs, err := b.sql.load(ctx, panels, span)
			if err != nil {
				return err
			}
			if narrow != nil {
				theirs.answers[0] = narrow(theirs.answers[0])
			}
			if err := agree(panels, ours, theirs); err != nil {
				return err
			}
			runs = append(runs, pair{ours, theirs})
		}
		return nil
	})
	if err == nil {
		b.report(fmt.Sprintf("Cache off: %s, %s", one.name, b.hours(share)), runs[1:], memory)
	}
	return err
}

// ackedAt is the id of a message that was published in the second of a time, and acknowledged.
func ackedAt(millis int64) (id string) {
	second := timegrid.RoundDown(millis, timegrid.Second)
	fleet.Article.Each(timegrid.Span{From: second, To: second + timegrid.Second}, func(e fleet.Event) {
		if e.Kind == event.Acked {
			id = e.ID
		}
	})
	return id
}

func (b *bench) message(ctx context.Context) error {
	// A trace has one row for a delivery and its ack, at the time of the first.
	return b.alone(ctx, message(ackedAt(b.last(0.5, b.end).From)), 1, func(rows numbers) numbers {
		first := ""
		for at := range rows {
			if first == "" || at < first {
				first = at
			}
		}
		return numbers{first: 1}
	})
}
