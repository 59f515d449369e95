package audit

import (
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// Finding where each delivery starts takes a window function and a join. But nearly every pair of message and
// subscriber has one delivery, which a single GROUP BY finds several times as fast. So that is done first, and only the
// pairs that it cannot judge go through the general form.

// deliveriesPerStatement bounds the pairs that the database holds in memory at once.
const deliveriesPerStatement = slice.Hour

// overDeliveries makes a population whose rows are built on a source of deliveries.
func (r *run) overDeliveries(build func(deliverySource) rowSource) population {
	return population{
		reader: r.reader, reach: reach{r.ackWindow, r.ackWindow}, longest: deliveriesPerStatement,
		rows: build(r.deliveries(nil)),
		shortcut: &shortcut{
			quick:   build(r.quickDeliveries),
			doubted: func(pairs []string) rowSource { return build(r.deliveries(pairs)) },
		},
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

// quickDeliveries is a deliverySource. It gives a pair that may have several deliveries, or whose sends differ in what
// is read of them, as one row with its key in the doubt column; without that column it leaves the pair out.
func (r *run) quickDeliveries(span slice.Span, columns []sqlgen.Expr, withAcks bool) sqlgen.Expr {
	sent, both := r.reader.Of(event.Delivered), r.reader.Of(event.Delivered)
	if withAcks {
		both.Events |= event.Acked
	}
	onPair, onStart := r.conditionsOn(event.MessageID, event.Subscriber, event.ClientID)
	message, subscriber, window := both.Value(event.MessageID), both.Value(event.Subscriber), sqlgen.Int(r.ackWindow)
	isSend, isAck := both.Is(event.Delivered), both.Is(event.Acked)
	ofSends := func(aggregate, value sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Format("%s(%s)", aggregate, sqlgen.ValueIf(isSend, value))
	}
	aggregates := []sqlgen.Expr{
		named(ofSends("min", both.Millis()), "first_ms"), named(ofSends("max", both.Millis()), "last_ms"),
		named(sqlgen.Format("min(%s)", sqlgen.ValueIf(isAck, both.Millis())), "ack_ms"),
	}
	uncertain := []sqlgen.Expr{"last_ms > first_ms + " + window, "ack_ms < first_ms"}
	ofFirstSend := func(value, name sqlgen.Expr) sqlgen.Expr {
		varies := sqlgen.Format("%s <> %s OR %s NOT IN (0, %s)", ofSends("min", value), ofSends("max", value), ofSends("count", value), ofSends("count", both.Millis()))
		aggregates = append(aggregates, named(ofSends("min", value), name), named("("+varies+")", name+"_varies"))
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
		case doubtColumn:
		default:
			values[i] = ofFirstSend(column, "v"+sqlgen.Int(i+1))
		}
	}
	doubtful := sqlgen.Format("COALESCE(%s, FALSE)", sqlgen.Or(uncertain...))
	listed := sqlgen.And("NOT "+doubtful, wanted, "first_ms >= "+sqlgen.Int(span.From))
	if i := slices.Index(columns, doubtColumn); i >= 0 {
		values[i], listed = sqlgen.ValueIf(doubtful, pairKey("message", "subscriber")), sqlgen.Or(listed, sqlgen.And(doubtful, "last_ms >= "+sqlgen.Int(span.From)))
	}
	for i, name := range columnNames(len(columns)) {
		values[i] = named(values[i], name)
	}

	pairs := rowsOf(both, span.Widened(r.ackWindow, r.ackWindow),
		sqlgen.And(sqlgen.Or(isAck, sent.Value(event.QoS)+" > 0"), message+" IS NOT NULL", subscriber+" IS NOT NULL", both.Where(onPair...)),
		append([]sqlgen.Expr{named(message, "message"), named(subscriber, "subscriber")}, aggregates...)...) + "\nGROUP BY 1, 2"
	// The keys come first. After a computed column DataFusion takes other columns for them, and then fails to group by those.
	selected := append([]sqlgen.Expr{"message", "subscriber", named(sqlgen.FromMillis("first_ms"), "at_time"), "first_ms AS at_ms"}, values...)
	if withAcks {
		selected = append(selected, named(sqlgen.ValueIf("ack_ms <= first_ms + "+window, "ack_ms"), "first_ack_ms"))
	}
	return sqlgen.Format("SELECT %s\nFROM %s\nWHERE %s", sqlgen.List(selected...), subquery(pairs, "pairs"), sqlgen.And("first_ms < "+sqlgen.Int(span.To), listed))
}
