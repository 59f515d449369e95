package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// keptGroups are those that a query's totals list. Only their rows are behind what it shows.
type keptGroups struct {
	fields []event.Field
	keys   map[string]bool
	// places are those of the fields among the rows' columns.
	places []int
	// notices are those of the totals.
	notices []answer.Notice
}

// keptGroups answers the totals, and has the query for their rows show the fields of the groups. It is nil if no group is left out.
func (a attempt) keptGroups(ctx context.Context, totals query.Query, rows *query.Query, session *fetch.Session) (*keptGroups, error) {
	if !totals.LeavesOutGroups() {
		return nil, nil
	}
	for _, field := range totals.GroupBy {
		if err := rows.AddShown(field); err != nil {
			return nil, err
		}
	}
	totals.View, totals.Step, totals.Limit, totals.Show, totals.EmptyText = answer.Totals, 0, totals.RowLimit, nil, ""
	result, err := a.answer(ctx, totals, session)
	switch err = cmp.Or(err, unrecorded(&result)); {
	case err != nil:
		return nil, err
	case result.IsCutByLimit(), isCut(&result):
		return nil, errors.New("there are too many groups to export the rows of all that pass: add a filter, or make having stricter")
	}
	kept := &keptGroups{fields: totals.GroupBy, keys: map[string]bool{}, notices: result.Notices}
	for _, group := range result.Groups {
		kept.keys[rollup.KeyOf(group.Labels)] = true
	}
	return kept, nil
}

// readFrom takes the rows' columns, the question that was asked, and the one that answers.
func (k *keptGroups) readFrom(columns []event.Field, asked, answering *query.Question) error {
	for i := 0; k != nil && i < len(k.fields); i++ {
		field := k.fields[i]
		if asked.StandIn != nil && answering == asked.StandIn.Question {
			field = asked.StandIn.Aliases.Of(field)
		}
		if k.places = append(k.places, slices.Index(columns, field)); k.places[i] < 0 {
			return fmt.Errorf("the rows have no %s to tell these groups by: remove having and minSamples to export them all", field)
		}
	}
	return nil
}

// hold reports whether a row is in one of the groups. Without any such limit, all are.
func (k *keptGroups) hold(cells []any) bool {
	if k == nil {
		return true
	}
	labels := make(db.Row, len(k.fields))
	for i, place := range k.places {
		if cell := cells[place]; cell != nil {
			labels[i] = fmt.Append([]byte{}, cell)
		}
	}
	return k.keys[string(rollup.AppendKey(nil, labels))]
}
