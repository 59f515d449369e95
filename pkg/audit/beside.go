package audit

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// addColumns asks the same table for each further number. Unless the query cuts or picks its groups, it also lists those
// that only a further number has, so that no column's sum falls short.
func (a attempt) addColumns(ctx context.Context, run query.Run) error {
	if run.Columns == nil || run.Result.Unrecorded {
		return nil
	}
	result, answers := run.Result, make([]query.Run, len(run.Columns))
	isWhole := !result.IsCutByLimit() && run.Having == nil && run.Turnover == "" && run.MinSamples == 0
	listed := keysOf(result.Groups)
	for i, column := range run.Columns {
		if column.Table = result.TableName; !isWhole {
			column.AddConditions(amongGroups(run, column.Query)...)
		}
		answers[i] = a.run(column.Query, run.Session)
		if err := a.fill(ctx, answers[i]); err != nil {
			return err
		}
		for _, group := range answers[i].Result.Groups {
			if _, isListed := listed[rollup.KeyOf(group.Labels)]; isWhole && !isListed {
				listed[rollup.KeyOf(group.Labels)] = nil
				result.Groups = append(result.Groups, answer.Group{Labels: group.Labels, Total: absent(run)})
			}
		}
	}
	if isWhole {
		result.Groups = answer.KeepFirst(result, result.Groups, run.Limit, "first", "groups")
	}
	for i, one := range answers {
		addColumn(result, run.Columns[i].Name, one)
	}
	return nil
}

func addColumn(result *answer.Result, name string, from query.Run) {
	numbers := answer.Numbers{Measure: from.Result.Measure}
	if numbers.Name = name; from.Baseline == "" {
		numbers.Title = from.Question.Title + ": " + numbers.Title
	}
	for _, notice := range from.Result.Notices {
		if from.Result.Unrecorded {
			notice.Text = numbers.Title + " is left out. " + notice.Text
		}
		result.Notify(notice)
	}
	if from.Result.Unrecorded {
		return
	}
	totals := keysOf(from.Result.Groups)
	for _, group := range result.Groups {
		total, isListed := totals[rollup.KeyOf(group.Labels)]
		if !isListed {
			total = absent(from)
		}
		numbers.Totals = append(numbers.Totals, total)
	}
	result.Beside = append(result.Beside, numbers)
}

func keysOf(groups []answer.Group) map[string]*float64 {
	totals := map[string]*float64{}
	for _, group := range groups {
		totals[rollup.KeyOf(group.Labels)] = group.Total
	}
	return totals
}

// absent is the number of a group that an answer does not list: 0 for a count, unless it may have been cut or not recorded.
func absent(run query.Run) *float64 {
	if run.Baseline != "" || run.Result.BeforeFirstRow || run.Result.IsCutByLimit() || !run.Ranking().StandsAlone() {
		return nil
	}
	return run.Ranking().Absent(run.Span).Number()
}

// amongGroups keeps at least the rows of the groups that a run lists, so that another question's limit cuts none of them.
func amongGroups(run query.Run, other query.Query) (conditions []filter.Condition) {
	for i, field := range run.GroupBy {
		var values []string
		for _, group := range run.Result.Groups {
			values = append(values, group.Labels[i])
		}
		if slices.Contains(values, answer.NoValue) || other.Question.Owns(field) || !other.Question.FiltersBy(field) {
			continue
		}
		for i, label := range values {
			values[i] = answer.Unlabel(label)
		}
		slices.Sort(values)
		conditions = append(conditions, filter.Is(field, slices.Compact(values)...))
	}
	return other.Question.Aliases.Apply(conditions)
}
