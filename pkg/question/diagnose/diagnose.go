package diagnose

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/question/presence"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Findings are all that diagnose looks for, the worst first.
var Findings = []*Finding{
	&queueOverflow, &notAcking, &duplicateClientID, &loginFailing,
	&flapping, &missedWhileAway, &denied, &keepaliveTimeouts, &sendTimeouts, &idleTimer,
	&unheard,
}

// Finding is one kind of trouble that a client can be in.
type Finding struct {
	Code, Title, Meaning string
	Severity             event.Severity
	// IsLoss is set if it means that messages were lost.
	IsLoss bool
	advice string
	// reads is the question whose events it needs, and as whose filters the query's are read.
	reads *query.Question
	// cause, unless it is nil, is a finding that explains this one where a client has both. Its advice then stands alone.
	cause *Finding
	// find gives the clients that have it. The run is set to the question that it reads.
	find func(context.Context, *run) ([]suspect, error)
	// screen finds the same clients, with the same weights, in the database. It is nil if find copes with any fleet.
	screen screen
}

// suspect is a client that has a finding.
type suspect struct {
	client, evidence string
	// weight ranks the clients of one finding, the largest first.
	weight int64
	// advice, unless it is blank, takes the place of the finding's.
	advice string
}

// run is a query restated as the question that a finding reads.
type run struct {
	query.Run
	// connections are read once for all the findings that need them.
	connections    presence.Histories
	connectionsErr error
	lookback       int64
	// most is how many rows or groups a finding may hold. named are the clients that the run is narrowed to, if it is.
	most  int
	named []string
}

// Question is the diagnosis.
var Question = &query.Question{
	Name: "diagnose", Title: "Diagnosis", Events: event.Authenticated | event.Connected | event.Disconnected | event.Authorized | event.Drops | event.Delivered,
	Meaning: "What is wrong with one client or the whole fleet, worst first, with the evidence and what to change. A healthy client has no findings.",
	Offer: query.Offer{
		Views:      []answer.View{answer.Rows, answer.Totals, answer.Summary},
		Measures:   []rollup.Measure{{Name: "count", Title: "Findings", Meaning: "How many findings there are. A client has each at most once."}},
		Options:    []query.Option{query.Limit, query.AckWindow},
		NoBaseline: true,
	},
	Vocabulary: query.Vocabulary{
		Own: []event.Field{event.SeverityField, event.Finding},
		OwnValues: map[event.Field][]string{event.SeverityField: {string(event.Critical), string(event.Warning), string(event.Info)}, event.Finding: func() (codes []string) {
			for _, finding := range Findings {
				codes = append(codes, finding.Code)
			}
			return codes
		}()},
		Filterable: event.OneOf(event.ClientID, event.Username, event.Peername, event.IP, event.Subnet, event.Node, event.Attribute, event.Topic, event.TopicLevel),
		Groupable:  event.OneOf(event.SeverityField, event.Finding, event.ClientID),
		Aliases:    query.Aliases{event.Client: event.ClientID, event.User: event.Username},
	},
	Requirements: query.Requirements{AlsoReads: []event.Field{event.Reason, event.Result, event.MessageID, event.QoS}},
	Method:       query.Method{Answer: diagnose},
}

// look gives the clients that have a finding or, if the table does not record what it takes, the notice that says so.
func (r *run) look(ctx context.Context, outer *query.Run, finding *Finding, few int) (verdict, *answer.Notice, error) {
	r.Run = *outer
	r.Question, r.Measure, r.GroupBy, r.OnResult, r.Lookback, r.Result = finding.reads, rollup.Measure{}, nil, nil, r.lookback, &answer.Result{}
	covered, err := coverage.Of(ctx, r.Run)
	if err != nil {
		return verdict{}, nil, err
	} else if covered.Unrecorded {
		return verdict{}, &covered.Notices[0], nil
	}
	r.Run = *covered.Run
	found, err := r.examine(ctx, finding, few)
	for _, notice := range append(covered.Notices, r.Result.Notices...) {
		outer.Notify(notice.If(notice.Warning))
	}
	return found, nil, err
}
