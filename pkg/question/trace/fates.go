package trace

import (
	"cmp"
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/counting"
	"github.com/mqttaudit/emqx-audit/pkg/question/delivery"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// fate is what became of one message for one subscriber, or of a message that reached none. Times are 0 where there
// was no such event.
type fate struct {
	message, outcome, reason     string
	topic, publisher, subscriber *string
	qos                          any
	sends                        int64
	at, received                 int64
	firstSend, lastSend, acked   int64
	dropped, disconnected        int64
	// instants is how many different milliseconds the sends have.
	instants int64
	// origin is blank for a live message. hasPublish is set if a row has shown whether it is a will.
	origin     string
	hasPublish bool
	// farewell is why the connection that left a will ended, if that is known.
	farewell string

	// The rest is blank unless subscribers are expected. subscription is the filter of one that was sent nothing.
	publisherState, subscriberState, subscription string
	isRecent                                      bool
	// stored has the cells of the query's storedFields.
	stored db.Row
}

func text(value *string) string {
	if value == nil {
		return ""
	}
	return *value
}

func (f fate) compare(other fate) int {
	return cmp.Or(cmp.Compare(f.at, other.at), cmp.Compare(f.message, other.message), cmp.Compare(text(f.subscriber), text(other.subscriber)),
		cmp.Compare(text(f.publisher), text(other.publisher)), cmp.Compare(text(f.topic), text(other.topic)))
}

// vote is a row's say in whether the rows of a pair or a message are wanted, which they are if the greatest is 1. One row
// that passes is enough, but none may match a negated condition: a delivery has no reason, and would outvote its drop.
func vote(reader mapper.Reader, passes sqlgen.Expr, conditions []filter.Condition) sqlgen.Expr {
	var vetoes []sqlgen.Expr
	for _, condition := range conditions {
		if condition.Negated {
			condition.Negated = false
			vetoes = append(vetoes, reader.Where(condition))
		}
	}
	if vetoes == nil {
		return sqlgen.OneIf(passes)
	}
	return sqlgen.Case(sqlgen.When{If: sqlgen.Or(vetoes...), Then: "2"}, sqlgen.When{If: sqlgen.True, Then: sqlgen.OneIf(passes)})
}

// fates is a source with a row for each message and subscriber among the rows of a window that pass where, and one more for
// each replay. A pair is listed if its rows are wanted. more are further aggregates.
func (r tracer) fates(window mapper.Window, where, wanted sqlgen.Expr, replayed *replayed, more ...sqlgen.Expr) sqlgen.Expr {
	reader := r.Reader.Of(event.Messages)
	message, at := reader.Value(event.MessageID), reader.Millis()
	timeOf := func(kinds event.Kinds) sqlgen.Expr { return sqlgen.ValueIf(reader.Is(kinds), at) }
	isLoss := sqlgen.And(reader.Is(event.Drops), reader.Of(event.Drops).Where(filter.Is(event.Class, event.Loss)))
	items := sqlgen.Format(`%s AS message, %s AS subscriber, %s AS at_ms, %s AS wanted, %s AS topic_text, %s AS sender, %s AS qos_level, %s AS received_at,
%s AS published_at, %s AS sent_at, %s AS acked_at, %s AS dropped_at, %s AS lost_at, %s AS why, %s AS will`,
		message, reader.Value(event.Subscriber), at, vote(reader, wanted, r.Conditions), reader.Value(event.Topic), reader.Value(event.Publisher), reader.Value(event.QoS), reader.Value(event.ReceivedAt),
		timeOf(event.AboutPublisher), timeOf(event.Delivered), timeOf(event.Acked), timeOf(event.Drops), sqlgen.ValueIf(isLoss, at),
		sqlgen.ValueIf(reader.Is(event.Drops), reader.Of(event.Drops).Value(event.Reason)), sqlgen.OneIf(reader.IsWill()))
	items = sqlgen.List(append([]sqlgen.Expr{items}, sqlgen.Named(r.storedValues(reader), "stored")...)...)
	rows := replayed.mark(reader, window, sqlgen.And(where, message+" IS NOT NULL"), items)
	pairs := sqlgen.Format(`SELECT message, subscriber, replay, min(at_ms) AS first_ms, max(wanted) AS is_wanted,
max(topic_text) AS topic_name, max(sender) AS publisher, max(qos_level) AS level, min(COALESCE(received_at, published_at)) AS origin_ms,
%s AS sends, min(sent_at) AS first_send_ms, max(sent_at) AS last_send_ms, min(acked_at) AS ack_ms,
max(dropped_at) AS drop_ms, max(lost_at) AS loss_ms, COALESCE(max(CASE WHEN lost_at IS NOT NULL THEN why END), max(why)) AS drop_reason,
max(CASE WHEN published_at IS NOT NULL THEN will END) AS published%s
FROM %s
GROUP BY 1, 2, 3`, sqlgen.AsInteger("count(sent_at)"), sqlgen.List(append([]sqlgen.Expr{""}, more...)...), sqlgen.Subquery(rows, "message_rows"))

	outcome := func(condition sqlgen.Expr, name string) sqlgen.When {
		return sqlgen.When{If: condition, Then: sqlgen.Literal(name)}
	}
	judged := sqlgen.Format("SELECT pairs.*, %s AS outcome,\ncount(subscriber) OVER (PARTITION BY message) AS subscribers, min(origin_ms) OVER (PARTITION BY message) AS received_ms,\n"+
		"max(published) OVER (PARTITION BY message) AS published_as\nFROM %s",
		sqlgen.Case(
			outcome("ack_ms IS NOT NULL", event.OutcomeAcked),
			outcome("sends = 0 AND drop_ms IS NOT NULL", event.OutcomeDropped),
			outcome("sends = 0 OR level IS NULL", event.NotKnown),
			outcome("level = 0", event.OutcomeSent),
			outcome("loss_ms >= last_send_ms", event.OutcomeDropped),
			outcome("first_send_ms >= "+sqlgen.Int(delivery.FirstPending(r.Run)), event.OutcomePending),
			outcome(sqlgen.True, event.OutcomeUnacked),
		), sqlgen.Subquery(pairs, "pairs"))
	// A publish row has a line of its own only if nothing else tells of the message.
	return sqlgen.Subquery(judged, "fates") + "\nWHERE is_wanted = 1 AND (subscriber IS NOT NULL OR drop_ms IS NOT NULL OR subscribers = 0)"
}

// fatesOf gives at least the newest limit+1 fates of the messages that the filters keep.
func (r tracer) fatesOf(ctx context.Context, ids []string, spans []timegrid.Span) (found []fate, err error) {
	err = r.readWhole(ctx, ids, spans, func(spans []timegrid.Span) (err error) {
		found, err = r.readFates(ctx, ids, spans)
		return err
	})
	return found, err
}

// readWhole is for a read that needs all of some messages' rows at once. If the database has too little memory for that,
// it reads only the seconds that hold them, which can be found in halves.
func (r tracer) readWhole(ctx context.Context, ids []string, spans []timegrid.Span, read func([]timegrid.Span) error) error {
	if err := read(spans); !fetch.IsOutOfMemory(err) {
		return err
	}
	reader := r.Reader.Of(event.Messages)
	var seconds []timegrid.Span
	for _, whole := range spans {
		err := fetch.InHalves(ctx, r.Session.SendWhole, whole, func(span timegrid.Span) sqlgen.Expr {
			rows := reader.Select(mapper.Fixed(span), reader.Where(filter.Is(event.MessageID, ids...)), sqlgen.As(reader.Millis(), "at_ms"))
			return "SELECT DISTINCT at_ms / 1000 * 1000 AS second_ms\nFROM " + sqlgen.Subquery(rows, "traced")
		}, func(row db.Row) {
			seconds = append(seconds, timegrid.Span{From: row.Int(0), To: row.Int(0) + timegrid.Second}.Within(whole))
		}, nil)
		if err != nil {
			return err
		}
	}
	return read(timegrid.Few(seconds))
}

func (r tracer) readFates(ctx context.Context, ids []string, spans []timegrid.Span) (found []fate, err error) {
	reader, window := r.Reader.Of(event.Messages), mapper.Among(spans)
	sieve, joined, err := r.sieveOf(ctx, window.Span)
	if err != nil {
		return nil, err
	}
	replays, err := r.findReplays(ctx, ids, window)
	if err != nil {
		return nil, err
	}
	var out db.Output
	instants, replay, isWill := out.Add("instants"), out.Add("replay"), out.Add("published_as")
	message, outcome, reason, topic := out.Add("message"), out.Add("outcome"), out.Add("drop_reason"), out.Add("topic_name")
	publisher, subscriber, qos, sends := out.Add("publisher"), out.Add("subscriber"), out.Add("level"), out.Add("sends")
	at, received, firstSend, lastSend := out.Add("first_ms"), out.Add("received_ms"), out.Add("first_send_ms"), out.Add("last_send_ms")
	acked, dropped := out.Add("ack_ms"), out.Add("drop_ms")
	var names []sqlgen.Expr
	for i := range r.storedFields() {
		names = append(names, "stored"+sqlgen.Int(i+1))
	}
	stored, more := out.AddAll(names...), []sqlgen.Expr{sqlgen.As(sqlgen.AsInteger("count(DISTINCT sent_at)"), "instants")}
	more = append(more, sqlgen.Named(ofFirstRow("at_ms", names), "stored")...)
	out.AddAll(sqlgen.Named(joined, "joined")...)
	statement := sqlgen.Format("SELECT %s\nFROM %s AND %s\nORDER BY first_ms DESC, %s DESC, %s DESC NULLS LAST", out.List(),
		r.fates(window, reader.Where(filter.Is(event.MessageID, ids...)), reader.Where(r.Conditions...), replays, more...),
		sqlgen.And(isOutcome(r.keepsOutcome), sieve.MayPass(joined)),
		sqlgen.Bytewise("message"), sqlgen.Bytewise("subscriber"))
	err = sieve.First(r.Session, func() int { return r.Limit + 1 })(ctx, statement, func(row db.Row) {
		one := fate{
			message: string(row[message]), outcome: string(row[outcome]), topic: row.Text(topic), publisher: row.Text(publisher), subscriber: row.Text(subscriber),
			qos: answer.CellOf(event.QoS, row, qos), sends: row.Int(sends), at: row.Int(at), received: row.Int(received),
			firstSend: row.Int(firstSend), lastSend: row.Int(lastSend), acked: row.Int(acked), dropped: row.Int(dropped),
			instants: row.Int(instants), hasPublish: row[isWill] != nil && reader.TellsAddresses(), stored: stored.Of(row).Clone(),
		}
		if row[replay] != nil {
			one.origin = event.Replay
		} else if row.Int(isWill) == 1 {
			one.origin = event.Will
		}
		if one.outcome == event.OutcomeDropped {
			one.reason = string(row[reason])
		}
		found = append(found, one)
	})
	return found, err
}

// isDeniedPublish holds for the authorization checks that refused a publish which the filters keep.
func (r tracer) isDeniedPublish() sqlgen.Expr {
	reader, conditions := r.Reader.Of(event.Authorized), counting.Publishes.StandIn.Aliases.Apply(r.Conditions)
	return sqlgen.And(reader.Where(filter.Is(event.Action, event.Publish), filter.Is(event.Result, event.Deny)), reader.Where(conditions...))
}

// deniedPublishes gives the newest publishes that the access rules refused. They never became messages.
func (r tracer) deniedPublishes(ctx context.Context) (found []fate, err error) {
	reader, where := r.Reader.Of(event.Authorized), r.isDeniedPublish()
	if !reader.Holds().Has(event.Authorized) || reader.AvailableOn(event.Result)&reader.AvailableOn(event.Action) == 0 {
		r.Notify(answer.Warn(answer.PartlyRecorded, "Denied publishes are left out: %s", coverage.MissingEvents(reader.Table, event.Authorized)))
		return nil, nil
	}
	if where == sqlgen.False || !r.keepsOutcome(event.OutcomeDenied) {
		return nil, nil
	}
	join := r.Join()
	join.Conditions = counting.Publishes.StandIn.Aliases.Apply(join.Conditions)
	sieve, err := join.Sieve(ctx, event.Authorized, r.Span)
	if err != nil {
		return nil, err
	}
	var out db.Output
	var joined []sqlgen.Expr
	at, client, topic := out.As(reader.Millis(), "at_ms"), out.As(reader.Value(event.ClientID), "client"), out.As(reader.Value(event.Topic), "topic_name")
	stored := out.AddAll(sqlgen.Named(r.storedValues(reader), "stored")...)
	if sieve.IsOn() {
		joined = sieve.ExactColumns(reader)
		out.AddAll(sqlgen.Named(joined, "joined")...)
	}
	err = fetch.InHalves(ctx, sieve.First(r.Session, func() int { return r.Limit + 1 - len(found) }), r.Span, func(span timegrid.Span) sqlgen.Expr {
		rows := reader.Select(mapper.Fixed(span), sqlgen.And(where, sieve.MayPass(joined)), out.List())
		return sqlgen.Format("SELECT * FROM %s\nORDER BY at_ms DESC, %s DESC, %s DESC", sqlgen.Subquery(rows, "denied"), sqlgen.Bytewise("client"), sqlgen.Bytewise("topic_name"))
	}, func(row db.Row) {
		found = append(found, fate{outcome: event.OutcomeDenied, at: row.Int(at), publisher: row.Text(client), topic: row.Text(topic), stored: stored.Of(row).Clone()})
	}, func() bool { return len(found) > r.Limit })
	return found, err
}

// addDisconnects gives each unacked delivery the subscriber's first disconnect after its last send.
func (r tracer) addDisconnects(ctx context.Context, found []fate, spans []timegrid.Span) error {
	waiting := map[string][]*fate{}
	var subscribers []string
	after := timegrid.Span{From: r.Session.Now}
	for i := range found {
		if one := &found[i]; one.outcome == event.OutcomeUnacked && one.subscriber != nil {
			if waiting[*one.subscriber] == nil {
				subscribers = append(subscribers, *one.subscriber)
			}
			waiting[*one.subscriber] = append(waiting[*one.subscriber], one)
			after = timegrid.Span{From: min(after.From, one.lastSend), To: spans[len(spans)-1].To}
		}
	}
	reader := r.Reader.Of(event.Disconnected)
	if subscribers == nil || !reader.Holds().Has(event.Disconnected) {
		return nil
	}
	var out db.Output
	time, client, why := out.As(reader.Millis(), "at_ms"), out.As(reader.Value(event.ClientID), "client"), out.As(reader.Value(event.Reason), "why")
	take := func(row db.Row) {
		at, reason := row.Int(time), string(row[why])
		for _, one := range waiting[string(row[client])] {
			if at >= one.lastSend && (one.disconnected == 0 || cmp.Or(cmp.Compare(at, one.disconnected), cmp.Compare(reason, one.reason)) < 0) {
				one.disconnected, one.reason = at, reason
			}
		}
	}
	return fetch.InHalves(ctx, r.Session.SendWhole, after, func(span timegrid.Span) sqlgen.Expr {
		return reader.Select(mapper.Fixed(span), reader.Where(filter.Is(event.ClientID, subscribers...)), out.List())
	}, take, nil)
}
