package diagnose

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/topk"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Findings are all that diagnose looks for, the worst first.
var Findings []*Finding

// Finding is one kind of trouble that a client can be in.
type Finding struct {
	Code, Title, Meaning string
	Severity             event.Severity
	// IsLoss is set if it means that messages were lost.
	IsLoss bool
	// rank orders the findings, the worst first.
	rank   int
	advice string
	// reads is the question whose events it needs, and as whose filters the query's are read.
	reads *query.Question
	// A finding either inspects one client's connections, or finds its clients by itself.
	inspect inspection
	find    func(context.Context, *search) (verdict, error)
	// cause, unless it is nil, is a finding that explains this one where a client has both. Both must inspect.
	cause *Finding
}

// register lists a finding.
func register(finding Finding) *Finding {
	Findings = append(Findings, &finding)
	slices.SortFunc(Findings, func(a, b *Finding) int { return cmp.Compare(a.rank, b.rank) })
	return &finding
}

// suspect is a client that has a finding. Its id is blank if the finding is about no one client.
type suspect struct {
	client, evidence string
	// weight ranks the clients of one finding, the largest first.
	weight int64
	// advice, unless it is blank, takes the place of the finding's.
	advice string
}

// verdict is the worst of the clients that have a finding, worst first, and how many there are in all.
type verdict struct {
	suspects []suspect
	count    int
}

// suspects collects a verdict.
type suspects struct{ *topk.List[suspect] }

func newSuspects(few int) suspects {
	return suspects{topk.New(few, func(a, b *suspect) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.client, b.client))
	})}
}

func (s suspects) verdict() verdict { return verdict{s.First(), s.Count()} }

// search is a query restated as the question that a finding reads.
type search struct {
	query.Run
	// few is how many clients are needed of each finding, and needsEvidence whether their evidence is.
	few           int
	needsEvidence bool
	// inspected has the verdicts of all the asked findings that inspect, once one of them has been looked for.
	asked     []*Finding
	inspected map[*Finding]verdict
}

// look gives the clients that have a finding or, if the table does not record what it takes, the notice that says so.
func (r *search) look(ctx context.Context, outer *query.Run, finding *Finding) (found verdict, missing *answer.Notice, _ error) {
	r.Run = *outer
	r.Question, r.Measure, r.GroupBy, r.OnResult, r.Result = finding.reads, rollup.Measure{}, nil, nil, &answer.Result{}
	covered, err := coverage.Of(ctx, r.Run)
	if err != nil {
		return found, nil, err
	} else if covered.Unrecorded {
		return found, &covered.Notices[0], nil
	}
	if r.Run = *covered.Run; finding.inspect == nil {
		found, err = finding.find(ctx, r)
	} else if err = r.inspectAll(ctx); err == nil {
		found = r.inspected[finding]
	}
	for _, notice := range append(covered.Notices, r.Result.Notices...) {
		outer.Notify(notice.If(notice.Warning))
	}
	return found, nil, err
}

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
