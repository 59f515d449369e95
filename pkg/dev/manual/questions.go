package manual

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// sharedBy is how many questions must have a measure or option for it to be described once, above them all.
const sharedBy = 3

type term struct{ name, meaning string }

func questions(p *page, catalog plugin.Catalog) {
	measures, options, users := make([][]term, len(catalog.Questions)), make([][]term, len(catalog.Questions)), map[term]int{}
	for i, question := range catalog.Questions {
		for _, measure := range question.Measures {
			measures[i] = append(measures[i], term{measure.Name, measure.Meaning})
		}
		for _, option := range question.Options {
			words := []string{option.Meaning}
			// The choices of sortBy are the columns, which the question's own lines list.
			if option.Kind == "choice" && option.Name != query.SortBy.Name {
				for _, choice := range option.Choices {
					words = append(words, code(choice)+": "+option.Meanings[choice])
				}
			}
			// Any other default is a word for the editor, such as auto, and the meaning explains it.
			isValue := strings.ContainsAny(option.Default, "0123456789") || len(words) > 1 && slices.Contains(option.Choices, option.Default)
			if option.Example != "" {
				words = append(words, "It must be given.")
			} else if isValue && !strings.Contains(option.Meaning, "Left blank") {
				words = append(words, "Default: "+option.Default+".")
			}
			options[i] = append(options[i], term{option.Name, strings.Join(words, " ")})
		}
		for _, one := range slices.Concat(measures[i], options[i]) {
			users[one]++
		}
	}
	isShared := func(one term) bool { return users[one] >= sharedBy }

	p.paragraph("# Questions")
	p.paragraph("A [query's](queries.md) `queryType` names its question. The first view and the first measure are the defaults. [Definitions](definitions.md) has the rules behind the numbers.")
	for i, question := range catalog.Questions {
		var views []string
		for _, view := range question.Views {
			views = append(views, string(view.Name))
		}
		p.paragraph("## %s", question.Name)
		p.paragraph("%s Views: %s.%s%s", question.Meaning, code(views...), columnsOf(question.Name), sharedMeasures(measures[i], isShared))
		if ownMeasures, ownOptions := slices.DeleteFunc(slices.Clone(measures[i]), isShared), slices.DeleteFunc(slices.Clone(options[i]), isShared); len(ownMeasures)+len(ownOptions) > 0 {
			p.line("")
			p.terms("", ownMeasures)
			p.terms("Option ", ownOptions)
		}
	}
	p.paragraph("## Counting measures\n")
	p.terms("", shared(measures, isShared))
	p.paragraph("## Common options")
	p.paragraph("The editor shows those that apply to the question and view. One that is listed twice has two uses.\n")
	common := shared(options, isShared)
	slices.SortStableFunc(common, func(a, b term) int { return cmp.Compare(a.name, b.name) })
	p.terms("", common)
}

func (p *page) terms(kind string, terms []term) {
	for _, one := range terms {
		p.line("- " + kind + code(one.name) + ": " + one.meaning)
	}
}

func shared(byQuestion [][]term, isShared func(term) bool) (all []term) {
	for _, one := range slices.Concat(byQuestion...) {
		if isShared(one) && !slices.Contains(all, one) {
			all = append(all, one)
		}
	}
	return all
}

func sharedMeasures(measures []term, isShared func(term) bool) string {
	if slices.ContainsFunc(measures, isShared) {
		return " It has the [counting measures](#counting-measures)."
	}
	return ""
}

func columnsOf(name string) string {
	for _, question := range audit.Questions {
		if question.Name == name && question.Columns != nil {
			return " Columns: " + code(question.Columns...) + "."
		}
	}
	return ""
}
