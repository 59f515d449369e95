package commands

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/topk"
)

func list(ctx context.Context, r *query.Run) error {
	first := topk.New(r.Limit+1, query.Ranked(r, (*command).cell, func(b, a *command) int { return a.compare(b.message) }))
	if err := each(ctx, r, func(one *command) error {
		if !one.isListed() {
			return nil
		} else if kept := first.Add(*one); kept != nil {
			kept.properties = one.properties.Clone()
		}
		return nil
	}); err != nil {
		return err
	}
	shown := first.First()
	table := answer.TableOf(columns, shown, (*command).cell).Widen(r.Show, func(i int) (cells db.Row) {
		for _, field := range r.Show {
			cells = append(cells, shown[i].label(field))
		}
		return cells
	})
	// A cell may have been the first to need the fleet.
	if len(shown) > 0 && shown[0].devices.err != nil {
		return shown[0].devices.err
	}
	r.ShowRows(table)
	return nil
}

func tally(ctx context.Context, r *query.Run) error {
	groups, labels := r.NewGroups(), make(db.Row, len(r.GroupBy))
	err := each(ctx, r, func(one *command) error {
		for i, field := range r.GroupBy {
			labels[i] = one.label(field)
		}
		var took int64
		if one.reply != nil {
			took = one.reply.at - one.at
		}
		return groups.AddItem(one.at, labels, one.tally(r.Measure), took)
	})
	if err != nil {
		return err
	}
	groups.Finish()
	return r.Present(groups)
}
