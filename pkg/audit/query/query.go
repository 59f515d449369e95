package query

import (
	"cmp"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Query is a checked query with its defaults filled in. What its view does not use is blank. Times are in milliseconds.
type Query struct {
	Question *Question
	View     answer.View
	Measure  rollup.Measure
	Table    string
	GroupBy  []event.Field
	// Show are further columns of the rows. Having, unless it is nil, keeps the totals whose number passes it.
	Show   []event.Field
	Having *filter.Condition
	// Columns are the further numbers of totals.
	Columns []Column
	// IsOneOfSeveral is set on a query that has those, and on each of them.
	IsOneOfSeveral bool
	// Conditions are on events, OnProperties on their clients' properties, and OnResult on the question's own fields.
	Conditions, OnProperties, OnResult []filter.Condition

	Span timegrid.Span
	Step int64
	Zone *time.Location
	// buckets, unless it is nil, replaces those of the Step.
	buckets *timegrid.Buckets

	Stage                                   string
	SortBy, Field                           event.Field
	Limit, RowLimit, Messages               int
	EmptyText                               string
	Ascending, WantsSQL                     bool
	ExpectSubscribers, IncludeUnseen        bool
	MinSamples, AckWindow, Lookback, Follow int64
	Every, MinLength                        int64
	// HasLookback is set if the query itself gives one.
	HasLookback bool
	// IsOtherMonth is set if the Span is a calendar month in place of the request's range.
	IsOtherMonth bool
	// ForAlert is set if nobody reads the answer or its notices.
	ForAlert bool
	Behind   Behind
	Comparison
	Exchange

	// AdHoc join the conditions if the table has their fields. Ignored says which no table could apply.
	AdHoc   []filter.Condition
	Ignored []answer.Notice
	// Unused names the keys that have nothing to act on.
	Unused answer.Notice
}

// Fields lists what the query itself, with its ad hoc filters, asks to read of events.
func (q Query) Fields() []event.Field {
	fields := slices.Concat(filter.FieldsOf(slices.Concat(q.Conditions, q.OnProperties, q.AdHoc)), q.GroupBy, q.Show, []event.Field{q.Field})
	return slices.DeleteFunc(fields, func(field event.Field) bool { return field == "" || q.Question.Owns(field) })
}

// AddConditions takes conditions on events or on properties.
func (q *Query) AddConditions(conditions ...filter.Condition) {
	others, onProperties := filter.Split(conditions, func(field event.Field) bool { return !field.IsProperty() })
	q.Conditions, q.OnProperties = slices.Concat(q.Conditions, others), slices.Concat(q.OnProperties, onProperties)
}

// Properties lists those on which the answer depends.
func (q Query) Properties() []event.Field {
	return slices.DeleteFunc(q.FieldsRead(), func(field event.Field) bool { return !field.IsProperty() })
}

// FieldsRead lists the fields of rows on which the answer depends, each once.
func (q Query) FieldsRead() []event.Field {
	fields := slices.Concat(q.Question.Needs, q.Fields())
	if field := q.Measure.Statistic.Field; field != "" {
		fields = append(fields, field)
	}
	if q.Measure.Per == rollup.PerActiveClient {
		fields = append(fields, event.ClientID)
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// DenominatorEvents are those that the measure divides by, if any.
func (q Query) DenominatorEvents() event.Kinds {
	return map[rollup.Divisor]event.Kinds{rollup.PerWhole: q.Question.Events | q.Question.AlsoInWhole, rollup.PerActiveClient: event.All}[q.Measure.Per]
}

// NumeratorOnly reports whether filters and groups on the field leave a denominator alone.
func (q Query) NumeratorOnly(field event.Field) bool {
	return q.Question.SplitsOutcome && field.IsOutcome()
}

// ConditionsOn parts the conditions on events into those on the fields, and the rest.
func (q Query) ConditionsOn(fields ...event.Field) (on, rest []filter.Condition) {
	return filter.Split(q.Conditions, event.OneOf(fields...))
}

// NamedEvents are those that an = filter lists, or that another filter singles out. kept are those that all filters keep.
func (q Query) NamedEvents() (named, kept event.Kinds) {
	kept = event.All
	onEvent, _ := q.ConditionsOn(event.Event)
	for _, condition := range onEvent {
		kinds := mapper.KindsKept(condition)
		if kept &= kinds; condition.Op == filter.Equal || len(kinds.Names()) == 1 {
			named |= kinds
		}
	}
	return named, kept
}

// AskedEvents are the events whose absence from a table would make the answer less than was asked for.
func (q Query) AskedEvents() event.Kinds {
	all := q.Question.Events
	named, kept := q.NamedEvents()
	asked := all &^ event.Unknown
	if all.Has(event.Unknown) {
		asked |= named
	}
	asked &= kept
	return cmp.Or(asked&^(event.Incidental&^named), asked, all&event.Unknown, all)
}

// StandingIn puts the query in the terms of its question's stand-in.
func (q Query) StandingIn() Query {
	standIn := q.Question.StandIn
	restated := func(conditions []filter.Condition) []filter.Condition {
		// A filter on the event is about the original's, so it keeps every row that stands in for that, or none.
		onEvent, others := filter.Split(conditions, event.OneOf(event.Event))
		if slices.ContainsFunc(onEvent, func(c filter.Condition) bool { return !mapper.KindsKept(c).Has(q.Question.Events) }) {
			others = append(others, filter.Is(event.Event))
		}
		return standIn.Aliases.Apply(others)
	}
	q.Conditions, q.AdHoc, q.GroupBy, q.Question = restated(q.Conditions), restated(q.AdHoc), standIn.Aliases.each(q.GroupBy), standIn.Question
	q.OnProperties = standIn.Aliases.Apply(q.OnProperties)
	if slices.Contains(q.Show, q.SortBy) {
		q.SortBy = standIn.Aliases.Of(q.SortBy)
	}
	shown := standIn.Aliases.each(q.Show)
	q.Show = nil
	for _, field := range shown {
		if !slices.Contains(q.Show, field) {
			q.Show = append(q.Show, field)
		}
	}
	q.Field, q.Measure.Statistic.Field = standIn.Aliases.Of(q.Field), standIn.Aliases.Of(q.Measure.Statistic.Field)
	return q
}
