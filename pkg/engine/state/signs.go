package state

import (
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// OwnActivity is what a connected client does. Deliveries, their drops and most disconnects are the broker's doing.
const OwnActivity = event.Authorized | event.Subscriptions | event.AboutPublisher | event.Acked | event.Ping

// sign sums up what a client did in some time, besides connecting and disconnecting. Its times are 0 where there is none.
type sign struct {
	// first and last are of the rows that only a connected client causes, and seen takes in logins. None takes in a will.
	first, last, seen instant
}

func (s sign) then(later sign, _ *dictionary) sign {
	if first := later.first.millis(); first > 0 && (s.first.millis() == 0 || first < s.first.millis()) {
		s.first = later.first
	}
	s.last, s.seen = instantOf(max(s.last.millis(), later.last.millis())), instantOf(max(s.seen.millis(), later.seen.millis()))
	return s
}

func (r reader) signs() digestQuery[sign] {
	rows, where := r.activeRows()
	notSeen := sqlgen.Or(IsWillCheck, "is_will")
	if rows.TellsAddresses() {
		notSeen = sqlgen.Or(IsWillCheck, "is_bare")
	}
	seen, ofLife := sqlgen.Unless(notSeen), sqlgen.And("NOT is_login", "NOT is_bare", sqlgen.Unless(IsWillCheck))
	latest := func(only ...sqlgen.Expr) sqlgen.Expr {
		return "max(" + sqlgen.ValueIf(sqlgen.And(only...), "at_ms") + ")"
	}
	// A will's publish row gives its check away however late it comes, and shows that the client's own have rows too.
	endsWithWill := sqlgen.Format("%s >= %s", latest("is_will", "is_publish"), latest("check_key IS NOT NULL"))
	withoutWill := func(only sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Case(sqlgen.When{If: endsWithWill, Then: latest(only, "check_key IS NULL")}, sqlgen.When{If: sqlgen.True, Then: latest(only)})
	}
	q := digestQuery[sign]{reader: r}
	first, last, lastSeen := q.As("min("+sqlgen.ValueIf(ofLife, "at_ms")+")", "first_ms"), q.As(withoutWill(ofLife), "last_ms"), q.As(withoutWill(seen), "seen_ms")
	q.decode = func(row db.Row, _ *dictionary) sign {
		return sign{instantOf(min(row.Int(first), row.Int(last))), instantOf(row.Int(last)), instantOf(row.Int(lastSeen))}
	}
	q.from = func(window mapper.Window, keys sqlgen.Expr) sqlgen.Expr {
		activity := rows.Select(window, where, rows.Projection(rows.Value(event.ClientID)), sqlgen.As(CheckKey(rows), "check_key"), sqlgen.As(rows.Is(event.Logins), "is_login"),
			sqlgen.As(rows.Is(event.Published), "is_publish"), sqlgen.As(rows.IsBare(), "is_bare"), sqlgen.As(rows.IsWill(), "is_will"))
		return WithAbsences(rows, window, r.whose(rows.Of(event.Connections)), activity) + "\nGROUP BY " + keys
	}
	return q
}
