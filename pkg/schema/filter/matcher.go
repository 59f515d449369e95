package filter

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Matcher is Keeps for very many values, as the database writes them. nil is a missing one.
func (c Condition) Matcher() func(value []byte) bool {
	texts := make(map[string]bool, len(c.Texts))
	for _, text := range c.Texts {
		texts[text] = true
	}
	hasPort := c.OnAddress && c.Field.Base() != event.IP
	return func(value []byte) bool {
		switch {
		case value == nil:
			return c.Negated
		case c.Others != nil:
			return c.Keeps(string(value))
		case c.Numbers != nil:
			number, _ := strconv.ParseFloat(string(value), 64) // The field is a number.
			return c.KeepsCell(number)
		case texts[string(value)], slices.ContainsFunc(c.Parts, func(part string) bool { return bytes.Contains(value, []byte(part)) }):
			return !c.Negated
		case hasPort:
			value, _ = event.SplitPeername(value)
		}
		if c.OnAddress {
			value = withAllGroups(value)
		}
		return (c.Pattern != nil && c.Pattern.Match(value)) != c.Negated
	}
}

// withAllGroups writes out the "::" of an IPv6 address, so that it has eight groups. A first or last one may be empty.
func withAllGroups(address []byte) []byte {
	before, after, isShort := bytes.Cut(address, []byte("::"))
	if !isShort {
		return address
	}
	return slices.Concat(before, []byte(":"), bytes.Repeat([]byte("0:"), max(8-bytes.Count(address, []byte(":")), 0)), after)
}

// Named gives the values of the first condition that lists all that it keeps, in order and each once.
func Named(conditions []Condition) (values []string, found bool) {
	first := slices.IndexFunc(conditions, func(c Condition) bool { return c.Op == Equal })
	if first < 0 {
		return nil, false
	}
	return slices.Compact(slices.Sorted(slices.Values(conditions[first].Texts))), true
}
