package diagnose

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

var views = []answer.View{answer.Rows, answer.Totals, answer.Summary, answer.Traits}

// Question is the diagnosis.
var Question = &query.Question{
	Name: "diagnose", Title: "Diagnosis", Events: event.Authenticated | event.Connected | event.Disconnected | event.Authorized | event.Drops | event.Delivered,
	Meaning: "What is wrong with one client or the whole fleet, worst first, with the evidence and what to change. A healthy client has no findings.",
	Offer: query.Offer{
		Views:      views,
		Measures:   []rollup.Measure{countMeasure, eventsMeasure},
		Options:    []query.Option{query.Limit, query.AckWindow, lookback},
		Columns:    columns,
		NoBaseline: true,
	},
	Vocabulary: query.Vocabulary{
		Own:        []event.Field{event.SeverityField, event.Finding},
		OwnValues:  map[event.Field][]string{event.SeverityField: {string(event.Critical), string(event.Warning), string(event.Info)}},
		Filterable: event.OneOf(event.ClientID, event.Username, event.Peername, event.IP, event.Subnet, event.Node, event.Attribute, event.Topic, event.TopicLevel),
		Groupable: func(field event.Field) bool {
			return event.OneOf(event.SeverityField, event.Finding)(field) || isTheClient(field) || isOfConnect(field)
		},
		Showable:      isOfConnect,
		CannotCompare: func(query.Query, event.Field) string { return "a finding stands for many rows" },
		Aliases:       query.Aliases{event.Client: event.ClientID, event.User: event.Username},
	},
	Requirements: query.Requirements{CountsUnconnected: true, AlsoReads: []event.Field{event.Reason, event.Result, event.MessageID, event.QoS}},
	Method:       query.Method{Answer: diagnose, Affected: affected, Variant: narrowed},
}

// askedOf gives the findings that a query's filters on the finding and its severity keep.
func askedOf(q query.Query) []*Finding {
	onFinding, _ := filter.Split(q.OnResult, event.OneOf(event.Finding))
	_, isNamed := filter.Named(onFinding)
	return slices.DeleteFunc(slices.Clone(graded), func(finding *Finding) bool {
		return finding.isOnRequest && !isNamed || !(&answer.Table{Columns: columns}).Keeps([]any{string(finding.Severity), finding.Code}, q.OnResult)
	})
}

// narrowed reads only the events of the asked findings, so that an alert on one does not fail for want of another's.
func narrowed(q query.Query) *query.Question {
	asked := askedOf(q)
	if len(asked) == 0 || len(q.OnResult) == 0 {
		return q.Question
	}
	own := *q.Question
	own.Events, own.AlsoReads = 0, nil
	for _, finding := range asked {
		own.Events, own.AnyTable = own.Events|finding.reads.Events, own.AnyTable || finding.reads.AnyTable
	}
	if slices.Contains(q.GroupBy, event.Subscriber) {
		own.Events |= event.Delivered
	}
	for _, field := range q.Question.AlsoReads {
		if field.Definition().On&own.Events != 0 && !own.AnyTable {
			own.AlsoReads = append(own.AlsoReads, field)
		}
	}
	return &own
}

// lookback is an option because it reads all the traffic of that time.
var lookback = func() query.Option {
	option := query.Lookback
	option.Default, option.Views = "auto", views
	option.Meaning = "How far before the time range a consumer's stall, or the fleet's quiet, may have begun. By default 30 days for the clients that a filter names, and otherwise none."
	return option
}()

// The findings have all been registered by now.
func init() {
	for _, finding := range Findings {
		Question.OwnValues[event.Finding] = append(Question.OwnValues[event.Finding], finding.Code)
	}
}
