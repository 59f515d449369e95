package query

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// Beside is a step of all grouped totals. Its choices are the measures of every question, which Parse is given.
var Beside = Option{
	Name: "beside", Title: "More numbers", Kind: "measures", Default: "none", Views: []answer.View{answer.Totals}, With: "groupBy", Reshapes: true,
	Meaning: "More columns for the same groups and filters: other measures, also of other questions, such as publishes.bytes, " +
		"or the query's own number at an earlier time. An alert takes one number only.",
}

// earlier are the choices that repeat the query for another time, with the seconds that it lies back.
var earlier = map[string]int{"weekBefore": 7 * 86_400, "dayBefore": 86_400}

// groupsEvents reports whether other questions can have the groups of this one.
func (q *Question) groupsEvents() bool { return len(q.Fields(q.GroupsBy)) > 0 && !q.AnyTable }

// BesideChoices lists the further numbers that a question's totals can have.
func BesideChoices(own *Question, questions []*Question) (choices []Choice) {
	if own.takesBaseline() {
		for _, name := range slices.Sorted(maps.Keys(earlier)) {
			choices = append(choices, Choice{name, fmt.Sprintf("The query's own number for the same range, one %s earlier.", strings.TrimSuffix(name, "Before"))})
		}
	}
	for _, other := range questions {
		// Another question would lack the options that it must be given.
		if other == own || len(other.Sample()) == 1 && other.groupsEvents() {
			for _, measure := range other.Measures {
				choices = append(choices, Choice{other.Name + "." + measure.Name, measure.Meaning})
			}
		}
	}
	return choices
}

// Column is a further number of each group.
type Column struct {
	Name string
	Query
}

const mostBeside = 12

// beside follows the parsing of everything else.
func (p *parser) beside(questions []*Question) error {
	names := listed(p.saved.Beside)
	switch {
	case names == nil:
		delete(p.keys.known, Beside.Name)
		return nil
	case len(names) > mostBeside:
		return fmt.Errorf("beside has %d numbers, and the most is %d: remove some", len(names), mostBeside)
	case p.refusal(Beside) != nil:
		return p.refusal(Beside)
	case len(p.GroupBy) == 0:
		return errors.New("beside gives each group more numbers, and the query has none: group by a field such as client.username")
	case p.ForAlert:
		return errors.New("an alert takes one number from a query: remove beside, and add a query for each further number")
	}
	choices := Option{Choices: BesideChoices(p.Question, questions)}.ChoiceNames()
	for _, typed := range names {
		if slices.ContainsFunc(p.Question.Measures, func(m rollup.Measure) bool { return strings.EqualFold(m.Name, typed) }) {
			typed = p.Question.Name + "." + typed
		}
		name, err := lenient.ChooseName("number for beside", lenient.Text(typed), choices...)
		if err != nil {
			return err
		} else if slices.ContainsFunc(p.Columns, func(known Column) bool { return known.Name == name }) {
			continue
		}
		column, err := p.column(name, questions)
		if err != nil {
			return fmt.Errorf("%s cannot stand beside this query: %s", name, err.Error()) // Its problems are not those of the query's own keys.
		}
		p.IsOneOfSeveral, column.IsOneOfSeveral = true, true
		p.Columns = append(p.Columns, Column{name, column})
	}
	return nil
}

// column is the same query for another number. What ranks or picks the groups is left to the query itself.
func (p *parser) column(name string, questions []*Question) (Query, error) {
	changes := map[string]any{Limit.Name: p.RowLimit}
	if seconds, isEarlier := earlier[name]; isEarlier {
		changes[Baseline.Name], changes[periods.Name], changes[period.Name] = Expected, 1, seconds
	} else {
		changes["queryType"], changes["measure"], _ = strings.Cut(name, ".")
	}
	dropped := []Option{Beside, Having, Show, Order, Only, MinSamples, EmptyText, Baseline, against, periods, period}
	if p.Turnover != "" {
		dropped = append(dropped, Lookback)
	}
	request, err := p.request.with(changes, dropped...)
	if err != nil {
		return Query{}, err
	}
	q, err := Parse(request, questions)
	q.Unused = answer.Notice{}
	return q, err
}
