// Package audit answers the questions. It checks a query, picks a table that records what the query needs, has the
// database reduce each slice of time to partial results, merges those, and only then ranks, divides and fills.
package audit

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/event"
)

// Questions are all that can be asked, in the order in which an editor offers them.
var Questions = []*Question{
	&events, &lifecycle, &disconnects, &loginFailures, &denials, &drops, &publishes, &ackRatio, &values,
}

// Question is one kind of query.
type Question struct {
	Name, Title, Meaning string
	// Views and Measures each start with the default.
	Views    []View
	Measures []Measure
	Options  []Option
	// Events are those that the question counts or lists, and that its filters and groups read.
	Events event.Kinds

	// needs are the fields that the question reads whatever the query says.
	needs []event.Field
	// joins are further events that the question reads, and alsoInWhole those that only its ratio does.
	joins, alsoInWhole event.Kinds
	// splitsOutcome makes filters and groups on an outcome field act on a ratio's numerator only.
	splitsOutcome bool
	oldestFirst   bool
	standIn       *standIn

	// A question has either a population, which every view knows how to show, or an answer of its own.
	population func(*run) population
	answer     func(*run, context.Context) error
}

// standIn is a question that is answered in another's place when a table has none of the other's events.
type standIn struct {
	question *Question
	// aliases name the stand-in's field for each of the original's that it lacks.
	aliases map[event.Field]event.Field
	notice  string
}

// View is the shape of an answer.
type View string

// The views.
const (
	Series View = "series"
	Totals View = "totals"
	Rows   View = "rows"
	Logs   View = "logs"
)

// Aggregates reports whether the view shows a measure, by group, rather than single rows.
func (v View) Aggregates() bool { return v == Series || v == Totals }

// Option is a key of a query, beyond its view, measure, groups and filters.
type Option struct {
	Name, Title, Meaning string
	Kind                 OptionKind
	// Default is shown to someone who has left the option blank.
	Default string
	Choices []string
	// Views are those in which the option does something.
	Views []View
	// RatioOnly is set if it does nothing for other measures.
	RatioOnly bool
}

// OptionKind says what an option's value is.
type OptionKind string

// The kinds of option.
const (
	NumberOption OptionKind = "number"
	TextOption   OptionKind = "text"
	ChoiceOption OptionKind = "choice"
	FieldOption  OptionKind = "field"
)

var (
	limitOption = Option{
		Name: "limit", Title: "Limit", Kind: NumberOption, Default: "auto", Views: []View{Series, Totals, Rows, Logs},
		Meaning: "The most groups or rows to show. The default is 20 series, 1000 rows, or the data source's row limit for totals.",
	}
	orderOption = Option{
		Name: "order", Title: "Order", Kind: ChoiceOption, Default: "auto", Choices: []string{ascending, descending}, Views: []View{Rows, Logs},
		Meaning: "The order of the rows. Whichever it is, a limit on events keeps the newest.",
	}
	minSamplesOption = Option{
		Name: "minSamples", Title: "Min. samples", Kind: NumberOption, Default: "0", Views: []View{Series, Totals}, RatioOnly: true,
		Meaning: "Leaves out groups whose ratio has a smaller denominator than this.",
	}
	timezoneOption = Option{
		Name: "timezone", Title: "Time zone", Kind: TextOption, Default: "dashboard's", Views: []View{Series},
		Meaning: "The zone whose hours and days the buckets follow, such as Asia/Kolkata. An alert rule without one uses UTC.",
	}
)
