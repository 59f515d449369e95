package health

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/alerting"
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// checkScope warns of the questions that would be refused because the scope hides events that they need.
func (c *check) checkScope(defaults []mapper.Table) {
	var refused []string
	for _, question := range audit.Questions {
		hides := func(t mapper.Table) bool { return (question.Events|question.Joins)&t.OutOfScope != 0 }
		serves := func(t mapper.Table) bool { return question.Events&t.Holds() != 0 && t.Holds().Has(question.Joins) }
		if slices.ContainsFunc(defaults, hides) && !slices.ContainsFunc(defaults, serves) {
			refused = append(refused, question.Title)
		}
	}
	table, advice := defaults[0], ""
	lacking := table.OutOfScope &^ (table.Excluded | event.Incidental)
	if lacking != 0 || table.Excluded == 0 {
		advice = fmt.Sprintf(" The scope names a field that %s events lack in table %s. One such as user or client covers more.", lacking, table.Name)
	}
	if table.Excluded != 0 {
		advice += fmt.Sprintf(" The scope leaves out %s events by name.", table.Excluded)
	}
	switch {
	case refused != nil:
		c.warn("these questions cannot apply the scope, and are refused: %s.%s", strings.Join(refused, ", "), advice)
	case lacking != 0:
		c.warn("some questions cannot apply the scope to all their events, and leave those out.%s", advice)
	}
}

// checkRules warns of the shipped rules whose queries the tables cannot answer.
func (c *check) checkRules(ctx context.Context) {
	rules, err := alerting.Shipped()
	var titles []string
	var firstCause string
	// causes are blank for the queries that can be answered. Several rules share one.
	causes := map[string]string{}
	for _, rule := range rules {
		for i := 0; i < len(rule.Queries) && err == nil && !slices.Contains(titles, rule.Title); i++ {
			brief := briefly(rule.Queries[i].Model)
			cause, known := causes[brief]
			if !known {
				cause, err = c.whyUnanswered(ctx, brief)
			}
			if causes[brief] = cause; cause != "" {
				titles, firstCause = append(titles, rule.Title), cmp.Or(firstCause, cause)
			}
		}
	}
	if titles != nil {
		c.warn("these shipped alert rules cannot fire: %s. The first cause: %s", strings.Join(titles, ", "), firstCause)
	}
	if err != nil {
		c.warn("not all the shipped alert rules could be checked. %s", c.explain(err))
	}
}

// briefly takes the look-back from a query. Over one second, it then costs little on any fleet.
func briefly(keys map[string]any) string {
	keys[query.Lookback.Name], keys["refId"] = 0, nil
	brief, _ := json.Marshal(keys) // It was written as JSON.
	return string(brief)
}

// whyUnanswered fails only if the database does.
func (c *check) whyUnanswered(ctx context.Context, saved string) (string, error) {
	result, err := c.auditor.Ask(ctx, query.Request{JSON: []byte(saved), From: c.now.Add(-time.Second), To: c.now, RowLimit: 1, IsTrial: true})
	switch {
	case result.Unrecorded:
		return result.Notices[0].Text, nil
	case err != nil && db.FaultOf(err) == "":
		return answer.Sentence(err), nil
	}
	return "", err
}
