package state

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// digest is what is kept of a client's rows in some time. The zero value stands for no row.
type digest[D any] interface {
	comparable
	// then adds the digest of a later time.
	then(later D, texts *dictionary) D
}

// digestQuery is the statement that gives digests by client and slice of time.
type digestQuery[D any] struct {
	reader
	db.Output
	// from gives the rest of the statement, which groups by some keys. Its rows have at_ms, and their client as c1.
	from   func(window mapper.Window, keys sqlgen.Expr) sqlgen.Expr
	decode func(db.Row, *dictionary) D
}

// mostTracked is the most clients whose activity is read by name. No index helps a longer list, and any other would be read afresh.
const mostTracked = 200

// forActivity lets a long list of clients share the whole fleet's digests.
func (r reader) forActivity() reader {
	if len(r.named) > mostTracked {
		r.named = nil
	}
	return r
}

// ownRows leaves out the companion. It has no activity but subscribes, and the log has those.
func (r reader) ownRows() mapper.Reader { return mapper.Reader{Table: r.table.Parts()[0]} }

// activeRows gives the reader and the condition of the rows that are digested.
func (r reader) activeRows() (mapper.Reader, sqlgen.Expr) {
	rows := r.ownRows().Of(OwnActivity | event.Logins)
	// A connack names a client that sent no id as "", and its other rows have the id that the broker made up.
	return rows, sqlgen.And(rows.Value(event.ClientID)+" <> ''", r.whose(rows))
}

// read hands over the digests of a span, in slices of a width or, if that is 0, as one. The same one may come twice.
func (q digestQuery[D]) read(ctx context.Context, span timegrid.Span, width int64, texts *dictionary, take func(start int64, client uint32, did D)) error {
	slice, keys := sqlgen.AsInteger("0"), sqlgen.Expr("c1")
	if width > 0 {
		slice, keys = sqlgen.Format("at_ms / %s * %s", sqlgen.Int(width), sqlgen.Int(width)), "slice_ms, c1"
	}
	out := q.Output
	start, client := out.As(slice, "slice_ms"), out.Add("c1")
	return fetch.InHalves(ctx, q.stream, span, func(half timegrid.Span) sqlgen.Expr {
		return sqlgen.Format("SELECT %s\nFROM %s", out.List(), q.from(mapper.Fixed(half), keys))
	}, func(row db.Row) {
		take(row.Int(start), texts.clients.Number(row[client]), q.decode(row, texts))
	}, nil)
}
