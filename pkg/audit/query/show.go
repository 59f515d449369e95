package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// Show is a step of all rows that stand for events or clients.
var Show = Option{
	Name: "show", Title: "Show too", Kind: "fields", Default: "none", Views: []answer.View{answer.Rows, answer.Logs}, Reshapes: true,
	Meaning: "More columns, such as client.attr.fw or node. A property is the one that the client had at the time.",
}

const mostShown = 50

// Shows reports whether the rows can have a column for the field.
func (q *Question) Shows(field event.Field) bool {
	switch {
	case !field.Common() || field.FiltersOnly():
		return false
	case q.Answer == nil:
		return true
	}
	return q.Showable != nil && q.Showable(field)
}

// listed gives the names in a list. An attribute's name may hold a space, so only a comma parts them.
func listed(saved []lenient.Text) (names []string) {
	for _, typed := range saved {
		for name := range strings.SplitSeq(string(typed), ",") {
			if !isOff(name) {
				names = append(names, strings.TrimSpace(name))
			}
		}
	}
	return names
}

func (p *parser) show() error {
	names := listed(p.saved.Show)
	if len(names) > mostShown {
		return fmt.Errorf("show has %d fields, and the most is %d: remove some", len(names), mostShown)
	} else if names == nil {
		delete(p.keys.known, Show.Name)
		return nil
	}
	if err := p.refusal(Show); err != nil {
		return err
	}
	for _, name := range names {
		field, err := event.ParseField(name, p.Question.RowColumns()...)
		if err == nil {
			err = p.AddShown(field)
		}
		if err != nil {
			return fmt.Errorf("show: %w", err)
		}
	}
	return nil
}

// AddShown gives the rows a column, unless they have it.
func (q *Query) AddShown(field event.Field) error {
	question := q.Question
	switch isOwn := slices.Contains(question.RowColumns(), field); {
	case slices.Contains(q.Show, field), isOwn && (question.Answer != nil || !field.Common()):
	case field.FiltersOnly():
		return fmt.Errorf("%q is for filters only: choose one of %s", field, event.ListFields(field.Stored()))
	case !question.Shows(field):
		return fmt.Errorf("the rows of %s have no %s: choose one of %s", question.Name, field, event.ListFields(question.Fields(question.Shows)))
	default:
		q.Show = append(q.Show, field)
	}
	return nil
}

// WithShown widens a table by the fields that the query shows, of the subject that the row at each index stands for.
func (r *Run) WithShown(table *answer.Table, subject func(row int) state.Subject, own state.Own) *answer.Table {
	shown := state.Project(nil, r.Show, own)
	return table.Widen(r.Show, func(row int) db.Row { return shown.Labels(subject(row)) })
}

var namesClient = event.OneOf(event.ClientID, event.Subscriber, event.Publisher)

// ArrangeShown moves the shown columns next to the client, where they are seen without scrolling. It names the attributes
// that no row has, as a slip in a name would look the same.
func (q Query) ArrangeShown(result *answer.Result) {
	table := result.Table
	if table == nil || len(q.Show) == 0 {
		return
	}
	isShown := func(field event.Field) bool { return field != event.Time && slices.Contains(q.Show, field) }
	order := slices.DeleteFunc(slices.Clone(table.Columns), isShown)
	shown := slices.DeleteFunc(slices.Clone(q.Show), func(field event.Field) bool { return !isShown(field) || !slices.Contains(table.Columns, field) })
	table.Reorder(slices.Insert(order, max(slices.IndexFunc(order, namesClient), 0)+1, shown...))
	for _, field := range shown {
		isEmpty := len(table.Rows) > 0 && !slices.ContainsFunc(table.Rows, func(row []any) bool { return table.Cell(row, field) != nil })
		result.Notify(answer.Inform(answer.UnknownValue, "None of these rows has %s. If some should, check the attribute's name: case counts.", field).
			If(isEmpty && field.Base().Pattern() == event.Attribute))
	}
}
