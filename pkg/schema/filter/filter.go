package filter

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// Filter is a filter as it is saved in a query.
type Filter struct {
	Field  lenient.Text                `json:"field"`
	Op     lenient.Text                `json:"op"`
	Values lenient.List[*lenient.Text] `json:"values"`
	// Not keeps the rows that the filter would otherwise leave out.
	Not lenient.Text `json:"not,omitempty"`
	// Error and Warning are set by the front end as it expands variables. Error says why the filter cannot be applied,
	// which its empty values would otherwise hide.
	Error   lenient.Text `json:"error,omitempty"`
	Warning lenient.Text `json:"warning,omitempty"`
}

// UnmarshalJSON refuses unknown keys: a misspelt "values" would otherwise turn the filter off unnoticed.
func (f *Filter) UnmarshalJSON(data []byte) error {
	const example = `write it as {"field": "topic", "op": "=", "values": ["a/b"]}`
	keys, err := lenient.Object(data, f)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read the filter %.200s (%w): %s", data, err, example)
	case keys.Unknown == nil:
		return nil
	}
	return fmt.Errorf("a filter has no key %.40q: %s", keys.Unknown[0], example)
}

// The limits are far above what a dashboard sends, and keep a statement within what the engines take.
const (
	mostFilters = 100
	mostValues  = 10_000
	// mostInAll counts a value once for each field that it is compared with.
	mostInAll = 40_000
	// mostParts are tested one by one. More become a regex.
	mostParts = 8
)

// Parse checks the filters of a question that reads these events and has these fields of its own. It leaves out
// the filters that have no values. With the errors of all that are wrong, it gives the conditions of the others.
func Parse(filters []Filter, events event.Kinds, own ...event.Field) ([]Condition, error) {
	return parseList("filters", "filter", filters, events, own)
}

// ParseAdHoc is Parse for a query's ad hoc filters.
func ParseAdHoc(filters []Filter, events event.Kinds, own ...event.Field) ([]Condition, error) {
	return parseList("adhocFilters", "ad hoc filter", filters, events, own)
}

func parseList(key, noun string, filters []Filter, events event.Kinds, own []event.Field) (conditions []Condition, problems error) {
	if len(filters) > mostFilters {
		return nil, fmt.Errorf("there are %d %ss, and the most is %d: put several values in one filter", len(filters), noun, mostFilters)
	}
	values, room := 0, patternRoom
	for i, filter := range filters {
		if len(filter.Values) == 0 && filter.Error == "" && (filter.Field.Trimmed() == "" || variable.MatchString(filter.Field.Trimmed())) {
			continue // An editor's row, or a dashboard's boxes, that nobody has filled in yet.
		}
		condition, err := filter.parse(events, own, &room)
		if values += len(condition.Typed); condition.Field.FiltersOnly() {
			values += len(condition.Typed) * (len(condition.Field.Stored()) - 1)
		}
		if values > mostInAll {
			return nil, fmt.Errorf("the %ss have too many values: give at most %d in all, or a prefix or a regex in their place. One for client counts three times, and one for user twice", noun, mostInAll)
		}
		condition.Key = fmt.Sprintf("%s[%d]", key, i)
		if err != nil {
			problems = errors.Join(problems, fmt.Errorf("%s %d: %w", noun, i+1, lenient.At(condition.Key, err)))
		} else if len(filter.Values) > 0 {
			conditions = append(conditions, condition)
		}
	}
	return conditions, problems
}

func (f Filter) parse(events event.Kinds, own []event.Field, room *int) (Condition, error) {
	if f.Error != "" {
		return Condition{}, errors.New(string(f.Error))
	}
	field, err := event.ParseField(string(f.Field), own...)
	if err != nil {
		return Condition{}, err
	}
	op, err := lenient.Choose(string(field)+" op", f.Op, OpsFor(field), func(op OpDefinition) string { return string(op.Op) })
	if err != nil {
		return Condition{}, err
	}
	if isTurned, err := f.Not.Bool("not"); err != nil {
		return Condition{}, errors.New(err.Error()) // The problem is the filter's, and no key's of the query.
	} else if isTurned {
		op = op.turned()
	}
	var typed []string
	for _, value := range f.Values {
		if value == nil {
			return Condition{}, errors.New("a value is null: give text, or an empty list to turn the filter off")
		}
		if strings.ContainsRune(string(*value), 0) {
			return Condition{}, fmt.Errorf("the value %q holds a NUL character, which cannot be searched for: remove it", *value)
		}
		typed = append(typed, string(*value))
	}
	if typed = distinct(typed); len(typed) > mostValues {
		return Condition{}, fmt.Errorf("%s has %d different values, and the most is %d: ask for a part of the list at a time, or use a prefix or a regex", field, len(typed), mostValues)
	}
	if op.Op == SameAs {
		return sameAs(field, typed, op.negated, own)
	}
	return op.condition(field, typed, events, room)
}

// condition takes the size of its regex from the room that the filters have left.
func (op OpDefinition) condition(field event.Field, typed []string, events event.Kinds, room *int) (c Condition, err error) {
	c = Condition{Field: field, Op: op.Op, Negated: op.negated, Order: op.order, Typed: typed}
	if op.Op == Contains && len(typed) <= mostParts {
		c.Parts = typed
		return c, nil
	}
	tooLarge := fmt.Errorf("the values for %s are too large to match together: use fewer or shorter ones, and * or + in place of a count such as {1,1000}", field)
	var patterns []string
	for _, value := range typed {
		if op.order == 0 && !mayFit(value) {
			return Condition{}, tooLarge
		}
		pattern, err := op.add(&c, value, events)
		if err != nil {
			return Condition{}, err
		}
		if pattern == "" {
			continue
		}
		if *room -= sizeOf(pattern); *room < 0 {
			return Condition{}, tooLarge
		}
		patterns = append(patterns, pattern)
	}
	c.Texts, c.Numbers = distinct(c.Texts), op.order.deciding(c.Numbers)
	if c.byLevel != nil {
		patterns, c.byLevel = []string{anyOf(c.byLevel)}, nil
	}
	// The regex's parser shares the starts of neighbours only.
	if slices.Sort(patterns); patterns != nil {
		// Each part is valid, so only its size can fail it.
		if c.Pattern, err = regexp.Compile(`\A` + op.before + "(?:" + strings.Join(patterns, "|") + ")" + op.after + `\z`); err != nil {
			return Condition{}, tooLarge
		}
	}
	return c, nil
}

func distinct(texts []string) []string {
	seen := make(map[string]bool, len(texts))
	return slices.DeleteFunc(texts, func(text string) bool {
		was := seen[text]
		seen[text] = true
		return was
	})
}
