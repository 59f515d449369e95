package subscription

import (
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// A moment is a time in milliseconds times perMilli, plus a step. So one number orders the events of a millisecond as
// one causes the next, and the moment at which a subscription ends also says what ended it.
const (
	expiryStep = iota
	connectStep
	subscribeStep
	publishStep
	unsubscribeStep
	disconnectStep
	perMilli = 8

	never int64 = 1 << 62
)

const (
	connections = event.Connected | event.Disconnected
	// Events are those that a subscription's life is worked out from.
	Events = event.Subscriptions | connections

	// stampMargin is how long after its connected_at a connect row may be written.
	stampMargin = timegrid.Second
	// kicked is the disconnect reason of a client whose session the broker removes, whatever its expiry interval.
	kicked = "kicked"
)

// history writes the statements that follow clients through a span of time.
type history struct {
	reader mapper.Reader
	span   timegrid.Span
	now    int64
	// clients keeps the rows of some clients, and topics the subscribes and unsubscribes of some filters.
	clients, topics sqlgen.Expr
	// active, unless it is nil, are the only parts of the span that hold such rows.
	active []timegrid.Span
}

func momentOf(millis int64, step int) sqlgen.Expr { return sqlgen.Int(millis*perMilli + int64(step)) }

func millisOf(moment sqlgen.Expr) sqlgen.Expr { return moment + " / " + sqlgen.Int(perMilli) }

func isStep(step int) sqlgen.Expr { return "step = " + sqlgen.Int(step) }

func when(condition, value sqlgen.Expr) sqlgen.When { return sqlgen.When{If: condition, Then: value} }

func orNever(branches ...sqlgen.When) sqlgen.Expr {
	return sqlgen.Case(append(branches, when(sqlgen.True, sqlgen.Int(never)))...)
}

func earlier(a, b sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Case(when(a+" < "+b, a), when(sqlgen.True, b))
}

func selectFrom(source, name sqlgen.Expr, items ...sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("SELECT %s\nFROM %s", sqlgen.List(items...), sqlgen.Subquery(source, name))
}

// order is that of a window over all rows. DataFusion takes many times as long over a million partitions, so a row
// compares its client with its neighbour's instead.
type order sqlgen.Expr

const byConnection order = "client, is_subscription, moment, stamp"

func (o order) previous(column sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("lag(%s) OVER (ORDER BY %s ROWS UNBOUNDED PRECEDING)", column, sqlgen.Expr(o))
}

func (o order) next(column sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("lead(%s) OVER (ORDER BY %s ROWS UNBOUNDED PRECEDING)", column, sqlgen.Expr(o))
}

// events is a source with client, step, moment, stamp (the connected_at), peer and the items. It leaves out the disconnect
// of a connection that another replaced: the client stays online, and the new connect says what becomes of its session.
func (h history) events(kinds event.Kinds, items ...sqlgen.Expr) sqlgen.Expr {
	reader := h.reader.Of(kinds)
	connects, disconnects := reader.Of(event.Connected), reader.Of(event.Disconnected)
	var steps []sqlgen.When
	for step, kind := range []event.Kinds{connectStep: event.Connected, subscribeStep: event.Subscribed, unsubscribeStep: event.Unsubscribed, disconnectStep: event.Disconnected} {
		if kind&kinds != 0 {
			steps = append(steps, when(reader.Is(kind), sqlgen.Int(step)))
		}
	}
	step := sqlgen.Case(steps...)
	stamp := sqlgen.Case(when(reader.Is(event.Connected), connects.Value(event.ConnectedAt)), when(reader.Is(event.Disconnected), disconnects.Value(event.ConnectedAt)))
	items = append(items, sqlgen.As(reader.Value(event.ClientID), "client"), sqlgen.As(step, "step"), sqlgen.As(stamp, "stamp"),
		sqlgen.As(sqlgen.OneIf(reader.Is(event.Subscriptions)), "is_subscription"), sqlgen.Format("%s * %s + %s AS moment", reader.Millis(), sqlgen.Int(perMilli), step))
	if h.pairsByAddress() {
		items = append(items, sqlgen.As(reader.Of(connections).Value(event.Peername), "peer"))
	}
	isReplaced := sqlgen.And(reader.Is(event.Disconnected), disconnects.Where(filter.Is(event.Class, event.Replaced)))
	window, where := mapper.Fixed(h.span), sqlgen.And(reader.Value(event.ClientID)+" IS NOT NULL", h.clients, sqlgen.Or(reader.Is(connections), h.topics), sqlgen.Unless(isReplaced))
	if h.active != nil {
		window = mapper.Among(h.active)
	}
	return reader.Select(window, where, items...)
}

func (h history) pairsByAddress() bool {
	return h.reader.Of(event.Disconnected).AvailableOn(event.ConnectedAt) == 0
}

// paired leaves out each disconnect that changes nothing: it is of an older connection than the row before it, or it was
// written twice. It adds the items, and is_paired, which is true on a disconnect that ends the connect before it.
func (h history) paired(source, suffix sqlgen.Expr, items ...sqlgen.Expr) sqlgen.Expr {
	step, stamp, at, peer := "previous_step"+suffix, "previous_stamp"+suffix, "previous_moment"+suffix, "previous_peer"+suffix
	items = append(items, sqlgen.As(byConnection.previous("moment"), at), sqlgen.As(byConnection.previous("stamp"), stamp),
		sqlgen.As(sqlgen.ValueIf(byConnection.previous("client")+" = client", byConnection.previous("moment")+" % "+sqlgen.Int(perMilli)), step))
	afterConnect := step + " = " + sqlgen.Int(connectStep)
	// Where the connect has no connected_at, its own time stands in.
	isOlder := sqlgen.Format("stamp < COALESCE(%s, %s - %s)", stamp, millisOf(at), sqlgen.Int(stampMargin))
	isNewer := sqlgen.Format("stamp > COALESCE(%s, %s)", stamp, millisOf(at))
	isRepeat := sqlgen.Format("COALESCE(stamp <= %s, moment = %s)", stamp, at)
	if h.pairsByAddress() {
		items, isOlder = append(items, sqlgen.As(byConnection.previous("peer"), peer)), "peer <> "+peer
	}
	rows := selectFrom(source, "events"+suffix, append([]sqlgen.Expr{"events" + suffix + ".*"}, items...)...)
	return selectFrom(rows, "pairs"+suffix, "pairs"+suffix+".*", sqlgen.As(sqlgen.And(afterConnect, sqlgen.Unless(isNewer)), "is_paired"+suffix)) + "\nWHERE " +
		sqlgen.Unless(sqlgen.And(isStep(disconnectStep), sqlgen.Or(sqlgen.And(afterConnect, isOlder), sqlgen.And(step+" = "+sqlgen.Int(disconnectStep), isRepeat))))
}

// changes is a source of the rows that change a client's state, with the columns of events and of paired. The first pass
// clears what may stand between a disconnect and its connect.
func (h history) changes(events sqlgen.Expr, items ...sqlgen.Expr) sqlgen.Expr {
	return h.paired(h.paired(events, "_first"), "", items...)
}

// ofNext is a value of the next of the client's connects and disconnects, or NULL.
func ofNext(value sqlgen.Expr) sqlgen.Expr {
	return sqlgen.ValueIf(byConnection.next("client")+" = client", byConnection.next(sqlgen.ValueIf("is_subscription = 0", value)))
}

// sessionEnds is a source of the subscribes and unsubscribes, with client, stored, moment, step, c1, c2 and so on. Of
// the moments that follow each, session_end is the first at which its session ends, and doubt the first at which it may.
func (h history) sessionEnds(columns []sqlgen.Expr) sqlgen.Expr {
	reader := h.reader.Of(Events)
	connects, names := reader.Of(event.Connected), sqlgen.Columns(len(columns))
	items := []sqlgen.Expr{
		sqlgen.As(reader.Of(event.Subscriptions).Value(event.Topic), "stored"),
		sqlgen.As(connects.Value(event.CleanStart)+" = 'true'", "is_clean"), sqlgen.As(connects.Value(event.ExpiryInterval), "expiry"),
		sqlgen.As(sqlgen.OneIf(sqlgen.And(reader.Is(event.Disconnected), reader.Of(event.Disconnected).Where(filter.Is(event.Reason, kicked)))), "is_kicked"),
	}
	for i, column := range columns {
		items = append(items, sqlgen.As(column, names[i]))
	}
	// A disconnect whose connect row is missing still says when the client came back.
	returned := sqlgen.Case(when(isStep(connectStep), millisOf("moment")), when(sqlgen.True, "COALESCE(stamp, "+millisOf("moment")+")"))
	rows := h.changes(h.events(Events, items...), sqlgen.As(byConnection.previous("expiry"), "previous_expiry"), sqlgen.As(ofNext(returned), "back_ms"))

	grace := sqlgen.Case(when("is_kicked = 1", "0"), when(sqlgen.Format("is_paired AND previous_expiry BETWEEN 0 AND %s", sqlgen.Int(int64(math.MaxUint32))), "previous_expiry"))
	deadline := sqlgen.Format("(%s + %s * 1000)", millisOf("moment"), grace)
	ends := orNever(
		when(sqlgen.And(isStep(connectStep), "is_clean"), "moment"),
		when(sqlgen.And(isStep(disconnectStep), grace+" = 0"), "moment"),
		when(sqlgen.And(isStep(disconnectStep), sqlgen.Unless("back_ms < "+deadline), deadline+" < "+sqlgen.Int(min(h.span.To, h.now))), deadline+" * "+sqlgen.Int(perMilli)))
	mayEnd := orNever(when(sqlgen.Or(sqlgen.And(isStep(connectStep), "is_clean IS NULL"), sqlgen.And(isStep(disconnectStep), grace+" IS NULL")), "moment"))
	kept := append([]sqlgen.Expr{"client", "stored", "moment", "step"}, names...)
	rows = selectFrom(rows, "changes", append(slices.Clone(kept), sqlgen.As(ends, "ends"), sqlgen.As(mayEnd, "may_end"))...)

	const onward = "OVER (PARTITION BY client ORDER BY moment DESC ROWS UNBOUNDED PRECEDING)"
	isSubscription := sqlgen.Format("step IN (%s, %s)", sqlgen.Int(subscribeStep), sqlgen.Int(unsubscribeStep))
	rows = selectFrom(rows, "judged", append(kept, "min(ends) "+onward+" AS session_end", "min(may_end) "+onward+" AS doubt")...) +
		"\nWHERE " + sqlgen.Or(isSubscription, "ends < "+sqlgen.Int(never), "may_end < "+sqlgen.Int(never))
	return sqlgen.Subquery(rows, "sessions") + "\nWHERE stored IS NOT NULL AND " + isSubscription
}

// subscriptions is a source with a row for each subscription. To subscribe again to a filter that is held makes no new one.
//
//	client, stored  its client, and its filter with any share prefix
//	began           the moment of its first subscribe
//	c1, c2, ...     the columns, read from its newest subscribe
//	held_until      the moment up to which it is known to be held
//	gone_by         the moment by which it is known to have ended. It is later only if the table leaves its end open
func (h history) subscriptions(columns ...sqlgen.Expr) sqlgen.Expr {
	kept := append([]sqlgen.Expr{"client", "stored", "moment"}, sqlgen.Columns(len(columns))...)
	byFilter := order(sqlgen.List(kept...))
	with := func(source, name sqlgen.Expr, items ...sqlgen.Expr) sqlgen.Expr {
		return selectFrom(source, name, slices.Concat(kept, items)...)
	}
	again := orNever(when(sqlgen.And(byFilter.next("client")+" = client", byFilter.next("stored")+" = stored"), byFilter.next("moment")))
	rows := sqlgen.Format("SELECT %s, step, session_end, doubt, %s AS again\nFROM %s", sqlgen.List(kept...), again, h.sessionEnds(columns))

	// Of one millisecond's subscribes only the last is kept, so that the order has no ties from here on.
	inSession := earlier("doubt", "session_end")
	isRenewed := sqlgen.And("again < "+inSession, sqlgen.Format("again %% %s = %s", sqlgen.Int(perMilli), sqlgen.Int(subscribeStep)))
	rows = with(rows, "followed", sqlgen.As(earlier("again", inSession), "held_until"), sqlgen.As(earlier("again", "session_end"), "gone_by"),
		sqlgen.As(sqlgen.OneIf(isRenewed), "is_renewed")) + "\nWHERE again > moment AND " + isStep(subscribeStep)
	rows = with(rows, "subscribes", "held_until", "gone_by", "is_renewed", "COALESCE("+byFilter.previous("is_renewed")+", 0) AS is_renewal")
	// With the renewals between them left out, a subscription's first subscribe stands just before its newest.
	rows = with(rows, "renewals", "held_until", "gone_by", "is_renewed", sqlgen.As(sqlgen.Case(when("is_renewal = 1", byFilter.previous("moment")), when(sqlgen.True, "moment")), "began")) +
		"\nWHERE is_renewed + is_renewal < 2"
	return with(rows, "newest", "began", "held_until", "gone_by") + "\nWHERE is_renewed = 0"
}

// filterOf is a stored filter less its share prefix.
func filterOf(stored sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("regexp_replace(%s, '^[$](?:share/[^/]+|queue)/', '')", stored)
}

// groupOf is the group that a stored filter names, or NULL. EMQX takes $queue/ for a group of that name.
func groupOf(stored sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("CASE WHEN %s ~ '^[$]share/[^/]+/' THEN split_part(%s, '/', 2) WHEN %s ~ '^[$]queue/' THEN '$queue' END", stored, stored, stored)
}

// The parts of a subscription's end, from the columns of subscriptions.
var (
	isHeld    = "held_until = " + sqlgen.Int(never)
	endIsOpen = sqlgen.Expr("gone_by > held_until")
	endMillis = sqlgen.ValueIf(sqlgen.Unless(sqlgen.Or(isHeld, endIsOpen)), millisOf("held_until"))
	endedBy   = sqlgen.Case(
		when(endIsOpen, sqlgen.Literal(event.NotKnown)),
		when(isHeld, sqlgen.AsText("NULL")),
		when(endsAt(unsubscribeStep), sqlgen.Literal(event.ByUnsubscribe)),
		when(endsAt(disconnectStep), sqlgen.Literal(event.ByDisconnect)),
		when(endsAt(expiryStep), sqlgen.Literal(event.ByExpiry)),
		when(endsAt(connectStep), sqlgen.Literal(event.ByCleanStart)))
)

func endsAt(step int) sqlgen.Expr {
	return sqlgen.Format("held_until %% %s = %s", sqlgen.Int(perMilli), sqlgen.Int(step))
}
