package diagnose

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/topk"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Findings are all that diagnose looks for, the worst first. graded has each once for each of its severities.
var Findings, graded []*Finding

// Finding is one kind of trouble that a client can be in.
type Finding struct {
	Code, Title, Meaning string
	// Severity is the worst that it can have.
	Severity event.Severity
	// IsLoss is set if it means that messages were lost.
	IsLoss bool
	// rank orders the findings, the worst first.
	rank   int
	advice string
	// reads is the question whose events it needs, and as whose filters the query's are read.
	reads *query.Question
	// A finding either inspects one client's connections, or finds its clients by itself.
	inspect       inspection
	readsSilences bool
	find          func(context.Context, *search) (verdict, error)
	// One that isOnRequest is about the whole fleet, is costly, and is looked for only if a filter names it.
	isOnRequest bool
	// cause, unless it is nil, is a finding that explains this one where a client has both. Both must inspect.
	cause *Finding
	// milder, unless it is nil, has the severity, rank and advice of a lesser form. find is called for each form.
	milder *Finding
}

// register lists a finding.
func register(finding Finding) *Finding {
	Findings, graded = append(Findings, &finding), append(graded, &finding)
	if milder := finding.milder; milder != nil {
		form := finding
		form.Severity, form.rank, form.advice, form.IsLoss = milder.Severity, milder.rank, milder.advice, false
		graded = append(graded, &form)
	}
	for _, list := range [][]*Finding{Findings, graded} {
		slices.SortFunc(list, func(a, b *Finding) int { return cmp.Compare(a.rank, b.rank) })
	}
	return &finding
}

// suspect is a client that has a finding. Its id is blank if the finding is about no one client.
type suspect struct {
	client, evidence string
	// weight is how many events lie behind it, and ranks the clients of one finding.
	weight int64
	// advice, unless it is blank, takes the place of the finding's.
	advice string
	// about has the user or the node of a finding that is about no one client.
	about map[event.Field]string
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
		if a.client == "" && b.client == "" {
			return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.evidence, b.evidence))
		}
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.client, b.client))
	})}
}

func (s suspects) verdict() verdict { return verdict{s.First(), s.Count()} }
