package diagnose

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/answer"
	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/query"
	"github.com/mqttaudit/emqx-audit/pkg/question/presence"
	"github.com/mqttaudit/emqx-audit/pkg/rollup"
)

// Findings are all that diagnose looks for, the worst first.
var Findings = []*Finding{
	&queueOverflow, &notAcking, &duplicateClientID, &loginFailing,
	&flapping, &missedWhileAway, &denied, &keepaliveTimeouts, &sendTimeouts, &idleTimer,
	&unheard,
}

// Finding is one kind of trouble that a client can be in.
type Finding struct {
	Code, Meaning string
	Severity      event.Severity
	advice        string
	// reads is the question whose events it needs, and as whose filters the query's are read.
	reads *query.Question
	// cause, unless it is nil, is a finding that explains this one where a client has both. Its advice then stands alone.
	cause *Finding
	// find gives the clients that have it. The run is set to the question that it reads.
	find func(context.Context, *run) ([]suspect, error)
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
	connections presence.Histories
	lookback    int64
}

// Question is the diagnosis.
var Question = &query.Question{
	Name: "diagnose", Title: "Diagnosis",
	Events:   event.Authenticated | event.Connected | event.Disconnected | event.Authorized | event.Drops | event.Delivered,
	Meaning:  "What is wrong with one client or the whole fleet, worst first, with the evidence and what to change. A healthy client has no findings.",
	Views:    []answer.View{answer.Rows, answer.Totals},
	Measures: []rollup.Measure{{Name: "count", Title: "Findings", Meaning: "How many findings there are. A client has each at most once."}},
	Options:  []query.Option{query.Limit, query.AckWindow},
	Own:      []event.Field{event.SeverityField, event.Finding},
	OwnValues: map[event.Field][]string{event.SeverityField: {string(event.Critical), string(event.Warning), string(event.Info)}, event.Finding: func() (codes []string) {
		for _, finding := range Findings {
			codes = append(codes, finding.Code)
		}
		return codes
	}()},
	Filterable: event.OneOf(event.ClientID, event.Username, event.Peername, event.IP, event.Subnet, event.Node, event.Attribute, event.Topic, event.TopicLevel),
	Groupable:  event.OneOf(event.SeverityField, event.Finding, event.ClientID),
	Aliases:    query.Aliases{event.Client: event.ClientID, event.User: event.Username},
	AlsoReads:  []event.Field{event.Reason, event.Result, event.MessageID, event.QoS},
	Answer:     diagnose,
}

func diagnose(ctx context.Context, r *query.Run) error {
	inner := &run{}
	table := &answer.Table{Columns: []event.Field{event.SeverityField, event.Finding, event.ClientID, event.Evidence, event.Advice}}
	isAsked := func(finding *Finding) bool {
		return table.Keeps([]any{string(finding.Severity), finding.Code}, r.OnResult)
	}
	// Only idleTimer needs a connect from before the range. As two more sessions of that length fit in it, this reaches far enough.
	if isAsked(&idleTimer) {
		inner.lookback = min(r.Span.Length()*(100+idleTimerPercent)/200, r.Lookback)
	}
	var unchecked []string
	var why answer.Notice
	var outOfMemory error
	found := map[*Finding][]suspect{}
	for _, finding := range Findings {
		if !isAsked(finding) {
			continue
		}
		suspects, missing, err := inner.look(ctx, r, finding)
		if fetch.IsOutOfMemory(err) {
			// Halving cannot help a finding that compares each row with all of the range.
			outOfMemory = err
			r.Notify(answer.Warn(answer.PartlySearched, "The finding %s was not checked, as the database ran out of memory. Shorten the time range.", finding.Code))
			continue
		}
		if err != nil {
			return err
		}
		if missing != nil {
			unchecked, why = append(unchecked, finding.Code), cmp.Or(why, *missing)
			continue
		}
		found[finding] = suspects
	}
	switch {
	case outOfMemory != nil && len(found) == 0:
		return outOfMemory
	case unchecked != nil && len(found) == 0:
		r.Result.Unrecorded, r.Result.Notices = true, []answer.Notice{why}
		return nil
	case unchecked != nil:
		r.Notify(answer.Warn(answer.PartlyRecorded, "These findings were not checked: %s. %s", strings.Join(unchecked, ", "), why.Text))
	}
	table.Rows = rowsOf(found)
	if r.View == answer.Totals {
		return r.CountRows(table)
	}
	table.Rows = answer.KeepFirst(r.Result, table.Rows, r.Limit, "worst", "findings")
	r.Result.Table, r.Result.Matched = table, len(table.Rows) > 0
	return nil
}

// rowsOf lists the worst first.
func rowsOf(found map[*Finding][]suspect) (rows [][]any) {
	for _, finding := range Findings {
		explained := map[string]bool{}
		for _, one := range found[finding.cause] {
			explained[one.client] = true
		}
		slices.SortFunc(found[finding], func(a, b suspect) int {
			return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.client, b.client))
		})
		for _, one := range found[finding] {
			if explained[one.client] {
				one.advice = "This likely follows from its finding " + finding.cause.Code + ". Follow that one's advice first."
			}
			rows = append(rows, []any{string(finding.Severity), finding.Code, one.client, one.evidence, cmp.Or(one.advice, finding.advice)})
		}
	}
	return rows
}

// look gives the clients that have a finding or, if the table does not record what it takes, the notice that says so.
func (r *run) look(ctx context.Context, outer *query.Run, finding *Finding) ([]suspect, *answer.Notice, error) {
	r.Run = *outer
	r.Question, r.Measure, r.GroupBy, r.OnResult, r.Lookback, r.Result = finding.reads, rollup.Measure{}, nil, nil, r.lookback, &answer.Result{}
	covered, err := r.Cover(ctx)
	if err != nil {
		return nil, nil, err
	} else if covered.Unrecorded {
		return nil, &covered.Notices[0], nil
	}
	r.Run = *covered.Run
	suspects, err := finding.find(ctx, r)
	for _, notice := range append(covered.Notices, r.Result.Notices...) {
		outer.Notify(notice.If(notice.Warning))
	}
	return suspects, nil, err
}
