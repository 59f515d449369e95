package diagnose

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// inquiry is what the findings of one query share.
type inquiry struct {
	outer *query.Run
	asked []*Finding
	// few is how many clients are needed of each finding, and needsEvidence whether their evidence is.
	few           int
	needsEvidence bool

	inspected memo[inspected]
	losses    memo[[]*loss]
	sieges    memo[[]*siege]
}

// memo is work that the first finding to need it does for all.
type memo[T any] struct {
	value  T
	err    error
	isDone bool
}

func (m *memo[T]) get(work func() (T, error)) (T, error) {
	if !m.isDone {
		m.value, m.err = work()
		m.isDone = true
	}
	return m.value, m.err
}

// search is a query restated as the question that a finding reads.
type search struct {
	query.Run
	*inquiry
	finding *Finding
}

// restate gives the search for a question or, if the table does not record what it takes, the notice that says so.
func (in *inquiry) restate(ctx context.Context, r query.Run, question *query.Question) (_ *search, missing *answer.Notice, _ error) {
	r.Question, r.Measure, r.GroupBy, r.OnResult, r.Result = question, rollup.Measure{}, nil, nil, &answer.Result{}
	r.Show, r.Having = nil, nil
	covered, err := coverage.Of(ctx, r)
	if err != nil {
		return nil, nil, err
	} else if covered.Unrecorded {
		return nil, &covered.Notices[0], nil
	}
	covered.Notify(covered.Notices...)
	return &search{Run: *covered.Run, inquiry: in}, nil, nil
}

// unfiltered is restate without the query's filters.
func (in *inquiry) unfiltered(ctx context.Context, question *query.Question) (_ *search, missing *answer.Notice, _ error) {
	all := *in.outer
	all.Conditions, all.OnProperties, all.AdHoc = nil, nil, nil
	return in.restate(ctx, all, question)
}

// look gives the clients that have a finding, or the notice of what the table lacks for it.
func (in *inquiry) look(ctx context.Context, finding *Finding) (found verdict, missing *answer.Notice, _ error) {
	r, missing, err := in.restate(ctx, *in.outer, finding.reads)
	if r == nil {
		return found, missing, err
	}
	if r.finding = finding; finding.inspect == nil {
		found, err = finding.find(ctx, r)
	} else {
		found, err = r.inspect(ctx)
	}
	r.passOnWarnings()
	return found, nil, err
}

func (r *search) passOnWarnings() {
	for _, notice := range r.Result.Notices {
		r.outer.Notify(notice.If(notice.Warning))
	}
}

// grids cuts some spans into slices of about a width, as the cache keeps them.
func (r *search) grids(ctx context.Context, spans []timegrid.Span, width int64, margin fetch.Margin) (grids []timegrid.Grid, _ error) {
	slicer, err := r.Session.Slicer(ctx, r.Reader.Table)
	for _, span := range timegrid.Union(spans, 0) {
		grid := timegrid.Aligned(span, r.Session.Slicing.Width(width, timegrid.Buckets{}))
		if slicer.Caches(span, margin) {
			grid = grid.WithNarrowEnds(slicer.Closed(margin))
		}
		grids = append(grids, grid)
	}
	return grids, err
}

// mostHeld is how many clients or addresses one finding may keep in memory.
func mostHeld(policy timegrid.Policy) int { return 2 * policy.MostRows }

// picker applies the filters on properties, which read a client's newest connect.
type picker struct {
	*search
	tests *state.Projection
}

func (r *search) picker() picker { return picker{r, state.Project(r.OnProperties, nil, nil)} }

func (p picker) picks(client *state.History) bool {
	if len(p.OnProperties) == 0 {
		return true
	}
	connect := client.NewestConnect()
	if !connect.Exists() {
		p.Notify(answer.Warn(answer.NoConnect, "Some clients have no connect in the table to read their properties from, and count as lacking them. %s", answer.KeepConnections))
	}
	return p.tests.Keeps(state.Subject{Connect: connect})
}
