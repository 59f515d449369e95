package query

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
)

// An option that would replace the answer is refused where it does not apply: see Option.Reshapes. Any other then has
// nothing to act on. Editors have saved such leftovers, in alert rules too, so the query is answered without them and says so.

// Every query reads these, or gets them from Grafana or the front end whatever it asks.
var alwaysUsed = []string{"version", "queryType", "view", "filters", "adhocFilters", "intervalMs", "maxDataPoints", "purpose", Timezone.Name}

// Has reports whether the query asks for something with the key.
func (k Keys) Has(name string) bool {
	return !isOff(k.known[name]) && !strings.EqualFold(k.known[name], "false")
}

// isOff holds for a blank, and for what a dashboard's variable says in its place.
func isOff(typed string) bool {
	return slices.Contains([]string{"", none}, strings.ToLower(strings.TrimSpace(typed)))
}

// Unused is the notice of all the keys but these. It is blank if there are none.
func (k Keys) Unused(question string, view answer.View, used ...string) answer.Notice {
	var quoted []string
	for _, name := range slices.Sorted(maps.Keys(k.known)) {
		if k.Has(name) && !slices.Contains(alwaysUsed, name) && !slices.Contains(used, name) {
			quoted = append(quoted, fmt.Sprintf("%q", name))
		}
	}
	for _, name := range k.foreign {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	return answer.Inform(answer.UnusedOption, "The %s view of this %s query has no use for %s, and is answered as if it were not there. Remove it from the query.",
		view, question, strings.Join(quoted, " or ")).If(quoted != nil)
}

// refusal is nil if an option that Reshapes applies to the query.
func (p *parser) refusal(option Option) error {
	switch {
	case !slices.ContainsFunc(p.offered, option.is):
		return fmt.Errorf("the %s question takes no %q: remove it", p.Question.Name, option.Name)
	case !p.isInView(option):
		return fmt.Errorf("%q does not apply to the %s view: remove it, or choose the view %s", option.Name, p.View, option.Views[0])
	}
	return nil
}

// isInView reports whether the option belongs to the view, or to the rows that are exported of it.
func (p *parser) isInView(option Option) bool {
	return slices.Contains(option.Views, p.View) || p.request.ForExport && option.is(Show)
}

// uses reports whether one of the question's options of that name does something in this query.
func (p *parser) uses(name string) bool {
	return slices.ContainsFunc(p.offered, func(o Option) bool {
		return o.Name == name && p.isInView(o) &&
			(!o.RatioOnly || p.Measure.IsRatio()) && (o.Measure == "" || o.Measure == p.Measure.Name) && (o.With == "" || p.keys.Has(o.With)) &&
			(o.Unless == nil || !slices.Contains(o.Unless.Choices, strings.ToLower(p.keys.known[o.Unless.Name])))
	})
}

func (p *parser) unused() answer.Notice {
	used := []string{"table"}
	if p.View.Aggregates() {
		used = append(used, "measure", "groupBy")
	}
	if strings.EqualFold(p.saved.Retained.Trimmed(), "exclude") {
		used = append(used, "retained") // Released dashboards ask for this, which latency always does.
	}
	for _, option := range p.offered {
		if p.uses(option.Name) {
			used = append(used, option.Name)
		}
	}
	return p.keys.Unused(p.Question.Name, p.View, used...)
}
