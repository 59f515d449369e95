package filter

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// isName holds for the fields that sameAs can compare: those that say who or what, and not when or how it ended.
func isName(field event.Field) bool {
	return field.Common() && readsAsText(field) && !field.IsOutcome() && field != event.Payload
}

func sameAs(field event.Field, typed []string, negated bool, own []event.Field) (Condition, error) {
	c := Condition{Field: field, Op: SameAs, Negated: negated}
	for _, name := range typed {
		other, err := event.ParseField(name, own...)
		if err != nil {
			return Condition{}, fmt.Errorf("the values of %s are fields, and = takes plain text: %w", SameAs, err)
		} else if !isName(other) {
			return Condition{}, fmt.Errorf("%s cannot compare with %s: choose a field that names something, such as clientid, username or topic.2", SameAs, other)
		}
		c.Others = append(c.Others, other)
	}
	if len(c.Others) > mostParts {
		return Condition{}, fmt.Errorf("%s has %d fields, and the most is %d: remove some", SameAs, len(c.Others), mostParts)
	}
	return c, nil
}

// Operands are the fields whose values Compares asks for, each once.
func (c Condition) Operands() []event.Field {
	return slices.Compact(slices.Sorted(slices.Values(partsOf(c.Fields()...))))
}

func partsOf(fields ...event.Field) (parts []event.Field) {
	for _, field := range fields {
		if field.FiltersOnly() {
			parts = append(parts, field.Stored()...)
		} else {
			parts = append(parts, field)
		}
	}
	return parts
}

// Compares gives a test for sameAs. reader gives each operand's value as the database writes it, or nil where it is missing.
func Compares[T any](c Condition, reader func(event.Field) func(T) []byte) func(T) bool {
	readers := func(fields ...event.Field) (all []func(T) []byte) {
		for _, field := range partsOf(fields...) {
			all = append(all, reader(field))
		}
		return all
	}
	own, others := readers(c.Field), readers(c.Others...)
	return func(of T) bool {
		for _, read := range own {
			value := read(of)
			isSame := func(other func(T) []byte) bool {
				theirs := other(of)
				return theirs != nil && bytes.Equal(value, theirs)
			}
			if value != nil && slices.ContainsFunc(others, isSame) {
				return !c.Negated
			}
		}
		return c.Negated
	}
}
