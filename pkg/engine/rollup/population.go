package rollup

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Population is the things that a question is about, as rows: drops, login attempts, deliveries. Each belongs to one
// instant, and is the same whichever span it is asked for in, so the tallies of adjacent spans add up.
type Population struct {
	// Reader writes the columns that are handed to Rows.
	Reader mapper.Reader
	Rows   Source
	// Margin and Longest are as in fetch.Sliced.
	Margin  fetch.Margin
	Longest int64
	// Listed is the flag of the rows that the rows view shows.
	Listed sqlgen.Expr

	// Join gives its rows their properties, and holds the conditions on those. It is blank if none is read.
	Join state.Join

	// The rest is optional. Caveats gives the notices that a tally of all the rows calls for.
	Caveats func(all Tally) []answer.Notice
	// Plus is a population of other events, whose tallies are added to these.
	Plus     *Population
	Shortcut *Shortcut
	// Carries is worked out with a count that has no statistic of its own, so that both measures share one statement.
	Carries Statistic
	// Shared gives a read that other questions make too and that can give these groups, or nil.
	Shared func(groupBy []event.Field) *Shared
}

// Source selects a population's rows in a window. Its columns are at_time, at_ms, those asked for as c1, c2 and so on,
// and the Flags. A population that is measured also has a Sample, which is NULL outside the numerator.
type Source func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr

// The columns of a source. The flags say under which part of a tally a row falls.
const (
	InNumerator sqlgen.Expr = "is_counted"
	InRemainder sqlgen.Expr = "is_other"
	InNotice    sqlgen.Expr = "is_flagged"
	Sample      sqlgen.Expr = "sample"
)

// Flags selects the three flags.
func Flags(inNumerator, inRemainder, inNotice sqlgen.Expr) sqlgen.Expr {
	return sqlgen.List(sqlgen.As(inNumerator, InNumerator), sqlgen.As(inRemainder, InRemainder), sqlgen.As(inNotice, InNotice))
}

// Flag holds for the rows of a source that fall under the part.
func (p Part) Flag() sqlgen.Expr {
	return [...]sqlgen.Expr{InNumerator, InRemainder, sqlgen.Or(InNumerator, InRemainder), InNotice}[p]
}

// Selection is the rows of the reader's events that pass a condition.
func Selection(reader mapper.Reader, where, inNumerator sqlgen.Expr) Population {
	return Population{Reader: reader, Listed: InNumerator, Rows: func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
		return reader.Select(window, where, reader.Projection(columns...), Flags(inNumerator, sqlgen.Unless(inNumerator), sqlgen.False))
	}}
}

// Parted has in its numerator the rows whose sample is above a bound, and in its remainder those at it. The population must be measured.
func (p Population) Parted(bound int64) Population {
	parted := func(rows Source) Source {
		return func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
			is := func(op sqlgen.Expr) sqlgen.Expr {
				return sqlgen.Format("COALESCE(%s %s %s, FALSE)", Sample, op, sqlgen.Int(bound))
			}
			return sqlgen.Format("SELECT %s, %s, %s\nFROM %s", mapper.Projected(columns), Sample, Flags(is(">"), is("="), sqlgen.False), sqlgen.Subquery(rows(window, columns), "measured"))
		}
	}
	if whole := p.Shortcut; whole != nil {
		p.Shortcut = &Shortcut{Quick: parted(whole.Quick), Recheck: func(keys []string) Source { return parted(whole.Recheck(keys)) }}
	}
	p.Rows, p.Listed, p.Caveats = parted(p.Rows), InNumerator, nil
	return p
}

// ListedPart is the part of a tally that the rows view shows.
func (p Population) ListedPart() Part {
	if p.Listed == InRemainder {
		return Remainder
	}
	return Numerator
}

// Notices gives the caveats, if there are any.
func (p Population) Notices(all Tally) []answer.Notice {
	if p.Caveats == nil {
		return nil
	}
	return p.Caveats(all)
}

// Shortcut is a cheaper way to a population's rows, which names the few cases that it cannot judge.
type Shortcut struct {
	// Quick gives an ambiguous case as a row with its key in AmbiguousKey, if that is asked for, and otherwise leaves it out.
	Quick Source
	// Recheck gives the true rows of those cases.
	Recheck func(keys []string) Source
}

// AmbiguousKey is a column that is NULL to any source but a shortcut's.
const AmbiguousKey sqlgen.Expr = "NULLIF('doubt', 'doubt')"

// Shared is a read that is finer than any one query needs, so that a dashboard's panels send one statement between them.
type Shared struct {
	fetch.Sliced
	// Decode turns one of its rows into the query's labels and tally.
	Decode func(db.Row) (labels db.Row, counts Tally)
	// Finest is the step below which it would have too many rows to be worth it.
	Finest int64
}

// SharedBy shares the population's tallies by one field, with the queries that group by that field's aliases or by nothing.
func (p Population) SharedBy(field event.Field, aliases ...event.Field) func([]event.Field) *Shared {
	return func(groupBy []event.Field) *Shared {
		if slices.ContainsFunc(groupBy, func(other event.Field) bool { return other != field && !slices.Contains(aliases, other) }) {
			return nil
		}
		spec := Spec{Population: p, GroupBy: []event.Field{field}}
		return &Shared{Sliced: spec.sliced(), Finest: timegrid.Minute, Decode: func(row db.Row) (db.Row, Tally) {
			label, counts := spec.decode(row)
			return slices.Repeat(label, len(groupBy)), counts
		}}
	}
}
