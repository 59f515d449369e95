package diagnose

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var columns = []event.Field{event.SeverityField, event.Finding, event.ClientID, event.Evidence, event.Advice}

// report is what came of the findings that were asked for.
type report struct {
	found map[*Finding]verdict
	// count is that of all their clients.
	count int
	// unrecorded are the titles of those that the table cannot show, and why says so of the first.
	unrecorded []string
	why        answer.Notice
	// failure is the last error that cost a finding.
	failure error
}

// reportOf is void if it leaves the result unrecorded.
func reportOf(ctx context.Context, r *query.Run) (report, error) {
	got, err := lookForAll(ctx, r)
	switch {
	case err != nil:
		return got, err
	case got.failure != nil && len(got.found) == 0:
		return got, got.failure
	}
	got.tellUnrecorded(r)
	return got, nil
}

func diagnose(ctx context.Context, r *query.Run) error {
	got, err := reportOf(ctx, r)
	if err != nil || r.Result.Unrecorded {
		return err
	}
	if r.View == answer.Totals {
		return got.tally(ctx, r)
	}
	if r.View == answer.Summary {
		r.Result.SetTable(&answer.Table{Columns: summaryColumns, Rows: answer.KeepFirst(r.Result, got.summary(), r.RowLimit, "worst", "kinds of finding")}, false)
		return nil
	}
	var rows [][]any
	var listed []suspect
	for _, finding := range graded {
		own, about := got.rowsOf(finding, r.Limit)
		rows, listed = append(rows, own...), append(listed, about...)
	}
	rows = answer.KeepFirstOf(r.Result, rows, got.count, r.Limit, "worst", "findings")
	table := &answer.Table{Columns: columns, Rows: rows}
	r.Result.SetTable(table, false)
	return addShown(ctx, r, table, listed)
}

// Foresee tells a run which of its findings the table cannot show, and looks for none.
func Foresee(ctx context.Context, r *query.Run) error {
	inner, got := &inquiry{outer: r}, report{found: map[*Finding]verdict{}}
	for _, finding := range askedOf(r.Query) {
		switch found, missing, err := inner.restate(ctx, *r, finding.reads); {
		case err != nil:
			return err
		case missing != nil:
			got.lacks(finding, *missing)
		default:
			got.found[finding] = verdict{}
			found.passOnWarnings()
		}
	}
	got.tellUnrecorded(r)
	return nil
}

func (got *report) lacks(finding *Finding, why answer.Notice) {
	if !slices.Contains(got.unrecorded, finding.Title) {
		got.unrecorded, got.why = append(got.unrecorded, finding.Title), cmp.Or(got.why, why)
	}
}

func (got *report) tellUnrecorded(r *query.Run) {
	switch {
	case got.unrecorded == nil:
	case len(got.found) == 0:
		r.Result.Unrecorded, r.Result.Notices = true, []answer.Notice{got.why}
	default:
		r.Notify(answer.Warn(answer.PartlyRecorded, "These findings were not checked: %s. %s", strings.Join(got.unrecorded, ", "), got.why.Text).
			MisleadsIf(!slices.Contains(r.GroupBy, event.Finding)))
	}
}

func lookForAll(ctx context.Context, r *query.Run) (report, error) {
	asked := askedOf(r.Query)
	inner, got := &inquiry{outer: r, asked: asked, needsEvidence: r.View == answer.Rows || r.View == answer.Summary}, report{found: map[*Finding]verdict{}}
	switch {
	case r.View == answer.Summary:
		inner.few = 1
	case slices.ContainsFunc(r.GroupBy, isTheClient):
		inner.few = rollup.FewGroups(r.Session.Slicing)
	case isByClient(r), r.View == answer.Traits:
		inner.few = r.Session.Slicing.MostRows
	}
	limited, cancel := fetch.WithShareOfTime(ctx, searchShare)
	defer cancel()
	for _, finding := range asked {
		if r.View == answer.Rows {
			inner.few = max(r.Limit-got.count, 0)
		}
		found, missing, err := inner.look(limited, finding)
		if errors.Is(err, limited.Err()) && err != nil && db.FaultOf(err) == "" {
			err = r.Session.DB.Interrupted(limited)
		}
		lacked := ""
		switch {
		case err == nil && missing != nil:
			got.lacks(finding, *missing)
		case err == nil:
			got.found[finding], got.count = found, got.count+found.count
		case fetch.IsOutOfMemory(err):
			lacked = "the database ran out of memory"
		case errors.Is(err, fetch.ErrTooManyRows):
			lacked = "it needs too many rows"
		case errors.Is(err, state.ErrTooLarge):
			lacked = "the fleet does not fit in stateMegabytes"
		// A question that is filling the cache gets further when it is asked again.
		case limited.Err() != nil && ctx.Err() == nil && !getsFurther(ctx, r.Session):
			lacked = "time ran out"
		default:
			return got, err
		}
		if lacked != "" {
			got.failure = err
			r.Notify(answer.Warn(answer.PartlySearched, "The finding %q was not checked, as %s. Shorten the time range, or add a filter.", finding.Title, lacked))
		}
	}
	return got, nil
}

func getsFurther(ctx context.Context, session *fetch.Session) bool {
	_, further := session.Progress(ctx)
	return further
}

// searchShare of a question's time goes to its findings, which leaves some to answer with those that were checked.
const searchShare = 0.9

// rowsOf lists so many of a finding's clients, the worst first.
func (got report) rowsOf(finding *Finding, most int) (rows [][]any, listed []suspect) {
	listed = got.found[finding].suspects
	listed = listed[:min(len(listed), most)]
	for _, one := range listed {
		rows = append(rows, []any{string(finding.Severity), finding.Code, answer.CellIf(one.client != "", one.client), one.evidence, cmp.Or(one.advice, finding.advice)})
	}
	return rows, listed
}
