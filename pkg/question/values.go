package question

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Values lists the values of a field.
var Values = &query.Question{
	Name: "values", Title: "Field values", Events: event.All,
	Meaning: "The different values that a field has in the time range, for variables and pickers.",
	Offer: query.Offer{
		Views:       []answer.View{answer.Rows},
		Options:     []query.Option{query.Field, query.Limit, query.Order, query.SortBy},
		Columns:     valueColumns,
		OldestFirst: true,
	},
	Requirements: query.Requirements{CountsUnconnected: true},
	Method:       query.Method{Answer: listValues},
}

var valueColumns = []event.Field{event.ValueText, event.Value}

func listValues(ctx context.Context, r *query.Run) error {
	sortKey, compare := sqlgen.Bytewise("c1"), strings.Compare
	if r.Field.Definition().Type == event.Number {
		sortKey, compare = "c1", func(a, b string) int { return cmp.Compare(db.Row{[]byte(a)}.Int(0), db.Row{[]byte(b)}.Int(0)) }
	}
	if rising := compare; !r.Ascending {
		sortKey, compare = sortKey+" DESC", func(a, b string) int { return rising(b, a) }
	}
	var found []string
	keepFirst := func() (enough bool) {
		slices.SortFunc(found, compare)
		found = slices.Compact(found)
		found = found[:min(len(found), r.Limit+1)]
		return false
	}
	var err error
	if len(r.Properties()) > 0 {
		found, err = joinedValues(ctx, r)
		keepFirst()
	} else {
		err = fetch.InHalves(ctx, r.Session.Send, r.Span, func(span timegrid.Span) sqlgen.Expr {
			found := r.Reader.Select(mapper.Fixed(span), r.Where(), sqlgen.As(r.Reader.Value(r.Field), "c1")) + "\nGROUP BY 1"
			return sqlgen.Format("SELECT c1 FROM %s\nWHERE c1 IS NOT NULL\nORDER BY %s\nLIMIT %s", sqlgen.Subquery(found, "found"), sortKey, sqlgen.Int(r.Limit+1))
		}, func(row db.Row) { found = append(found, string(row[0])) }, keepFirst)
	}
	r.Notify(answer.Cut("Only the first %d values are listed.", r.Limit).If(len(found) > r.Limit))
	table := &answer.Table{Columns: valueColumns}
	for _, one := range found[:min(len(found), r.Limit)] {
		table.Rows = append(table.Rows, []any{one, one})
	}
	r.Result.SetTable(table, false)
	return err
}

// joinedValues gives them all, in no order.
func joinedValues(ctx context.Context, r *query.Run) (values []string, _ error) {
	spec := rollup.Spec{Population: r.Joined(rollup.Selection(r.Reader, r.Where(), sqlgen.True)), GroupBy: []event.Field{r.Field}}
	groups, err := rollup.Count(ctx, r.Session, spec, r.Span)
	for group := range groups.Each() {
		if group.Labels[0] != answer.NoValue {
			values = append(values, answer.Unlabel(group.Labels[0]))
		}
	}
	r.NotifyOfUnknown(groups, rollup.Numerator)
	return values, err
}
