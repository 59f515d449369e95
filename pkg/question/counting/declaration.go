package counting

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// declaration is all that sets one counting question apart.
type declaration struct {
	name, title, meaning   string
	keywords               string
	events                 event.Kinds
	rowsFirst, oldestFirst bool
	// isTrouble adds the view of what the affected clients have in common.
	isTrouble bool
	// only picks the counted rows from among the events.
	only []filter.Condition
	// ratio is the meaning of the ratio measure, if there is one. Its whole is all rows of events and alsoInWhole.
	ratio       string
	alsoInWhole event.Kinds
	standIn     *query.StandIn
	lacks       func(context.Context, *query.Run, event.Kinds) (string, error)
	// populate replaces the plain selection of rows.
	populate func(declaration, *query.Run) rollup.Population
}

var count = rollup.Measure{Name: "count", Title: "Count", Meaning: "How many there were."}

func (d declaration) question() *query.Question {
	if d.populate == nil {
		d.populate = plainRows
	}
	question := &query.Question{
		Name: d.name, Title: d.title, Keywords: d.keywords, Events: d.events,
		Meaning: d.meaning,
		Offer: query.Offer{
			Views: []answer.View{answer.Series, answer.Totals, answer.Rows, answer.Logs},
			Measures: []rollup.Measure{
				count,
				{Name: "rate", Title: "Rate", Meaning: "How many there were a second.", Unit: event.PerSecond, Per: rollup.PerSecond},
				{Name: "distinctClients", Title: "Clients", Meaning: "How many different client ids they concerned.", Statistic: rollup.DistinctClients},
				{Name: query.CountedField.Measure, Title: "Different values", Meaning: "How many different values of one field they had.", Statistic: rollup.DistinctClients},
				bytesMeasure, maxBytes, meanBytes,
				{Name: "perClient", Title: "Per client", Meaning: "The count divided by the clients that had any event in the same group and time.", Per: rollup.PerActiveClient},
			},
			Options:     []query.Option{query.CountedField, query.Limit, query.Order, query.Timezone, query.Only},
			OldestFirst: d.oldestFirst,
		},
		Vocabulary: query.Vocabulary{SplitsOutcome: true},
		Requirements: query.Requirements{
			AlsoInWhole: d.alsoInWhole,
			StandIn:     d.standIn,
			Needs:       filter.FieldsOf(d.only),
			Only:        d.only,
			Lacks:       d.lacks,
		},
		Method: query.Method{Population: func(r *query.Run) rollup.Population { return d.populate(d, r) }},
	}
	if d.rowsFirst {
		question.Views = []answer.View{answer.Rows, answer.Logs, answer.Series, answer.Totals}
	}
	if d.isTrouble {
		question.Views = append(question.Views, answer.Traits)
	}
	if d.ratio != "" {
		question.Measures = append(question.Measures, rollup.Measure{Name: "ratio", Title: "Ratio", Meaning: d.ratio, Unit: event.Fraction, Per: rollup.PerWhole})
		question.Options = append(question.Options, query.MinSamples)
	}
	return question
}

func plainRows(d declaration, r *query.Run) rollup.Population {
	outcome, others := filter.Split(r.Conditions, r.NumeratorOnly)
	rows := rollup.Selection(r.Reader, r.Reader.Where(slices.Concat(others, outcome, d.only)...), sqlgen.True)
	if r.Measure.Unit == event.Bytes {
		return sizedRows(r.Reader, r.Where(d.only...), r.Measure)
	} else if r.IsOneOfSeveral && r.Measure.Name == count.Name && r.Reader.AvailableOn(event.PayloadSize) != 0 {
		rows = sizedRows(r.Reader, r.Where(d.only...), bytesMeasure)
		rows.Carries, rows.Caveats = bytesMeasure.Statistic, nil
		return rows
	}
	if r.Measure.IsRatio() {
		all := r.Reader.Of(r.DenominatorEvents())
		inNumerator := all.Where(slices.Concat(outcome, d.only)...)
		if d.alsoInWhole != 0 {
			inNumerator = sqlgen.And(all.Is(d.events), inNumerator)
		}
		rows = rollup.Selection(all, all.Where(others...), inNumerator)
	}
	rows.Shared = outcomes{own: r.Reader, read: rows.Reader.Events, conditions: slices.Concat(r.Conditions, d.only), isRatio: r.Measure.IsRatio()}.shared
	return rows
}
