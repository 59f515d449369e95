package trace

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/delivery"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// firstSearch is the newest part of the range, which on a busy broker already holds more messages than are shown.
const firstSearch = 2 * timegrid.Minute

// narrows reports whether a condition may narrow the scan. An outcome needs all of a pair's rows, so the condition must
// read the same on each. And a negated one that hid a subscriber would make the publish look undelivered.
func (r tracer) narrows(c filter.Condition) bool {
	return !c.Negated && (len(r.OnResult) == 0 || c.ReadsOnly(event.OneOf(event.MessageID, event.Publisher, event.Subscriber, event.Client, event.User)))
}

// search finds the messages with a fate that the filters may keep.
type search struct {
	tracer
	sieve  state.Sieve
	joined []sqlgen.Expr
}

// searchIn is for fates whose first rows lie in a span.
func (r tracer) searchIn(ctx context.Context, span timegrid.Span) (search, error) {
	sieve, joined, err := r.sieveOf(ctx, span)
	return search{r, sieve, joined}, err
}

// statement gives, newest first, those whose fate has a row in a span. It reads the rows of a window that pass where.
func (s search) statement(span timegrid.Span, window mapper.Window, where sqlgen.Expr) sqlgen.Expr {
	reader := s.Reader.Of(event.Messages)
	onPair := slices.DeleteFunc(slices.Clone(s.Conditions), func(c filter.Condition) bool { return !s.narrows(c) })
	onRow := slices.DeleteFunc(slices.Clone(s.Conditions), s.narrows)
	// What is still open here may turn out otherwise once the message is followed.
	mayBeKept := isOutcome(func(outcome string) bool {
		open := outcome == event.OutcomeUnacked || outcome == event.OutcomePending || outcome == event.NotKnown
		return s.keepsOutcome(outcome) || open && (s.keepsOutcome(event.OutcomeAcked) || s.keepsOutcome(event.OutcomeDropped))
	})
	var out db.Output
	out.Add("message")
	grouping, order := sqlgen.Expr("\nGROUP BY message"), "newest_ms DESC, "+sqlgen.Bytewise("message")+" DESC"
	if s.sieve.IsOn() { // A message then has a row for each of its fates.
		out.As("first_ms", "newest_ms")
		out.AddAll(sqlgen.Named(s.joined, "joined")...)
		grouping, order = "", order+", "+sqlgen.Bytewise("subscriber")+" DESC NULLS LAST"
	} else {
		out.As("max(first_ms)", "newest_ms")
	}
	fates := s.fates(window, sqlgen.And(reader.Where(onPair...), where), sqlgen.And(reader.During(span), reader.Where(onRow...)), nil)
	return sqlgen.Format("SELECT %s\nFROM %s AND %s%s\nORDER BY %s", out.List(), fates, sqlgen.And(mayBeKept, s.sieve.MayPass(s.joined)), grouping, order)
}

// messageList has each id once, in the order in which they were found.
type messageList struct {
	ids  []string
	seen map[string]bool
	rows int
}

// take adds the message in a row's first column.
func (l *messageList) take(row db.Row) {
	if l.rows++; l.seen == nil {
		l.seen = map[string]bool{}
	}
	if id := string(row[0]); !l.seen[id] {
		l.seen[id], l.ids = true, append(l.ids, id)
	}
}

// newestMessages finds the newest messages in the range that the filters may keep, and the span that it took.
func (r tracer) newestMessages(ctx context.Context) (ids []string, searched timegrid.Span, more bool, err error) {
	most := r.Limit
	if r.ExpectSubscribers || r.View != answer.Rows {
		most = min(most, mostMessages) // Their publications, or their evidence, are read with one statement.
	}
	s, err := r.searchIn(ctx, r.Span.Widened(r.AckWindow, r.AckWindow))
	if err != nil {
		return nil, searched, false, err
	}
	send := s.sieve.First(r.Session, func() int { return most + 1 })
	var found messageList
	for length := firstSearch; err == nil && !more && searched != r.Span; length *= 16 {
		searched, found = timegrid.Span{From: r.Past().To - length, To: r.Span.To}.Within(r.Span), messageList{}
		err = fetch.InHalves(ctx, send, searched, func(span timegrid.Span) sqlgen.Expr {
			return s.statement(span, mapper.Fixed(span.Widened(r.AckWindow, r.AckWindow)), sqlgen.True)
		}, found.take, func() bool { return len(found.ids) > most })
		more = len(found.ids) > most || s.sieve.IsOn() && found.rows > most
	}
	if err == nil && !more && s.sieve.IsOn() {
		more, err = r.searchOlderAgain(ctx, &found, most)
	}
	return found.ids[:min(len(found.ids), most)], searched, more || len(found.ids) > most, err
}

// searchOlderAgain judges anew the messages whose first rows may lie before all that a search of the range reads. A fate has
// the properties of its first row.
func (r tracer) searchOlderAgain(ctx context.Context, found *messageList, most int) (more bool, _ error) {
	reader, near := r.Reader.Of(event.Messages), r.Span.Widened(r.AckWindow, r.AckWindow)
	var older, kept messageList
	where := sqlgen.And(reader.Where(r.Conditions...), reader.HasIDFromBefore(near.From+delivery.ClockSkew))
	err := fetch.InHalves(ctx, r.Session.Send, r.Span, func(span timegrid.Span) sqlgen.Expr {
		rows := reader.Select(mapper.Fixed(span), where, sqlgen.As(reader.Value(event.MessageID), "message"))
		return sqlgen.Format("SELECT message\nFROM %s\nGROUP BY message\nORDER BY %s DESC\nLIMIT %s", sqlgen.Subquery(rows, "older"), sqlgen.Bytewise("message"), sqlgen.Int(mostMessages+1))
	}, older.take, func() bool { return len(older.ids) > mostMessages })
	if err != nil || older.ids == nil {
		return false, err
	}
	ids := older.ids[:min(len(older.ids), mostMessages)]
	lives := r.wholeLives(ids, []timegrid.Span{near})
	s, err := r.searchIn(ctx, mapper.Among(lives).Span)
	if err != nil {
		return false, err
	}
	err = r.readWhole(ctx, ids, lives, func(spans []timegrid.Span) error {
		kept = messageList{}
		statement := s.statement(r.Span, mapper.Among(spans), reader.Where(filter.Is(event.MessageID, ids...)))
		return s.sieve.First(r.Session, func() int { return most + 1 })(ctx, statement, kept.take)
	})
	if more = len(older.ids) > mostMessages || kept.rows > most; !more {
		found.ids = slices.DeleteFunc(found.ids, func(id string) bool { return older.seen[id] && !kept.seen[id] })
	}
	found.ids = append(found.ids, slices.DeleteFunc(kept.ids, func(id string) bool { return found.seen[id] })...)
	return more, err
}
