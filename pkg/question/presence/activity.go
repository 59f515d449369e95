package presence

import (
	"cmp"
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/answer"
	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

const (
	// ownActivity is what a connected client does. Deliveries, their drops and most disconnects are the broker's doing.
	ownActivity = event.Authorized | event.Subscriptions | event.AboutPublisher | event.Acked | event.Ping
	// willMargin is how close to a disconnect the rows of its will are written.
	willMargin = slice.Second
)

// What a row in a client's name is a sign of.
const (
	ofConnection = iota
	login
	// barePublish has no address, as when the broker itself publishes under some name.
	barePublish
)

// activity is rows that only a connected client can cause, and that agree in what filters and groups read.
type activity struct {
	first, last int64
	reading
}

// readActivity adds to the histories what else each client did.
func (r run) readActivity(ctx context.Context, found Histories, anyTimedOut bool) error {
	labels := len(r.labelFields())
	read := fetch.Sliced{Table: r.Reader.Table, Margin: fetch.Margin{After: willMargin}, InHalves: true}
	read.Statement = func(cut scan.Slices) sqlgen.Expr { return r.activityStatement(cut, anyTimedOut) }
	// A fleet's rows are grouped faster where no slice need be worked out for each.
	if onClient, _ := r.ConditionsOn(event.ClientID); onClient == nil {
		read.Longest = r.historyWidth()
	}
	published := map[string]int64{}
	err := r.Session.ReadSlices(ctx, read, []slice.Grid{slice.Aligned(r.rangeWithLookback(), r.historyWidth())}, func(_ int64, row tables.Row) error {
		read, rest := readingOf(row[1:2+labels]), row[2+labels:]
		sign, first, last := rest.Int(0), rest.Int(1), rest.Int(2)
		if sign == barePublish {
			published[string(row[0])] = max(published[string(row[0])], last)
			return nil
		}
		client := found.of(row[0])
		client.Wanted, client.lastSeen = client.Wanted || read.Wanted, max(client.lastSeen, last)
		if sign == ofConnection {
			client.addActivity(activity{first, last, read})
		}
		return nil
	})
	unconnected := 0
	for id, last := range published {
		if client := found[id]; client != nil {
			client.lastSeen = max(client.lastSeen, last)
		} else {
			unconnected++
		}
	}
	r.Notify(answer.Inform(answer.Lookback, "Publishers that show no address and no connection (%d) are left out. The REST API, rules and bridges publish so.", unconnected).If(unconnected > 0))
	return err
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

// activityStatement selects the first and last time of each client's rows, for each sign.
func (r run) activityStatement(cut scan.Slices, anyTimedOut bool) sqlgen.Expr {
	reader := r.Reader.Of(ownActivity | event.Logins)
	where, columns := r.aboutClient(reader)
	sign := sqlgen.Case(
		sqlgen.When{If: reader.Is(event.Logins), Then: sqlgen.Int(login)},
		sqlgen.When{If: sqlgen.And(reader.Is(event.AboutPublisher), sqlgen.Unless(reader.Of(event.AboutPublisher).Value(event.Peername)+" <> ''")), Then: sqlgen.Int(barePublish)},
		sqlgen.When{If: sqlgen.True, Then: sqlgen.Int(ofConnection)})
	rows := sqlgen.Subquery(reader.Select(cut.Window, where, reader.Projection(columns...), sqlgen.As(sign, "shows")), "activity")
	if anyTimedOut {
		rows = r.withoutWills(cut, rows)
	}
	times := sqlgen.List(sqlgen.As(reader.MillisOf("min(at_time)"), "first_ms"), sqlgen.As(reader.MillisOf("max(at_time)"), "last_ms"))
	return cut.Aggregate(append(sqlgen.Columns(len(columns)), "shows"), times, rows)
}

// withoutWills takes a second scan. A client that timed out had been silent for longer than willMargin, so it did not cause
// what is written in its name just before.
func (r run) withoutWills(cut scan.Slices, activity sqlgen.Expr) sqlgen.Expr {
	ended := r.Reader.Of(event.Disconnected)
	whose, _ := r.aboutClient(ended)
	timeouts := ended.Select(cut.Widened(0, willMargin), sqlgen.And(whose, ended.Where(filter.Is(event.Reason, event.KeepaliveTimeout))),
		sqlgen.As(ended.Value(event.ClientID), "timed_out"), sqlgen.As(ended.Millis(), "timeout_ms"))
	return sqlgen.Format("%s RIGHT JOIN %s ON timed_out = c1 AND shows <> %s AND timeout_ms >= at_ms AND timeout_ms < at_ms + %s\nWHERE timed_out IS NULL",
		sqlgen.Subquery(timeouts, "timeouts"), activity, sqlgen.Int(login), sqlgen.Int(willMargin))
}
