package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/listing"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// ErrTooLongToExport refuses to pass some of an answer's rows off as all of them.
var ErrTooLongToExport = errors.New("this question's rows are worked out all at once, and there are too many: shorten the time range or add a filter, or export the events behind them")

// Export is every row of a query, oldest first. Rows that each stand at one instant are read in pages, however many
// there are. Any others depend on the whole range, so they are worked out at once, up to the request's RowLimit.
type Export struct {
	Columns []event.Field
	choice
	// pages is nil if the rows are in whole.
	pages *listing.Pages
	whole [][]any
	// groups, unless it is nil, has the only ones whose rows are exported.
	groups    *keptGroups
	inventory *fetch.Inventory
}

// Export starts on the rows behind a query of any view. What a table does not record is an error, and not an export of no rows.
func (a *Auditor) Export(ctx context.Context, request query.Request) (*Export, error) {
	shown, err := a.parse(request)
	if err != nil {
		return nil, err
	}
	once, err := a.onlyAttempt(ctx)
	if err != nil {
		return nil, err
	}
	e, run := &Export{}, once.run(shown, a.fetcher.Open())
	if e.choice, err = once.chooseRecorded(ctx, run); err != nil {
		return nil, err
	}
	if e.inventory, err = run.Session.TakeInventory(ctx, e.Reader.Of(e.Reader.Events|e.Question.Joins), shown.Span); err != nil {
		return nil, err
	}
	if !shown.ShowsRows() {
		return e, e.takeTotals(ctx, once, run)
	}
	rows := shown.ForItsRows()
	if shown.View.Aggregates() {
		rows.Table = e.Reader.Name // The rows alone may need less of a table than the number did.
	}
	if e.groups, err = once.keptGroups(ctx, shown, &rows, a.fetcher.Open()); err != nil {
		return nil, err
	}
	if e.choice, err = once.chooseRecorded(ctx, once.run(rows, a.fetcher.Open())); err != nil {
		return nil, err
	}
	if err := cmp.Or(e.start(ctx), unrecorded(e.Result)); err != nil {
		return nil, err
	}
	return e, e.groups.readFrom(e.Columns, shown.Question, e.Question)
}

func (a attempt) chooseRecorded(ctx context.Context, run query.Run) (choice, error) {
	chosen, err := a.chooseTable(ctx, run)
	return chosen, cmp.Or(err, unrecorded(run.Result))
}

func unrecorded(result *answer.Result) error {
	if result.Unrecorded {
		return errors.New(result.Notices[0].Text)
	}
	return nil
}

// onlyAttempt reads the catalog anew, since rows that have been sent cannot be taken back for a second attempt.
func (a *Auditor) onlyAttempt(ctx context.Context) (attempt, error) {
	fresh, err := a.readSchema(ctx)
	return attempt{a.settings, a.stores, fresh, false}, err
}

func (e *Export) start(ctx context.Context) (err error) {
	var list listing.List
	switch {
	case e.Question.List != nil:
		list, err = e.Question.List(ctx, e.Run)
	case e.Question.Answer == nil:
		list = listing.Of(e.Population()).With(e.Show)
	default:
		return e.answerAtOnce(ctx)
	}
	if err == nil {
		list, err = list.Sifted(ctx, e.Span)
	}
	e.Columns, e.pages = list.Columns(), list.Pages(e.Session.Fetcher, e.Span)
	return err
}

func (e *Export) answerAtOnce(ctx context.Context) error {
	if err := e.Answer(ctx); err != nil || e.Result.Unrecorded {
		return err
	}
	if isCut(e.Result) {
		return ErrTooLongToExport
	}
	table := cmp.Or(e.Result.Table, &answer.Table{Columns: []event.Field{event.Time}})
	e.Columns, e.whole = table.Columns, table.Rows
	if slices.Contains(e.Columns, event.Time) && !e.Ascending {
		slices.Reverse(e.whole)
	}
	e.Result.Table = nil
	return nil
}

func isCut(result *answer.Result) bool {
	return slices.ContainsFunc(result.Notices, func(n answer.Notice) bool { return n.Code == answer.Truncated && n.Warning })
}

// Next hands over the next rows, which may be none, and reports whether more may follow. take returns false to ask
// for a pause, which rows that are in memory anyway do not make.
func (e *Export) Next(ctx context.Context, take func(cells []any) bool) (more bool, err error) {
	noted := func(cells []any) bool {
		if !e.groups.hold(cells) {
			return true
		} else if e.Result.Table == nil {
			// The caveats depend on whether there was any row.
			e.Result.SetTable(&answer.Table{Columns: e.Columns, Rows: [][]any{cells}}, false)
		}
		return take(cells)
	}
	for _, cells := range e.whole {
		noted(cells)
	}
	var unread timegrid.Span
	if e.whole = nil; e.pages != nil && !e.pages.Unread().Empty() {
		if err := e.pages.Next(ctx, noted); err != nil {
			return false, err
		}
		unread = e.pages.Unread()
	}
	return !unread.Empty(), e.inventory.Check(ctx, unread)
}

// Finish gives the table's name and the notices, and the stretches of the range in which the table has no row.
func (e *Export) Finish(ctx context.Context) (*answer.Result, []timegrid.Span, error) {
	if e.pages != nil {
		e.pages.Notify(e.Result)
	}
	if e.groups != nil {
		e.Notify(e.groups.notices...)
	}
	e.Notify(e.Unused)
	settled := e.Session.Now - e.Session.Late.Milliseconds()
	e.Notify(answer.Warn(answer.StillArriving, "Rows from after %s may not have reached the table yet. For a final record, export again later.", answer.InUTC(settled)).If(e.Span.To > settled))
	if err := coverage.AddCaveats(ctx, e.Run, e.passedOver); err != nil {
		return nil, nil, err
	}
	empty, err := coverage.ProbeOf(e.Run).EmptyStretches(ctx)
	return e.Result, empty, err
}
