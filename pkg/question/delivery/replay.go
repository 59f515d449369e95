package delivery

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	// replayWindow is how soon after a subscribe the retained messages go out.
	replayWindow = 2 * timegrid.Second
	// liveAge is the oldest that a retained message is taken to be live. A subscriber can ask to keep the flag on those.
	liveAge = timegrid.Minute
	// A session's queue goes out within backlogWindow of its return, and holds messages from up to unnoticedAbsence
	// before its disconnect.
	backlogWindow    = timegrid.Minute
	unnoticedAbsence = 2 * timegrid.Minute
)

// Replays tells the retained messages that were sent because a client subscribed. Such a send follows a subscribe at
// once, and its message is older than that. Where the table does not keep the retain flag, so may a session's queue be:
// a message from the time that the client was away is taken for that.
type Replays struct {
	sent mapper.Reader
	// hasFlag is set if the table keeps the retain flag.
	hasFlag bool
	// longestAbsence is how far back a disconnect is looked for.
	longestAbsence int64
}

// ReplaysOf reads a run's table.
func ReplaysOf(ctx context.Context, r *query.Run, longestAbsence int64) (p Replays, err error) {
	p.longestAbsence = longestAbsence
	if p.sent = r.Reader.Of(event.Delivered); p.sent.AvailableOn(event.Retain) != 0 {
		p.hasFlag, err = coverage.ProbeOf(r).IsWritten(ctx, event.Retain)
	}
	return p, err
}

// AreSeen reports whether the table can show a replay at all.
func (p Replays) AreSeen() bool { return p.hasFlag || p.sent.Holds().Has(event.Subscribed) }

// Margin is how far before a window Joined reads.
func (p Replays) Margin() int64 {
	if p.hasFlag {
		return replayWindow
	}
	return p.longestAbsence
}

// Flag selects what Cause needs of a row's retain flag.
func (p Replays) Flag() sqlgen.Expr {
	if !p.hasFlag {
		return sqlgen.AsText("NULL")
	}
	return p.sent.Value(event.Retain)
}

// MayBeOne holds for the delivered rows that Cause need be asked about. A younger message's age says nothing.
func (p Replays) MayBeOne() sqlgen.Expr {
	const youngest = 20
	if p.hasFlag {
		return p.Flag() + " = 'true'"
	}
	return p.sent.BornBefore(p.sent.Birth(), p.sent.Millis()+" - "+sqlgen.Int(youngest))
}

// Cause is NULL on a row of Joined unless it is a replay. It is then the time of its subscribe, or 0 if that is not
// recorded. The columns hold the row's Flag and its message's Birth.
func (p Replays) Cause(flag, birth sqlgen.Expr) sqlgen.Expr {
	subscribed := sqlgen.Expr("(CASE WHEN last_subscribe <= at_ms THEN last_subscribe WHEN first_subscribe <= at_ms THEN first_subscribe ELSE earlier_subscribe END)")
	follows := sqlgen.And(subscribed+" >= at_ms - "+sqlgen.Int(replayWindow), p.sent.BornBefore(birth, subscribed))
	if !p.hasFlag {
		return sqlgen.ValueIf(sqlgen.And(follows, sqlgen.Or("queued_since IS NULL", p.sent.BornBefore(birth, "queued_since"))), subscribed)
	}
	return sqlgen.Case(
		sqlgen.When{If: sqlgen.And(follows, "COALESCE("+flag+", 'true') = 'true'"), Then: subscribed},
		sqlgen.When{If: sqlgen.And(flag+" = 'true'", p.sent.BornBefore(birth, "at_ms - "+sqlgen.Int(liveAge))), Then: sqlgen.AsInteger("0")})
}

// Joined is a FROM clause that gives each row of a source, which has at_ms and subscriber, its latest subscribes. Time
// is cut into slots, so that a row meets one summary however often its client subscribes. Nil subscribers are all.
func (p Replays) Joined(rows sqlgen.Expr, window mapper.Window, subscribers []string) sqlgen.Expr {
	slot := "subscribe_ms / " + sqlgen.Int(replayWindow)
	both := sqlgen.Format("SELECT subscribing, %s + later AS slot, CASE WHEN later = 0 THEN subscribe_ms END AS own_ms, CASE WHEN later = 1 THEN subscribe_ms END AS earlier_ms, away_ms\n"+
		"FROM %s CROSS JOIN (SELECT 0 AS later UNION ALL SELECT 1 AS later) shifts", slot, sqlgen.Subquery(p.subscribes(window, subscribers), "subscribes"))
	slots := "SELECT subscribing, slot, min(own_ms) AS first_subscribe, max(own_ms) AS last_subscribe, max(earlier_ms) AS earlier_subscribe, min(away_ms) AS queued_since\nFROM " +
		sqlgen.Subquery(both, "shifted") + "\nGROUP BY 1, 2"
	return sqlgen.Format("%s RIGHT JOIN %s ON subscribing = subscriber AND slot = at_ms / %s", sqlgen.Subquery(slots, "slots"), rows, sqlgen.Int(replayWindow))
}

// subscribes selects subscribing, subscribe_ms and away_ms, from when a session that has just resumed has queued messages.
func (p Replays) subscribes(window mapper.Window, subscribers []string) sqlgen.Expr {
	rows := p.sent.Of(event.Subscribed)
	if !p.hasFlag {
		rows.Events |= event.Connected | event.Disconnected
	}
	client, whose := rows.Value(event.ClientID), sqlgen.True
	if subscribers != nil {
		whose = rows.Where(filter.Is(event.ClientID, subscribers...))
	}
	window, items := window.Widened(p.Margin(), 0), sqlgen.List(sqlgen.As(client, "subscribing"), sqlgen.As(rows.Millis(), "subscribe_ms"))
	if p.hasFlag {
		return rows.Select(window, whose, items, sqlgen.As(sqlgen.AsInteger("NULL"), "away_ms"))
	}
	latest := func(condition, name sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Format("max(%s) OVER (PARTITION BY %s ORDER BY %s) AS %s", sqlgen.ValueIf(condition, rows.Millis()), client, rows.Millis(), name)
	}
	resumes := sqlgen.And(rows.Is(event.Connected), rows.Of(event.Connected).Where(filter.IsNot(event.CleanStart, "true")))
	changes := rows.Select(window, whose, items, sqlgen.As(rows.Is(event.Subscribed), "is_subscribe"),
		latest(rows.Is(event.Connected), "came_ms"), latest(resumes, "resumed_ms"), latest(rows.Is(event.Disconnected), "left_ms"))
	hasBacklog := sqlgen.Format("resumed_ms = came_ms AND came_ms >= subscribe_ms - %s AND left_ms >= subscribe_ms - %s", sqlgen.Int(backlogWindow), sqlgen.Int(p.longestAbsence-replayWindow))
	return sqlgen.Format("SELECT subscribing, subscribe_ms, %s AS away_ms\nFROM %s\nWHERE is_subscribe",
		sqlgen.ValueIf(hasBacklog, "left_ms - "+sqlgen.Int(unnoticedAbsence)), sqlgen.Subquery(changes, "changes"))
}
