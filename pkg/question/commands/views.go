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
	if err := each(ctx, r, func(one *command) error { first.Add(*one); return nil }); err != nil {
		return err
	}
	table := &answer.Table{Columns: columns}
	for _, one := range first.First() {
		if table.Rows = append(table.Rows, answer.CellsOf(columns, one.cell)); one.devices.err != nil {
			return one.devices.err
		}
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
		return groups.AddItem(one.at, labels, one.tally(), took)
	})
	if err != nil {
		return err
	}
	groups.Finish()
	return r.Present(groups)
}
