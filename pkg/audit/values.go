package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

var values = Question{
	Name: "values", Title: "Field values", Events: event.All,
	Meaning:     "The different values that a field has in the time range, for variables and pickers.",
	Views:       []View{Rows},
	Options:     []Option{fieldOption, limitOption, orderOption},
	oldestFirst: true,
	answer:      (*run).listValues,
}

var fieldOption = Option{
	Name: "field", Title: "Field", Kind: FieldOption, Default: string(event.ClientID), Views: []View{Rows},
	Meaning: "The field whose values are listed.",
}

func (r *run) listValues(ctx context.Context) error {
	reader := r.reader
	value := reader.Value(r.field)
	sortKey, compare := sqlgen.Bytewise("c1"), strings.Compare
	if r.field.Definition().Type == event.Number {
		sortKey, compare = "c1", func(a, b string) int { return cmp.Compare(tables.Row{[]byte(a)}.Int(0), tables.Row{[]byte(b)}.Int(0)) }
	}
	var found []string
	err := inHalves(r.span, func(span slice.Span) (bool, error) {
		statement := sqlgen.Format("SELECT c1 FROM (\nSELECT DISTINCT %s AS c1\nFROM %s\nWHERE %s\n) found\nWHERE c1 IS NOT NULL\nORDER BY %s\nLIMIT %s",
			value, reader.From(), sqlgen.And(reader.During(span), reader.Where(r.conditions...)), sortKey, sqlgen.Int(r.limit+1))
		err := r.send(ctx, statement, func(row tables.Row) { found = append(found, string(row[0])) })
		slices.SortFunc(found, compare)
		found = slices.Compact(found)
		found = found[:min(len(found), r.limit+1)]
		return false, err
	})
	if err != nil {
		return err
	}
	table := &Table{Columns: []event.Field{event.ValueText, event.Value}}
	for _, one := range found {
		table.Rows = append(table.Rows, []any{one, one})
	}
	if len(table.Rows) > r.limit {
		table.Rows = table.Rows[:r.limit]
		r.notify(warn(Truncated, "Only the first %d values are listed. Add a filter, or raise the limit.", r.limit))
	}
	if !r.ascending {
		slices.Reverse(table.Rows)
	}
	r.result.Table, r.matched = table, len(table.Rows) > 0
	return nil
}
