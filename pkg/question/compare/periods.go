package compare

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // Not every host has the zones.

	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

const (
	week = 7 * timegrid.Day
	// weeksBack is the fewest whose median one odd week does not move.
	weeksBack = 3
	// A range of up to briefRange can be spoilt by one burst, which lasts up to so long.
	briefRange = timegrid.Hour
	burst      = 3 * timegrid.Minute
)

// changingZones have one for each of the common rules by which clocks change.
var changingZones = sync.OnceValue(func() (zones []*time.Location) {
	for _, name := range []string{"Europe/Berlin", "America/New_York", "Australia/Sydney", "Pacific/Auckland", "America/Santiago", "Asia/Jerusalem", "Africa/Cairo"} {
		if zone, err := time.LoadLocation(name); err == nil {
			zones = append(zones, zone)
		}
	}
	return zones
})

// mover moves a span back by some time.
type mover func(s timegrid.Span, by int64) timegrid.Span

// addPeriods adds the spans that the range is compared with.
func (h *history) addPeriods(ctx context.Context) error {
	compared, zone := h.Span, time.UTC
	if h.Baseline != query.Expected {
		// Time that has not been counted yet is not set against earlier time that has.
		compared.To = min(compared.To, h.countedUntil())
	}
	if h.Period%timegrid.Day == 0 {
		zone = h.Zone
	}
	h.apart = timegrid.RoundUp(max(h.Span.OnClock(zone), 1), h.Period)
	h.calendar = calendar{clocks: []clock{{}}, knowsWeek: h.KnowsCalendar, least: h.LeastPeriods()}
	if compared.Empty() {
		return nil
	}
	periods, err := h.choosePeriods(ctx, compared, zone)
	// Until the table holds a whole week there is only one earlier day of rest.
	resting, aside := restingDays(compared, h.Zone), timegrid.RoundUp(compared.Length()+burst, max(h.Step, timegrid.Minute))
	needsAsides := h.KnowsCalendar && compared.Length() <= briefRange && resting != today && !slices.ContainsFunc(periods, period.isWeekly)
	for i, move := range h.movers(compared, zone) {
		moved := clock{periods: slices.Clone(periods), nearest: math.MaxInt64}
		for j, one := range periods {
			moved.periods[j].place = h.placeOf(compared, func(s timegrid.Span) timegrid.Span { return move(s, one.back) })
			if needsAsides && (resting.holds(one.day()) || one.day() == midweek) {
				moved.periods[j].aside = h.placeOf(compared, func(s timegrid.Span) timegrid.Span { return move(s, one.back).Widened(aside, -aside) })
			}
			moved.nearest = min(moved.nearest, compared.From-move(compared, one.back).From)
		}
		if i == 0 {
			h.clocks[0] = moved
		} else if !slices.ContainsFunc(h.clocks, func(known clock) bool { return slices.Equal(known.periods, moved.periods) }) {
			h.clocks = append(h.clocks, moved)
		}
	}
	return err
}

// movers starts with the zone's calendar. The others are ways in which the fleet may keep time instead.
func (h *history) movers(compared timegrid.Span, zone *time.Location) []mover {
	all := []mover{func(s timegrid.Span, by int64) timegrid.Span { return s.Earlier(by, zone) }}
	if !h.KnowsCalendar {
		return all
	}
	// A zone whose clock has not changed lately says nothing of the fleet's.
	zones := changingZones()
	if lately := compared.Widened(max(int64(h.Periods)*h.apart, weeksBack*week), 0); lately.OnClock(zone) != lately.Length() {
		zones = []*time.Location{zone}
	}
	for _, other := range zones {
		all = append(all, func(s timegrid.Span, by int64) timegrid.Span { return s.EarlierWhole(by, other) })
	}
	return all
}

// placeOf finds or adds the span that the range is moved to.
func (h *history) placeOf(compared timegrid.Span, move func(timegrid.Span) timegrid.Span) int {
	moved := &span{Span: move(compared)}
	if h.spans[0].runs != nil {
		moved.runs = h.buckets().Moved(compared.To, move)
	}
	place := slices.IndexFunc(h.spans[1:], func(known *span) bool {
		return known.Span == moved.Span && slices.EqualFunc(known.runs, moved.runs, func(a, b timegrid.Buckets) bool { return a.Span() == b.Span() })
	})
	if place < 0 {
		place, h.spans = len(h.spans)-1, append(h.spans, moved)
	}
	return place + 1
}

// choosePeriods gives the plain periods that are recorded, and those that may show a weekend.
func (h *history) choosePeriods(ctx context.Context, compared timegrid.Span, zone *time.Location) (periods []period, _ error) {
	backs, last := []int64{}, int64(h.Periods)*h.apart
	for back := h.apart; back <= last; back += h.apart {
		backs = append(backs, back)
	}
	for back := week; h.KnowsCalendar && h.apart < week && back <= weeksBack*week; back += week {
		if !slices.Contains(backs, back) {
			backs = append(backs, back)
		}
	}
	slices.Sort(backs)
	probe, resting, hasBegun := coverage.ProbeOf(h.Run), restingDays(compared, h.Zone), false
	retention := h.Reader.Retention(probe.Events).Milliseconds()
	for _, back := range slices.Backward(backs) {
		one := period{back: back}
		if probe.Span = compared.Earlier(back, zone); retention > 0 && probe.Span.From < h.Session.Now-retention {
			continue
		}
		hasRows, err := probe.HasAnyRow(ctx)
		// A day of rest may be so quiet as to have no row.
		counts := hasRows
		if err == nil && !hasRows && h.KnowsCalendar && resting.holds(one.day()) {
			counts, err = probe.HasRowBefore(ctx, probe.Span.From)
		}
		if err == nil && counts && !hasBegun {
			hasBegun, err = recordsBy(ctx, h.Run, probe.Span.To)
		}
		if err != nil {
			return nil, err
		}
		if one.isPlain, one.isEmpty = hasRows && back <= last && back%h.apart == 0, !hasRows; counts && hasBegun {
			periods = append(periods, one)
		}
	}
	return periods, nil
}

func (h *history) rowsInWords() string {
	if h.Reader.Optional().Has(h.Reader.Events) {
		return h.Reader.Events.String() + " rows"
	}
	return "rows"
}
