package diagnose

import (
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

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
		Own:        []event.Field{event.SeverityField, event.Finding},
		OwnValues:  map[event.Field][]string{event.SeverityField: {string(event.Critical), string(event.Warning), string(event.Info)}},
		Filterable: event.OneOf(event.ClientID, event.Username, event.Peername, event.IP, event.Subnet, event.Node, event.Attribute, event.Topic, event.TopicLevel),
		Groupable: func(field event.Field) bool {
			return event.OneOf(event.SeverityField, event.Finding, event.ClientID)(field) || field.Owner() == event.ClientID
		},
		Aliases: query.Aliases{event.Client: event.ClientID, event.User: event.Username},
	},
	Requirements: query.Requirements{CountsUnconnected: true, AlsoReads: []event.Field{event.Reason, event.Result, event.MessageID, event.QoS}},
	Method:       query.Method{Answer: diagnose},
}

// The findings have all been registered by now.
func init() {
	for _, finding := range Findings {
		Question.OwnValues[event.Finding] = append(Question.OwnValues[event.Finding], finding.Code)
	}
}
