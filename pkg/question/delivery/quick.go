package delivery

import (
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Finding where each delivery starts takes a window function and a join. But nearly every pair of message and
// subscriber has one delivery, which a single GROUP BY finds several times as fast. So that is done first, and only the
// pairs that it cannot judge go through the general form.

// population builds its rows on a source of deliveries. An hour a statement bounds the pairs that the database holds.
func (r pairing) population(build func(source) rollup.Source) rollup.Population {
	general := func(pairs []string) rollup.Source {
		return build(func(window mapper.Window, columns []sqlgen.Expr, withAcks bool) sqlgen.Expr {
			return r.deliveries(pairs, window, columns, withAcks)
		})
	}
	return rollup.Population{
		Reader: r.Reader, Margin: fetch.Margin{Before: r.AckWindow, After: r.AckWindow}, Longest: timegrid.Hour,
		Rows: general(nil), Shortcut: &rollup.Shortcut{Quick: build(r.quickDeliveries), Recheck: general},
	}
}

// pairKey cannot be ambiguous, since no message id has a space.
func pairKey(message, subscriber sqlgen.Expr) sqlgen.Expr {
	return message + " || ' ' || " + subscriber
}

// isAmong holds for the rows of these pairs, or for all rows if there are none.
func isAmong(pairs []string, message, subscriber sqlgen.Expr) sqlgen.Expr {
	if pairs == nil {
		return sqlgen.True
	}
	ids := make([]string, len(pairs))
	for i, pair := range pairs {
		ids[i], _, _ = strings.Cut(pair, " ")
	}
	slices.Sort(ids)
	return sqlgen.And(sqlgen.In(message, sqlgen.Each(slices.Compact(ids), sqlgen.Bind)), sqlgen.In(pairKey(message, subscriber), sqlgen.Each(pairs, sqlgen.Bind)))
}

// quickDeliveries is a source. It gives a pair that may have several deliveries, or whose sends differ in what
// is read of them, as one row with its key in rollup.AmbiguousKey; without that column it leaves the pair out.
func (r pairing) quickDeliveries(window mapper.Window, columns []sqlgen.Expr, withAcks bool) sqlgen.Expr {
	sent, both := r.Reader.Of(event.Delivered), r.Reader.Of(event.Delivered)
	if withAcks {
		both.Events |= event.Acked
	}
	onPair, onStart := r.ConditionsOn(event.MessageID, event.Subscriber, event.ClientID)
	message, subscriber, ackWindow := both.Value(event.MessageID), both.Value(event.Subscriber), sqlgen.Int(r.AckWindow)
	isSend, isAck := both.Is(event.Delivered), both.Is(event.Acked)
	ofSends := func(aggregate, value sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Format("%s(%s)", aggregate, sqlgen.ValueIf(isSend, value))
	}
	aggregates := []sqlgen.Expr{
		sqlgen.As(ofSends("min", both.Millis()), "first_ms"), sqlgen.As(ofSends("max", both.Millis()), "last_ms"),
		sqlgen.As(sqlgen.Format("min(%s)", sqlgen.ValueIf(isAck, both.Millis())), "ack_ms"),
	}
	uncertain := []sqlgen.Expr{"last_ms > first_ms + " + ackWindow, "ack_ms < first_ms"}
	ofFirstSend := func(value, name sqlgen.Expr) sqlgen.Expr {
		varies := sqlgen.Format("%s <> %s OR %s NOT IN (0, %s)", ofSends("min", value), ofSends("max", value), ofSends("count", value), ofSends("count", both.Millis()))
		aggregates = append(aggregates, sqlgen.As(ofSends("min", value), name), sqlgen.As("("+varies+")", name+"_varies"))
		uncertain = append(uncertain, name+"_varies")
		return name
	}

	wanted := sent.Where(onStart...)
	if wanted != sqlgen.True {
		wanted = ofFirstSend(sqlgen.OneIf(wanted), "wanted") + " = 1"
	}
	values := make([]sqlgen.Expr, len(columns))
	for i, column := range columns {
		switch column {
		case subscriber:
			values[i] = "subscriber"
		case rollup.AmbiguousKey:
		default:
			values[i] = ofFirstSend(column, "v"+sqlgen.Int(i+1))
		}
	}
	ambiguous := sqlgen.Format("COALESCE(%s, FALSE)", sqlgen.Or(uncertain...))
	listed := sqlgen.And("NOT "+ambiguous, wanted, "first_ms >= "+window.Start())
	if i := slices.Index(columns, rollup.AmbiguousKey); i >= 0 {
		values[i], listed = sqlgen.ValueIf(ambiguous, pairKey("message", "subscriber")), sqlgen.Or(listed, sqlgen.And(ambiguous, "last_ms >= "+window.Start()))
	}
	for i, name := range sqlgen.Columns(len(columns)) {
		values[i] = sqlgen.As(values[i], name)
	}

	pairs := both.Select(window.Widened(r.AckWindow, r.AckWindow),
		sqlgen.And(sqlgen.Or(isAck, sent.Value(event.QoS)+" > 0"), message+" IS NOT NULL", subscriber+" IS NOT NULL", both.Where(onPair...)),
		append([]sqlgen.Expr{sqlgen.As(message, "message"), sqlgen.As(subscriber, "subscriber")}, aggregates...)...) + "\nGROUP BY 1, 2"
	// The keys come first. After a computed column DataFusion takes other columns for them, and then fails to group by those.
	selected := append([]sqlgen.Expr{"message", "subscriber", sqlgen.As(sqlgen.FromMillis("first_ms"), "at_time"), "first_ms AS at_ms"}, values...)
	if withAcks {
		selected = append(selected, sqlgen.As(sqlgen.ValueIf("ack_ms <= first_ms + "+ackWindow, "ack_ms"), "first_ack_ms"))
	}
	return sqlgen.Format("SELECT %s\nFROM %s\nWHERE %s", sqlgen.List(selected...), sqlgen.Subquery(pairs, "pairs"), sqlgen.And("first_ms < "+window.End(), listed))
}
