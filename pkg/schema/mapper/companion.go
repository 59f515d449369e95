package mapper

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// CompanionSuffix makes a table's name that of its companion.
const CompanionSuffix = "_connections"

// Companion holds a copy of another table's event.StateChanges, and keeps them for longer.
type Companion struct {
	db.Table
	// FirstRow is the time from which those events are read from it. It is the end of time if it has no row.
	FirstRow int64
	// Gaps are the later times that it has missed, in order. They are read from the table. The last may have no end.
	Gaps []timegrid.Span
	// SettledRow is just after the row from which the next search for gaps goes on.
	SettledRow int64
}

// Missed gives the times whose events are read from the table instead.
func (c *Companion) Missed() []timegrid.Span {
	return append([]timegrid.Span{{To: c.FirstRow}}, c.Gaps...)
}

// pairCompanions gives each table the one of its layout that is named as its companion.
func pairCompanions(tables []Table) {
	for i, table := range tables {
		other := slices.IndexFunc(tables, func(other Table) bool {
			return other.Name == table.Name+CompanionSuffix && other.Layout == table.Layout
		})
		if other >= 0 && table.Layout.Holds.Has(event.StateChanges) {
			tables[i].Companion = &Companion{Table: tables[other].Table, FirstRow: timegrid.AllTime.To}
			tables[other].IsCompanion = true
		}
	}
}

func (t Table) readsCompanion() bool {
	return t.Companion != nil && t.Companion.FirstRow < timegrid.AllTime.To
}

// Parts are the table by itself and then its companion, if that has rows. The SQL for the one also fits the other.
func (t Table) Parts() []Table {
	own := t
	if own.Companion = nil; !t.readsCompanion() {
		return []Table{own}
	}
	companion := own
	companion.TTL, companion.source = t.Companion.TTL, t.companionSource()
	return []Table{own, companion}
}

// Reach gives the parts that show how far back all of some events are recorded.
func (t Table) Reach(kinds event.Kinds) []Table {
	if event.StateChanges.Has(kinds) {
		return t.Parts()
	}
	return t.Parts()[:1]
}

// Retention is how long the rows of all of some events are kept, or 0 for ever.
func (t Table) Retention(kinds event.Kinds) (longest time.Duration) {
	for _, part := range t.Reach(kinds) {
		if part.TTL == 0 {
			return 0
		}
		longest = max(longest, part.TTL)
	}
	return longest
}

// Key is the same for as long as the table and its companion are the same ones, and are read in the same way.
func (t Table) Key() string {
	key := t.Identity
	if t.Layout.IsMapped() {
		key = fmt.Sprintf("%s %s %q %d", key, t.Layout.Mapping, t.TimeColumn, t.TimeUnit)
	}
	if !t.readsCompanion() {
		return key
	}
	return fmt.Sprint(key, " ", t.Companion.Identity, t.Companion.Gaps, t.Companion.TimeUnit)
}

// companionSource gives the companion the table's own columns and types.
func (t Table) companionSource() sqlgen.Expr {
	var items []sqlgen.Expr
	for _, name := range slices.Sorted(maps.Keys(t.Columns)) {
		if sqlgen.Quotable(name) {
			items = append(items, sqlgen.As(t.companionColumn(name), sqlgen.Identifier(name)))
		}
	}
	return sqlgen.Format("(SELECT %s FROM %s) companion", sqlgen.List(items...), sqlgen.Identifier(t.Companion.Name))
}

func (t Table) companionColumn(name string) sqlgen.Expr {
	companion := t.Companion
	if name == t.TimeColumn {
		if companion.TimeUnit == t.TimeUnit {
			return sqlgen.Identifier(companion.TimeColumn)
		} else if t.CountsTime() {
			return sqlgen.Rescaled(sqlgen.Identifier(companion.TimeColumn), companion.TimeUnit, t.TimeUnit)
		}
		return sqlgen.AsTimestamp(sqlgen.Identifier(companion.TimeColumn), t.TimeUnit)
	}
	value := sqlgen.Identifier(name)
	switch stored, present := companion.Columns[name]; {
	case !present:
		value = "NULL"
	case stored == t.Columns[name] && companion.TimeUnits[name] == t.TimeUnits[name]:
		return value
	}
	switch t.Columns[name] {
	case db.TextColumn:
		return sqlgen.AsText(value)
	case db.IntegerColumn:
		return sqlgen.AsInteger(value)
	case db.BooleanColumn:
		return sqlgen.Format("CAST(%s AS BOOLEAN)", value)
	case db.TimestampColumn:
		return sqlgen.AsTimestamp(value, t.TimeUnits[name])
	default:
		return sqlgen.AsFloat(value)
	}
}

// companionLacks reports whether the companion is read, and has not got a column.
func (t Table) companionLacks(column string) bool {
	if !t.readsCompanion() {
		return false
	}
	_, present := t.Companion.Columns[column]
	return !present
}

// arm is some rows of a table or of its companion.
type arm struct{ source, where sqlgen.Expr }

// arms hold each row of the reader's events in a window once.
func (r Reader) arms(w Window) []arm {
	copied := r.Events & event.StateChanges
	if copied == 0 || !r.readsCompanion() || !w.Symbolic && w.To <= r.Companion.FirstRow {
		return []arm{{r.scoped(), sqlgen.True}}
	}
	own, companion := r.Parts()[0].scoped(), r.Parts()[1].scoped()
	missed := slices.DeleteFunc(r.Companion.Missed(), func(span timegrid.Span) bool {
		return !w.Symbolic && span.Within(w.Span).Empty()
	})
	arms, isCopy := []arm{{companion, r.only(copied)}}, sqlgen.True
	for _, span := range missed {
		arms = append(arms, arm{own, sqlgen.And(r.only(copied), r.During(span))})
		if span.From == 0 {
			isCopy = sqlgen.And(isCopy, r.During(timegrid.Span{From: span.To, To: timegrid.AllTime.To}))
		} else {
			isCopy = sqlgen.And(isCopy, "NOT ("+r.During(span)+")")
		}
	}
	arms[0].where = sqlgen.And(arms[0].where, isCopy)
	if others := r.Events &^ copied; others != 0 {
		arms = append(arms, arm{own, r.Is(others)})
	}
	return arms
}
