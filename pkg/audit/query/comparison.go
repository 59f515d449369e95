package query

import (
	"errors"
	"fmt"
	"slices"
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
	// KnowsCalendar is set if the query gives no period. The baseline then allows for weekends and clock changes.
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

// LeastSamples is how many periods or peers a baseline needs.
const LeastSamples = 3

const (
	mostPeriods = 60
	// none is what a cleared choice, or a dashboard variable, may say.
	none = "none"
)

var numbers = []answer.View{answer.Series, answer.Totals}

// The options of a comparison.
var (
	Baseline = Option{
		Name: "baseline", Title: "Baseline", Kind: "choice", Default: none, Choices: []string{Expected, Change, Score}, Views: numbers, Reshapes: true,
		Meaning: "Replaces each number. expected: its median at the same time on earlier days. change: the number divided by that. " +
			"score: how unusual it is. Under 4 either way is ordinary, and over 6 is not.",
	}
	Only = Option{
		Name: "only", Title: "Only", Kind: "choice", Default: none, Choices: []string{New, Missing}, Views: []answer.View{answer.Totals}, Reshapes: true,
		Meaning: "new: the groups that have rows in the time range, and had none in the look-back before it. missing: the reverse, with their earlier number.",
	}
	against = Option{
		Name: "against", Title: "Against", Kind: "choice", Default: "history", Choices: []string{"history", "peers"}, Views: numbers, With: Baseline.Name,
		Meaning: "history: each group is compared with its own earlier periods. peers: with the other groups in the time range.",
	}
	periods = Option{Name: "periods", Title: "Periods", Kind: "number", Default: "6", Views: numbers, With: Baseline.Name, Meaning: "How many earlier periods are compared. At least 3 must have rows."}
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
	if p.Baseline, err = p.reshaping(Baseline, p.saved.Baseline, p.Question.takesBaseline()); err != nil {
		return lenient.At(Baseline.Name, err)
	}
	switch p.Turnover, err = p.reshaping(Only, p.saved.Only, p.Question.has(Only)); {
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
func (p *parser) reshaping(option Option, typed lenient.Text, offered bool) (string, error) {
	switch choice, err := lenient.ChooseName(option.Name, typed, append([]string{none}, option.Choices...)...); {
	case err != nil || choice == none:
		return "", err
	case !offered:
		return "", fmt.Errorf("the %s question takes no %q: remove it", p.Question.Name, option.Name)
	case !slices.Contains(option.Views, p.View):
		return "", fmt.Errorf("%q does not apply to the %s view: remove it, or choose the view %s", option.Name, p.View, answer.Totals)
	default:
		return choice, nil
	}
}

func (p *parser) baseline() error {
	choice, againstErr := lenient.ChooseName(against.Name, p.saved.Against, against.Choices...)
	if p.AgainstPeers = againstErr == nil && choice != against.Default; p.AgainstPeers && len(p.GroupBy) == 0 {
		againstErr = errors.New("peers are the other groups, and the query has none: group by a field such as clientid")
	}
	usualCount, _ := strconv.Atoi(periods.Default)
	count, countErr := p.saved.Periods.Positive(periods.Name, usualCount, mostPeriods)
	if countErr != nil || count < LeastSamples {
		countErr = fmt.Errorf("%s is %q: give a whole number from %d to %d, or leave it blank", periods.Name, p.saved.Periods, LeastSamples, mostPeriods)
	}
	length, periodErr := period.positiveMillis(p.saved.PeriodSeconds, maxWhole/mostPeriods)
	typed, _ := p.saved.PeriodSeconds.Seconds(period.Name, 0, maxWhole)
	p.Periods, p.Period, p.KnowsCalendar = count, length, typed == 0
	return errors.Join(lenient.At(against.Name, againstErr), lenient.At(periods.Name, countErr), periodErr)
}
