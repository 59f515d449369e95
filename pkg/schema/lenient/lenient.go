// Package lenient reads JSON as people and provisioning files write it: numbers as strings, one value for a list,
// names in any case.
package lenient

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Text is a string, or a number or boolean as it was written. Null is blank.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"', 'n':
		return json.Unmarshal(data, (*string)(t))
	case '[', '{':
		return fmt.Errorf("%s is not a single value", data)
	}
	*t = Text(data)
	return nil
}

// Trimmed is the text without surrounding space.
func (t Text) Trimmed() string { return strings.TrimSpace(string(t)) }

// Int reads a whole number from 0 to most. Blank is the fallback.
func (t Text) Int(name string, fallback, most int) (int, error) {
	if t.Trimmed() == "" {
		return fallback, nil
	}
	n, err := strconv.ParseFloat(t.Trimmed(), 64)
	if err != nil || n != math.Trunc(n) || n < 0 || n > float64(most) {
		return 0, At(name, fmt.Errorf("%s is %q: give a whole number from 0 to %d, or leave it blank", name, t, most))
	}
	return int(n), nil
}

// Positive is like Int, for a number where 0 makes no sense and so also means the fallback.
func (t Text) Positive(name string, fallback, most int) (int, error) {
	n, err := t.Int(name, fallback, most)
	if err == nil && n == 0 {
		return fallback, nil
	}
	return n, err
}

// Bool reads true or false. Blank is false.
func (t Text) Bool(name string) (bool, error) {
	if t.Trimmed() == "" {
		return false, nil
	}
	value, err := strconv.ParseBool(strings.ToLower(t.Trimmed()))
	if err != nil {
		return false, At(name, fmt.Errorf("%s is %q: give true or false", name, t))
	}
	return value, nil
}

// Choose finds the choice that was named, whatever its case. Blank is the first choice.
func Choose[T any](what string, typed Text, choices []T, nameOf func(T) string) (T, error) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		if names[i] = nameOf(choice); typed.Trimmed() == "" || strings.EqualFold(names[i], typed.Trimmed()) {
			return choice, nil
		}
	}
	var none T
	return none, fmt.Errorf("unknown %s %q: choose one of %s", what, typed, strings.Join(names, ", "))
}

// ChooseName is Choose for choices that are their own names.
func ChooseName[T ~string](what string, typed Text, choices ...T) (T, error) {
	return Choose(what, typed, choices, func(choice T) string { return string(choice) })
}

// List is a JSON array, or a single value that stands for a list of one. Null is empty.
type List[T any] []T

// UnmarshalJSON implements json.Unmarshaler.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' || data[0] == 'n' {
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make(List[T], 1)
	return json.Unmarshal(data, &(*l)[0])
}

// Unwrapped is the JSON inside a string, which is all that provisioning can substitute. Any other JSON stays as it is.
func Unwrapped(saved json.RawMessage) json.RawMessage {
	var text string
	if json.Unmarshal(saved, &text) == nil {
		return json.RawMessage(strings.TrimSpace(text))
	}
	return saved
}

// Unmarshal decodes a JSON object, with errors that speak of JSON rather than of Go's types.
func Unmarshal(data []byte, target any) error {
	err := json.Unmarshal(data, target)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("found a JSON %s where an object belongs", mismatch.Value)
	}
	return err
}
