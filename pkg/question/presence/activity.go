package presence

import (
	"cmp"
	"context"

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
	return r.Session.ReadSlices(ctx, read, []slice.Grid{slice.Aligned(r.rangeWithLookback(), r.historyWidth())}, func(_ int64, row tables.Row) error {
		client, read, rest := found.of(row[0]), readingOf(row[1:2+labels]), row[2+labels:]
		isLogin, first, last := rest.Int(0) == 1, rest.Int(1), rest.Int(2)
		client.Wanted, client.lastSeen = client.Wanted || read.Wanted, max(client.lastSeen, last)
		if !isLogin {
			client.addActivity(activity{first, last, read})
		}
		return nil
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

// activityStatement selects the first and last time of each client's activity and, in a row of their own, of its logins.
func (r run) activityStatement(cut scan.Slices, anyTimedOut bool) sqlgen.Expr {
	reader := r.Reader.Of(ownActivity | event.Logins)
	where, columns := r.aboutClient(reader)
	rows := sqlgen.Subquery(reader.Select(cut.Window, where, reader.Projection(columns...), sqlgen.As(sqlgen.OneIf(reader.Is(event.Logins)), "is_login")), "activity")
	if anyTimedOut {
		rows = r.withoutWills(cut, rows)
	}
	times := sqlgen.List(sqlgen.As(reader.MillisOf("min(at_time)"), "first_ms"), sqlgen.As(reader.MillisOf("max(at_time)"), "last_ms"))
	return cut.Aggregate(append(sqlgen.Columns(len(columns)), "is_login"), times, rows)
}

// withoutWills takes a second scan. A client that timed out had been silent for longer than willMargin, so it did not cause
// what is written in its name just before.
func (r run) withoutWills(cut scan.Slices, activity sqlgen.Expr) sqlgen.Expr {
	ended := r.Reader.Of(event.Disconnected)
	whose, _ := r.aboutClient(ended)
	timeouts := ended.Select(cut.Widened(0, willMargin), sqlgen.And(whose, ended.Where(filter.Is(event.Reason, event.KeepaliveTimeout))),
		sqlgen.As(ended.Value(event.ClientID), "timed_out"), sqlgen.As(ended.Millis(), "timeout_ms"))
	return sqlgen.Format("%s RIGHT JOIN %s ON timed_out = c1 AND is_login = 0 AND timeout_ms >= at_ms AND timeout_ms < at_ms + %s\nWHERE timed_out IS NULL",
		sqlgen.Subquery(timeouts, "timeouts"), activity, sqlgen.Int(willMargin))
}
