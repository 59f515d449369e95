package dashboards

import (
	"fmt"
	"strings"
)

// BoardSummary is what the manual says of a dashboard.
type BoardSummary struct {
	Title, UID, Answers string
	Variables           []string
}

// BoardSummaries are in the order of the dashboards' menu.
func BoardSummaries() (all []BoardSummary) {
	for _, b := range boards() {
		all = append(all, BoardSummary{b.title, b.uid(), b.description, b.variableNames()})
	}
	return all
}

// RuleSummary is what the manual says of an alert rule. Reads has a line for each of its queries.
type RuleSummary struct {
	Title, Condition, Pending string
	Reads                     []string
	IsPaused                  bool
}

// RuleSummaries are in the order of the rules' file.
func RuleSummaries() (all []RuleSummary) {
	for _, r := range rules() {
		one := RuleSummary{Title: r.title, Condition: r.condition, Pending: inMinutes(r.pending), IsPaused: r.paused}
		for i, w := range r.queries {
			one.Reads = append(one.Reads, refID(i)+": "+w.String())
		}
		all = append(all, one)
	}
	return all
}

func (w window) String() string {
	if w.QueryType == auditAge.QueryType {
		return "age"
	}
	words := []string{"`" + w.QueryType + "." + w.Measure + "`"}
	for _, one := range w.Filters {
		words = append(words, "`"+one.Field+" "+one.Op+" "+strings.Join(one.Values, ",")+"`")
	}
	if w.GroupBy != nil {
		words = append(words, "by `"+strings.Join(w.GroupBy, ",")+"`")
	}
	options := strings.Fields(w.Stage + " " + w.Baseline + w.Only)
	if w.MinSamples > 0 {
		options = append(options, fmt.Sprintf("of %d or more", w.MinSamples))
	}
	if w.Lookback > 0 {
		options = append(options, fmt.Sprintf("back %dd", w.Lookback/86_400))
	}
	if w.Having != nil {
		options = append(options, fmt.Sprintf("if %s %d", w.Having.Op, w.Having.Value))
	}
	if len(options) > 0 {
		words = append(words, "("+strings.Join(options, ", ")+")")
	}
	return fmt.Sprintf("%s, %s", strings.Join(words, " "), inMinutes(w.from))
}
