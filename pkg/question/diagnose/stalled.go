package diagnose

import (
	"context"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// stall is a connection that is open at the end of the range, has left deliveries unacked, and has acked nothing since
// the last of them. The broker sends no more once its in-flight window is full, so a ratio of the range cannot show it.
type stall struct{ unacked, last, opened int64 }

// stallsSince is when a stall may have begun. The deliveries of a few named subscribers are read from when they connected.
func (r *search) stallsSince(ctx context.Context) (int64, error) {
	since := r.Span.From
	if r.HasLookback {
		return since - r.Lookback, nil
	} else if !r.namesClients() {
		return since, nil
	}
	fleet, err := r.Fleet(ctx, state.Request{Subscriptions: true})
	if err != nil {
		return 0, err
	}
	err = fleet.Each(ctx, func(client *state.History) {
		isSubscriber := slices.ContainsFunc(client.Subscriptions, func(one state.Subscription) bool { return one.GoneBy() == state.Never })
		if newest := client.Newest(); isSubscriber && newest != nil && !newest.Ended() {
			since = min(since, max(newest.Start, r.Span.To-state.LapseMemory))
		}
	})
	return since, err
}

func (r *search) namesClients() bool {
	onClient, _ := r.ConditionsOn(event.ClientID)
	_, isNamed := filter.Named(onClient)
	return isNamed
}

// findStalls reads the deliveries of a span.
func (r *search) findStalls(ctx context.Context, span timegrid.Span) (map[string]stall, error) {
	if span.Empty() {
		return nil, nil
	}
	stalls, err := r.countUnacked(ctx, span)
	if err != nil || len(stalls) == 0 {
		return nil, err
	}
	fleet, err := r.Fleet(ctx, state.Request{})
	if err != nil {
		return nil, err
	}
	var history state.History
	picker := r.picker()
	for client, one := range stalls {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		fleet.Lookup([]byte(client), &history)
		newest := history.Newest()
		if newest != nil && newest.Began() {
			one.opened = newest.Start - r.AckWindow // What is sent again so soon is no new delivery.
		}
		if stalls[client] = one; newest != nil && newest.Ended() || one.last < one.opened || !picker.picks(&history) {
			delete(stalls, client)
		}
	}
	// Nearly all of them have acked lately, which spares reading further back for those.
	recent := timegrid.Span{From: r.Span.To - timegrid.Hour, To: r.Span.To}
	for _, acks := range []timegrid.Span{recent, {From: span.From, To: recent.From}} {
		if err := r.dropAcking(ctx, stalls, acks); err != nil {
			return nil, err
		}
	}
	return stalls, r.recount(ctx, stalls, span)
}

// countUnacked gives the clients that have enough unacked deliveries in a span.
func (r *search) countUnacked(ctx context.Context, span timegrid.Span) (map[string]stall, error) {
	spec := rollup.Spec{Population: onlyUnacked(r.Question.Population(&r.Run)), GroupBy: []event.Field{event.ClientID}, Statistic: rollup.LatestTime}
	if r.namesClients() {
		spec.Longest = timegrid.Day
	}
	groups, err := rollup.Count(ctx, r.Session, spec, span)
	found := map[string]stall{}
	for group := range groups.Each() {
		if group.Total.Numerator >= fewestDeliveries {
			found[answer.Unlabel(group.Labels[0])] = stall{unacked: group.Total.Numerator, last: group.Total.Statistic}
		}
	}
	return found, err
}

// onlyUnacked counts the unacked deliveries, and gives the others no first label. A month of a healthy fleet is then a few rows.
func onlyUnacked(all rollup.Population) rollup.Population {
	only := func(rows rollup.Source) rollup.Source {
		return func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
			labels := sqlgen.Columns(len(columns))
			labels[0] = sqlgen.As(sqlgen.ValueIf(rollup.InRemainder, "c1"), "c1")
			return sqlgen.Format("SELECT at_ms, %s, %s\nFROM %s", sqlgen.List(labels...),
				rollup.Flags(rollup.InRemainder, sqlgen.False, sqlgen.False), sqlgen.Subquery(rows(window, columns), "judged"))
		}
	}
	unacked := rollup.Population{Reader: all.Reader, Margin: all.Margin, Longest: all.Longest, Rows: only(all.Rows)}
	if quick := all.Shortcut; quick != nil {
		unacked.Shortcut = &rollup.Shortcut{Quick: only(quick.Quick), Recheck: func(keys []string) rollup.Source { return only(quick.Recheck(keys)) }}
	}
	return unacked
}

// dropAcking leaves out the clients that have an ack or a disconnect in a span which follows their last unacked delivery.
func (r *search) dropAcking(ctx context.Context, stalls map[string]stall, span timegrid.Span) error {
	var clients []string
	from := span.To
	for client, one := range stalls {
		if one.last < span.To {
			clients, from = append(clients, client), min(from, one.last)
		}
	}
	span.From = max(span.From, timegrid.RoundDown(from, timegrid.Minute))
	if slices.Sort(clients); span.Empty() {
		return nil
	}
	return r.forClients(clients, func(narrowed *search) error {
		// The fleet has forgotten a visitor's disconnect by now.
		acks := r.Reader.Of(event.Acked | event.Disconnected&r.Reader.Holds())
		isOver := acks.Where(filter.IsNot(event.Class, event.Replaced))
		onClient, _ := narrowed.ConditionsOn(event.ClientID)
		rows := rollup.Selection(acks, sqlgen.And(acks.Where(onClient...), isOver), sqlgen.True)
		spec := rollup.Spec{Population: rows, GroupBy: []event.Field{event.ClientID}, Statistic: rollup.LatestTime}
		groups, err := rollup.Count(ctx, r.Session, spec, span)
		for group := range groups.Each() {
			if client := answer.Unlabel(group.Labels[0]); group.Total.Statistic > stalls[client].last {
				delete(stalls, client)
			}
		}
		return err
	})
}

// recount leaves out the deliveries of earlier connections. Those that opened in one minute share the reading.
func (r *search) recount(ctx context.Context, stalls map[string]stall, span timegrid.Span) error {
	byStart := map[int64][]string{}
	for client, one := range stalls {
		if from := timegrid.RoundDown(one.opened, timegrid.Minute); from > span.From {
			byStart[from] = append(byStart[from], client)
		}
	}
	for _, from := range slices.Sorted(maps.Keys(byStart)) {
		counted, err := r.countUnacked(ctx, timegrid.Span{From: from, To: span.To})
		if err != nil {
			return err
		}
		for _, client := range byStart[from] {
			if stalls[client] = counted[client]; counted[client].unacked == 0 {
				delete(stalls, client)
			}
		}
	}
	return nil
}
