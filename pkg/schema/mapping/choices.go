package mapping

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// ColumnsRead gives the column that is read for each key that has one, whether or not the mapping names it.
func ColumnsRead(table mapper.Table) map[string]string {
	read := map[string]string{TimeKey: table.TimeColumn}
	for _, source := range table.Layout.Sources {
		if stored, isPresent := table.Columns[source.Column]; isPresent && mapper.CanHold(stored, source.Field) {
			read[keyName(source)] = source.Column
		}
	}
	return read
}

// WithoutEach gives a table as it would be without each of its mapping's choices: a column, by its key, or an event, by
// its NameKey. No question can do without the time and the event's column, so those are left out.
func WithoutEach(table mapper.Table, kinds event.Kinds) map[string]mapper.Table {
	tables := map[string]mapper.Table{}
	for key := range ColumnsRead(table) {
		less, other := *table.Layout, table.Unscoped()
		less.Sources = slices.Clone(less.Sources)
		for i, source := range less.Sources {
			if keyName(source) == key {
				less.Sources[i].Column, less.Sources[i].IsNamed = "", false
			}
		}
		if other.Layout = &less; key != TimeKey && key != EventKey {
			tables[key] = other
		}
	}
	for kind := range kinds.Each() {
		less, other := *table.Layout, table.Unscoped()
		less.Holds &^= kind
		if other.Layout = &less; !table.IsOfOneKind() {
			tables[NameKey(kind.String())] = other
		}
	}
	return tables
}
