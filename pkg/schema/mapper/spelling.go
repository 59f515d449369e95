package mapper

import (
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// A statement is written for every spelling of an event, so it is right on any table. GreptimeDB skips more rows for a
// shorter list, so Respell takes out the spellings that the table lacks in the time that the statement reads.

// The labels of the provisional pieces.
const (
	isLabel   = "is %d"
	nameLabel = "name %d"
	readLabel = "reads %d %d"
)

var everySpelling = event.All.Spellings()

// Is holds for rows of these kinds, however the table spells them. A row that names no event is of an unknown kind.
func (t Table) Is(kinds event.Kinds) sqlgen.Expr {
	switch {
	case kinds == event.All, t.IsOfOneKind() && kinds.Has(t.Layout.Otherwise):
		return sqlgen.True
	case kinds == 0, t.IsOfOneKind():
		return sqlgen.False
	}
	return sqlgen.Provisional(fmt.Sprintf(isLabel, uint32(kinds)), t.speller(everySpelling).is(kinds))
}

// nameOf is the event's name for rows of these kinds, in EMQX's own spelling.
func (t Table) nameOf(kinds event.Kinds) sqlgen.Expr {
	if t.IsOfOneKind() {
		return t.EventColumn()
	}
	return sqlgen.Provisional(fmt.Sprintf(nameLabel, uint32(kinds)), t.speller(everySpelling).nameOf(kinds))
}

// IsOfOneKind reports whether the table has no column for the event, since all its rows are of one kind.
func (t Table) IsOfOneKind() bool { return t.Layout.Otherwise == t.Layout.Holds }

// StoredName is the event's name as the table keeps it.
func (t Table) StoredName() sqlgen.Expr {
	if t.IsOfOneKind() {
		return sqlgen.AsText(sqlgen.Literal(t.Layout.Otherwise.String()))
	}
	return t.read(t.Sources(event.Event)[0])
}

// EventColumn is the event's name in any of EMQX's spellings, or else as the table keeps it.
func (t Table) EventColumn() sqlgen.Expr {
	if t.IsOfOneKind() {
		return t.StoredName()
	}
	if t.Layout.Otherwise != 0 {
		return t.speller(everySpelling).nameOf(t.Layout.Renamed())
	}
	return t.speller(nil).nameOf(t.Layout.Renamed())
}

// NamesNoEvent holds for the rows that a connector has stored without their event.
func (t Table) NamesNoEvent() sqlgen.Expr {
	if t.IsOfOneKind() {
		return sqlgen.False
	}
	return t.StoredName() + " IS NULL"
}

// reads notes in a statement, as no text, the time whose rows a part of it reads.
func reads(spans ...timegrid.Span) sqlgen.Expr {
	return sqlgen.Join(sqlgen.Each(spans, func(span timegrid.Span) sqlgen.Expr {
		return sqlgen.Provisional(fmt.Sprintf(readLabel, span.From, span.To), "")
	}), "")
}

// SpelledTime is the time in which the table must be searched before a statement is respelled. It is empty if the
// statement names no event, or does not say what time it reads.
func SpelledTime(statement sqlgen.Expr) (spans []timegrid.Span) {
	namesEvents := false
	for _, label := range statement.Labels() {
		var span timegrid.Span
		switch _, err := fmt.Sscanf(label, readLabel, &span.From, &span.To); {
		case err != nil:
			namesEvents = true
		case span == timegrid.AllTime:
			return nil
		default:
			spans = append(spans, span)
		}
	}
	if !namesEvents {
		return nil
	}
	return spans
}

// OtherSpellings selects the spellings that a span holds besides the layout's. It reads past the scope, whose own
// condition may name events.
func (t Table) OtherSpellings(span timegrid.Span) sqlgen.Expr {
	others, name := slices.DeleteFunc(event.All.Spellings(), t.Layout.Writes), t.StoredName()
	return sqlgen.Format("SELECT %s AS spelling FROM %s WHERE %s GROUP BY 1 LIMIT %s",
		name, t.unscoped(), sqlgen.And(t.During(span), sqlgen.In(name, sqlgen.Each(others, sqlgen.Literal))), sqlgen.Int(len(others)))
}

// Respell leaves in a statement only the layout's spellings, and the others that were found.
func (t Table) Respell(statement sqlgen.Expr, found []string) sqlgen.Expr {
	return statement.Revise(func(label string) sqlgen.Expr {
		var kinds event.Kinds
		if _, err := fmt.Sscanf(label, isLabel, &kinds); err == nil {
			return t.speller(found).is(kinds)
		}
		if _, err := fmt.Sscanf(label, nameLabel, &kinds); err == nil {
			return t.speller(found).nameOf(kinds)
		}
		return ""
	})
}

// speller writes SQL for a table that holds its layout's spellings and some others.
type speller struct {
	Table
	others []string
}

func (t Table) speller(others []string) speller { return speller{t, others} }

func (s speller) held(kinds event.Kinds) []string {
	return slices.DeleteFunc(s.Layout.NamesOf(kinds), func(name string) bool { return !s.Layout.Writes(name) && !slices.Contains(s.others, name) })
}

// spelled binds the names that a user has given.
func spelled(name string) sqlgen.Expr {
	if event.KindOf(name) == event.Unknown {
		return sqlgen.Bind(name)
	}
	return sqlgen.Literal(name)
}

func (s speller) is(kinds event.Kinds) sqlgen.Expr {
	named := sqlgen.In(s.StoredName(), sqlgen.Each(s.held(kinds), spelled))
	if kinds.Has(s.Layout.OtherKind()) {
		named = s.StoredName() + " IS NOT NULL"
		if excluded := sqlgen.Each(s.held(event.All&^kinds), spelled); len(excluded) > 0 {
			named = sqlgen.Format("%s NOT IN (%s)", s.StoredName(), sqlgen.List(excluded...))
		}
	}
	if kinds.Has(event.Unknown) {
		return sqlgen.Or(s.NamesNoEvent(), named)
	}
	return named
}

func (s speller) nameOf(kinds event.Kinds) sqlgen.Expr {
	var branches []sqlgen.When
	for kind := range kinds.Each() {
		others := slices.DeleteFunc(s.held(kind), func(name string) bool { return name == kind.String() })
		isOther := sqlgen.In(s.StoredName(), sqlgen.Each(others, spelled))
		if kind == s.Layout.Otherwise {
			isOther = s.is(kind)
		}
		if isOther != sqlgen.False {
			branches = append(branches, sqlgen.When{If: isOther, Then: sqlgen.Literal(kind.String())})
		}
	}
	return sqlgen.Case(append(branches, sqlgen.When{If: sqlgen.True, Then: s.StoredName()})...)
}
