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
	// Others are the fields of sameAs. Such a condition has no other test, and is applied with Compares.
	Others []event.Field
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

// Threshold keeps the numbers that compare with a bound as the op, which is one of ThresholdOps, says.
func Threshold(op Op, bound float64) Condition {
	definition := op.definition()
	return Condition{Op: op, Negated: definition.negated, Order: definition.order, Numbers: []float64{bound}}
}

// ThresholdOps are the ops that compare numbers.
var ThresholdOps = []Op{Greater, AtLeast, Less, AtMost, Equal, NotEqual}

// Keeps reports whether the condition keeps a text value.
func (c Condition) Keeps(value string) bool {
	if c.Others != nil { // With one value to read, the field is compared with itself.
		return !c.Negated
	}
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

// Fields are all that the condition reads.
func (c Condition) Fields() []event.Field { return append([]event.Field{c.Field}, c.Others...) }

// ReadsOnly reports whether all its fields pass a test.
func (c Condition) ReadsOnly(test func(event.Field) bool) bool {
	return !slices.ContainsFunc(c.Fields(), func(field event.Field) bool { return !test(field) })
}

// FieldsOf lists the fields of the conditions.
func FieldsOf(conditions []Condition) (fields []event.Field) {
	for _, condition := range conditions {
		fields = append(fields, condition.Fields()...)
	}
	return fields
}

// Split parts conditions into those whose fields all pass a test, and the rest.
func Split(conditions []Condition, test func(event.Field) bool) (passed, rest []Condition) {
	for _, condition := range conditions {
		if condition.ReadsOnly(test) {
			passed = append(passed, condition)
		} else {
			rest = append(rest, condition)
		}
	}
	return passed, rest
}
