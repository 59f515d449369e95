package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

var columns = []event.Field{event.SeverityField, event.Finding, event.ClientID, event.Evidence, event.Advice}

// report is what came of the findings that were asked for.
type report struct {
	found map[*Finding]verdict
	// explained are the clients that have each finding's cause.
	explained map[*Finding][]suspect
	// count is that of all their clients.
	count int
	// unrecorded are the titles of those that the table cannot show, and why says so of the first.
	unrecorded []string
	why        answer.Notice
	// failure is the last error that cost a finding.
	failure error
}

func diagnose(ctx context.Context, r *query.Run) error {
	got, err := lookForAll(ctx, r)
	switch {
	case err != nil:
		return err
	case got.failure != nil && len(got.found) == 0:
		return got.failure
	case got.unrecorded != nil && len(got.found) == 0:
		r.Result.Unrecorded, r.Result.Notices = true, []answer.Notice{got.why}
		return nil
	case got.unrecorded != nil:
		r.Notify(answer.Warn(answer.PartlyRecorded, "These findings were not checked: %s. %s", strings.Join(got.unrecorded, ", "), got.why.Text))
	}
	if r.View == answer.Totals {
		return r.Present(got.tally(r))
	}
	if r.View == answer.Summary {
		r.Result.SetTable(&answer.Table{Columns: summaryColumns, Rows: answer.KeepFirst(r.Result, got.summary(), r.RowLimit, "worst", "kinds of finding")}, false)
		return nil
	}
	var rows [][]any
	for _, finding := range Findings {
		rows = append(rows, got.rowsOf(finding, r.Limit)...)
	}
	rows = answer.KeepFirstOf(r.Result, rows, got.count, r.Limit, "worst", "findings")
	r.Result.SetTable(&answer.Table{Columns: columns, Rows: rows}, false)
	return nil
}

func lookForAll(ctx context.Context, r *query.Run) (report, error) {
	asked := slices.DeleteFunc(slices.Clone(Findings), func(finding *Finding) bool {
		return !(&answer.Table{Columns: columns}).Keeps([]any{string(finding.Severity), finding.Code}, r.OnResult)
	})
	inner, got := &run{most: rollup.FewGroups(r.Session.Slicing)}, report{found: map[*Finding]verdict{}, explained: map[*Finding][]suspect{}}
	// Only idleTimer needs a connect from before the range. As two more sessions of that length fit in it, this reaches far enough.
	if slices.Contains(asked, &idleTimer) {
		inner.lookback = min(r.Span.Length()*(100+idleTimerPercent)/200, r.Lookback)
	}
	limited, cancel := fetch.WithShareOfTime(ctx, searchShare)
	defer cancel()
	isSummary := r.View == answer.Summary
	if isSummary { // It lists the worst client of each finding.
		r = new(*r)
		r.View, r.Limit = answer.Rows, 1
	}
	for _, finding := range asked {
		few := max(r.Limit-got.count, 0)
		if isSummary {
			few = r.Limit
		} else if r.View == answer.Totals {
			few = map[bool]int{true: inner.most}[slices.Contains(r.GroupBy, event.ClientID)]
		}
		found, missing, err := inner.look(limited, r, finding, few)
		lacked := ""
		switch {
		case err == nil && missing != nil:
			got.unrecorded, got.why = append(got.unrecorded, finding.Title), cmp.Or(got.why, *missing)
		case err == nil:
			got.found[finding], got.count = found, got.count+found.count
		case fetch.IsOutOfMemory(err):
			lacked = "the database ran out of memory"
		case errors.Is(err, fetch.ErrTooManyRows):
			lacked = "it needs too many rows"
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
	return got, got.addCauses(ctx, inner, r)
}

// addCauses looks for the cause of each listed client's finding, where only the worst clients with that cause are known.
func (got report) addCauses(ctx context.Context, inner *run, r *query.Run) error {
	for finding, found := range got.found {
		cause := got.found[finding.cause]
		if r.View != answer.Rows || len(found.suspects) == 0 || len(cause.suspects) == cause.count {
			got.explained[finding] = cause.suspects
			continue
		}
		var clients []string
		for _, one := range found.worst(r.Limit) {
			clients = append(clients, one.client)
		}
		narrowed := *r
		narrowed.Conditions = append(slices.Clone(r.Conditions), filter.Is(event.ClientID, clients...))
		cause, _, err := (&run{most: inner.most, lookback: inner.lookback}).look(ctx, &narrowed, finding.cause, len(clients))
		if got.explained[finding] = cause.suspects; err != nil {
			return err
		}
	}
	return nil
}

func getsFurther(ctx context.Context, session *fetch.Session) bool {
	_, further := session.Progress(ctx)
	return further
}

// searchShare of a question's time goes to its findings, which leaves some to answer with those that were checked.
const searchShare = 0.9

func (got report) tally(r *query.Run) *rollup.Groups {
	groups := r.NewGroups()
	for _, finding := range Findings {
		add := func(client string, count int) {
			values := map[event.Field]string{event.SeverityField: string(finding.Severity), event.Finding: finding.Code, event.ClientID: client}
			var labels []string
			for _, field := range r.GroupBy {
				labels = append(labels, answer.Label(values[field]))
			}
			groups.Of(labels...).Total.Numerator += int64(count)
		}
		found := got.found[finding]
		if !slices.Contains(r.GroupBy, event.ClientID) {
			add("", found.count)
			continue
		}
		for _, one := range found.suspects {
			add(one.client, 1)
		}
		r.Notify(answer.Warn(answer.Truncated, "Of the %d clients with the finding %q, only the worst %d are counted. Add a filter.", found.count, finding.Title, len(found.suspects)).
			If(found.count > len(found.suspects)))
	}
	return groups
}

// rowsOf lists so many of a finding's clients, the worst first.
func (got report) rowsOf(finding *Finding, most int) (rows [][]any) {
	explained := map[string]bool{}
	for _, one := range got.explained[finding] {
		explained[one.client] = true
	}
	for _, one := range got.found[finding].worst(most) {
		if explained[one.client] {
			one.advice = fmt.Sprintf("This likely follows from its finding %q. Follow that one's advice first.", finding.cause.Title)
		}
		rows = append(rows, []any{string(finding.Severity), finding.Code, one.client, one.evidence, cmp.Or(one.advice, finding.advice)})
	}
	return rows
}
