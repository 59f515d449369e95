package audit

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
)

// chooseTable takes the first candidate that records all that the query needs; failing that, the first that records
// some of it; failing that, the first. passedOver is set if a table that was tried before records every topic.
func (r *run) chooseTable(ctx context.Context) (chosen coverage, passedOver bool, err error) {
	candidates, err := r.schema.candidates(r.table)
	if r.remembered && (err != nil || slices.ContainsFunc(candidates, scan.Table.StillGrowing)) {
		return coverage{}, false, errSchemaInDoubt
	}
	if err != nil {
		return coverage{}, false, err
	}
	asked := r.askedEvents()
	for i, table := range candidates {
		if i > 0 && !chosen.unrecorded && !table.Layout.Holds.Has(asked) {
			continue
		}
		found, err := r.coverageWithStandIn(ctx, table)
		if err != nil {
			r.result.TableName = table.Name
			return coverage{}, false, err
		}
		if i == 0 || found.complete() || chosen.unrecorded && !found.unrecorded {
			chosen = found
		}
		if chosen.complete() {
			break
		}
	}
	if r.remembered && chosen.unrecorded {
		return coverage{}, false, errSchemaInDoubt
	}
	return chosen, !candidates[0].Layout.ChosenTopics, nil
}

func (r *run) coverageWithStandIn(ctx context.Context, table scan.Table) (coverage, error) {
	direct, err := r.coverage(ctx, r.planOn(table, r.query))
	standIn := r.question.standIn
	if err != nil || standIn == nil || direct.held != 0 {
		return direct, err
	}
	substitute, err := r.coverage(ctx, r.planOn(table, standIn.restate(r.query)))
	if err != nil || substitute.unrecorded {
		return direct, err
	}
	substitute.notices = append(substitute.notices, warn(Substituted, "Table %q %s %s", table.Name, standIn.notice, howToRecord[r.question.Events]))
	return substitute, nil
}

func (r *run) planOn(table scan.Table, q query) plan {
	events := q.question.Events
	if events.Has(event.Unknown) {
		events |= q.namedEvents() // A question about any event takes in pings when they are named.
	}
	return plan{q, scan.Reader{Table: table, Events: events, PayloadLength: r.auditor.settings.PayloadLength}}
}

// restate puts a query in the stand-in's terms.
func (s *standIn) restate(q query) query {
	alias := func(field event.Field) event.Field {
		if other, ok := s.aliases[field]; ok {
			return other
		}
		return field
	}
	var conditions []filter.Condition
	for _, condition := range q.conditions {
		// A filter on the event is about the original's, so it keeps every row that stands in for that, or none.
		switch {
		case condition.Field != event.Event:
			condition.Field = alias(condition.Field)
			conditions = append(conditions, condition)
		case !scan.KindsKept(condition).Has(q.question.Events):
			conditions = append(conditions, is(event.Event))
		}
	}
	groupBy := make([]event.Field, len(q.groupBy))
	for i, field := range q.groupBy {
		groupBy[i] = alias(field)
	}
	q.question, q.conditions, q.groupBy = s.question, conditions, groupBy
	return q
}
