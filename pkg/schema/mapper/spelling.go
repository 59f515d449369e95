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
	switch kinds {
	case event.All:
		return sqlgen.True
	case 0:
		return sqlgen.False
	}
	return sqlgen.Provisional(fmt.Sprintf(isLabel, uint32(kinds)), t.speller(everySpelling).is(kinds))
}

// nameOf is the event's name for rows of these kinds, in EMQX's own spelling.
func (t Table) nameOf(kinds event.Kinds) sqlgen.Expr {
	return sqlgen.Provisional(fmt.Sprintf(nameLabel, uint32(kinds)), t.speller(everySpelling).nameOf(kinds))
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
	others, name := slices.DeleteFunc(event.All.Spellings(), t.isLayoutSpelling), t.EventColumn()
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

func (t Table) isLayoutSpelling(name string) bool {
	return name == t.Layout.Spelling(event.KindOf(name))
}

// speller writes SQL for a table that holds its layout's spellings and some others.
type speller struct {
	Table
	others []string
}

func (t Table) speller(others []string) speller { return speller{t, others} }

func (s speller) held(kinds event.Kinds) []string {
	return slices.DeleteFunc(kinds.Spellings(), func(name string) bool { return !s.isLayoutSpelling(name) && !slices.Contains(s.others, name) })
}

func (s speller) is(kinds event.Kinds) sqlgen.Expr {
	if kinds.Has(event.Unknown) {
		excluded := sqlgen.Each(s.held(event.All&^kinds), sqlgen.Literal)
		return sqlgen.Or(s.NamesNoEvent(), sqlgen.Format("%s NOT IN (%s)", s.EventColumn(), sqlgen.List(excluded...)))
	}
	return sqlgen.In(s.EventColumn(), sqlgen.Each(s.held(kinds), sqlgen.Literal))
}

func (s speller) nameOf(kinds event.Kinds) sqlgen.Expr {
	var branches []sqlgen.When
	for kind := range kinds.Each() {
		if others := slices.DeleteFunc(s.held(kind), func(name string) bool { return name == kind.String() }); len(others) > 0 {
			branches = append(branches, sqlgen.When{If: sqlgen.In(s.EventColumn(), sqlgen.Each(others, sqlgen.Literal)), Then: sqlgen.Literal(kind.String())})
		}
	}
	return sqlgen.Case(append(branches, sqlgen.When{If: sqlgen.True, Then: s.EventColumn()})...)
}
