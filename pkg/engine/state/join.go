package state

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Join gives a table's rows the properties that their clients had at the time, and keeps those that pass some conditions on them.
//
// A statement selects a Joiner's Columns beside whatever else it needs, and a Resolver turns those cells into properties.
type Join struct {
	Source
	Conditions []filter.Condition
	// IsOwn holds for the rows whose client's properties are read from the row itself. Blank means the refused logins.
	IsOwn sqlgen.Expr
}

// Joiner is a join for the rows of some events, and for some properties besides those of the conditions.
type Joiner struct {
	Join
	fields, owners []event.Field
	// compared are the fields of the row itself with which a condition compares a property.
	compared []event.Field
	// stored are the fields that own rows are read for. It is nil if no row can be one.
	stored []event.Field
	// hasEnds is set if a row can be a disconnect whose client's properties are read.
	hasEnds bool
	// The positions of the cells. The last two are only among the exact ones.
	ids, own, operands db.Cells
	isOwn, at, peer    int
}

// For prepares the join.
func (j Join) For(kinds event.Kinds, fields ...event.Field) *Joiner {
	joiner := &Joiner{Join: j, fields: fields}
	read := slices.Clone(fields)
	for _, condition := range j.Conditions {
		read = append(read, condition.Operands()...)
	}
	for _, property := range read {
		if !property.IsProperty() {
			joiner.compared = append(joiner.compared, property)
			continue
		}
		if !slices.Contains(joiner.owners, property.Owner()) {
			joiner.owners = append(joiner.owners, property.Owner())
		}
		stored := Holder(property.Base().Stored()[0])
		if property.Owner() == event.ClientID && kinds&event.Logins != 0 && !slices.Contains(joiner.stored, stored) {
			joiner.stored = append(joiner.stored, stored)
		}
	}
	joiner.hasEnds = kinds.Has(event.Disconnected) && slices.Contains(joiner.owners, event.ClientID)
	var out db.Output
	if joiner.ids = out.AddAll(sqlgen.Columns(len(joiner.owners))...); joiner.stored != nil {
		joiner.isOwn, joiner.own = out.Add("is_own"), out.AddAll(sqlgen.Columns(len(joiner.stored))...)
	}
	joiner.operands = out.AddAll(sqlgen.Columns(len(joiner.compared))...)
	joiner.at, joiner.peer = out.Add("at_ms"), out.Add("peer")
	return joiner
}

// Columns tell a row's clients. They are enough for a time in which their properties stay the same.
func (j *Joiner) Columns(rows mapper.Reader) []sqlgen.Expr {
	columns := sqlgen.Each(j.owners, rows.Value)
	if j.stored != nil {
		columns = append(columns, sqlgen.OneIf(j.whereOwn(rows)))
	}
	for _, field := range j.stored {
		columns = append(columns, j.OwnColumn(rows, field))
	}
	return append(columns, sqlgen.Each(j.compared, rows.Value)...)
}

func (j Join) whereOwn(rows mapper.Reader) sqlgen.Expr {
	logins := rows.Of(rows.Events & event.Logins)
	return cmp.Or(j.IsOwn, sqlgen.And(rows.Is(logins.Events), logins.Value(event.Reason)+" IS NOT NULL", logins.Where(filter.IsNot(event.Reason, event.AcceptedCodes()...))))
}

// OwnColumn is the one among Columns that reads a field from the row itself.
func (j Join) OwnColumn(rows mapper.Reader, field event.Field) sqlgen.Expr {
	return sqlgen.ValueIf(j.whereOwn(rows), valueOf(rows.Of(rows.Events&event.Logins), field))
}

// ExactColumns also tell a row's time, and which connection a disconnect ended.
func (j *Joiner) ExactColumns(rows mapper.Reader) []sqlgen.Expr {
	columns := append(j.Columns(rows), rows.Millis())
	if j.hasEnds {
		columns = append(columns, sqlgen.ValueIf(rows.Is(event.Disconnected), "COALESCE("+rows.Of(event.Disconnected).Value(event.Peername)+", '')"))
	}
	return columns
}

// ExactColumnsOf is ExactColumns for rows that a statement has worked out, and that are neither logins nor disconnects.
func (j *Joiner) ExactColumnsOf(values map[event.Field]sqlgen.Expr, millis sqlgen.Expr) []sqlgen.Expr {
	return append(sqlgen.Each(slices.Concat(j.owners, j.compared), func(field event.Field) sqlgen.Expr { return cmp.Or(values[field], sqlgen.AsText("NULL")) }), millis)
}

// Owners are the fields whose clients' properties are read, in the order of their columns.
func (j *Joiner) Owners() []event.Field { return j.owners }

// Key is the same for joiners that give the same rows the same properties.
func (j *Joiner) Key() string {
	key := fmt.Sprintf("%q", j.fields)
	for _, c := range j.Conditions {
		key += fmt.Sprintf(" %q %v %q %q %v %v %v %q", c.Fields(), c.Negated, c.Texts, c.Parts, c.Numbers, c.Order, c.OnAddress, fmt.Sprint(c.Pattern))
	}
	return key
}

// Open gives a resolver for the rows of a span.
func (j *Joiner) Open(ctx context.Context, span timegrid.Span) (*Resolver, error) {
	fleet, err := j.Source.Open(ctx, Request{Span: span})
	return j.resolver(fleet), err
}

// OpenInShared is Open for work that questions share. Version must have been called.
func (j *Joiner) OpenInShared(ctx context.Context, span timegrid.Span) (*Resolver, error) {
	fleet, err := j.open(ctx, Request{Span: span})
	return j.resolver(fleet), err
}
