package query

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Behind is what a query showed, where the rows behind that are asked for. The zero value asks for the plain rows view.
type Behind struct {
	View    answer.View
	Measure rollup.Measure
}

// Part is the part of a tally that holds those rows. There is none for a share, whose rows are those of the rows view.
func (b Behind) Part() (_ rollup.Part, isOne bool) {
	return b.Measure.Shows, b.Measure.Name != "" && !b.Measure.IsRatio()
}

// Holds reports whether an item of the rows view is among those rows, given how the measure tallies it.
func (b Behind) Holds(counts rollup.Tally) bool {
	part, isOne := b.Part()
	return !isOne || counts.Of(part) > 0
}

// LeavesOutGroups reports whether the answer hides groups that its limit would have room for.
func (q Query) LeavesOutGroups() bool { return q.Having != nil || q.MinSamples > 0 && q.GroupBy != nil }

// ShowsRows reports whether one list of rows lies behind the answer. None does behind several numbers for each group,
// behind groups that are listed for the rows that they lack, behind some groups that rows cannot name, or behind a fact about the table.
func (q Query) ShowsRows() bool {
	isOfTable := q.View == answer.Totals && len(q.Question.Fields(q.Question.GroupsBy)) == 0
	isUnnamed := q.LeavesOutGroups() && slices.ContainsFunc(q.GroupBy, func(field event.Field) bool { return new(q).AddShown(field) != nil })
	return q.Columns == nil && q.Turnover == "" && !isOfTable && !isUnnamed
}

// ForItsRows asks for all the rows behind the answer.
func (q Query) ForItsRows() Query {
	q.Behind, q.Limit, q.EmptyText = Behind{q.View, q.Measure}, q.RowLimit, ""
	if q.View.Aggregates() {
		q.Measure, q.Field, q.GroupBy, q.Step, q.MinSamples, q.Having, q.Comparison = rollup.Measure{}, "", nil, 0, 0, nil, Comparison{}
	}
	if q.View != answer.Rows && q.View != answer.Evidence {
		q.View, q.SortBy, q.Ascending = answer.Rows, q.Question.SortedBy, q.Question.OldestFirst
	}
	if slices.Contains(q.Question.RowColumns(), event.Time) {
		q.SortBy = "" // It only chooses the rows that a limit keeps.
	}
	return q
}
