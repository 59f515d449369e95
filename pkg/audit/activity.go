package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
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

// timeouts holds the times of each client's keepalive timeouts, in order.
type timeouts map[string][]int64

// explain reports whether a row is a will. A client that timed out had been silent for longer than willMargin, so it
// did not cause what is written in its name just before.
func (t timeouts) explain(client []byte, at int64) bool {
	times := t[string(client)]
	next, _ := slices.BinarySearch(times, at)
	return next < len(times) && times[next] < at+willMargin
}

// readActivity adds to the histories what else each client did.
func (r *run) readActivity(ctx context.Context, found histories, timedOut timeouts) error {
	labels := len(r.labelFields())
	read := slicedRead{
		statement: func(grid slice.Grid) sqlgen.Expr { return r.activityWithoutWills(grid) },
		fetch: func(ctx context.Context, grid slice.Grid, send sender) (slice.Parts, error) {
			return r.fetchActivity(ctx, grid, send, timedOut)
		},
		reach: reach{after: willMargin}, inHalves: true,
	}
	// A fleet's rows are grouped faster where no slice need be worked out for each.
	if onClient, _ := r.conditionsOn(event.ClientID); onClient == nil {
		read.longest = r.historyWidth()
	}
	return r.readSlices(ctx, read, []slice.Grid{slice.Aligned(r.sighted(), r.historyWidth())}, func(_ int64, row tables.Row) error {
		client, read, rest := found.of(row[0]), readingOf(row[1:2+labels]), row[2+labels:]
		isLogin, first, last := rest.Int(0) == 1, rest.Int(1), rest.Int(2)
		client.wanted, client.lastSeen = client.wanted || read.wanted, max(client.lastSeen, last)
		if !isLogin {
			client.addActivity(activity{first, last, read})
		}
		return nil
	})
}

func (h *history) addActivity(next activity) {
	h.activeFrom, h.activeUntil = min(cmp.Or(h.activeFrom, next.first), next.first), max(h.activeUntil, next.last)
	if old := h.earliest; old == nil || cmp.Or(compareBools(next.untold, old.untold), cmp.Compare(next.first, old.first), next.compare(old.reading)) < 0 {
		h.earliest = &next
	}
	if old := h.latest; old == nil || cmp.Or(compareBools(next.untold, old.untold), cmp.Compare(old.last, next.last), next.compare(old.reading)) < 0 {
		h.latest = &next
	}
}

// fetchActivity gives the rows of activityWithoutWills. Leaving wills out takes a second scan and a join, so that is
// done only for the clients whose first or last row in a slice is one.
func (r *run) fetchActivity(ctx context.Context, grid slice.Grid, send sender, timedOut timeouts) (slice.Parts, error) {
	var all slice.Rows
	doubted := map[string]bool{}
	err := send(ctx, r.activityStatement(grid, func(rows sqlgen.Expr) sqlgen.Expr { return rows }), func(row tables.Row) {
		all.Append(row)
		if client, rest := row[1], row[len(row)-3:]; rest.Int(0) == 0 && (timedOut.explain(client, rest.Int(1)) || timedOut.explain(client, rest.Int(2))) {
			doubted[string(client)] = true
		}
	})
	if err != nil {
		return nil, err
	}
	parts := slice.Parts{}
	add := into(parts)
	if len(doubted) > mostDoubts {
		return parts, send(ctx, r.activityWithoutWills(grid), add)
	}
	for row := range all.All() {
		if !doubted[string(row[1])] {
			add(row)
		}
	}
	if len(doubted) == 0 {
		return parts, nil
	}
	return parts, send(ctx, r.activityWithoutWills(grid, is(event.ClientID, slices.Sorted(maps.Keys(doubted))...)), add)
}

// activityStatement selects the first and last time of each client's activity and, in a row of their own, of its logins.
// sift makes a source of those rows that count.
func (r *run) activityStatement(grid slice.Grid, sift func(rows sqlgen.Expr) sqlgen.Expr, only ...filter.Condition) sqlgen.Expr {
	reader := r.reader.Of(ownActivity | event.Logins)
	where, columns := r.aboutClient(reader)
	rows := rowsOf(reader, grid.Span, sqlgen.And(where, reader.Where(only...)), projection(reader, columns), named(sqlgen.OneIf(reader.Is(event.Logins)), "is_login"))
	times := sqlgen.List(named(reader.MillisOf("min(at_time)"), "first_ms"), named(reader.MillisOf("max(at_time)"), "last_ms"))
	return bySlice(grid, append(columnNames(len(columns)), "is_login"), times, sift(subquery(rows, "activity")))
}

func (r *run) activityWithoutWills(grid slice.Grid, only ...filter.Condition) sqlgen.Expr {
	ended := r.reader.Of(event.Disconnected)
	whose, _ := r.aboutClient(ended)
	timedOut := rowsOf(ended, grid.Widened(0, willMargin), sqlgen.And(whose, ended.Where(only...), ended.Where(is(event.Reason, event.KeepaliveTimeout))),
		named(ended.Value(event.ClientID), "timed_out"), named(ended.Millis(), "timeout_ms"))
	return r.activityStatement(grid, func(rows sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Format("%s RIGHT JOIN %s ON timed_out = c1 AND is_login = 0 AND timeout_ms >= at_ms AND timeout_ms < at_ms + %s\nWHERE timed_out IS NULL",
			subquery(timedOut, "timeouts"), rows, sqlgen.Int(willMargin))
	}, only...)
}
