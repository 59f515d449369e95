// Package mapper reads one table in the common vocabulary: it writes the SQL for a field or a filter, wherever the
// table's layout keeps it.
package mapper

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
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
// without topics comes last, as it was made for connects alone.
func Recognise(catalog *db.Catalog) []Table {
	var found []Table
	for _, table := range catalog.Tables {
		known, isSure := layout.Recognise(slices.Collect(maps.Keys(table.Columns)))
		if known != nil && sqlgen.Quotable(table.Name) && sqlgen.Quotable(table.TimeColumn) {
			found = append(found, Table{Table: table, Layout: known, IsDoubtful: !isSure})
		}
	}
	slices.SortStableFunc(found, func(a, b Table) int {
		return slices.Compare(a.rank(), b.rank())
	})
	pairCompanions(found)
	return found
}

func (t Table) rank() []int {
	missing := map[string]bool{}
	for _, source := range t.Layout.Sources {
		if t.lacks(source) {
			missing[source.Column] = true
		}
	}
	return []int{map[bool]int{true: 1}[t.IsDoubtful], len(t.MissingColumns(event.Topic)), slices.Index(layout.All, t.Layout), len(missing)}
}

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

// MissingColumns lists the columns in which the layout would keep the field, but which this table has not got.
func (t Table) MissingColumns(field event.Field) []string {
	var columns []string
	for _, source := range t.layoutSources(field) {
		if t.lacks(source) && !slices.Contains(columns, source.Column) {
			columns = append(columns, source.Column)
		}
	}
	return columns
}

// MissingEssentials lists the columns that an event needs and this table has not got.
func (t Table) MissingEssentials(kind event.Kinds) (columns []string) {
	for _, source := range t.Layout.Sources {
		if (event.Essentials[source.Field] & source.Events() & t.Layout.Holds).Has(kind) && t.lacks(source) {
			columns = append(columns, source.Column)
		}
	}
	return columns
}

// StillGrowing reports whether the table lacks a column that the broker may add at any moment.
func (t Table) StillGrowing() bool {
	return slices.ContainsFunc(t.Layout.Sources, func(source layout.Source) bool { return !source.Optional && t.lacks(source) })
}

func (t Table) lacks(source layout.Source) bool {
	_, present := t.Columns[source.Column]
	return !present
}

func (t Table) layoutSources(field event.Field) []layout.Source {
	var sources []layout.Source
	for _, stored := range field.Stored() {
		for _, source := range t.Layout.Sources {
			if source.Field != stored.Pattern() {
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
	if field == event.Time {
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

// Time is the bare time column, which is what the engine can prune and sort by.
func (t Table) Time() sqlgen.Expr { return sqlgen.Identifier(t.TimeColumn) }

// Millis is a row's time in epoch milliseconds.
func (t Table) Millis() sqlgen.Expr { return t.MillisOf(t.Time()) }

// MillisOf turns a value of the time column into epoch milliseconds.
func (t Table) MillisOf(value sqlgen.Expr) sqlgen.Expr {
	return sqlgen.EpochMillis(value, t.TimeUnit)
}

// During holds for the rows of a span.
func (t Table) During(span timegrid.Span) sqlgen.Expr {
	if span == timegrid.AllTime {
		return sqlgen.True
	}
	bound := func(millis int64) sqlgen.Expr {
		// GreptimeDB compares in the coarser unit, which would round a bound down on a table of seconds.
		millis = timegrid.RoundUp(millis, max(t.TimeUnit.Milliseconds(), 1))
		return sqlgen.Timestamp(time.UnixMilli(min(max(millis, timegrid.AllTime.From), timegrid.AllTime.To)))
	}
	return sqlgen.Format("%s >= %s AND %s < %s", t.Time(), bound(span.From), t.Time(), bound(span.To))
}

// DuringAny holds for the rows of any of the spans.
func (t Table) DuringAny(spans []timegrid.Span) sqlgen.Expr {
	return sqlgen.Alternatives(sqlgen.Each(timegrid.Union(spans, 0), t.During)...)
}

// EventColumn is the event's name as the table spells it. It is always present: a layout is recognised by it.
func (t Table) EventColumn() sqlgen.Expr { return t.read(t.Sources(event.Event)[0]) }

// NamesNoEvent holds for the rows that a connector has stored without their event.
func (t Table) NamesNoEvent() sqlgen.Expr { return t.EventColumn() + " IS NULL" }

// EventRole is the name of the event's column, and how the table keeps it.
func (t Table) EventRole() (column string, role db.Role) {
	column = t.Sources(event.Event)[0].Column
	return column, t.Roles[column]
}

var wholeNumber = regexp.MustCompile(`\A-?[0-9]{1,18}\z`)

// read gives a source's value as text or, for numbers and instants, as a whole number.
func (t Table) read(source layout.Source) sqlgen.Expr {
	value, stored := sqlgen.Identifier(source.Column), t.Columns[source.Column]
	kind := source.Field.Definition().Type
	numeric := kind == event.Number || kind == event.Instant
	if stored != db.TextColumn && (source.Key != "" || !numeric) {
		value = sqlgen.AsText(value)
	}
	switch {
	case source.Key != "" && numeric:
		value = sqlgen.JSONInteger(value, source.Key)
	case source.Key != "" && source.FreeText:
		value = sqlgen.JSONString(value, source.Key)
	case source.Key != "":
		value = sqlgen.JSONWord(value, source.Key)
	case numeric && stored == db.TextColumn:
		// A gateway's proto_ver is text such as 1.2, which would fail the cast and so the statement.
		value = sqlgen.ValueIf(sqlgen.Matches(value, wholeNumber), sqlgen.AsInteger(value))
	case kind == event.Boolean && stored == db.IntegerColumn:
		value = sqlgen.Format("CASE WHEN %s = '0' THEN 'false' WHEN %s <> '0' THEN 'true' END", value, value)
	case numeric && stored != db.IntegerColumn:
		value = sqlgen.AsInteger(value) // A table that the broker created may hold numbers as floats.
	}
	if source.Milliseconds {
		return sqlgen.Format("(%s / 1000)", value)
	}
	return value
}
