package query

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

func (p *parser) filters() error {
	question := p.Question
	// takeOwn gives the others.
	takeOwn := func(conditions []filter.Condition) []filter.Condition {
		own, others := filter.Split(question.Aliases.Apply(conditions), question.Owns)
		p.OnResult = append(p.OnResult, own...)
		return others
	}
	conditions, problems := filter.Parse(p.saved.Filters, question.Events, question.Own...)
	for _, condition := range conditions {
		for _, field := range condition.Fields() {
			if !question.FiltersBy(field) {
				choices := event.ListFields(question.Fields(question.FiltersBy))
				problems = errors.Join(problems, lenient.At(condition.Key, fmt.Errorf("%s cannot filter by %s: choose one of %s", question.Name, field, choices)))
			}
		}
	}
	p.AddConditions(takeOwn(conditions)...)
	for _, f := range p.saved.Filters {
		p.Ignored = append(p.Ignored, answer.Warn(answer.FilterIgnored, "%s", f.Warning).If(f.Warning != ""))
	}

	// A dashboard's ad hoc filters reach every panel, whatever it asks.
	for i, f := range p.saved.AdhocFilters {
		if field, err := event.ParseField(string(f.Field), question.Own...); len(f.Values) > 0 && (err != nil || !question.FiltersBy(field)) {
			p.Ignored = append(p.Ignored, answer.Warn(answer.FilterIgnored, "The ad hoc filter on %s is not applied: the %s question has no such field.", f.Field, question.Name))
			p.saved.AdhocFilters[i] = filter.Filter{} // The others keep their numbers.
		}
	}
	conditions, err := filter.ParseAdHoc(p.saved.AdhocFilters, question.Events, question.Own...)
	p.AdHoc = takeOwn(conditions)
	return errors.Join(problems, err)
}

// comparedFields checks each sameAs. It follows the parsing of the options.
func (p *parser) comparedFields() (problems error) {
	question := p.Question
	for _, condition := range slices.Concat(p.Conditions, p.OnProperties, p.OnResult, p.AdHoc) {
		for _, field := range condition.Fields() {
			why := ""
			if question.Owns(field) {
				why = "it works that field out by itself"
			} else if question.CannotCompare != nil {
				why = question.CannotCompare(p.Query, field)
			}
			if condition.Others != nil && why != "" {
				problems = errors.Join(problems, lenient.At(condition.Key, fmt.Errorf("%s cannot compare %s with %s, as %s: ask events instead", question.Name, field, filter.SameAs, why)))
				break
			}
		}
	}
	return problems
}

// KeyOf names the first part of the query that reads one of its Fields, for lenient.At.
func (q Query) KeyOf(field event.Field) string {
	for _, condition := range slices.Concat(q.Conditions, q.OnProperties, q.AdHoc) {
		if slices.Contains(condition.Fields(), field) {
			return condition.Key
		}
	}
	if slices.Contains(q.Show, field) {
		return Show.Name
	}
	if slices.Contains(q.GroupBy, field) {
		return "groupBy"
	}
	return Field.Name
}
