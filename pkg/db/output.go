package db

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// Output is a statement's select list. Each column is named once, where it is added, and is read by what that gives:
//
//	var out db.Output
//	client, count := out.As("clientid", "client"), out.As("count(clientid)", "connects")
//	statement := "SELECT " + out.List() + " FROM ..."
//	read := func(row db.Row) { fmt.Println(string(row[client]), row.Int(count)) }
//
// Adding to a copy leaves the original as it is.
type Output struct{ items []sqlgen.Expr }

// Add selects a column of the statement's source.
func (o *Output) Add(name sqlgen.Expr) int {
	o.items = append(slices.Clip(o.items), name)
	return len(o.items) - 1
}

// As selects a value under a name.
func (o *Output) As(value, name sqlgen.Expr) int { return o.Add(sqlgen.As(value, name)) }

// AddAll selects some columns that are read together.
func (o *Output) AddAll(names ...sqlgen.Expr) Cells {
	o.items = slices.Concat(o.items, names)
	return Cells{len(o.items) - len(names), len(o.items)}
}

// List is the select list.
func (o *Output) List() sqlgen.Expr { return sqlgen.List(o.items...) }

// Cells are some adjacent columns of an Output.
type Cells struct{ from, to int }

// Of picks them from a row.
func (c Cells) Of(row Row) Row { return row[c.from:c.to:c.to] }
