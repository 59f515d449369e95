package audit

import (
	"context"
	"errors"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// sharedRollup is finer than any one query needs, so that the panels of a dashboard send one statement between them.
type sharedRollup struct {
	slicedRead
	// narrow turns one of its rows into the query's labels and tally. The labels need last only until the next call.
	narrow func(tables.Row) (labels tables.Row, counts tally)
	// finest is the width below which it would have too many rows to be worth it.
	finest int64
}

// sharedSlices is as many as a panel's series usually has, so that totals and series agree on a width.
const sharedSlices = 400

// mergeShared gives errTooManyRows if the query is better off with a rollup of its own.
func (r *run) mergeShared(ctx context.Context, u rollup) (*merged, error) {
	shared, groups := u.shared, newMerged(statistic{})
	if r.stepsBelow(shared.finest) {
		return nil, errTooManyRows
	}
	add := r.adder(groups, true, r.view == Series)
	err := r.unlessKnownTooLarge(shared.statement, func() error {
		return r.readSlices(ctx, shared.slicedRead, []slice.Grid{r.sharedGrid(shared.reach)}, func(start int64, row tables.Row) error {
			labels, counts := shared.narrow(row)
			return add(start, labels, counts)
		})
	})
	if err != nil || u.plus == nil {
		return groups, err
	}
	added, err := r.merge(ctx, rollup{population: *u.plus, groupBy: u.groupBy}, true)
	if err != nil {
		return nil, err
	}
	for _, group := range added.groups {
		groups.absorb(groups.group(group.labels), group)
	}
	return groups, nil
}

func (r *run) sharedGrid(of reach) slice.Grid {
	return r.grid(max(r.span.Length()/sharedSlices, slice.Minute), of)
}

func (r *run) stepsBelow(width int64) bool {
	return r.view == Series && r.buckets.Step < min(width, r.slicing().Widest)
}

// tooLargeLife is how long a read that gave too many rows is not tried again. The answer is the same either way.
const tooLargeLife = 30 * slice.Minute

func (r *run) unlessKnownTooLarge(statement func(slice.Grid) sqlgen.Expr, read func() error) error {
	key := r.calculation(statement) + string(sqlgen.List(sqlgen.Int(slice.StepAtLeast(r.span.Length())), sqlgen.Int(r.buckets.Step)))
	if r.auditor.tooLarge.since(key, r.now-tooLargeLife) {
		return errTooManyRows
	}
	err := read()
	if errors.Is(err, errTooManyRows) {
		r.auditor.tooLarge.note(key, r.now)
	}
	return err
}

// outcomeFields are the columns of the rollup of outcomes. A class follows from the event and the reason.
var outcomeFields = []event.Field{event.Event, event.Reason, event.Action, event.Result}

const explainedEvents = event.Drops | event.Disconnected

// outcomes shares a count of all events by how they ended. It is nil unless the query groups by nothing else.
func (r *run) outcomes(c counting) *sharedRollup {
	all, own := r.reader.Of(event.All), r.reader.Events
	inRollup := func(field event.Field) bool {
		switch field {
		case event.Reason, event.Class:
			return explainedEvents.Has(own)
		case event.Action, event.Result:
			return own == event.Authorized
		}
		return field == event.Event
	}
	inGo, inSQL := partition(slices.Concat(r.conditions, c.only), func(c filter.Condition) bool { return inRollup(c.Field) })
	// Reading the details of every row would cost more than sharing saves.
	if slices.ContainsFunc(r.groupBy, not(inRollup)) || slices.ContainsFunc(filter.FieldsOf(inSQL), event.Field.IsOutcome) || all.InDetails(event.Result) != 0 {
		return nil
	}
	columns := []sqlgen.Expr{all.EventColumn(), all.Of(explainedEvents).Value(event.Reason), all.Of(event.Authorized).Value(event.Action), all.Of(event.Authorized).Value(event.Result)}
	statement := func(grid slice.Grid) sqlgen.Expr {
		rows := rowsOf(all, grid.Span, all.Where(inSQL...), projection(all, columns))
		return bySlice(grid, columnNames(len(columns)), named(sqlgen.AsInteger("count(at_time)"), "counted"), subquery(rows, "population"))
	}
	read := own
	if r.measure.IsRatio() {
		read = r.denominatorEvents()
	}
	return &sharedRollup{slicedRead: slicedRead{statement: statement}, narrow: func(row tables.Row) (tables.Row, tally) {
		kind, values := outcomeOf(row)
		if !read.Has(kind) || row[0] == nil && read != event.All {
			return nil, tally{}
		}
		counts := tally{counted: row.Int(len(outcomeFields))}
		for _, condition := range inGo {
			switch value := values(condition.Field); {
			case value == nil && condition.Negated() || value != nil && condition.Keeps(string(value)):
			case r.measure.IsRatio() && condition.Field.IsOutcome():
				counts = tally{others: counts.whole()}
			default:
				return nil, tally{}
			}
		}
		if !own.Has(kind) {
			counts = tally{others: counts.whole()}
		}
		labels := make(tables.Row, len(r.groupBy))
		for i, field := range r.groupBy {
			labels[i] = values(field)
		}
		return labels, counts
	}}
}

// outcomeOf reads a row of the rollup of outcomes in the common vocabulary.
func outcomeOf(row tables.Row) (event.Kinds, func(event.Field) []byte) {
	kind := event.KindOf(string(row[0]))
	return kind, func(field event.Field) []byte {
		switch {
		case field == event.Event:
			return usualName(row[0])
		case field == event.Class && row[1] != nil && explainedEvents.Has(kind):
			return []byte(event.ClassOf(kind, string(row[1])))
		case field == event.Class:
			return nil
		}
		return row[slices.Index(outcomeFields, field)]
	}
}

// bySubscriber shares a population of deliveries, tallied by subscriber. It is nil if the query groups by more.
func (r *run) bySubscriber(p population) *sharedRollup {
	if slices.ContainsFunc(r.groupBy, func(field event.Field) bool { return field != event.Subscriber && field != event.ClientID }) {
		return nil
	}
	u := rollup{population: p, groupBy: []event.Field{event.Subscriber}}
	labels := make(tables.Row, len(r.groupBy))
	return &sharedRollup{slicedRead: u.sliced(false), finest: slice.Minute, narrow: func(row tables.Row) (tables.Row, tally) {
		subscriber, counts := u.split(row)
		for i := range labels {
			labels[i] = subscriber[0]
		}
		return labels, counts
	}}
}
