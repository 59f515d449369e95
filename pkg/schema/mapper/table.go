package mapper

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
)

// Table is a table whose layout is known.
type Table struct {
	db.Table
	Layout *layout.Layout
	// IsDoubtful is set if its columns could be those of any application's events.
	IsDoubtful bool
	// OutOfScope are the events that a scope hides: those Excluded by name, and those whose rows do not show whose they are.
	OutOfScope, Excluded event.Kinds
	// CutsMessages is set if the scope may keep one end of a message and hide the other.
	CutsMessages bool
	// Companion is nil unless one lies beside the table. A table that IsCompanion is read only by its name.
	Companion   *Companion
	IsCompanion bool
	// scope holds for the rows that may be read. It is blank if all may.
	scope sqlgen.Expr
	// source, unless it is blank, is read in place of the table's name.
	source sqlgen.Expr
}

// Recognise lists the catalog's audit tables in order of preference: by layout, then the fullest, then by name. One
// without topics comes last, as it was made for connects alone. The mapped ones, which the catalog must not hold,
// take their places among them.
func Recognise(catalog *db.Catalog, mapped ...Table) []Table {
	found := slices.Clone(mapped)
	for _, table := range catalog.Tables {
		known, isSure := layout.Recognise(slices.Collect(maps.Keys(table.Columns)))
		if known != nil && sqlgen.Quotable(table.Name) && sqlgen.Quotable(table.TimeColumn) {
			found = append(found, Table{Table: table, Layout: known, IsDoubtful: !isSure})
		}
	}
	slices.SortFunc(found, Compare)
	pairCompanions(found)
	return found
}

// Compare puts first the table that is preferred.
func Compare(a, b Table) int {
	return cmp.Or(slices.Compare(a.rank(), b.rank()), cmp.Compare(a.Name, b.Name))
}

// rank takes a mapped table for a full-link one, unless it holds only one kind of event.
func (t Table) rank() []int {
	missing := map[string]bool{}
	for _, source := range t.Layout.Sources {
		if t.lacks(source) {
			missing[usualName(source)] = true
		}
	}
	place := max(slices.Index(layout.All, t.Layout), 0)
	if t.IsOfOneKind() {
		place = len(layout.All)
	}
	return []int{map[bool]int{true: 1}[t.IsDoubtful], len(t.MissingColumns(event.Topic)), place, len(missing)}
}

func usualName(source layout.Source) string { return cmp.Or(source.Usual, source.Column) }

// Optional gives the events that count as recorded only once the table has such a row: those that not every rule
// selects, and those for which it lacks an essential column.
func (t Table) Optional() event.Kinds {
	optional := t.Layout.Optional
	for field, kinds := range event.Essentials {
		optional |= kinds & t.Layout.Holds &^ t.StoredOn(field)
	}
	return optional
}

// Sources lists where the table keeps a field, or the fields that it is worked out from.
func (t Table) Sources(field event.Field) []layout.Source {
	return slices.DeleteFunc(t.layoutSources(field), t.lacks)
}

// MissingColumns lists the columns in which the layout would keep the field, but which this table has not got. Those of
// a mapped table go by their keys in the mapping.
func (t Table) MissingColumns(field event.Field) []string {
	var columns []string
	for _, source := range t.layoutSources(field) {
		if t.lacks(source) && source.Events()&t.Layout.Holds != 0 && !slices.Contains(columns, usualName(source)) {
			columns = append(columns, usualName(source))
		}
	}
	return columns
}

// MissingEssentials lists the columns that an event needs and this table has not got.
func (t Table) MissingEssentials(kind event.Kinds) (columns []string) {
	for _, source := range t.Layout.Sources {
		if (event.Essentials[source.Field] & source.Events() & t.Layout.Holds).Has(kind) && t.lacks(source) {
			columns = append(columns, usualName(source))
		}
	}
	return columns
}

// StillGrowing reports whether the table lacks a column that the broker may add at any moment.
func (t Table) StillGrowing() bool {
	return slices.ContainsFunc(t.Layout.Sources, func(source layout.Source) bool {
		return (source.IsNamed || !source.Optional) && source.Column != "" && t.lacks(source)
	})
}

func (t Table) lacks(source layout.Source) bool {
	stored, present := t.Columns[source.Column]
	return !present || !CanHold(stored, source.Field)
}

func (t Table) layoutSources(field event.Field) []layout.Source {
	var sources []layout.Source
	for _, stored := range field.Stored() {
		pattern := stored.Pattern()
		for _, source := range t.Layout.Sources {
			if source.Field != pattern {
				continue
			}
			if source.Field == event.Attribute {
				source.Key = field.AttributeName()
			}
			sources = append(sources, source)
		}
	}
	return sources
}

// StoredOn gives the events for which the table keeps the field.
func (t Table) StoredOn(field event.Field) event.Kinds {
	if field == event.Time || t.IsOfOneKind() && slices.Contains(field.Stored(), event.Event) {
		return t.Layout.Holds
	}
	if field.IsProperty() && (t.Holds() & t.StoredOn(field.Base())).Has(event.Connected) {
		return t.StoredOn(field.Owner())
	}
	var kinds event.Kinds
	for _, source := range t.Sources(field) {
		stored := source.Events() & source.Field.Definition().On
		if t.companionLacks(source.Column) {
			stored &^= event.StateChanges
		}
		kinds |= stored
	}
	return kinds & t.Layout.Holds
}

// EventRole is the name of the event's column, and how the table keeps it. Both are blank if there is none.
func (t Table) EventRole() (column string, role db.Role) {
	column = t.layoutSources(event.Event)[0].Column
	return column, t.Roles[column]
}
