// Package layout describes, as data, each way in which broker events are laid out in a table.
package layout

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Layout is one table design.
type Layout struct {
	Name string
	// A table has this layout if it has all the Required columns and one of AnyOf. The test is loose
	// because a table that the broker created holds only the columns written so far. The event's comes first.
	Required, AnyOf []string
	// Holds are the events that the layout can record.
	Holds event.Kinds
	// Optional are those of Holds that only some brokers or rules write.
	Optional event.Kinds
	// ChosenTopics is set where the rules record some topics only.
	ChosenTopics bool
	// Underscores is set where the rules write client_connected for client.connected, and so on.
	Underscores bool
	Sources     []Source
}

// Source says where some events keep a stored field.
type Source struct {
	Field  event.Field
	Column string
	// Only limits the source to these events: on the others the column is a placeholder or means something else.
	// The zero value means every event.
	Only event.Kinds
	// Key names the member, if Column holds a flat JSON object. An attribute's key is its own name.
	Key string
	// FreeText marks a JSON member that devices choose, and that may therefore hold escapes.
	FreeText bool
	// Milliseconds marks a duration that the vocabulary gives in seconds.
	Milliseconds bool
	// Optional marks a column that a rule may leave empty on every row.
	Optional bool
}

// All lists the layouts in the order in which their tables are preferred.
var All = []*Layout{FullLink, &lifecycle, &traces, &audit}

// Recognise returns the layout of a table with these columns, or nil. If it has little more than a layout's column for
// the event, only its rows can tell, and isSure is false.
func Recognise(columns []string) (_ *Layout, isSure bool) {
	has := func(column string) bool { return slices.Contains(columns, column) }
	lacks := func(column string) bool { return !has(column) }
	for _, layout := range All {
		if !slices.ContainsFunc(layout.Required, lacks) && slices.ContainsFunc(layout.AnyOf, has) {
			return layout, true
		}
	}
	for _, layout := range All {
		if has(layout.Required[0]) {
			return layout, false
		}
	}
	return nil, false
}

// Events are the events on which the source is read.
func (s Source) Events() event.Kinds {
	if s.Only == 0 {
		return event.All
	}
	return s.Only
}

// Spelling is the name that the layout's rules write for one kind of event. A table may hold its other spellings too.
func (l *Layout) Spelling(kind event.Kinds) string {
	names := kind.Spellings()
	if l.Underscores && len(names) > 1 {
		return names[1]
	}
	return names[0]
}
