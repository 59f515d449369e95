package health

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	// testedTime is both the range and the look-back, so that the test costs little on any fleet.
	testedTime = 5 * time.Minute
	testedRows = 100
)

// Asker answers one query, within the data source's timeout.
type Asker func(context.Context, query.Request) (answer.Result, error)

// QuestionTest asks every question once, to find those that a version of the database cannot run.
type QuestionTest struct {
	engine db.Engine
	table  mapper.Table
	end    time.Time
}

// NewQuestionTest ends the range at the default table's newest row, since some statements are sent only if there are rows.
func NewQuestionTest(ctx context.Context, auditor *audit.Auditor, now time.Time) (QuestionTest, error) {
	survey, err := auditor.Survey(ctx)
	if err != nil {
		return QuestionTest{}, err
	} else if survey.Unusable != nil {
		return QuestionTest{}, survey.Unusable
	}
	test := QuestionTest{engine: survey.Engine, table: survey.Defaults[0], end: now}
	arrivals, err := auditor.Arrivals(ctx, test.table)
	if arrivals.Newest != nil && arrivals.Newest.Before(now) {
		test.end = arrivals.Newest.Add(time.Millisecond)
	}
	return test, err
}

// QuestionReport is what the test found.
type QuestionReport struct {
	Summary string `json:"summary"`
	// Failed names the questions that gave an error.
	Failed []string `json:"failed"`
	// Text is for a bug report. It holds nothing of the table's rows.
	Text string `json:"text"`
}

// Run asks one question at a time, so that dashboards and alerts keep their connections.
func (t QuestionTest) Run(ctx context.Context, ask Asker, pluginVersion string) QuestionReport {
	report := QuestionReport{Failed: []string{}}
	var failures, unrecorded []string
	for _, question := range audit.Questions {
		keys := question.Sample()
		keys[query.Lookback.Name] = testedTime.Seconds()
		saved, _ := json.Marshal(keys) // They are texts and a number.
		result, err := ask(ctx, query.Request{JSON: saved, From: t.end.Add(-testedTime), To: t.end, Interval: time.Minute, RowLimit: testedRows})
		switch {
		case err != nil:
			report.Failed, failures = append(report.Failed, question.Name), append(failures, fmt.Sprintf("%s failed: %s", question.Name, answer.Sentence(err)))
		case result.Unrecorded:
			unrecorded = append(unrecorded, question.Name)
		}
	}
	answered := len(audit.Questions) - len(failures) - len(unrecorded)
	report.Summary = fmt.Sprintf("%d of %d questions were answered, and %d failed.", answered, len(audit.Questions), len(failures))
	if unrecorded != nil {
		report.Summary += fmt.Sprintf(" These were not tested, as no table records what they need: %s.", strings.Join(unrecorded, ", "))
	}
	report.Text = strings.Join(append([]string{
		fmt.Sprintf("EMQX Audit %s on %s", pluginVersion, t.engine),
		fmt.Sprintf("Default table: %s (%s layout), over the %s before %s", t.table.Name, t.table.Layout.Name, answer.Roughly(testedTime), answer.InUTC(t.end.UnixMilli())),
		report.Summary,
	}, failures...), "\n")
	return report
}
