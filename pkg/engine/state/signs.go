package state

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// OwnActivity is what a connected client does. Deliveries, their drops and most disconnects are the broker's doing.
const OwnActivity = event.Authorized | event.Subscriptions | event.AboutPublisher | event.Acked | event.Ping

// sign sums up what a client did in some time, besides connecting and disconnecting. Its times are 0 where there is none.
type sign struct {
	// first and last are of the rows that only a connected client causes. seen takes in logins, and leaves out wills.
	first, last, seen instant
	// The rest is of its earliest rows, where origins are read.
	port             uint16
	address, profile uint32
}

// then adds the sign of a later time.
func (s sign) then(later sign, texts *dictionary) sign {
	if first := later.first.millis(); first > 0 && (s.first.millis() == 0 || first < s.first.millis()) {
		s.first = later.first
	}
	s.last, s.seen = instantOf(max(s.last.millis(), later.last.millis())), instantOf(max(s.seen.millis(), later.seen.millis()))
	if s.address == 0 {
		s.address, s.port = later.address, later.port
	}
	// Not every event has every field.
	if s.profile == 0 {
		s.profile = later.profile
	} else if s.profile != later.profile {
		words, more := texts.profileOf(s.profile), texts.profileOf(later.profile)
		for i := range words {
			if words[i] == 0 {
				words[i] = more[i]
			}
		}
		s.profile = texts.numberOf(words)
	}
	return s
}

// isBare holds for a publish that has no address, as when the broker itself publishes under some name.
func isBare(rows mapper.Reader) sqlgen.Expr {
	return sqlgen.And(rows.Is(event.AboutPublisher), sqlgen.Unless(rows.Of(event.AboutPublisher).Value(event.Peername)+" <> ''"))
}

// isSignOfLife holds for the rows that only a connected client causes.
func isSignOfLife(rows mapper.Reader) sqlgen.Expr {
	return sqlgen.And(rows.Is(OwnActivity), sqlgen.Unless(isBare(rows)))
}

// signsQuery is the statement that gives signs by client and slice of time.
type signsQuery struct {
	reader
	withOrigins bool
	db.Output
	start, client, first, last, seen, peername int
	profile                                    db.Cells
	keys                                       []sqlgen.Expr
}

func (r reader) signsQuery(width int64, withOrigins bool) *signsQuery {
	q := &signsQuery{reader: r, withOrigins: withOrigins, keys: []sqlgen.Expr{"slice_ms", "c1"}}
	q.table.Table = r.table.Parts()[0] // A companion has none of it but subscribes.
	q.start, q.client = q.As(sqlgen.Format("at_ms / %s * %s", sqlgen.Int(width), sqlgen.Int(width)), "slice_ms"), q.Add("c1")
	if withOrigins {
		origin := sqlgen.Columns(2 + len(profileFields))[1:]
		q.peername, q.profile, q.keys = q.Add(origin[0]), q.AddAll(origin[1:]...), append(q.keys, origin...)
		return q
	}
	ofLife := sqlgen.ValueIf("is_sign", "at_ms")
	q.first, q.last = q.As("min("+ofLife+")", "first_ms"), q.As("max("+ofLife+")", "last_ms")
	q.seen = q.As("max("+sqlgen.ValueIf("timed_out IS NULL", "at_ms")+")", "seen_ms")
	return q
}

func (q *signsQuery) statement(span timegrid.Span) sqlgen.Expr {
	rows, window := q.table.Of(OwnActivity|event.Logins), mapper.Fixed(span)
	client := rows.Value(event.ClientID)
	// A connack names a client that sent no id as "", and its other rows have the id that the broker made up.
	where := sqlgen.And(client+" <> ''", q.whose(rows))
	if rows.AvailableOn(event.Peername).Has(event.AboutPublisher & rows.Holds()) {
		where = sqlgen.And(where, sqlgen.Unless(isBare(rows)))
	}
	if q.withOrigins {
		columns := append([]sqlgen.Expr{client}, profileColumns(rows.Of(OwnActivity))...)
		source := rows.Of(OwnActivity).Select(window, where, rows.Projection(columns...))
		return sqlgen.Format("SELECT %s\nFROM %s\nGROUP BY %s\nORDER BY min(at_ms)", q.List(), sqlgen.Subquery(source, "activity"), sqlgen.List(q.keys...))
	}
	activity := rows.Select(window, where, rows.Projection(client), sqlgen.As(isSignOfLife(rows), "is_sign"), sqlgen.As(rows.Is(event.Logins), "is_login"))
	// A client that timed out had been silent for a while, so what is written in its name just before is its will.
	ended := q.table.Of(event.Disconnected)
	timeouts := ended.Select(window.Widened(0, willMargin), sqlgen.And(q.whose(ended), ended.Where(filter.Is(event.Reason, event.KeepaliveTimeout))),
		sqlgen.As(ended.Value(event.ClientID), "timed_out"), sqlgen.As(ended.Millis(), "timeout_ms"))
	return sqlgen.Format("SELECT %s\nFROM %s RIGHT JOIN %s ON timed_out = c1 AND NOT is_login AND timeout_ms >= at_ms AND timeout_ms < at_ms + %s\nGROUP BY %s",
		q.List(), sqlgen.Subquery(timeouts, "timeouts"), sqlgen.Subquery(activity, "activity"), sqlgen.Int(willMargin), sqlgen.List(q.keys...))
}

// read hands over the signs of a span. The same one may come twice.
func (q *signsQuery) read(ctx context.Context, span timegrid.Span, texts *dictionary, take func(start int64, client uint32, did sign)) error {
	return fetch.InHalves(ctx, q.stream, span, q.statement, func(row db.Row) {
		var did sign
		if q.withOrigins {
			var origin record
			texts.describe(&origin, row[q.peername], q.profile.Of(row))
			did.port, did.address, did.profile = origin.port, origin.address, origin.profile
		} else {
			did.first, did.last, did.seen = instantOf(row.Int(q.first)), instantOf(row.Int(q.last)), instantOf(row.Int(q.seen))
		}
		take(row.Int(q.start), texts.clients.Number(row[q.client]), did)
	}, nil)
}
