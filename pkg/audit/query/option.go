package query

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// Option is a key of a query, beyond its view, measure, groups and filters.
type Option struct {
	Name, Title, Meaning string
	// Kind is number, duration, text, choice, field, fields, measures (several of the Choices), threshold (an op among the Choices, and a value), or caption for words that a panel shows.
	// Default is shown to someone who has left the option blank.
	Kind, Default string
	Choices       []Choice
	// Example is a value of an option that has no default, and must be given.
	Example string
	// Views are those in which the option does something. With RatioOnly it does nothing for other measures.
	Views     []answer.View
	RatioOnly bool
	// Measure, unless it is blank, is the only one that reads the option.
	Measure string
	// With, unless it is blank, names an option without which this one does nothing.
	With string
	// Unless, if it is set, has the choices of another option with which this one does nothing.
	Unless *Choices
	// Reshapes is set if the option makes the answer a different one. It is then an error in any other view.
	Reshapes bool
}

// Choice is a value that an option offers. Its meaning is a sentence that says what it gives.
type Choice struct{ Name, Meaning string }

// ChoiceNames are in the order in which they are offered.
func (o Option) ChoiceNames() (names []string) {
	for _, choice := range o.Choices {
		names = append(names, choice.Name)
	}
	return names
}

// Choices are some of those of the option of that name. A blank one stands for its default.
type Choices struct {
	Name    string   `json:"name"`
	Choices []string `json:"choices"`
}

// In narrows the option to some views.
func (o Option) In(views ...answer.View) Option {
	o.Views = views
	return o
}

// Except is the option for a question in which it does nothing with these choices of another.
func (o Option) Except(other Option, choices ...string) Option {
	if slices.Contains(choices, other.Default) {
		choices = append(choices, "")
	}
	o.Unless = &Choices{other.Name, choices}
	return o
}

// The stages of a message's way.
const (
	AckStage    = "ack"
	BrokerStage = "broker"
	TotalStage  = "total"
	DeviceStage = "device"
	// KnownStage is TotalStage where a table can give that, and otherwise AckStage.
	KnownStage = "known"
)

// The options. Where a default is a number or a duration, it is also the one that Parse fills in.
var (
	Limit = Option{
		Name: "limit", Title: "Limit", Kind: "number", Default: "auto", Views: []answer.View{answer.Series, answer.Totals, answer.Rows, answer.Logs, answer.Timeline, answer.Trace, answer.Traits, answer.Evidence},
		Meaning: "The most groups or rows to show. The default is 20 series or timelines, 1000 rows, or the data source's Row limit for totals and with Include unseen.",
	}
	Order = Option{
		Name: "order", Title: "Order", Kind: "choice", Default: "auto", Views: []answer.View{answer.Totals, answer.Rows, answer.Logs, answer.Evidence},
		Meaning: "The order of the rows or groups. A limit on rows in order of time always keeps the newest.",
		Choices: []Choice{
			{"asc", "The oldest or smallest first, and text from A to Z. In totals, the worst come last."},
			{"desc", "The newest or largest first, and text from Z to A. In totals, the worst come first."},
		},
	}
	MinSamples = Option{
		Name: "minSamples", Title: "Min. samples", Kind: "number", Default: "0", Views: []answer.View{answer.Series, answer.Totals}, RatioOnly: true,
		Meaning: "Leaves out groups whose ratio has a smaller denominator than this.",
	}
	Timezone = Option{
		Name: "timezone", Title: "Time zone", Kind: "text", Default: "dashboard's", Views: []answer.View{answer.Series},
		Meaning: "The zone whose hours and days the buckets follow, such as Asia/Kolkata. An alert rule without one uses UTC.",
	}
	Lookback = Option{
		Name: "lookbackSeconds", Title: "Look back", Kind: "duration", Default: "1d", Views: []answer.View{answer.Series, answer.Totals, answer.Rows},
		Meaning: "How far before the time range to read too, for what began earlier.",
	}
	// Retirement is the look-back of a question about the fleet.
	Retirement = Option{
		Name: Lookback.Name, Title: Lookback.Title, Kind: Lookback.Kind, Default: "all", Views: []answer.View{answer.Series, answer.Totals, answer.Rows, answer.Timeline},
		Meaning: "A client that has been offline for longer than this before the time range is retired, and does not count. By default none is.",
	}
	AckWindow = Option{
		Name: "ackWindowSeconds", Title: "Ack window", Kind: "duration", Default: "60s", Views: []answer.View{answer.Series, answer.Totals, answer.Rows, answer.Trace, answer.Traits, answer.Summary, answer.Evidence},
		Meaning: "How long a subscriber has to acknowledge a delivery. A resend within this time is not a new delivery.",
	}
	Follow = Option{
		Name: "followSeconds", Title: "Follow for", Kind: "duration", Default: "30m", Views: []answer.View{answer.Rows, answer.Trace, answer.Evidence},
		Meaning: "How long after a message was made its events are searched for. A message whose fate is still open then is followed for a day, and through the time range.",
	}
	ExpectSubscribers = Option{
		Name: "expectSubscribers", Title: "Expect subscribers", Kind: "choice", Default: "false", Views: []answer.View{answer.Rows, answer.Trace, answer.Evidence},
		Meaning: "Whether to look for clients that should have got the message.",
		Choices: []Choice{
			{"false", "Lists only the subscribers that the message's own events name."},
			{"true", "Adds a row for each client that was subscribed and was sent nothing, and says whether it and the publisher were online."},
		},
	}
	Messages = Option{
		Name: "messages", Title: "Messages", Kind: "number", Default: "all", Views: []answer.View{answer.Trace},
		Meaning: "How many of the newest messages are drawn. Grafana's trace view draws them all as if they were one.",
	}
	EmptyText = Option{
		Name: "emptyText", Title: "If empty", Kind: "caption", Default: "no data", Views: []answer.View{answer.Series, answer.Totals, answer.Rows, answer.Timeline, answer.Traits, answer.Summary},
		Meaning: "The words that a panel shows in place of an empty answer. With them it also says Not recorded, or that an id was not seen, where that is the cause. An alert rule ignores it.",
	}
	Every = Option{
		Name: "everySeconds", Title: "Every", Kind: "duration", Default: "60s", Views: []answer.View{answer.Series, answer.Totals, answer.Rows, answer.Traits},
		Meaning: "The time from one report to the next. A report is missed once it is half of this time late.",
	}
	Stage = Option{
		Name: "stage", Title: "Stage", Kind: "choice", Default: AckStage, Views: []answer.View{answer.Series, answer.Totals, answer.Rows, answer.Traits},
		Meaning: "The part of a message's way that is timed.",
		Choices: []Choice{
			{AckStage, "From the delivery to its ack."},
			{BrokerStage, "From when the broker received the message to its delivery."},
			{TotalStage, "From when the broker received the message to the ack."},
			{DeviceStage, "From the time on the device's own clock to when the broker received the message."},
			{KnownStage, "The same as total, or as ack if the table does not keep the time of receiving."},
		},
	}
	SortBy = Option{
		Name: "sortBy", Title: "Sort by", Kind: "choice", Default: "auto", Views: []answer.View{answer.Rows},
		Meaning: "The column that ranks the rows of the whole time range: the largest or newest first, and text from A to Z. A limit keeps the first.",
	}
	CountedField = Option{
		Name: "field", Title: "Field", Kind: "field", Default: string(event.ClientID), Views: []answer.View{answer.Series, answer.Totals}, Measure: "distinct",
		Meaning: "The field whose different values are counted.",
	}
	Field = Option{Name: "field", Title: "Field", Kind: "field", Default: string(event.ClientID), Views: []answer.View{answer.Rows}, Meaning: "The field whose values are listed."}
)

