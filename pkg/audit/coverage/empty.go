package coverage

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// emptyStep is how much time one statement searches for empty stretches.
const emptyStep = 6 * timegrid.Hour

// EmptyStretches lists, oldest first, the times of a minute or more in the range in which the table has no row at all.
// A shorter range is listed if it is empty as a whole.
func (p Probe) EmptyStretches(ctx context.Context) ([]timegrid.Span, error) {
	empty, until := []timegrid.Span{}, p.Span.To
	note := func(from int64) {
		if stretch := (timegrid.Span{From: from, To: until}); stretch.Length() >= timegrid.Minute || stretch == p.Span && !stretch.Empty() {
			empty = append(empty, stretch)
		}
	}
	for rest := p.Span; !rest.Empty(); {
		window := timegrid.Span{From: rest.To - emptyStep, To: rest.To}.Within(rest)
		minutes, err := fetch.BusyMinutes(ctx, p.Session.Send, window, p.timesIn)
		if err != nil {
			return nil, err
		}
		for _, busy := range slices.Backward(minutes) {
			note(busy.To)
			until = busy.From
		}
		if rest.To = window.From; minutes != nil || rest.Empty() {
			continue
		}
		if rest.To, err = p.endOfRows(ctx, rest); err != nil {
			return nil, err
		}
	}
	note(p.Span.From)
	slices.Reverse(empty)
	return empty, nil
}

// endOfRows is just after a span's newest row, or its start if it has none.
func (p Probe) endOfRows(ctx context.Context, span timegrid.Span) (end int64, _ error) {
	end = span.From
	for _, table := range p.reach() {
		newest, err := fetch.NewestTime(ctx, p.Session.Search, table, span, sqlgen.True)
		if err != nil {
			return 0, err
		} else if newest != nil {
			end = max(end, *newest+1)
		}
	}
	return end, nil
}

// timesIn selects the time of every row in a span.
func (p Probe) timesIn(span timegrid.Span) sqlgen.Expr {
	return sqlgen.Join(sqlgen.Each(p.reach(), func(table mapper.Table) sqlgen.Expr {
		return sqlgen.Format("SELECT %s AS at_ms FROM %s WHERE %s", table.Millis(), table.From(), table.During(span))
	}), "\nUNION ALL\n")
}
