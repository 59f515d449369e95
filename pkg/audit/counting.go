package audit

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

var (
	events = counting{
		name: "events", title: "Events", events: event.All &^ event.Ping, rowsFirst: true,
		meaning: "Every event that the table holds. Pings are left out unless a filter names them.",
	}.question()

	lifecycle = counting{
		name: "lifecycle", title: "Client lifecycle", rowsFirst: true, oldestFirst: true,
		events:  event.Logins | event.Connections | event.Subscriptions,
		meaning: "Each client's logins, connects, subscriptions and disconnects, oldest first.",
	}.question()

	disconnects = counting{
		name: "disconnects", title: "Disconnects", events: event.Disconnected,
		meaning: "Connections that ended, for any reason.",
	}.question()

	denials = counting{
		name: "denials", title: "Authorization denials", events: event.Authorized,
		meaning: "Publishes and subscriptions that the access rules refused.",
		only:    []filter.Condition{is(event.Result, event.Deny)},
		ratio:   "Denials as a share of all authorization checks.",
	}.question()

	drops = counting{
		name: "drops", title: "Dropped messages", events: event.Drops,
		meaning: "Messages that the broker dropped. Only those of class loss were lost to a subscriber that wanted them.",
		ratio:   "Drops as a share of all drops and delivered rows.", alsoInWhole: event.Delivered,
	}.question()

	publishes = counting{
		name: "publishes", title: "Publishes", events: event.Published,
		meaning: "Messages that clients published. A table without publish rows counts allowed publish checks instead.",
		standIn: &standIn{
			question: &publishChecks,
			aliases:  aliases{event.Publisher: event.ClientID, event.PublisherUsername: event.Username},
			notice:   "has no publish rows, so allowed publish checks are counted instead. They include publishes that the broker refused later, and have no message id or QoS.",
		},
	}.question()

	publishChecks = counting{
		events: event.Authorized,
		only:   []filter.Condition{is(event.Action, event.Publish), is(event.Result, event.Allow)},
	}.question()
)

// counting declares a question that counts rows.
type counting struct {
	name, title, meaning   string
	events                 event.Kinds
	rowsFirst, oldestFirst bool
	// only picks the counted rows from among the events.
	only []filter.Condition
	// ratio is the meaning of the ratio measure, if there is one. Its whole is all rows of events and alsoInWhole.
	ratio       string
	alsoInWhole event.Kinds
	standIn     *standIn
	lacks       func(*run, context.Context, coverage) (string, error)
	// populate replaces the plain selection of rows.
	populate func(counting, *run) population
}

func is(field event.Field, values ...string) filter.Condition {
	return filter.Condition{Field: field, Op: filter.Equal, Texts: values}
}

func (c counting) question() Question {
	question := Question{
		Name: c.name, Title: c.title, Meaning: c.meaning, Events: c.events,
		Views: []View{Series, Totals, Rows, Logs},
		Measures: []Measure{
			countMeasure,
			{Name: "rate", Title: "Rate", Meaning: "How many there were a second.", Unit: event.PerSecond, numerator: ofCounted, divisor: bySeconds},
			{Name: "distinctClients", Title: "Clients", Meaning: "How many different client ids they concerned.", numerator: ofStatistic, statistic: statistic{kind: distinctClients}},
			{Name: "perClient", Title: "Per client", Meaning: "The count divided by the clients that had any event in the same group and time.", numerator: ofCounted, divisor: byActiveClients},
		},
		Options:     []Option{limitOption, orderOption, timezoneOption},
		alsoInWhole: c.alsoInWhole, splitsOutcome: true, oldestFirst: c.oldestFirst, standIn: c.standIn,
		needs: filter.FieldsOf(c.only), lacks: c.lacks,
	}
	if c.rowsFirst {
		question.Views = []View{Rows, Logs, Series, Totals}
	}
	if c.ratio != "" {
		question.Measures = append(question.Measures, Measure{Name: "ratio", Title: "Ratio", Meaning: c.ratio, Unit: event.Fraction, numerator: ofCounted, divisor: byWhole})
		question.Options = append(question.Options, minSamplesOption)
	}
	if c.populate == nil {
		c.populate = counting.plainRows
	}
	question.population = func(r *run) population { return c.populate(c, r) }
	return question
}

func (c counting) plainRows(r *run) population {
	found := c.selected(r)
	found.shared = r.outcomes(c)
	return found
}

func (c counting) selected(r *run) population {
	outcome, others := r.splitConditions()
	reader := r.reader
	if !r.measure.IsRatio() {
		return selection(reader, reader.Where(append(append(others, outcome...), c.only...)...), sqlgen.True)
	}
	reader = reader.Of(r.denominatorEvents())
	isCounted := reader.Where(append(outcome, c.only...)...)
	if c.alsoInWhole != 0 {
		isCounted = sqlgen.And(reader.Is(c.events), isCounted)
	}
	return selection(reader, reader.Where(others...), isCounted)
}
