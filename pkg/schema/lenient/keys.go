package lenient

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Keys are those of a JSON object.
type Keys struct {
	// Known has the values that were read, by their keys' clean names. Unknown has the other keys as they were typed.
	Known   map[string]json.RawMessage
	Unknown []string
}

var separators = strings.NewReplacer(" ", "", "\t", "", "_", "", "-", "")

// Fold is the same for all the spellings of a key, such as groupBy, group_by and "Group by".
func Fold(key string) string { return separators.Replace(strings.ToLower(key)) }

// Names lists the keys of a struct: its fields' names, with a small first letter.
func Names(target any) (names []string) {
	for field := range reflect.TypeOf(target).Elem().Fields() {
		names = append(names, strings.ToLower(field.Name[:1])+field.Name[1:])
	}
	return names
}

// Object reads a JSON object into a struct, however its keys are spelt. Two spellings of one key must not disagree.
func Object(data []byte, target any) (Keys, error) {
	var values map[string]json.RawMessage
	if err := Unmarshal(data, &values); err != nil {
		return Keys{}, err
	}
	names := Names(target)
	keys, folded := Keys{Known: map[string]json.RawMessage{}}, strings.Split(Fold(strings.Join(names, ",")), ",")
	for _, typed := range slices.Sorted(maps.Keys(values)) {
		place, value := slices.Index(folded, Fold(typed)), values[typed]
		if place < 0 {
			keys.Unknown = append(keys.Unknown, typed)
			continue
		}
		switch name := names[place]; {
		case isNothing(value), bytes.Equal(keys.Known[name], value):
		case keys.Known[name] != nil:
			return Keys{}, fmt.Errorf("%q is given twice, in different spellings", name)
		default:
			if err := Unmarshal(value, reflect.ValueOf(target).Elem().Field(place).Addr().Interface()); err != nil {
				return Keys{}, fmt.Errorf("%s: %w", name, err)
			}
			keys.Known[name] = value
		}
	}
	return keys, nil
}

func isNothing(value json.RawMessage) bool { return string(value) == "null" || string(value) == "[]" }

// Meant gives the name of which a key is a slip of the hand, or is blank. A longer name allows for more.
func Meant(typed string, names []string) string {
	const longName, longestSlip = 7, 40
	if typed = Fold(typed); len(typed) > longestSlip {
		return ""
	}
	distance := func(name string) int { return levenshtein.ComputeDistance(typed, Fold(name)) }
	nearest := slices.MinFunc(names, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	if slips := distance(nearest); slips <= 1 || slips == 2 && (len(nearest) >= longName || letters(typed) == letters(Fold(nearest))) {
		return nearest
	}
	return ""
}

// letters is the same for two words that differ by a swap.
func letters(word string) string { return string(slices.Sorted(slices.Values([]byte(word)))) }
