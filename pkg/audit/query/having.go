package query

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// Having is a step of all grouped totals.
var Having = Option{
	Name: "having", Title: "Keep if", Kind: "threshold", Default: "any", Views: []answer.View{answer.Totals}, With: "groupBy", Reshapes: true,
	Choices: func() (ops []Choice) {
		relations := map[filter.Op]string{
			filter.Greater: "above", filter.AtLeast: "at least", filter.Less: "below", filter.AtMost: "at most", filter.Equal: "exactly", filter.NotEqual: "not",
		}
		for _, op := range filter.ThresholdOps {
			ops = append(ops, Choice{string(op), fmt.Sprintf("Keeps the groups whose number is %s the value.", relations[op])})
		}
		return ops
	}(),
	Meaning: "Keeps the groups whose number passes this test, such as > 5, < 95% or > 10m. The limit applies to those that are kept.",
}

// savedThreshold is off while it has no value, like a filter.
type savedThreshold struct{ Op, Value lenient.Text }

// UnmarshalJSON also takes the text "> 5".
func (t *savedThreshold) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		value := strings.TrimLeft(text, "<>=! ")
		t.Op, t.Value = lenient.Text(strings.TrimSuffix(text, value)), lenient.Text(value)
		return nil
	}
	keys, err := lenient.Object(data, t)
	if err != nil || keys.Unknown != nil {
		return fmt.Errorf(`cannot read %.200s: write it as {"op": ">", "value": 5}`, data)
	}
	return nil
}

// having follows the parsing of the groups and the comparison.
func (p *parser) having() error {
	saved := p.saved.Having
	if isOff(string(saved.Value)) {
		delete(p.keys.known, Having.Name)
		return nil
	}
	if err := p.refusal(Having); err != nil {
		return err
	} else if len(p.GroupBy) == 0 {
		return errors.New("having keeps groups, and the query has none: group by a field such as username")
	}
	op, err := lenient.ChooseName("having op", cmp.Or(saved.Op, answer.NoValue), filter.ThresholdOps...)
	if err != nil {
		return err
	}
	unit := p.Measure.Unit
	if p.Baseline == Change || p.Baseline == Score {
		unit = event.Count
	}
	bound, isNumber := parseNumber(saved.Value.Trimmed(), unit)
	if !isNumber {
		return fmt.Errorf("the value of having is %q: give a number such as 5, a share such as 95%%, or for a time a length such as 10m", saved.Value)
	} else if unit == event.Fraction && bound > 1 {
		return fmt.Errorf("the value of having is %q, and this measure runs from 0 to 1: for a percentage, add %%", saved.Value)
	}
	p.Having = new(filter.Threshold(op, bound))
	return nil
}

// mostNumber prints as a literal that both engines read.
const mostNumber = 1e18

func parseNumber(typed string, unit event.Unit) (_ float64, isNumber bool) {
	digits, isPercent := strings.CutSuffix(typed, "%")
	if isPercent {
		digits = strings.TrimSpace(digits) + "e-2"
	}
	number, err := strconv.ParseFloat(digits, 64)
	if perSecond := map[event.Unit]float64{event.Seconds: 1, event.Milliseconds: 1000}[unit]; err != nil && perSecond > 0 {
		number, err = lenient.ParseSeconds(typed)
		number *= perSecond
	}
	return number, err == nil && math.Abs(number) <= mostNumber
}
