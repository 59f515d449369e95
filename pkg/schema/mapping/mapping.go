package mapping

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// Place says where a mapping is changed, for advice.
const Place = "under Your own tables in the data source's settings (columns)"

// EveryOther stands for the event names that a mapping does not list, and for every row of a table that has none.
const EveryOther = "*"

// Mapping is what a user has said of one table.
type Mapping struct {
	Table string
	// Columns are the table's, by key. A blank one says that no column holds that.
	Columns map[string]string
	// Events give our name for each of the table's own.
	Events map[string]string
	// unreadable is set if some of it was not in the setting's format.
	unreadable error
}

// Parse reads the whole setting. What is wrong with one table's mapping shows in Fit, so that it costs no other table.
func Parse(saved json.RawMessage) ([]Mapping, error) {
	tables, err := members(saved)
	if err != nil {
		return nil, fmt.Errorf(`the mappings of your own tables cannot be read (%w): give columns one for each table, such as {"device_log": {"clientid": "device_id"}}`, err)
	}
	var all []Mapping
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if string(tables[name]) != "null" {
			all = append(all, ParseOne(name, tables[name]))
		}
	}
	return all, nil
}

// ParseOne reads one table's mapping.
func ParseOne(table string, saved json.RawMessage) Mapping {
	m := Mapping{Table: table, Columns: map[string]string{}, Events: map[string]string{}}
	keys, err := members(saved)
	if err != nil {
		m.unreadable = lenient.At(TableKey, fmt.Errorf(`it cannot be read (%w): give a column for each key, such as {"clientid": "device_id"}`, err))
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if lenient.Fold(unquoted(key)) == EventsKey {
			m.unreadable = errors.Join(m.unreadable, m.readEvents(keys[key]))
			continue
		}
		var column lenient.Text
		if err := json.Unmarshal(keys[key], &column); err != nil {
			m.unreadable = errors.Join(m.unreadable, lenient.At(key, fmt.Errorf("%s takes the name of one column (%w)", key, err)))
		}
		m.Columns[key] = string(column)
	}
	return m
}

func (m Mapping) readEvents(saved json.RawMessage) error {
	names, err := members(saved)
	for own, value := range names {
		var ours lenient.Text
		if err = errors.Join(err, json.Unmarshal(value, &ours)); ours.Trimmed() != "" {
			m.Events[own] = string(ours)
		}
	}
	if err != nil {
		return lenient.At(EventsKey, fmt.Errorf(`events cannot be read (%w): give EMQX's name for each of the table's own, such as {"online": "client.connected"}`, err))
	}
	return nil
}

// members reads a JSON object, or one inside a string. Blank is empty.
func members(saved json.RawMessage) (found map[string]json.RawMessage, err error) {
	if saved = lenient.Unwrapped(saved); len(saved) > 0 {
		err = lenient.Unmarshal(saved, &found)
	}
	return found, err
}

// MarshalJSON writes the setting's format.
func (m Mapping) MarshalJSON() ([]byte, error) {
	saved := map[string]any{}
	for key, column := range m.Columns {
		saved[key] = column
	}
	if len(m.Events) > 0 {
		saved[EventsKey] = m.Events
	}
	return json.Marshal(saved)
}

func unquoted(typed string) string {
	return strings.TrimSpace(strings.Trim(strings.TrimSpace(typed), "\"'`"))
}

// Alike gives the names that a typed one can mean: itself if it is among them, and else those from which it differs only
// in case, or in quotes and spaces around it. People copy names from SQL.
func Alike(typed string, names []string) (alike []string) {
	for _, exact := range []string{typed, unquoted(typed)} {
		if slices.Contains(names, exact) {
			return []string{exact}
		}
	}
	for _, name := range names {
		if strings.EqualFold(strings.TrimSpace(name), unquoted(typed)) {
			alike = append(alike, name)
		}
	}
	return alike
}
