package audit

import "strconv"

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
		Name: "limit", Title: "Limit", Kind: NumberOption, Default: "auto", Views: []View{Series, Totals, Rows, Logs, Timeline, Trace},
		Meaning: "The most groups or rows to show. The default is 20 series or timelines, 1000 rows, or the data source's row limit for totals.",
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
	lookbackOption = Option{
		Name: "lookbackSeconds", Title: "Look back", Kind: NumberOption, Default: strconv.Itoa(defaultLookbackSeconds), Views: []View{Series, Totals, Rows, Timeline},
		Meaning: "The seconds before the time range that are read too, for what began earlier.",
	}
)
