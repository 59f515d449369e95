package filter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An attribute is text, and may be a version, a number or a date. Its order is written as a regex, so that the plugin and
// the database agree, and no odd value can fail a statement as a cast would. Other text passes no comparison.

// longestBound keeps the regex shallow.
const longestBound = 64

var digits = regexp.MustCompile(`[0-9]+`)

// textsInOrder matches the texts that lie on the given sides of a bound.
func textsInOrder(order Order, bound string) (string, error) {
	switch {
	case len(bound) > longestBound || !digits.MatchString(bound):
		return "", fmt.Errorf("%.80q cannot be put in order: give a version such as 2.10, a number, or a date such as 2027-03-01", bound)
	case startsWithDate(bound):
		return datesInOrder(order, bound)
	}
	parts := digits.FindAllString(bound, -1)
	const unsigned = `(?:[^0-9-][^0-9]*|-[^0-9]+)?`
	mirrored := order&At | (order&Below)<<2 | (order&Above)>>2
	positives, negatives := unsigned+version.inOrder(order, parts), "-"+version.inOrder(mirrored, parts)
	switch {
	case !strings.ContainsAny(bound, "123456789"): // 0 has both signs.
	case isNegative(bound):
		positives = onlyIf(order&Above != 0, unsigned+`[0-9]`+anyText)
	default:
		negatives = onlyIf(order&Below != 0, `-[0-9]`+anyText)
	}
	return either(positives, negatives), nil
}

var isNegative = regexp.MustCompile(`\A-[0-9]`).MatchString

// notation is a way to write a sequence of numbers, of which those that are left out at the end are 0.
type notation struct {
	// before and rest give what precedes and follows the number at a place, and number the numbers that lie on one side of another.
	before, rest func(place int) string
	number       func(side Order, bound string) string
	// end follows the last number. zeros and notZeros are further numbers.
	end, zeros, notZeros string
}

var version = notation{
	before: func(place int) string { return onlyIf(place > 0, `[^0-9]+`) },
	rest:   func(int) string { return `(?:[^0-9]` + anyText + `)?` },
	number: wholeNumbers,
	end:    `[^0-9]*`, zeros: `(?:[^0-9][^1-9]*)?`, notZeros: `[^0-9][^1-9]*[1-9]` + anyText,
}

// never stands for no choice at all.
const never = `[^\x00-\x{10FFFF}]`

// inOrder matches the sequences on the given sides of a bound. The first number that differs decides.
func (n notation) inOrder(order Order, bound []string) string {
	var choices []string
	add := func(side Order, pattern string) {
		if order&side != 0 {
			choices = append(choices, pattern)
		}
	}
	add(At, n.zeros)
	add(Above, n.notZeros)
	ended := At
	for place, part := range slices.Backward(bound) {
		same := n.number(At, part) + anyOne(choices)
		choices = []string{same}
		add(Below, n.number(Below, part)+n.rest(place))
		add(Above, n.number(Above, part)+n.rest(place))
		if choices = []string{n.before(place) + anyOne(choices)}; strings.Trim(part, "0") != "" {
			ended = Below
		}
		if place > 0 {
			add(ended, n.end)
		}
	}
	return anyOne(choices)
}

// wholeNumbers may have leading zeros.
func wholeNumbers(side Order, bound string) string {
	if bound = strings.TrimLeft(bound, "0"); bound == "" {
		bound = "0"
	}
	var choices []string
	switch length := len(bound); {
	case side == At:
		return "0*" + bound
	case side == Above:
		choices = []string{fmt.Sprintf("[1-9][0-9]{%d,}", length)}
	case length > 1:
		choices = []string{fmt.Sprintf("[0-9]{1,%d}", length-1)}
	}
	for i := range bound {
		choices = append(choices, fmt.Sprintf("%s%s[0-9]{%d}", bound[:i], oneDigit(side, bound[i:i+1]), len(bound)-i-1))
	}
	return "0*" + anyOne(choices)
}

func oneDigit(side Order, bound string) string {
	switch {
	case side == At:
		return bound
	case side == Below && bound != "0":
		return fmt.Sprintf("[0-%c]", bound[0]-1)
	case side == Above && bound != "9":
		return fmt.Sprintf("[%c-9]", bound[0]+1)
	}
	return never
}

// anyOne leaves out the choices that cannot match.
func anyOne(choices []string) string {
	choices = slices.DeleteFunc(slices.Clone(choices), func(choice string) bool { return strings.Contains(choice, never) })
	if len(choices) == 0 {
		return never
	}
	return "(?:" + strings.Join(choices, "|") + ")"
}

// either takes blank for no choice.
func either(choices ...string) string {
	return anyOne(slices.DeleteFunc(choices, func(choice string) bool { return choice == "" }))
}

func onlyIf(holds bool, pattern string) string {
	if !holds {
		return ""
	}
	return pattern
}
