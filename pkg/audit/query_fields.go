package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
)

func (q *query) parseFilters(saved savedQuery, _ Request) error {
	if saved.Misspelt != nil {
		return errors.New(`the query has the key "filter": call it "filters"`)
	}
	question := q.question
	conditions, err := filter.Parse(saved.Filters, question.Events, question.Own...)
	if err != nil {
		return err
	}
	for _, condition := range conditions {
		if !question.FiltersBy(condition.Field) {
			return fmt.Errorf("%s cannot filter by %s: choose one of %s", question.Name, condition.Field, event.ListFields(question.Fields(question.FiltersBy)))
		}
	}
	q.addConditions(&q.conditions, conditions)

	// A dashboard's ad hoc filters reach every panel, whatever it asks.
	applicable := slices.DeleteFunc(saved.AdHocFilters, func(f filter.Filter) bool {
		field, err := event.ParseField(string(f.Field), question.Own...)
		ignored := len(f.Values) > 0 && (err != nil || !question.FiltersBy(field))
		if ignored {
			q.ignored = append(q.ignored, warn(FilterIgnored, "The ad hoc filter on %s is not applied: the %s question has no such field.", f.Field, question.Name))
		}
		return ignored
	})
	if conditions, err = filter.Parse(applicable, question.Events, question.Own...); err != nil {
		return fmt.Errorf("ad hoc %w", err)
	}
	q.addConditions(&q.adHoc, conditions)
	return nil
}

func (q *query) addConditions(onEvents *[]filter.Condition, conditions []filter.Condition) {
	for _, condition := range conditions {
		if condition.Field = q.question.aliases.of(condition.Field); q.question.owns(condition.Field) {
			q.onResult = append(q.onResult, condition)
		} else {
			*onEvents = append(*onEvents, condition)
		}
	}
}

// withAdHoc applies the ad hoc filters whose field the table keeps for any of the question's events.
func (q query) withAdHoc(reader scan.Reader) query {
	q.conditions, q.ignored = slices.Clone(q.conditions), slices.Clone(q.ignored)
	for _, condition := range q.adHoc {
		switch field := condition.Field; {
		case reader.Carries(field) != 0:
			q.conditions = append(q.conditions, condition)
		case reader.Has(field) == 0:
			q.ignored = append(q.ignored, warn(FilterIgnored, "The ad hoc filter on %s is not applied: EMQX gives no such field to this question's events.", field))
		default:
			q.unapplied = append(q.unapplied, warn(FilterIgnored, "The ad hoc filter on %s is not applied: table %q does not keep it for this question's events.", field, reader.Name))
		}
	}
	q.adHoc = nil
	return q
}

func (q *query) parseGroups(saved savedQuery, _ Request) (err error) {
	question := q.question
	for _, name := range saved.GroupBy {
		if name.Trimmed() == "" {
			continue
		}
		field, err := parseGroupable("groupBy", name, question.Own)
		switch {
		case err != nil:
			return err
		case !q.view.Aggregates() || slices.Contains(q.groupBy, field):
		case !question.GroupsBy(field):
			choices := cmp.Or(event.ListFields(question.Fields(question.GroupsBy)), "none")
			return fmt.Errorf("%s cannot group by %s: remove it from groupBy (the choices: %s)", question.Name, field, choices)
		default:
			q.groupBy = append(q.groupBy, field)
		}
	}
	if question.has(fieldOption) {
		q.field, err = parseGroupable(fieldOption.Name, lenient.Text(cmp.Or(saved.Field.Trimmed(), fieldOption.Default)), nil)
	}
	return err
}

func parseGroupable(key string, name lenient.Text, own []event.Field) (event.Field, error) {
	field, err := event.ParseField(string(name), own...)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", key, err)
	case field == event.Client:
		return "", fmt.Errorf("%s: %q is for filters only: choose clientid, publisher or subscriber", key, name)
	case !field.Groupable():
		return "", fmt.Errorf("%s: %q is a time: use the series view to group by time", key, name)
	}
	return field, nil
}

// fields lists what the query itself asks to read of events.
func (q query) fields() []event.Field {
	fields := append(filter.FieldsOf(q.conditions), q.groupedOnEvents()...)
	if q.field != "" {
		fields = append(fields, q.field)
	}
	return fields
}

func (q query) groupedOnEvents() []event.Field {
	return slices.DeleteFunc(slices.Clone(q.groupBy), q.question.owns)
}
