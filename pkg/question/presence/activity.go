package presence

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	// ownActivity is what a connected client does. Deliveries, their drops and most disconnects are the broker's doing.
	ownActivity = event.Authorized | event.Subscriptions | event.AboutPublisher | event.Acked | event.Ping
	connections = event.Connected | event.Disconnected
	// willMargin is how close to a disconnect the rows of its will are written.
	willMargin = timegrid.Second
)

// sign is what a row in a client's name shows.
type sign int

const (
	ofConnection sign = iota
	login
	// barePublish has no address, as when the broker itself publishes under some name.
	barePublish
	connect
	disconnect
)

// reach is how much of a client's other rows a statement reads.
type reach int

const (
	// sessionsOnly reads what shows a connection, and gives only sessions.
	sessionsOnly reach = iota
	// withLogins also gives the rows that are no session. withLastSeen adds a join, to leave wills out of seen_ms.
	withLogins
	withLastSeen
)

// activity is rows that only a connected client can cause, and that agree in what filters and groups read.
type activity struct {
	first, last int64
	reading
}

// readActivity adds to the histories what else each client did.
func (r run) readActivity(ctx context.Context, found Histories, hold *holding, anyTimedOut bool) error {
	labels, extent := len(r.labelFields()), withLogins
	if anyTimedOut {
		extent = withLastSeen
	}
	read := fetch.Sliced{Table: r.Reader.Table, Margin: fetch.Margin{After: willMargin}, InHalves: true, Statement: func(cut mapper.Slices) sqlgen.Expr {
		rows, keys := r.activityRows(cut.Window, extent, 0)
		times := sqlgen.Format("min(at_ms) AS first_ms, max(at_ms) AS last_ms, max(%s) AS seen_ms", sqlgen.ValueIf(isOwnDoing(extent), "at_ms"))
		return cut.Aggregate(append(keys, "shows"), times, rows)
	}}
	// A fleet's rows are grouped faster where no slice need be worked out for each.
	if onClient, _ := r.ConditionsOn(event.ClientID); onClient == nil {
		read.Longest = r.historyWidth()
	}
	return r.Session.ReadSlices(ctx, read, []timegrid.Grid{timegrid.Aligned(r.rangeWithLookback(), r.historyWidth())}, func(_ int64, row db.Row) error {
		read, rest := readingOf(row[1:2+labels]), row[2+labels:]
		client, err := hold.historyOf(found, row[0])
		switch client.lastSeen = max(client.lastSeen, rest.Int(3)); sign(rest.Int(0)) {
		case login:
			client.hasWantedLogin = client.hasWantedLogin || read.Wanted
		case ofConnection:
			client.addActivity(activity{rest.Int(1), rest.Int(2), read})
		default:
		}
		return err
	})
}

func (h *History) addActivity(next activity) {
	h.activeFrom, h.activeUntil = min(cmp.Or(h.activeFrom, next.first), next.first), max(h.activeUntil, next.last)
	if old := h.earliest; old == nil || cmp.Or(compareBools(next.missingFields, old.missingFields), cmp.Compare(next.first, old.first), next.compare(old.reading)) < 0 {
		h.earliest = &next
	}
	if old := h.latest; old == nil || cmp.Or(compareBools(next.missingFields, old.missingFields), cmp.Compare(old.last, next.last), next.compare(old.reading)) < 0 {
		h.latest = &next
	}
}

// activityRows is a source of the rows in clients' names, and of some more events, with what each shows. The keys name
// aboutClient's columns.
func (r run) activityRows(window mapper.Window, extent reach, more event.Kinds) (source sqlgen.Expr, keys []sqlgen.Expr) {
	reader := r.Reader.Of(ownActivity | more)
	if extent != sessionsOnly {
		reader.Events |= event.Logins
	}
	where, columns := r.aboutClient(reader)
	when := func(kinds event.Kinds, also sqlgen.Expr, shown sign) sqlgen.When {
		return sqlgen.When{If: sqlgen.And(reader.Is(kinds&reader.Events), also), Then: sqlgen.Int(shown)}
	}
	shows := sqlgen.Case(slices.DeleteFunc([]sqlgen.When{
		when(event.Logins, sqlgen.True, login), when(event.Connected, sqlgen.True, connect), when(event.Disconnected, sqlgen.True, disconnect),
		when(event.AboutPublisher, sqlgen.Unless(reader.Of(event.AboutPublisher).Value(event.Peername)+" <> ''"), barePublish),
		{If: sqlgen.True, Then: sqlgen.Int(ofConnection)},
	}, func(branch sqlgen.When) bool { return branch.If == sqlgen.False })...)
	stamp := reader.Of(event.Disconnected).Value(event.ConnectedAt)
	began := sqlgen.Format("CASE WHEN %s BETWEEN 1 AND %s THEN %s ELSE %s END", stamp, reader.Millis(), stamp, reader.Millis())
	source = sqlgen.Subquery(reader.Select(window, where, reader.Projection(columns...), sqlgen.As(shows, "shows"),
		sqlgen.As(sqlgen.ValueIf(reader.Is(event.Disconnected), began), "began_ms")), "activity")
	if extent == withLastSeen {
		source = r.besideTimeouts(window, source)
	}
	return source, sqlgen.Columns(len(columns))
}

// isOwnDoing holds for those rows, but for wills.
func isOwnDoing(extent reach) sqlgen.Expr {
	if extent == withLastSeen {
		return "timed_out IS NULL"
	}
	return sqlgen.True
}

// besideTimeouts takes a second scan, and sets timed_out on the rows of wills. A client that timed out had been silent
// for longer than willMargin, so it did not cause what is written in its name just before.
func (r run) besideTimeouts(window mapper.Window, activity sqlgen.Expr) sqlgen.Expr {
	ended := r.Reader.Of(event.Disconnected)
	whose, _ := r.aboutClient(ended)
	timeouts := ended.Select(window.Widened(0, willMargin), sqlgen.And(whose, ended.Where(filter.Is(event.Reason, event.KeepaliveTimeout))),
		sqlgen.As(ended.Value(event.ClientID), "timed_out"), sqlgen.As(ended.Millis(), "timeout_ms"))
	return sqlgen.Format("%s RIGHT JOIN %s ON timed_out = c1 AND shows <> %s AND timeout_ms >= at_ms AND timeout_ms < at_ms + %s",
		sqlgen.Subquery(timeouts, "timeouts"), activity, sqlgen.Int(login), sqlgen.Int(willMargin))
}
