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
		compared := slices.DeleteFunc(slices.Clone(own), func(c filter.Condition) bool { return c.Others == nil })
		p.OnResult = append(p.OnResult, slices.DeleteFunc(own, func(c filter.Condition) bool { return c.Others != nil })...)
		return append(others, compared...) // comparedFields turns those down.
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
	ignore := func(field string) {
		p.Ignored = append(p.Ignored, answer.Warn(answer.FilterIgnored, "The ad hoc filter on %s is not applied: the %s question has no such field.", field, question.Name))
	}
	for i, f := range p.saved.AdhocFilters {
		if field, err := event.ParseField(string(f.Field), question.Own...); len(f.Values) > 0 && (err != nil || !question.FiltersBy(field)) {
			ignore(string(f.Field))
			p.saved.AdhocFilters[i] = filter.Filter{} // The others keep their numbers.
		}
	}
	conditions, err := filter.ParseAdHoc(p.saved.AdhocFilters, question.Events, question.Own...)
	p.AdHoc = takeOwn(slices.DeleteFunc(conditions, func(c filter.Condition) bool {
		i := slices.IndexFunc(c.Others, func(field event.Field) bool { return !question.FiltersBy(field) })
		if i >= 0 {
			ignore(string(c.Others[i]))
		}
		return i >= 0
	}))
	return errors.Join(problems, err)
}

// comparedFields checks each sameAs. It follows the parsing of the options.
func (p *parser) comparedFields() (problems error) {
	for _, condition := range slices.Concat(p.Conditions, p.OnProperties) {
		if why := p.whyNotCompared(condition); why != "" {
			problems = errors.Join(problems, lenient.At(condition.Key, fmt.Errorf("%s: ask events instead", why)))
		}
	}
	p.AdHoc = slices.DeleteFunc(p.AdHoc, func(condition filter.Condition) bool {
		why := p.whyNotCompared(condition)
		if why != "" {
			p.Ignored = append(p.Ignored, answer.Warn(answer.FilterIgnored, "The ad hoc filter on %s is not applied: %s.", condition.Field, why))
		}
		return why != ""
	})
	return problems
}

// whyNotCompared is blank unless the condition is a sameAs that the question cannot apply.
func (p *parser) whyNotCompared(condition filter.Condition) string {
	question := p.Question
	for _, field := range condition.Fields() {
		why := ""
		if question.Owns(field) {
			why = "it works that field out by itself"
		} else if question.CannotCompare != nil {
			why = question.CannotCompare(p.Query, field)
		}
		if condition.Others != nil && why != "" {
			return fmt.Sprintf("%s cannot compare %s with %s, as %s", question.Name, field, filter.SameAs, why)
		}
	}
	return ""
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
