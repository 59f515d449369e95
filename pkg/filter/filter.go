// Package filter checks a query's filters and reduces each to a plain test: equality, a part of the text, a
// comparison or a regex.
package filter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/lenient"
)

// Filter is a filter as it is saved in a query.
type Filter struct {
	Field  lenient.Text                `json:"field"`
	Op     lenient.Text                `json:"op"`
	Values lenient.List[*lenient.Text] `json:"values"`
}

// UnmarshalJSON refuses unknown keys: a misspelt "values" would otherwise turn the filter off unnoticed.
func (f *Filter) UnmarshalJSON(data []byte) error {
	type plain Filter
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if decoder.Decode((*plain)(f)) != nil {
		return fmt.Errorf(`cannot read the filter %s: write it as {"field": "topic", "op": "=", "values": ["a/b"]}`, data)
	}
	return nil
}

// Condition is a checked filter. A value passes if it passes any one test; Negated then turns the verdict round.
type Condition struct {
	Field event.Field
	Op    Op
	// Texts are the whole values or the parts to look for.
	Texts []string
	// Numbers are compared by Op. An instant is in epoch milliseconds.
	Numbers []float64
	// Pattern may be nil. Under CIDR it applies to the address with any "::" written out as zero groups.
	Pattern *regexp.Regexp
}

// Negated reports whether the condition keeps the rows that pass none of its tests.
func (c Condition) Negated() bool { return c.Op == NotEqual || c.Op == NotMatches }

// Keeps reports whether the condition keeps a text value.
func (c Condition) Keeps(value string) bool {
	found := slices.ContainsFunc(c.Texts, func(text string) bool {
		return value == text || c.Op == Contains && strings.Contains(value, text)
	})
	return (found || c.Pattern != nil && c.Pattern.MatchString(value)) != c.Negated()
}

// KeepsCell is Keeps for a value of any field's type: nil, text, a number, a boolean or a time.
func (c Condition) KeepsCell(cell any) bool {
	var number float64
	switch cell := cell.(type) {
	case nil:
		return c.Negated()
	case int64:
		number = float64(cell)
	case float64:
		number = cell
	case time.Time:
		number = float64(cell.UnixMilli())
	default:
		return c.Keeps(fmt.Sprint(cell))
	}
	if c.Numbers == nil {
		return c.Keeps(strconv.FormatFloat(number, 'f', -1, 64))
	}
	return slices.ContainsFunc(c.Numbers, func(bound float64) bool {
		return slices.Contains(opsThatHold[cmp.Compare(number, bound)+1], c.Op)
	}) != c.Negated()
}

// opsThatHold are those whose test passes for a number below, at and above the bound.
var opsThatHold = [3][]Op{{Less, AtMost}, {Equal, NotEqual, AtMost, AtLeast}, {Greater, AtLeast}}

// The limits are far above what a dashboard sends, and keep a statement within what the engines take.
const (
	mostFilters = 100
	mostValues  = 10_000
	// mostPatternBytes bounds the regex that one filter's values become.
	mostPatternBytes = 128 << 10
)

// Parse checks the filters of a question that reads these events and has these fields of its own. It leaves out
// the filters that have no values.
func Parse(filters []Filter, events event.Kinds, own ...event.Field) ([]Condition, error) {
	if len(filters) > mostFilters {
		return nil, fmt.Errorf("there are %d filters, and the most is %d: put several values in one filter", len(filters), mostFilters)
	}
	var conditions []Condition
	for i, filter := range filters {
		if filter.Field.Trimmed() == "" && len(filter.Values) == 0 {
			continue // An editor's row that nobody has filled in yet.
		}
		condition, err := filter.parse(events, own)
		if err != nil {
			return nil, fmt.Errorf("filter %d: %w", i+1, err)
		}
		if len(filter.Values) > 0 {
			conditions = append(conditions, condition)
		}
	}
	return conditions, nil
}

func (f Filter) parse(events event.Kinds, own []event.Field) (Condition, error) {
	field, err := event.ParseField(string(f.Field), own...)
	if err != nil {
		return Condition{}, err
	}
	if len(f.Values) > mostValues {
		return Condition{}, fmt.Errorf("%s has %d values, and the most is %d: use a prefix or a regex in their place", field, len(f.Values), mostValues)
	}
	op, err := lenient.ChooseName(string(field)+" op", f.Op, OpsFor(field)...)
	if err != nil {
		return Condition{}, err
	}
	condition := Condition{Field: field, Op: op}
	var patterns []string
	for _, value := range f.Values {
		if value == nil {
			return Condition{}, errors.New("a value is null: give text, or an empty list to turn the filter off")
		}
		pattern, err := condition.add(string(*value), events)
		if err != nil {
			return Condition{}, err
		}
		if pattern != "" {
			patterns = append(patterns, "(?:"+pattern+")")
		}
	}
	if patterns != nil {
		whole := `\A(?:` + strings.Join(patterns, "|") + `)\z`
		if len(whole) <= mostPatternBytes {
			condition.Pattern, _ = regexp.Compile(whole) // Each part is valid, so only its size can fail it.
		}
		if condition.Pattern == nil {
			return Condition{}, fmt.Errorf("the values for %s are too large to match together: use fewer or shorter ones", field)
		}
	}
	return condition, nil
}

// add takes in one value. It returns a regex if the value needs one.
func (c *Condition) add(value string, events event.Kinds) (pattern string, err error) {
	if strings.ContainsRune(value, 0) {
		return "", fmt.Errorf("the value %q holds a NUL character, which cannot be searched for: remove it", value)
	}
	switch c.Op {
	case Prefix:
		// Not LIKE: GreptimeDB skips files by a pattern's start without undoing its escapes, and so loses dev_1.
		return regexp.QuoteMeta(value) + "(?s:.*)", nil
	case Contains:
		c.Texts = append(c.Texts, value)
	case Matches, NotMatches:
		tree, err := syntax.Parse(value, syntax.Perl)
		if err != nil {
			return "", fmt.Errorf("%q is not an RE2 expression (%w): correct it, or use =, prefix or contains for plain text", value, err)
		}
		return tree.String(), nil
	case TopicFilter:
		if events&event.Subscriptions == 0 {
			value = withoutShare(value) // Only subscription rows keep the prefix.
		}
		if strings.ContainsAny(value, "+#") || value == "" {
			return topicsMatching(value)
		}
		c.Texts = append(c.Texts, value)
	case Covers:
		return filtersCovering(value)
	case CIDR:
		return addressesIn(value)
	default:
		return "", c.addComparable(value)
	}
	return "", nil
}
