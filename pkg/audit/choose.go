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
		if i > 0 && !chosen.unrecorded && !table.Holds().Has(asked) {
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
	reader := scan.Reader{Table: table, Events: q.question.Events, PayloadLength: r.auditor.settings.PayloadLength}
	q = q.withAdHoc(reader)
	if reader.Events.Has(event.Unknown) {
		reader.Events |= q.namedEvents() // A question about any event takes in pings when they are named.
	}
	return plan{q, reader}
}

// restate puts a query in the stand-in's terms.
func (s *standIn) restate(q query) query {
	restated := func(original []filter.Condition) (conditions []filter.Condition) {
		for _, condition := range original {
			// A filter on the event is about the original's, so it keeps every row that stands in for that, or none.
			switch {
			case condition.Field != event.Event:
				condition.Field = s.aliases.of(condition.Field)
				conditions = append(conditions, condition)
			case !scan.KindsKept(condition).Has(q.question.Events):
				conditions = append(conditions, is(event.Event))
			}
		}
		return conditions
	}
	groupBy := make([]event.Field, len(q.groupBy))
	for i, field := range q.groupBy {
		groupBy[i] = s.aliases.of(field)
	}
	q.conditions, q.adHoc, q.groupBy = restated(q.conditions), restated(q.adHoc), groupBy
	q.question = s.question
	return q
}
