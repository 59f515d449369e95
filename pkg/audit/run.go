package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// run is one attempt at one query.
type run struct {
	plan
	*attempt
	result Result
	// matched is set once any row has counted.
	matched bool
}

// attempt is what a run has in common with the runs of the questions that it is built from.
type attempt struct {
	auditor *Auditor
	schema  *schema
	// remembered is set if the schema was read before the query arrived.
	remembered bool
	now        int64
	trail      trail
	// fromCache is set once a slice has come from the cache, and toCache once one has been read for it.
	fromCache, toCache atomic.Bool
	// connections are read once for all the findings that need them.
	connections histories
}

// plan is a query set against one table.
type plan struct {
	query
	reader scan.Reader
}

func (a *Auditor) newRun(q query, known *schema, remembered bool) *run {
	return &run{
		plan:    plan{query: q},
		attempt: &attempt{auditor: a, schema: known, remembered: remembered, now: a.settings.Now().UnixMilli()},
		result:  Result{View: q.view, Measure: q.measure, GroupBy: q.groupBy},
	}
}

func (r *run) answer(ctx context.Context) (Result, error) {
	err := r.fillResult(ctx)
	if ended := ctx.Err(); ended != nil && errors.Is(err, ended) && tables.FaultOf(err) == "" {
		err = r.auditor.db.Interrupted(ctx) // Time can run out in the plugin's own work too.
	}
	for _, statement := range slices.Concat(r.trail.statements, r.trail.searches) {
		r.result.Statements = append(r.result.Statements, statement.Render(r.schema.engine.Dialect))
	}
	if tables.FaultOf(err) == tables.TimedOut && r.toCache.Load() {
		err = fmt.Errorf("%w. What was read so far is cached, so a refresh will get further", err)
	}
	if err != nil {
		return Result{View: r.view, TableName: r.result.TableName, Statements: r.result.Statements}, err
	}
	return r.result, nil
}

func (r *run) fillResult(ctx context.Context) error {
	chosen, passedOver, err := r.chooseTable(ctx)
	if err != nil {
		return err
	}
	r.plan = chosen.plan
	r.result.TableName, r.result.Unrecorded = r.reader.Name, chosen.unrecorded
	if chosen.outOfScope {
		return errors.New(chosen.notices[0].Text)
	}
	if r.notify(chosen.notices...); chosen.unrecorded {
		return nil
	}
	r.notify(r.ignored...)

	if r.auditor.settings.OfferSQL {
		r.result.EditableSQL = r.editable()
	}
	switch {
	case r.question.answer != nil:
		err = r.question.answer(r, ctx)
	case r.view.Aggregates():
		err = r.aggregate(ctx, r.question.population(r))
	default:
		err = r.listRows(ctx, r.question.population(r))
	}
	if err == nil && !r.result.Unrecorded {
		err = r.addCaveats(ctx, passedOver)
	}
	if err != nil {
		return err
	}
	return r.checkTableUnchanged(ctx)
}

// notify adds each notice once.
func (r *run) notify(notices ...Notice) {
	for _, notice := range notices {
		if !slices.Contains(r.result.Notices, notice) {
			r.result.Notices = append(r.result.Notices, notice)
		}
	}
}

// end is the range's end or now, whichever is earlier.
func (r *run) end() int64 { return min(r.span.To, r.now) }

// fieldsRead lists the fields of rows on which the answer depends, each once.
func (p plan) fieldsRead() []event.Field {
	fields := slices.Concat(p.question.needs, p.fields())
	if p.measure.statistic.kind == distinctClients || p.measure.divisor == byActiveClients {
		fields = append(fields, event.ClientID)
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// denominatorEvents are those that the measure divides by, if any.
func (p plan) denominatorEvents() event.Kinds {
	switch p.measure.divisor {
	case byWhole:
		return p.question.Events | p.question.alsoInWhole
	case byActiveClients:
		return event.All
	default:
		return 0
	}
}

// onNumeratorOnly reports whether filters and groups on the field leave a denominator alone.
func (p plan) onNumeratorOnly(field event.Field) bool {
	return p.question.splitsOutcome && field.IsOutcome()
}

func (p plan) splitConditions() (onNumerator, onBoth []filter.Condition) {
	return partition(p.conditions, func(c filter.Condition) bool { return p.onNumeratorOnly(c.Field) })
}

// conditionsOn parts the conditions on rows into those on the fields, and the rest.
func (p plan) conditionsOn(fields ...event.Field) (on, rest []filter.Condition) {
	return partition(p.conditions, func(c filter.Condition) bool { return slices.Contains(fields, c.Field.Pattern()) })
}

func partition[T any](items []T, test func(T) bool) (passed, failed []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			failed = append(failed, item)
		}
	}
	return passed, failed
}

func not[T any](test func(T) bool) func(T) bool { return func(item T) bool { return !test(item) } }
