package owntable

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// Review is what a mapping would do.
type Review struct {
	// Problems are by key: a column's as it was typed, events.NAME for an event's name, and blank for the whole.
	Problems map[string]string `json:"problems"`
	Remarks  []string          `json:"remarks"`
	// Columns are those that are read, by key.
	Columns map[string]string `json:"columns"`
	Names   []Name            `json:"names"`
	// Verdicts are empty while there are problems.
	Verdicts []Verdict `json:"verdicts"`
}

// Name is a value in the event's column.
type Name struct {
	Name string `json:"name"`
	// Event is what it is read as, or blank. Likely is then a suggestion, if there is one.
	Event  string `json:"event"`
	Likely string `json:"likely"`
}

// Verdict says whether a shipped panel or alert rule would work on the table.
type Verdict struct {
	// Dashboard is blank for an alert rule.
	Dashboard string `json:"dashboard"`
	Title     string `json:"title"`
	// Obstacle is blank if it works.
	Obstacle string `json:"obstacle"`
	// Needs are the choices without which it would not: keys, and events.NAME for EMQX's name of an event.
	Needs []string `json:"needs"`
}

// NewReview tries a mapping out. It fails only if the database does.
func NewReview(ctx context.Context, auditor *audit.Auditor, m mapping.Mapping) (Review, error) {
	trial, err := auditor.Try(ctx, m)
	if err != nil {
		return Review{}, err
	}
	review := Review{Problems: lenient.Problems(trial.Problems), Remarks: []string{}, Columns: map[string]string{}, Names: []Name{}, Verdicts: []Verdict{}}
	for key, problem := range review.Problems {
		review.Problems[key] = answer.Sentence(problem)
	}
	table := trial.Table
	if _, isUnreadable := review.Problems[mapping.TableKey]; isUnreadable {
		return review, nil
	}
	review.Columns = mapping.ColumnsRead(table)
	names, err := trial.EventNames(ctx)
	kinds := review.listNames(table, names)
	if err != nil || trial.Problems != nil {
		return review, err
	}
	if table.CountsTime() {
		review.Remarks = append(review.Remarks, "This table takes its "+mapping.TimeReading(table)+".")
	}
	for _, remark := range mapping.Remarks(table) {
		review.Remarks = append(review.Remarks, "This table "+remark)
	}
	return review, review.judge(ctx, trial, kinds)
}

// listNames adds the table's names to those that the mapping has, and gives the events that they stand for.
func (r *Review) listNames(table mapper.Table, found []string) (kinds event.Kinds) {
	column, _ := table.EventRole()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(found, maps.Keys(table.Layout.OwnNames))))) {
		kind := table.Layout.KindOf(name)
		kinds, r.Names = kinds|kind, append(r.Names, Name{name, kind.String(), mapping.LikelyKind(column, name).String()})
	}
	return kinds | table.Layout.Otherwise
}

func (r *Review) judge(ctx context.Context, trial *audit.Trial, kinds event.Kinds) error {
	uses, err := Shipped()
	if err != nil {
		return err
	}
	whole := judgement{trial, trial.Table, map[string]answer.Result{}}
	for _, use := range uses {
		obstacle, err := whole.obstacle(ctx, use)
		if err != nil {
			return err
		}
		r.Verdicts = append(r.Verdicts, Verdict{use.Dashboard, use.Title, obstacle, []string{}})
	}
	limited, cancel := fetch.WithShareOfTime(ctx, 0.5)
	defer cancel()
	err = r.findNeeds(limited, trial, uses, kinds)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		r.Remarks = append(r.Remarks, "There was no time to work out all that each choice is needed for.")
		return nil
	}
	return err
}

func (r *Review) findNeeds(ctx context.Context, trial *audit.Trial, uses []Use, kinds event.Kinds) error {
	lesser := mapping.WithoutEach(trial.Table, kinds)
	for _, choice := range slices.Sorted(maps.Keys(lesser)) {
		without := judgement{trial, lesser[choice], map[string]answer.Result{}}
		for i, use := range uses {
			if r.Verdicts[i].Obstacle != "" {
				continue
			}
			if obstacle, err := without.obstacle(ctx, use); err != nil {
				return err
			} else if obstacle != "" {
				r.Verdicts[i].Needs = append(r.Verdicts[i].Needs, choice)
			}
		}
	}
	return nil
}

// judgement is of one table. Many panels share a query.
type judgement struct {
	trial    *audit.Trial
	table    mapper.Table
	foreseen map[string]answer.Result
}

// obstacle is what keeps a panel from showing numbers, or a rule from getting any. A rule cannot read a notice.
func (j judgement) obstacle(ctx context.Context, use Use) (obstacle string, _ error) {
	for _, saved := range use.Queries {
		result, isKnown := j.foreseen[saved]
		if !isKnown {
			var err error
			if result, err = j.trial.Foresee(ctx, j.table, saved); db.FaultOf(err) != "" || ctx.Err() != nil {
				return "", cmp.Or(err, ctx.Err())
			} else if err != nil {
				return answer.Sentence(err), nil
			}
			j.foreseen[saved] = result
		}
		if result.Unrecorded || use.Dashboard == "" {
			obstacle = cmp.Or(obstacle, result.Doubt())
		}
	}
	return obstacle, nil
}
