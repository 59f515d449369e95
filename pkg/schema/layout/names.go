package layout

import (
	"cmp"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// KindOf is the kind of event that a name stands for in a table of this layout.
func (l *Layout) KindOf(name string) event.Kinds {
	if kind := cmp.Or(l.OwnNames[name], event.KindOf(name)); kind != event.Unknown {
		return kind
	}
	return l.OtherKind()
}

// OtherKind is that of the names which are neither the table's own nor EMQX's.
func (l *Layout) OtherKind() event.Kinds { return cmp.Or(l.Otherwise, event.Unknown) }

// NamesOf lists the names that stand for some kinds: the table's own, and then those of EMQX's that it has not taken over.
func (l *Layout) NamesOf(kinds event.Kinds) (names []string) {
	for name, kind := range l.OwnNames {
		if kinds.Has(kind) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return append(names, slices.DeleteFunc(kinds.Spellings(), func(name string) bool { return l.OwnNames[name] != 0 })...)
}

// Renamed gives the events for which the table has names of its own.
func (l *Layout) Renamed() event.Kinds {
	kinds := l.Otherwise
	for _, kind := range l.OwnNames {
		kinds |= kind
	}
	return kinds
}

// Expected gives the events that the layout's rules are taken to write. A rule with names of its own writes those.
func (l *Layout) Expected() event.Kinds { return cmp.Or(l.Renamed(), l.Holds) }

// Writes reports whether the layout's rules write a name. A table may hold its event's other spellings too.
func (l *Layout) Writes(name string) bool {
	kind := event.KindOf(name)
	switch names := kind.Spellings(); {
	case l.OwnNames[name] != 0:
		return true
	case l.Renamed().Has(kind):
		return false
	case l.Underscores && len(names) > 1:
		return name == names[1]
	default:
		return name == kind.String()
	}
}
