package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/question/cohorts"
	"github.com/mqttaudit/emqx-audit/pkg/question/compare"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// errSchemaInDoubt ends an attempt that would fail, or give less, for want of a table or column that may exist by now.
var errSchemaInDoubt = errors.New("audit: the catalog must be read again")

// attempt answers from one reading of the catalog.
type attempt struct {
	Settings
	stores *state.Stores
	schema *schema
	// remembered is set if the schema was read before the query arrived.
	remembered bool
}

func (a attempt) run(q query.Query, session *fetch.Session) query.Run {
	result := &answer.Result{View: q.View, GroupBy: q.GroupBy, Measure: answer.Measure{Name: q.Measure.Name, Title: q.Measure.Title, Meaning: q.Measure.Meaning, Unit: q.Measure.Unit}}
	return query.Run{Query: q, Reader: mapper.Reader{PayloadLength: a.PayloadLength}, Session: session, Result: result, Failures: a.Failures, Stores: a.stores}
}

func (a attempt) answer(ctx context.Context, q query.Query, session *fetch.Session) (answer.Result, error) {
	run := a.run(q, session)
	err := a.fill(ctx, run)
	if err == nil {
		err = a.addColumns(ctx, run)
	}
	result := *run.Result
	if ended := ctx.Err(); ended != nil && errors.Is(err, ended) && db.FaultOf(err) == "" {
		err = session.DB.Interrupted(ctx) // Time can run out in the plugin's own work too.
	}
	if err != nil {
		result = answer.Result{View: q.View, TableName: result.TableName}
	} else {
		q.ArrangeShown(&result)
		q.Word(&result)
	}
	for _, statement := range session.Statements() {
		result.Statements = append(result.Statements, statement.Render(a.schema.catalog.Engine.Dialect).String())
	}
	if db.FaultOf(err) != db.TimedOut {
		return result, err
	}
	if progress, further := session.Progress(ctx); further {
		result.Progress = &answer.Progress{Step: progress.Step, ReadMs: progress.Read, TotalMs: progress.Total}
		err = fmt.Errorf("%w. What was read so far is kept, so a refresh will get further", err)
	}
	return result, err
}

// choice is the table that a query reads.
type choice struct {
	coverage.Coverage
	// passedOver is set if a table that records every topic was tried first.
	passedOver bool
}

// chooseTable also tells the result what the table lacks.
func (a attempt) chooseTable(ctx context.Context, run query.Run) (choice, error) {
	candidates, err := a.schema.candidates(run.Table)
	if a.remembered && (err != nil || slices.ContainsFunc(candidates, mapper.Table.StillGrowing)) {
		return choice{}, errSchemaInDoubt
	} else if err != nil {
		return choice{}, lenient.At("table", err)
	}
	chosen, err := choose(ctx, run, candidates)
	if misfit := a.schema.passedMisfit(chosen, run.AskedEvents()); err == nil && run.Table == "" && misfit != nil {
		if a.remembered {
			return choice{}, errSchemaInDoubt
		}
		return choice{}, misfit
	}
	run.Session.Reads(chosen.Reader.Table)
	run.Result.TableName, run.Result.Unrecorded = chosen.Reader.Name, chosen.Unrecorded
	run.Notify(chosen.Notices...)
	switch {
	case err != nil:
	case chosen.Unrecorded && a.remembered:
		err = errSchemaInDoubt
	case chosen.OutOfScope:
		err = errors.New(chosen.Notices[0].Text)
	}
	return choice{chosen, !candidates[0].Layout.ChosenTopics}, err
}

func (a attempt) fill(ctx context.Context, run query.Run) error {
	chosen, err := a.chooseTable(ctx, run)
	if err != nil {
		return err
	}
	return a.fillFrom(ctx, run, chosen)
}

func (a attempt) fillFrom(ctx context.Context, run query.Run, chosen choice) (err error) {
	result := run.Result
	switch {
	case chosen.Unrecorded:
		return coverage.ExplainUnrecorded(ctx, chosen.Run)
	case a.OfferSQL:
		// Grafana hides the SQL that ran from a shared dashboard's viewers, and would not hide this.
		editable := chosen.Editable()
		if result.Editable = editable != ""; run.WantsSQL {
			result.EditableSQL = editable.Inline(a.schema.catalog.Engine.Dialect)
		}
	}
	if err = answerOf(chosen.Query)(ctx, chosen.Run); err == nil && !result.Unrecorded {
		err = coverage.AddCaveats(ctx, chosen.Run, chosen.passedOver)
	}
	if result.BeforeFirstRow && run.ForAlert {
		result.Groups = nil // The table is merely young, so an alert gets no data rather than a 0.
	}
	if err != nil || !a.remembered || !run.Session.FromCache.Load() {
		return err
	}
	// Slices from the cache are wrong if the table has been dropped and made again since the catalog was read.
	same, err := run.Session.IsSameTable(ctx, chosen.Reader.Table)
	if err == nil && !same {
		return errSchemaInDoubt
	}
	return err
}

// answerOf is the step that stands over a query's question, or else the question itself.
func answerOf(q query.Query) func(context.Context, *query.Run) error {
	switch {
	case q.Baseline != "":
		return compare.WithBaseline
	case q.Turnover != "":
		return compare.WithLookback
	case q.View == answer.Traits:
		return cohorts.Answer
	}
	return func(ctx context.Context, r *query.Run) error { return r.Answer(ctx) }
}

// choose takes the first candidate that records all that the query needs; failing that, the first that records some of
// it; failing that, the first.
func choose(ctx context.Context, run query.Run, candidates []mapper.Table) (chosen coverage.Coverage, err error) {
	for i, table := range candidates {
		if i > 0 && !chosen.Unrecorded && !table.Holds().Has(run.AskedEvents()) {
			continue
		}
		run.Reader.Table = table
		found, err := coverage.Of(ctx, run)
		if err != nil || found.Complete() {
			return found, err
		}
		if i == 0 || chosen.Unrecorded && !found.Unrecorded {
			chosen = found
		}
	}
	return chosen, nil
}
