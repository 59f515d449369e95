// Package audit answers the questions. It checks a query, picks a table that records what the query needs, has the
// database reduce each slice of time to partial results, merges those, and only then ranks, divides and fills.
package audit

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
)

// Questions are all that can be asked, in the order in which an editor offers them.
var Questions = []*Question{
	&events, &lifecycle, &disconnects, &loginFailures, &denials, &drops, &publishes, &ackRatio,
	&latency, &trace, &sessions, &clients, &diagnose, &pipeline, &values,
}

// Question is one kind of query.
type Question struct {
	Name, Title, Meaning string
	// Views and Measures each start with the default.
	Views    []View
	Measures []Measure
	Options  []Option
	// Events are those that the question counts or lists, and that its filters and groups read.
	Events event.Kinds
	// Own are the fields that filters read from the answer's rows rather than from events.
	Own []event.Field

	// filtersBy and groupsBy narrow the fields that a query may name. Nil allows every common field.
	filtersBy, groupsBy func(event.Field) bool
	// aliases name the field that a filter means here.
	aliases aliases
	// ownValues replaces the closed set of values of a field of its own.
	ownValues map[event.Field][]string
	// variant gives the question that a query's measure or options turn this one into.
	variant func(query) *Question
	// lacks says what else a table is missing that the question cannot do without, or is blank.
	lacks func(*run, context.Context, coverage) (string, error)
	// needs are the fields that the question reads whatever the query says, and joinsNeed those that it reads of joins.
	needs, joinsNeed []event.Field
	// alsoReads are fields that it can do without, but whose broken values it must report.
	alsoReads []event.Field
	// joins are further events that the question cannot do without, and alsoInWhole those that only its ratio reads.
	joins, alsoInWhole event.Kinds
	// splitsOutcome makes filters and groups on an outcome field act on a ratio's numerator only.
	splitsOutcome bool
	// anyTable is set if the question is about the table itself, whichever events it holds.
	anyTable    bool
	oldestFirst bool
	standIn     *standIn

	// A question has either a population, which every view knows how to show, or an answer of its own.
	population func(*run) population
	answer     func(*run, context.Context) error
}

// FiltersBy reports whether a filter may name the field.
func (q *Question) FiltersBy(field event.Field) bool {
	return q.owns(field) || field.Common() && (q.filtersBy == nil || q.filtersBy(q.aliases.of(field)))
}

// GroupsBy reports whether a query may group by the field.
func (q *Question) GroupsBy(field event.Field) bool {
	if q.groupsBy != nil {
		return field.Groupable() && q.groupsBy(field)
	}
	return field.Groupable() && field.Common() && q.Measures != nil
}

// Fields lists the common fields, then the question's own, that pass a test such as FiltersBy.
func (q *Question) Fields(test func(event.Field) bool) []event.Field {
	var fields []event.Field
	for _, definition := range event.Fields {
		fields = append(fields, definition.Field)
	}
	fields = append(fields, slices.DeleteFunc(slices.Clone(q.Own), event.Field.Common)...)
	return slices.DeleteFunc(fields, not(test))
}

// Values is the closed set of a field's values in this question, or nil.
func (q *Question) Values(field event.Field) []string {
	if values, ok := q.ownValues[field]; ok {
		return values
	}
	return field.Definition().Values
}

func (q *Question) owns(field event.Field) bool { return slices.Contains(q.Own, field) }

func (q *Question) has(option Option) bool {
	return slices.ContainsFunc(q.Options, func(o Option) bool { return o.Name == option.Name })
}

func anyOf(fields ...event.Field) func(event.Field) bool {
	return func(field event.Field) bool { return slices.Contains(fields, field.Pattern()) }
}

type aliases map[event.Field]event.Field

func (a aliases) of(field event.Field) event.Field {
	if other, ok := a[field]; ok {
		return other
	}
	return field
}

// standIn is a question that is answered in another's place when a table has none of the other's events.
type standIn struct {
	question *Question
	// aliases name the stand-in's field for each of the original's that it lacks.
	aliases aliases
	notice  string
}

// View is the shape of an answer.
type View string

// The views.
const (
	Series   View = "series"
	Totals   View = "totals"
	Rows     View = "rows"
	Logs     View = "logs"
	Timeline View = "timeline"
	Trace    View = "trace"
)

// Aggregates reports whether the view shows a measure, by group, rather than single rows.
func (v View) Aggregates() bool { return v == Series || v == Totals }
