package query

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// The options of the questions about clients' presence.
var (
	IncludeUnseen = Option{
		Name: "includeUnseen", Title: "Include unseen", Kind: "choice", Default: "false", Views: []answer.View{answer.Rows, answer.Totals},
		Meaning: "Whether each id that the filter on clientid lists gets an answer.",
		Choices: []Choice{
			{"false", "Leaves out the ids that the table has no row of."},
			{"true", "Gives the state neverSeen to each listed id that the table has no row of."},
		},
	}
	MinLength = Option{
		Name: "minSeconds", Title: "At least", Kind: "duration", Default: "60s", Views: []answer.View{answer.Rows, answer.Totals, answer.Traits},
		Meaning: "Leaves out the outages that are shorter than this, counting their time outside the range too.",
	}
	UptimeTarget = Option{
		Name: "uptimeTarget", Title: "Target", Kind: "text", Default: "99.9%", Views: []answer.View{answer.Totals, answer.Series}, Measure: "allowance",
		Meaning: "The uptime that was promised, such as 99.5%.",
	}
)

func (p *parser) presence() error {
	var unseenErr, lengthErr, targetErr error
	if p.uses(IncludeUnseen.Name) {
		unseenErr = p.unseen()
	}
	if p.uses(MinLength.Name) {
		p.MinLength, lengthErr = MinLength.millis(p.saved.MinSeconds, maxWhole)
	}
	if p.uses(UptimeTarget.Name) {
		p.Measure.Target, targetErr = parseTarget(UptimeTarget.or(p.saved.UptimeTarget))
	}
	return errors.Join(unseenErr, lengthErr, lenient.At(UptimeTarget.Name, targetErr))
}

// unseen follows the parsing of the filters.
func (p *parser) unseen() error {
	isOn, err := p.saved.IncludeUnseen.Bool(IncludeUnseen.Name)
	onClient, _ := filter.Split(slices.Concat(p.Conditions, p.AdHoc), event.OneOf(event.ClientID))
	if _, isNamed := filter.Named(onClient); !isOn || isNamed {
		p.IncludeUnseen = isOn
		return err
	}
	// A filter that is blank is off, as with a dashboard's box that nobody has filled in yet.
	if slices.ContainsFunc(p.saved.Filters, func(f filter.Filter) bool {
		field, _ := event.ParseField(string(f.Field)) // Any mistake has its own error.
		return len(f.Values) == 0 && p.Question.Aliases.Of(field) == event.ClientID
	}) {
		return nil
	}
	return lenient.At(IncludeUnseen.Name, errors.New("includeUnseen answers for a list of ids, and the query has none: add a filter clientid = with the ids, or remove it"))
}

// parseTarget reads a percentage. A bare number of up to 1 is a share, as nobody promises so little.
func parseTarget(typed lenient.Text) (float64, error) {
	digits, isPercent := strings.CutSuffix(strings.ReplaceAll(typed.Trimmed(), ",", "."), "%")
	switch number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64); {
	case err == nil && number > 0 && number <= 1 && !isPercent:
		return number, nil
	case err == nil && number > 0 && number <= 100:
		return number / 100, nil
	}
	return 0, fmt.Errorf("%s is %q: give a percentage of up to 100, such as 99.9", UptimeTarget.Name, typed)
}
