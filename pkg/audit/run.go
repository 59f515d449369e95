package audit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// run is one attempt at one query.
type run struct {
	plan
	auditor *Auditor
	schema  *schema
	// remembered is set if the schema was read before the query arrived.
	remembered bool
	now        int64

	result Result
	// searches are the statements that asked what a table records. They are shown after those that answer.
	searches []sqlgen.Statement
	// matched is set once any row has counted.
	matched bool
}

// plan is a query set against one table.
type plan struct {
	query
	reader scan.Reader
}

func (a *Auditor) newRun(q query, known *schema, remembered bool) *run {
	return &run{
		plan: plan{query: q}, auditor: a, schema: known, remembered: remembered, now: a.settings.Now().UnixMilli(),
		result: Result{View: q.view, Measure: q.measure, GroupBy: q.groupBy},
	}
}

func (r *run) answer(ctx context.Context) (Result, error) {
	err := r.fillResult(ctx)
	r.result.Statements = append(r.result.Statements, r.searches...)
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
	r.result.TableName, r.result.Notices, r.result.Unrecorded = r.reader.Name, chosen.notices, chosen.unrecorded
	if chosen.unrecorded {
		return nil
	}

	switch {
	case r.question.answer != nil:
		err = r.question.answer(r, ctx)
	case r.view.Aggregates():
		err = r.aggregate(ctx, r.question.population(r))
	default:
		err = r.listRows(ctx, r.question.population(r))
	}
	if err != nil {
		return err
	}
	return r.addCaveats(ctx, passedOver)
}

func (r *run) notify(notice Notice) { r.result.Notices = append(r.result.Notices, notice) }

// maxBoundValues is the most that every version of the protocol's servers can take.
const maxBoundValues = math.MaxInt16

func (r *run) send(ctx context.Context, text sqlgen.Expr, read func(tables.Row)) error {
	statement := text.Render()
	if len(statement.Args) > maxBoundValues {
		return errors.New("the filters have too many values for one statement: use fewer, or a prefix or a regex in their place")
	}
	r.result.Statements = append(r.result.Statements, statement)
	return r.auditor.db.Query(ctx, statement, read)
}

var errTooManyRows = errors.New("an exact answer needs too many rows from the database")

// sendWhole is for a statement whose every row is needed. It fails rather than answer from some of them.
func (r *run) sendWhole(ctx context.Context, text sqlgen.Expr, read func(tables.Row)) error {
	rows, most := 0, r.auditor.settings.Slicing.MostRows
	err := r.send(ctx, text+"\nLIMIT "+sqlgen.Int(most+1), func(row tables.Row) {
		rows++
		read(row)
	})
	if err == nil && rows > most {
		return fmt.Errorf("%w (over %d at once): add a filter, group by fewer fields, or shorten the time range", errTooManyRows, most)
	}
	return err
}

// fieldsRead lists the fields on which the answer depends, each once.
func (p plan) fieldsRead() []event.Field {
	fields := slices.Concat(p.question.needs, p.fields())
	if p.measure.distinct || p.measure.divisor == byActiveClients {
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
	}
	return 0
}

// onNumeratorOnly reports whether filters and groups on the field leave a denominator alone.
func (p plan) onNumeratorOnly(field event.Field) bool {
	return p.question.splitsOutcome && field.IsOutcome()
}

func (p plan) splitConditions() (onNumerator, onBoth []filter.Condition) {
	return partition(p.conditions, func(c filter.Condition) bool { return p.onNumeratorOnly(c.Field) })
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
