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

	// Mapping is blank unless the layout is a user's own. It then differs for any two that read a table differently.
	Mapping string
	// OwnNames give the kind of event that each of the table's own names stands for.
	OwnNames map[string]event.Kinds
	// Otherwise, unless it is 0, is the kind of every name that is neither one of those nor EMQX's. Where no column
	// holds the event, it is that of every row.
	Otherwise event.Kinds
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

	// Usual is set in a mapped layout, to the full-link layout's name for the column. Column is blank if none stands for it.
	Usual string
	// IsNamed is set if the mapping names the column.
	IsNamed bool
	// NoPort marks an address that comes without its port.
	NoPort bool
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

// IsMapped reports whether the layout comes from a user's mapping.
func (l *Layout) IsMapped() bool { return l.Mapping != "" }
