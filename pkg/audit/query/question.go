package query

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/listing"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Question is one kind of query.
type Question struct {
	Name, Title, Meaning string
	// Keywords are further words by which someone may search for the question, with spaces between.
	Keywords string
	// Events are those that the question counts or lists, and that its filters and groups read.
	Events event.Kinds

	Offer
	Vocabulary
	Requirements
	Method
}

// Offer is what a query may choose. Views and Measures each start with the default.
type Offer struct {
	Views    []answer.View
	Measures []rollup.Measure
	// Options are those that the question reads by itself. Run.Answer applies Limit, Order and SortBy to its rows if it does not.
	Options []Option
	// Columns are those that the rows of an Answer can have. SortedBy, unless it is blank, is the default of SortBy.
	Columns  []event.Field
	SortedBy event.Field
	// OldestFirst is set if the rows ascend unless the query says otherwise.
	OldestFirst bool
	// NoBaseline is set if the question's numbers are not worth comparing with earlier ones.
	NoBaseline bool
}

// Vocabulary is the fields that a query may name.
type Vocabulary struct {
	// Own are the fields that filters read from the answer's rows rather than from events. OwnValues replaces a
	// field's closed set of values.
	Own       []event.Field
	OwnValues map[event.Field][]string
	// Filterable and Groupable narrow the fields that a query may name. Nil allows every common field.
	Filterable, Groupable func(event.Field) bool
	// Showable are the fields that the rows of an Answer can show too. Nil allows none.
	Showable func(event.Field) bool
	// CannotCompare, unless it is nil, says why sameAs cannot read a field here, or is blank.
	CannotCompare func(Query, event.Field) string
	// Aliases name the field that a filter means here.
	Aliases Aliases
	// SplitsOutcome makes filters and groups on an outcome field act on a ratio's numerator only.
	SplitsOutcome bool
}

// Requirements are what a table must record for a question.
type Requirements struct {
	// Joins are further events that the question cannot do without, and AlsoInWhole those that only its ratio reads.
	Joins, AlsoInWhole event.Kinds
	// Needs are the fields that the question reads whatever the query says, and JoinsNeed those that it reads of Joins.
	// AlsoReads are those that it can do without, but whose broken values it must report.
	Needs, JoinsNeed, AlsoReads []event.Field
	// Prefers are those without which it answers with a notice.
	Prefers []event.Field
	// Only are conditions that all its counted rows pass.
	Only []filter.Condition
	// Lacks says what else a table is missing that the question cannot do without, or is blank.
	Lacks func(ctx context.Context, r *Run, held event.Kinds) (string, error)
	// CountsUnconnected is set if the question gives the notice noConnect by itself.
	CountsUnconnected bool
	// AnyTable is set if the question is about the table itself, whichever events it holds.
	AnyTable bool
	StandIn  *StandIn
}

// Method is how a question is answered. It has either a Population, which every view knows how to show, or an Answer.
type Method struct {
	Population func(*Run) rollup.Population
	Answer     func(context.Context, *Run) error
	// List gives the rows view of an Answer whose rows each stand at one instant, so that an export can read them in pages.
	List func(context.Context, *Run) (listing.List, error)
	// Affected gives the traits view of an Answer the client of each row that stands for trouble, with its connect at that time.
	Affected func(_ context.Context, _ *Run, take func(client []byte, connect state.Row)) error
	// Troubles gives that view the rows themselves instead, as those that a population lists.
	Troubles func(context.Context, *Run) (rollup.Population, error)
	// Variant gives the question that a query's measure or options turn this one into.
	Variant func(Query) *Question
	// CountsUntil, unless it is nil, gives the time from which the query's measure counts nothing yet.
	CountsUntil func(*Run) int64
}

// StandIn is a question that is answered in another's place when a table has none of the other's events.
type StandIn struct {
	Question *Question
	// Aliases name the stand-in's field for each of the original's that it lacks.
	Aliases Aliases
	Notice  string
}

// FiltersBy reports whether a filter may name the field. It may name a property if it may name the owner.
func (q *Question) FiltersBy(field event.Field) bool {
	if field.IsProperty() {
		return q.FiltersBy(field.Owner())
	}
	return q.Owns(field) || field.Common() && (q.Filterable == nil || q.Filterable(q.Aliases.Of(field)))
}

// GroupsBy reports whether a query may group by the field.
func (q *Question) GroupsBy(field event.Field) bool {
	if q.Groupable != nil {
		return field.Groupable() && q.Groupable(field)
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
	return slices.DeleteFunc(fields, func(field event.Field) bool { return !test(field) })
}

// Values is the closed set of a field's values in this question, or nil.
func (q *Question) Values(field event.Field) []string {
	if values, ok := q.OwnValues[field]; ok {
		return values
	}
	return field.Definition().Values
}

// Owns reports whether the field is one of Own.
func (q *Question) Owns(field event.Field) bool { return slices.Contains(q.Own, field) }

// AllOptions are Options, the steps that all rows and all grouped totals have, those of a baseline and MonthsBack wherever there are numbers to
// compare, the look-back wherever Only or the traits view reads it, and the text for an empty answer.
func (q *Question) AllOptions() []Option {
	all := q.withRanking(slices.Clone(q.Options))
	if len(q.Fields(q.Shows)) > 0 {
		all = append(all, Show)
	}
	if len(q.Fields(q.GroupsBy)) > 0 {
		all = append(all, Having)
	}
	if q.groupsEvents() {
		all = append(all, Beside)
	}
	if q.takesBaseline() {
		all = append(append(all, baselineOptions...), MonthsBack)
	}
	if q.has(Only) && !q.has(Lookback) {
		before := Lookback.In(Only.Views...)
		before.With, before.Meaning = Only.Name, "The time before the range with which Only compares it."
		all = append(all, before)
	}
	if slices.Contains(q.Views, answer.Traits) && !slices.ContainsFunc(all, func(o Option) bool { return o.is(Lookback) && slices.Contains(o.Views, answer.Traits) }) {
		all = append(all, Retirement.In(answer.Traits))
	}
	return append(all, EmptyText)
}

// Sample is the keys of a query that asks the question, with an example for each option that must be given.
func (q *Question) Sample() map[string]any {
	keys := map[string]any{"queryType": q.Name}
	for _, option := range q.Options {
		if option.Example != "" {
			keys[option.Name] = option.Example
		}
	}
	return keys
}

func (q *Question) takesBaseline() bool { return q.Measures != nil && !q.NoBaseline }

func (q *Question) has(option Option) bool {
	return slices.ContainsFunc(q.Options, option.is)
}