const (
	defaultSeries = 20
	defaultRows   = 1000
)

func (o Option) is(other Option) bool { return o.Name == other.Name }

// or is the text, or the option's default if that is blank.
func (o Option) or(text lenient.Text) lenient.Text {
	return lenient.Text(cmp.Or(text.Trimmed(), o.Default))
}

// millis reads a duration of at most so many seconds.
func (o Option) millis(text lenient.Text, most int) (int64, error) {
	seconds, err := o.or(text).Seconds(o.Name, 0, most)
	return int64(seconds) * timegrid.Second, err
}

// positiveMillis is like millis, for a duration where 0 makes no sense and so also means the default.
func (o Option) positiveMillis(text lenient.Text, most int) (int64, error) {
	if millis, err := o.millis(text, most); millis > 0 || err != nil {
		return millis, err
	}
	return o.millis("", most)
}

func (p *parser) options() error {
	saved, defaultLimit := p.saved, map[answer.View]int{answer.Series: defaultSeries, answer.Timeline: defaultSeries, answer.Totals: p.request.RowLimit}[p.View]
	presenceErr := p.presence()
	if p.IncludeUnseen {
		defaultLimit = p.request.RowLimit // Each id of the list is to have its row.
	}
	limit, limitErr := saved.Limit.Positive(Limit.Name, cmp.Or(defaultLimit, defaultRows), maxWhole)
	minSamples, samplesErr := saved.MinSamples.Int(MinSamples.Name, 0, maxWhole)
	lookback, lookbackErr := Lookback.millis(saved.LookbackSeconds, maxWhole)
	var windowErr, followErr, everyErr, messagesErr, stageErr, expectErr error
	p.AckWindow, windowErr = AckWindow.positiveMillis(saved.AckWindowSeconds, int(timegrid.Day/timegrid.Second))
	p.Follow, followErr = Follow.positiveMillis(saved.FollowSeconds, maxWhole)
	if p.Question.has(Every) {
		p.Every, everyErr = Every.positiveMillis(saved.EverySeconds, maxWhole)
	}
	if p.Question.has(Messages) {
		p.Messages, messagesErr = saved.Messages.Positive(Messages.Name, maxWhole, maxWhole)
	}
	if p.Question.has(Stage) {
		p.Stage, stageErr = lenient.ChooseName(Stage.Name, saved.Stage, Stage.ChoiceNames()...)
	}
	if p.Question.has(ExpectSubscribers) {
		p.ExpectSubscribers, expectErr = saved.ExpectSubscribers.Bool(ExpectSubscribers.Name)
	}

	p.Limit, p.Lookback = min(limit, p.request.RowLimit), lookback
	p.HasLookback = p.uses(Lookback.Name) && saved.LookbackSeconds.Trimmed() != ""
	if p.RowLimit = p.request.RowLimit; !p.ForAlert {
		p.EmptyText = saved.EmptyText.Trimmed()
	}
	if p.Measure.IsRatio() && p.Question.has(MinSamples) {
		p.MinSamples = int64(minSamples)
	}
	return errors.Join(limitErr, samplesErr, windowErr, lookbackErr, followErr, everyErr, messagesErr, lenient.At(Stage.Name, stageErr), expectErr, presenceErr, p.exchange())
}
