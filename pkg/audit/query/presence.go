package query

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// The options of the questions about clients' presence.
var (
	IncludeUnseen = Option{
		Name: "includeUnseen", Title: "Include unseen", Kind: "choice", Default: "false", Choices: []string{"false", "true"}, Views: []answer.View{answer.Rows, answer.Totals},
		Meaning: "Answers for each id that the filter on clientid lists. One that the table has no row of has the state neverSeen.",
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
		p.IncludeUnseen, unseenErr = p.saved.IncludeUnseen.Bool(IncludeUnseen.Name)
	}
	if p.uses(MinLength.Name) {
		p.MinLength, lengthErr = MinLength.millis(p.saved.MinSeconds, maxWhole)
	}
	if p.uses(UptimeTarget.Name) {
		p.Measure.Target, targetErr = parseTarget(UptimeTarget.or(p.saved.UptimeTarget))
	}
	return errors.Join(unseenErr, lengthErr, lenient.At(UptimeTarget.Name, targetErr))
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
