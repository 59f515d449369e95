package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/listing"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// mostRanked is how many rows are worked out in order to be ranked, for a question that does not rank them by itself.
const mostRanked = 100_000

// ErrTooManyToRank refuses to pass the first of some rows off as the first of all.
var ErrTooManyToRank = fmt.Errorf("this question ranks at most %d rows in another order: add a filter or shorten the time range, or remove Sort by and Order", mostRanked)

// RowColumns are those that the question's rows can have.
func (q *Question) RowColumns() []event.Field {
	if q.Answer == nil {
		return listing.ColumnsOn(q.Events)
	}
	return q.Columns
}

// withRanking completes a question's options with SortBy, Order and Limit.
func (q *Question) withRanking(options []Option) []Option {
	if !slices.Contains(q.Views, answer.Rows) {
		return options
	}
	ranked := []answer.View{answer.Rows}
	if len(q.Fields(q.GroupsBy)) > 0 {
		ranked = append(ranked, answer.Totals)
	}
	for _, step := range []Option{Limit, Order} {
		if !q.has(step) {
			options = append(options, step.In(ranked...))
		}
	}
	sortBy := SortBy
	sortBy.Default = cmp.Or(string(q.SortedBy), sortBy.Default)
	for _, column := range q.RowColumns() {
		sortBy.Choices = append(sortBy.Choices, Choice{string(column), column.Definition().Meaning})
	}
	options = slices.DeleteFunc(options, SortBy.is)
	return slices.Insert(options, slices.IndexFunc(options, Order.is), sortBy)
}

func (p *parser) order() (sortErr error) {
	ascends := p.Question.OldestFirst && !p.View.Aggregates()
	if typed := lenient.Text(cmp.Or(p.saved.SortBy.Trimmed(), string(p.Question.SortedBy))); typed != "" && p.uses(SortBy.Name) {
		p.SortBy, sortErr = lenient.ChooseName(SortBy.Name, typed, slices.Concat(p.Question.RowColumns(), p.Show)...)
		ascends = p.SortBy != "" && p.SortBy.Definition().Type == event.Text
	}
	order, orderErr := lenient.ChooseName(Order.Name, p.saved.Order, Order.ChoiceNames()...)
	if p.Ascending = ascends; p.saved.Order.Trimmed() != "" && p.uses(Order.Name) {
		p.Ascending = order == "asc"
	}
	return errors.Join(lenient.At(SortBy.Name, sortErr), lenient.At(Order.Name, orderErr))
}

// Sort ranks the rows by a column. It is the zero value if the query names none.
func (q Query) Sort() listing.Sort {
	return listing.Sort{Field: q.SortBy, Ascending: q.Ascending && q.SortBy != ""}
}

// Ranked puts the query's Sort before the order that a question's rows have without one.
func Ranked[T any](r *Run, cell func(*T, event.Field) any, usual func(a, b *T) int) func(a, b *T) int {
	sort := r.Sort()
	if sort.Field == "" {
		return usual
	}
	return func(a, b *T) int {
		if order := sort.Compare(cell(a, sort.Field), cell(b, sort.Field)); order != 0 {
			return order
		}
		return usual(a, b)
	}
}

// ShowRows answers with the first Limit rows by the query's Sort, or else the newest. It takes one more if there are more.
func (r *Run) ShowRows(table *answer.Table) {
	table.Rows = listing.Keep(r.Result, table.Rows, r.Sort(), r.Limit)
	r.Result.SetTable(table, r.Ascending && r.SortBy == "")
}

// isRankedHere reports whether the query asks its rows for a step that the question does not take by itself.
func (r *Run) isRankedHere() bool {
	switch {
	case r.View != answer.Rows:
		return false
	case r.Question.Answer == nil:
		return r.SortBy.IsProperty()
	case r.SortBy != "":
		return !r.Question.has(SortBy) || !slices.Contains(r.Question.Columns, r.SortBy)
	}
	return !r.Question.has(Limit) || !r.Question.has(Order) && r.Ascending != r.Question.OldestFirst
}

// rankRows has the question work out all its rows, and then ranks and cuts them.
func (r *Run) rankRows(ctx context.Context) error {
	whole := *r
	whole.Limit, whole.SortBy, whole.Ascending, whole.NeedsAll = max(r.Limit, mostRanked), "", r.Question.OldestFirst && r.Question.Answer != nil, true
	if err := whole.answerUnranked(ctx); err != nil || r.Result.Table == nil {
		return err
	}
	table, sort := r.Result.Table, r.Sort()
	switch column := slices.Index(table.Columns, sort.Field); {
	case table.IsCutBySize, r.Result.IsCutByLimit():
		return ErrTooManyToRank
	case column >= 0:
		slices.SortStableFunc(table.Rows, func(a, b []any) int { return sort.Compare(a[column], b[column]) })
	case sort.Field != "":
		return sort.Missing(table.Columns)
	case r.Ascending != whole.Ascending:
		slices.Reverse(table.Rows)
	}
	table.Rows = answer.KeepFirst(r.Result, table.Rows, r.Limit, "first", "rows")
	return nil
}
