package gaps

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/engine/topk"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

var columns = slices.Concat([]event.Field{event.Time, event.End, event.ClientID, event.Missed}, ofDisconnect, []event.Field{event.Meaning})

func (f *finder) list(ctx context.Context) error {
	newestFirst := func(b, a *gap) int { return cmp.Or(cmp.Compare(a.At, b.At), bytes.Compare(a.Client, b.Client)) }
	first := topk.New(f.Limit+1, query.Ranked(f.Run, (*gap).cell, newestFirst))
	var unconnected state.Unconnected
	err := f.each(ctx, func(one *gap) {
		if one.properties != nil && len(f.OnProperties) == 0 {
			unconnected.Add(one.properties)
		}
		if !one.isKept() || !f.Behind.Holds(rollup.Tally{Numerator: f.dueInRange(one)}) {
			return
		}
		if kept := first.Add(*one); kept != nil {
			kept.shown = make(db.Row, len(f.Show))
			for i, field := range f.Show {
				kept.shown[i] = bytes.Clone(f.labelOf(one, field))
			}
			kept.keep()
		}
	}, func() bool { return f.SortBy == "" && first.Count() > f.Limit })
	shown := first.First()
	if err == nil && !picksByDisconnect(f.Run) {
		err = f.findDisconnects(ctx, shown)
	}
	if err != nil {
		return err
	}
	f.Notify(unconnected.Notices("gaps")...)
	f.ShowRows(answer.TableOf(columns, shown, (*gap).cell).Widen(f.Show, func(i int) db.Row { return shown[i].shown }))
	return nil
}

func (f *finder) findDisconnects(ctx context.Context, gaps []gap) error {
	if len(gaps) == 0 || !hasReasons(f.Run) {
		return nil
	}
	byClient, span := map[string][]*gap{}, timegrid.Span{From: f.Span.From, To: f.Past().To}
	for i := range gaps {
		byClient[string(gaps[i].Client)], span.From = append(byClient[string(gaps[i].Client)], &gaps[i]), min(span.From, gaps[i].At)
	}
	fleet, err := f.State().Open(ctx, state.Request{Span: span, Clients: []filter.Condition{filter.Is(event.ClientID, slices.Sorted(maps.Keys(byClient))...)}})
	if err != nil {
		return err
	}
	for client, own := range byClient {
		if ctx.Err() != nil {
			break
		}
		var history state.History
		fleet.Lookup([]byte(client), &history)
		for _, one := range own {
			one.findDisconnect(&history)
			one.keep()
		}
	}
	return ctx.Err()
}

// keep makes the gap's cells outlast the row and the history that it was made from.
func (g *gap) keep() {
	if g.Client, g.Labels, g.properties = slices.Clone(g.Client), nil, nil; g.left != nil {
		g.left = new(*g.left)
	}
}
