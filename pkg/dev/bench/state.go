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

// buildAttempts is not BENCH_ATTEMPTS, since nothing can be measured until the state is built.
const buildAttempts = 10

func hourTo(end int64) timegrid.Span { return timegrid.Span{From: end - timegrid.Hour, To: end} }

// buildState asks who is online until the plugin answers, as a question that times out gets further on the next try.
func (p *process) buildState(ctx context.Context) (load, error) {
	built := p.loadUntilWhole(ctx, dashboard{panels: []panel{onlineBy("")}, length: time.Hour}, buildAttempts)
	if err := built.errs[0]; err != nil {
		return built, fmt.Errorf("building the state: %w", err)
	}
	return built, nil
}

// withState is inFreshProcess for work that starts with the state built, and nothing else cached.
func (b *bench) withState(ctx context.Context, settings map[string]any, work func(*process) error) (megabytes, error) {
	return b.inFreshProcess(ctx, settings, func(p *process) error {
		if _, err := p.buildState(ctx); err != nil {
			return err
		}
		if err := b.database.awaitIdle(ctx); err != nil {
			return err
		}
		return work(p)
	})
}

// build sets the first question about state beside one read of the rows that it needs.
func (b *bench) build(ctx context.Context) error {
	t, err := b.timeBuild(ctx)
	if err != nil {
		return err
	}
	b.reportRead("Building the state", t)
	return b.checkOnline("", t.firsts[0].ours)
}

// history sets the same on 30 days beside 3 days, if those have been measured.
func (b *bench) history(ctx context.Context) error {
	t, err := b.timeBuild(ctx)
	if err != nil {
		return err
	}
	took, timeRatio, memoryRatio := median(t.firsts, ourSeconds), "", ""
	if tenth, measured := b.timings[[2]string{days3, buildTiming}]; measured && b.name == days30 {
		timeRatio, memoryRatio = fmt.Sprintf("%.2f", took/median(tenth.firsts, ourSeconds)), fmt.Sprintf("%.2f", t.memory/tenth.memory)
	}
	b.printHeader("Days of history", "First online question", "Times 3 days'", "Peak memory", "Times 3 days'")
	b.printRow(fmt.Sprint(companionDays[b.name]), seconds(took), timeRatio, t.memory.String(), memoryRatio)
	return b.checkOnline("", t.firsts[0].ours)
}

// buildTiming stands for a dashboard's name among the timings.
const buildTiming = "building the state"

func (b *bench) timeBuild(ctx context.Context) (t timing, err error) {
	key := [2]string{b.name, buildTiming}
	if t, measured := b.timings[key]; measured {
		return t, nil
	}
	t, err = b.timeAgainstRead(ctx, slices.Concat(b.connectionRows(), activityRows(hourTo(b.end))), b.inFreshProcess,
		func(p *process) (load, error) { return p.buildState(ctx) })
	if err == nil {
		b.timings[key] = t
	}
	return t, err
}

// service loads the service report's uptime panels over all of the companion table: with the state built, and with none.
func (b *bench) service(ctx context.Context) error {
	report, err := b.shippedDashboard("service")
	if err != nil {
		return err
	}
	report.length = time.Duration(companionDays[b.name]) * 24 * time.Hour
	report.panels = slices.DeleteFunc(report.panels, func(one panel) bool {
		return !strings.Contains(one.query, `"measure":"uptime"`) || strings.Contains(one.query, "monthsBack")
	})
	for _, start := range []struct {
		name string
		in   starter
	}{{"state built", b.withState}, {"fresh start", b.inFreshProcess}} {
		t, err := b.timeAgainstRead(ctx, b.connectionRows(), start.in, func(p *process) (load, error) {
			got := p.loadUntilWhole(ctx, report, b.Attempts)
			if len(got.answers) == 0 || errors.Join(got.errs...) == nil && slices.ContainsFunc(got.answers, func(n numbers) bool { return len(n) == 0 }) {
				return got, errors.New("an uptime panel is empty or missing, so it measures nothing")
			}
			return got, ctx.Err()
		})
		if err != nil {
			return err
		}
		for _, run := range t.firsts {
			t.failures.add(report.panels, run.ours)
		}
		b.reportRead(fmt.Sprintf("%d uptime panels, %d days, %s", len(report.panels), companionDays[b.name], start.name), t)
	}
	return nil
}
