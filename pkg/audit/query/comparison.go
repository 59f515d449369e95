package query

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// Comparison says what a query's numbers are set against. At most one of Baseline and Turnover is not blank.
type Comparison struct {
	Baseline     string
	AgainstPeers bool
	Periods      int
	Period       int64
	// KnowsCalendar is set if the query gives no period, and enough of them. The baseline then allows for weekends and clock changes.
	KnowsCalendar bool
	// Turnover is the option only.
	Turnover string
}

// The choices of Baseline and of Only.
const (
	Expected = "expected"
	Change   = "change"
	Score    = "score"

	New     = "new"
	Missing = "missing"
)

// LeastSamples is how many periods or peers it takes to tell what is usual.
const LeastSamples = 3

// LeastPeriods is how many earlier periods must have rows.
func (c Comparison) LeastPeriods() int { return min(c.Periods, LeastSamples) }

const (
	mostPeriods = 60
	// none is what a cleared choice, or a dashboard variable, may say.
	none = "none"
)

var numbers = []answer.View{answer.Totals, answer.Series}

// The options of a comparison.
var (
	Baseline = Option{
		Name: "baseline", Title: "Baseline", Kind: "choice", Default: none, Views: numbers, Reshapes: true,
		Meaning: "Replaces each number with a comparison to what is usual.",
		Choices: []Choice{
			{Expected, "The usual number: the median at the same time in earlier periods, or among the peers."},
			{Change, "The number divided by the usual one, so that 2 is twice as much."},
			{Score, "How unusual the number is. Under 4 either way is ordinary, and over 6 is not."},
		},
	}
	Only = Option{
		Name: "only", Title: "Only", Kind: "choice", Default: none, Views: []answer.View{answer.Totals}, Reshapes: true,
		Meaning: "Keeps the groups that have come or gone since the look-back before the time range.",
		Choices: []Choice{
			{New, "The groups that have rows in the time range, and had none in the look-back."},
			{Missing, "The groups that had rows in the look-back and have none in the time range, with their earlier number."},
		},
	}
	against = Option{
		Name: "against", Title: "Against", Kind: "choice", Default: "history", Views: numbers, With: Baseline.Name,
		Meaning: "Where the baseline's usual number comes from.",
		Choices: []Choice{
			{"history", "Compares each group with its own earlier periods."},
			{"peers", "Compares each group with the other groups in the time range."},
		},
	}
	periods = Option{Name: "periods", Title: "Periods", Kind: "number", Default: "6", Views: numbers, With: Baseline.Name, Meaning: "How many earlier periods are compared. 1 sets the range against the one before, as for this week against last. A score takes at least 3."}
	period  = Option{
		Name: "periodSeconds", Title: "Period", Kind: "duration", Default: "1d", Views: numbers, With: Baseline.Name,
		Meaning: "The time from one period to the next, such as 7d for the same time of the week. Left blank, it is a day, and weekends and clock changes are allowed for.",
	}
	baselineOptions = []Option{Baseline, against, periods.Except(against, "peers"), period.Except(against, "peers"), Option{
		Name: Timezone.Name, Title: Timezone.Title, Kind: Timezone.Kind, Default: Timezone.Default, Views: []answer.View{answer.Totals}, With: Baseline.Name,
		Meaning: "The zone whose calendar the earlier days follow, such as Europe/Berlin. Without one, the clock changes of any common zone are allowed for.",
	}.Except(against, "peers")}
)

func (p *parser) comparison() (err error) {
	if p.Baseline, err = p.reshaping(Baseline, p.saved.Baseline); err != nil {
		return lenient.At(Baseline.Name, err)
	}
	switch p.Turnover, err = p.reshaping(Only, p.saved.Only); {
	case err != nil:
	case p.Turnover != "" && p.Baseline != "":
		err = errors.New("only and baseline are different comparisons: remove one of them")
	case p.Turnover != "" && len(p.GroupBy) == 0:
		err = errors.New("only keeps groups, and the query has none: group by a field such as clientid")
	case p.Baseline != "":
		return p.baseline()
	}
	return lenient.At(Only.Name, err)
}

// reshaping reads a choice that must not be ignored where it does not apply.
func (p *parser) reshaping(option Option, typed lenient.Text) (string, error) {
	choice, err := lenient.ChooseName(option.Name, typed, append([]string{none}, option.ChoiceNames()...)...)
	if err != nil || choice == none {
		return "", err
	}
	return choice, p.refusal(option)
}

func (p *parser) baseline() error {
	choice, againstErr := lenient.ChooseName(against.Name, p.saved.Against, against.ChoiceNames()...)
	if p.AgainstPeers = againstErr == nil && choice != against.Default; p.AgainstPeers && len(p.GroupBy) == 0 {
		againstErr = errors.New("peers are the other groups, and the query has none: group by a field such as clientid")
	}
	usualCount, _ := strconv.Atoi(periods.Default)
	count, countErr := p.saved.Periods.Positive(periods.Name, usualCount, mostPeriods)
	if countErr != nil {
		countErr = fmt.Errorf("%s is %q: give a whole number from 1 to %d, or leave it blank", periods.Name, p.saved.Periods, mostPeriods)
	} else if count < LeastSamples && p.Baseline == Score && !p.AgainstPeers {
		countErr = fmt.Errorf("%s is %d, and a score takes %d to tell the usual spread: raise it, or choose the baseline %s", periods.Name, count, LeastSamples, Change)
	}
	length, periodErr := period.positiveMillis(p.saved.PeriodSeconds, maxWhole/mostPeriods)
	typed, _ := p.saved.PeriodSeconds.Seconds(period.Name, 0, maxWhole)
	p.Periods, p.Period, p.KnowsCalendar = count, length, typed == 0 && count >= LeastSamples
	return errors.Join(lenient.At(against.Name, againstErr), lenient.At(periods.Name, countErr), periodErr)
}
