package state

import (
	"cmp"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// origin is the fields of a client's earliest rows. They stand in for those of a connect that the table lacks.
type origin struct {
	port             uint16
	address, profile uint32
}

func (o origin) then(later origin, texts *dictionary) origin {
	if o.address == 0 {
		o.address, o.port = later.address, later.port
	}
	// Not every event has every field.
	if o.profile == 0 {
		o.profile = later.profile
	} else if o.profile != later.profile {
		words, more := texts.profileOf(o.profile), texts.profileOf(later.profile)
		for i := range words {
			words[i] = cmp.Or(words[i], more[i])
		}
		o.profile = texts.numberOf(words)
	}
	return o
}

var noOrigin = Row{&record{}, &dictionary{}}

// originOf is a client's origin as a row. Of a nil activity it has no field.
func originOf(a *activity[origin], client []byte) Row {
	if a == nil {
		return noOrigin
	}
	found := a.of(a.numberOf(client))
	return Row{&record{address: found.address, port: found.port, profile: found.profile, flags: flagIf(found.port > 0, hasPort)}, &a.texts}
}

func (r reader) origins() digestQuery[origin] {
	rows, where := r.activeRows()
	if rows = rows.Of(OwnActivity); rows.TellsAddresses() {
		where = sqlgen.And(where, sqlgen.Unless(rows.IsBare()))
	}
	q, names := digestQuery[origin]{reader: r}, sqlgen.Columns(2+len(profileFields))
	peername, profile := q.Add(names[1]), q.AddAll(names[2:]...)
	q.decode = func(row db.Row, texts *dictionary) origin {
		var found record
		texts.describe(&found, row[peername], profile.Of(row))
		return origin{found.port, found.address, found.profile}
	}
	q.from = func(window mapper.Window, keys sqlgen.Expr) sqlgen.Expr {
		source := rows.Select(window, where, rows.Projection(append([]sqlgen.Expr{rows.Value(event.ClientID)}, profileColumns(rows)...)...))
		return sqlgen.Format("%s\nGROUP BY %s, %s\nORDER BY min(at_ms)", sqlgen.Subquery(source, "activity"), keys, sqlgen.List(names[1:]...))
	}
	return q
}
