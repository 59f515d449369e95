package filter

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Condition is a checked filter, reduced to plain tests. A value passes if it passes any one of them, and Negated then
// turns the verdict round. Whoever applies a condition needs only these tests, and not the op.
type Condition struct {
	Field   event.Field
	Op      Op
	Negated bool
	// Key names the filter among a query's problems.
	Key string
	// Typed are the values as they were given. A condition that the plugin made itself has none.
	Typed []string
	// Texts are whole values, and Parts may stand anywhere in a value.
	Texts, Parts []string
	// A number passes if it lies on a side of one of Numbers, which rise, that Order names. An instant is in epoch milliseconds.
	Numbers []float64
	Order   Order
	// Pattern may be nil. With OnAddress it applies to the address alone, with any "::" written out as zero groups.
	Pattern   *regexp.Regexp
	OnAddress bool
	// byLevel has the regexes of MQTT filters, until they are joined.
	byLevel [][]string
}

// Order is a set of the ways in which a number can compare with a bound.
type Order int

// The ways.
const (
	Below Order = 1 << iota
	At
	Above
)

// deciding gives the bounds that decide a comparison with any of them, in order.
func (o Order) deciding(bounds []float64) []float64 {
	switch slices.Sort(bounds); {
	case bounds == nil || o == At:
		return slices.Compact(bounds)
	case o&Below != 0:
		return bounds[len(bounds)-1:]
	}
	return bounds[:1]
}

// Is keeps the rows whose field has one of the values.
func Is(field event.Field, values ...string) Condition {
	return Condition{Field: field, Op: Equal, Texts: values}
}

// IsNot keeps all the rows that Is does not.
func IsNot(field event.Field, values ...string) Condition {
	return Condition{Field: field, Op: NotEqual, Negated: true, Texts: values}
}

// Keeps reports whether the condition keeps a text value.
func (c Condition) Keeps(value string) bool {
	hasPart := slices.ContainsFunc(c.Parts, func(part string) bool { return strings.Contains(value, part) })
	return (hasPart || slices.Contains(c.Texts, value) || c.Pattern != nil && c.Pattern.MatchString(value)) != c.Negated
}

// KeepsCell is Keeps for a value of any field's type: nil, text, a number, a boolean or a time.
func (c Condition) KeepsCell(cell any) bool {
	var number float64
	switch cell := cell.(type) {
	case nil:
		return c.Negated
	case int64:
		number = float64(cell)
	case float64:
		number = cell
	case time.Time:
		number = float64(cell.UnixMilli())
	case string:
		return c.Keeps(cell)
	default:
		return c.Keeps(fmt.Sprint(cell))
	}
	if c.Numbers == nil {
		return c.Keeps(strconv.FormatFloat(number, 'f', -1, 64))
	}
	_, isAt := slices.BinarySearch(c.Numbers, number)
	return (isAt && c.Order&At != 0 || number < c.Numbers[len(c.Numbers)-1] && c.Order&Below != 0 || number > c.Numbers[0] && c.Order&Above != 0) != c.Negated
}

// FieldsOf lists the field of each condition.
func FieldsOf(conditions []Condition) []event.Field {
	fields := make([]event.Field, len(conditions))
	for i, condition := range conditions {
		fields[i] = condition.Field
	}
	return fields
}

// Split parts conditions into those whose field passes a test, and the rest.
func Split(conditions []Condition, test func(event.Field) bool) (passed, rest []Condition) {
	for _, condition := range conditions {
		if test(condition.Field) {
			passed = append(passed, condition)
		} else {
			rest = append(rest, condition)
		}
	}
	return passed, rest
}
