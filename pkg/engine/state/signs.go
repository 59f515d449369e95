package state

import (
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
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
}

func (s sign) then(later sign, _ *dictionary) sign {
	if first := later.first.millis(); first > 0 && (s.first.millis() == 0 || first < s.first.millis()) {
		s.first = later.first
	}
	s.last, s.seen = instantOf(max(s.last.millis(), later.last.millis())), instantOf(max(s.seen.millis(), later.seen.millis()))
	return s
}

// isBare holds for a publish that has no address, as when the broker itself publishes under some name.
func isBare(rows mapper.Reader) sqlgen.Expr {
	return sqlgen.And(rows.Is(event.AboutPublisher), sqlgen.Unless(rows.Of(event.AboutPublisher).Value(event.Peername)+" <> ''"))
}

// tellsBare reports whether the table keeps a publisher's address, so that a publish without one is not the client's own.
func tellsBare(rows mapper.Reader) bool {
	return rows.AvailableOn(event.Peername).Has(event.AboutPublisher & rows.Holds())
}

func (r reader) signs() digestQuery[sign] {
	rows, where := r.activeRows()
	q, ofLife := digestQuery[sign]{reader: r}, sqlgen.ValueIf("NOT is_login", "at_ms")
	items := []sqlgen.Expr{rows.Projection(rows.Value(event.ClientID)), sqlgen.As(rows.Is(event.Logins), "is_login")}
	if !tellsBare(rows) {
		ofLife, items = sqlgen.ValueIf("NOT is_login AND NOT is_bare", "at_ms"), append(items, sqlgen.As("COALESCE("+isBare(rows)+", FALSE)", "is_bare"))
	}
	first, last := q.As("min("+ofLife+")", "first_ms"), q.As("max("+ofLife+")", "last_ms")
	seen := q.As("max("+sqlgen.ValueIf("timed_out IS NULL", "at_ms")+")", "seen_ms")
	q.decode = func(row db.Row, _ *dictionary) sign {
		return sign{instantOf(row.Int(first)), instantOf(row.Int(last)), instantOf(row.Int(seen))}
	}
	q.from = func(window mapper.Window, keys sqlgen.Expr) sqlgen.Expr {
		activity := rows.Select(window, where, items...)
		// A client that timed out had been silent for a while, so what is written in its name just before is its will.
		ended := rows.Of(event.Disconnected)
		timeouts := ended.Select(window.Widened(0, willMargin), sqlgen.And(r.whose(ended), ended.Where(filter.Is(event.Reason, event.KeepaliveTimeout))),
			sqlgen.As(ended.Value(event.ClientID), "timed_out"), sqlgen.As(ended.Millis(), "timeout_ms"))
		return sqlgen.Format("%s RIGHT JOIN %s ON timed_out = c1 AND NOT is_login AND timeout_ms >= at_ms AND timeout_ms < at_ms + %s\nGROUP BY %s",
			sqlgen.Subquery(timeouts, "timeouts"), sqlgen.Subquery(activity, "activity"), sqlgen.Int(willMargin), keys)
	}
	return q
}
