package subscription

import (
	"context"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Message is one that the broker routed.
type Message struct {
	ID, Topic string
	// It was published from Earliest to Latest, which are the same where the table has that time.
	Earliest, Latest int64
	// Passes says, for each of a search's Tests, whether the message passes whoever its subscriber is.
	Passes []bool
}

// Search is for the clients that were subscribed to some messages, and have neither a delivery nor a drop.
type Search struct {
	// Messages are in the order in which their misses are wanted. Spans hold their deliveries and drops.
	Messages []Message
	Spans    []timegrid.Span
	// Tests are on the fields of a subscribe row. A miss is kept if, for each, its message or its subscriber passes; or, for a
	// negated one, neither does.
	Tests []filter.Condition
}

// Miss is a subscriber that was not sent a message, which is given by its place in the search.
type Miss struct {
	Message int
	Client  string
	// Filter is a subscription of the client's that covered the message, with any share prefix.
	Filter string
}

// Misses gives the first limit+1, and notices of what the table leaves open.
func (s Search) Misses(ctx context.Context, r *query.Run) (misses []Miss, err error) {
	if recorded, err := recordsSubscriptions(ctx, r); !recorded || err != nil || len(s.Messages) == 0 {
		return nil, err
	}
	r.Notify(answer.Inform(answer.Lookback, "A subscription made more than %s before the oldest message is not seen. To see older ones, raise Look back in the query.", answer.InWords(r.Lookback)))
	span := timegrid.Span{From: s.Messages[0].Earliest}
	for _, message := range s.Messages {
		span = timegrid.Span{From: min(span.From, message.Earliest), To: max(span.To, message.Latest+1)}
	}
	h := history{reader: r.Reader, span: span.Widened(r.Lookback, 0), now: r.Session.Now, clients: sqlgen.True}
	candidates, err := s.filtersInUse(ctx, r, h.span)
	filters, pairs := s.pair(candidates)
	if err != nil || len(pairs) == 0 {
		return nil, err
	}
	h.topics = r.Reader.Of(event.Subscriptions).Where(filter.Is(event.Topic, filters...))
	if slices.ContainsFunc(filter.FieldsOf(s.Tests), event.Field.IsProperty) {
		if err := coverage.CheckConnects(ctx, r, "subscribes", event.Subscribed, h.topics, h.span); err != nil {
			return nil, err
		}
	}
	var unsure int64
	err = r.Session.Send(ctx, s.statement(h.amongSubscribers(sqlgen.True), filters, pairs)+"\nLIMIT "+sqlgen.Int(r.Limit+1), func(row db.Row) {
		if unsure = row.Int(3); row[2] != nil {
			misses = append(misses, Miss{int(row.Int(0)), string(row[1]), filters[row.Int(2)]})
		}
	})
	r.Notify(answer.Warn(answer.PartlyRecorded, "Subscribers that got nothing but may no longer have been subscribed (%d, counted for each message) are not listed. %s", unsure, openEnd).If(unsure > 0))
	return misses, err
}

func recordsSubscriptions(ctx context.Context, r *query.Run) (recorded bool, err error) {
	missing := Events &^ r.Reader.Holds()
	for kind := range (Events & r.Reader.Holds() & r.Reader.Optional()).Each() {
		if recorded, err = coverage.ProbeOf(r).HasRow(ctx, r.Reader.Is(kind)); err != nil {
			return false, err
		} else if !recorded {
			missing |= kind
		}
	}
	r.Notify(answer.Warn(answer.PartlyRecorded, "Subscribers that were sent nothing are left out: %s", coverage.MissingEvents(r.Reader.Table, missing)).If(missing != 0))
	for _, field := range sessionTerms {
		r.Notify(answer.Warn(answer.PartlyRecorded, "Subscribers that have disconnected since they subscribed are left out: %s", coverage.MissingField(r.Reader.Table, field, event.Connected)).
			If(missing == 0 && r.Reader.Of(event.Connected).Lacks(field) != 0))
	}
	return missing == 0, nil
}

// testedLevels is how many of a filter's levels the database compares. That leaves few filters for the exact test.
const testedLevels = 8

// filtersInUse lists the stored filters each of whose levels is a wildcard or that of some message. One regex for a
// thousand topics would be too large for either engine.
func (s Search) filtersInUse(ctx context.Context, r *query.Run, span timegrid.Span) (filters []string, err error) {
	var tests []sqlgen.Expr
	for i := range testedLevels {
		levels := []string{"", "+", "#"}
		for _, message := range s.Messages {
			if own := strings.Split(message.Topic, "/"); i < len(own) {
				levels = append(levels, own[i])
			}
		}
		tests = append(tests, sqlgen.In(sqlgen.Format("split_part(bare, '/', %s)", sqlgen.Int(i+1)), sqlgen.Each(distinct(levels), sqlgen.Bind)))
	}
	reader := r.Reader.Of(event.Subscribed)
	stored := reader.Value(event.Topic)
	err = fetch.InHalves(ctx, r.Session.SendWhole, span, func(span timegrid.Span) sqlgen.Expr {
		rows := reader.Select(mapper.Fixed(span), sqlgen.True, sqlgen.As(stored, "stored"), sqlgen.As(filterOf(stored), "bare"))
		return selectFrom(rows, "subscribes", "DISTINCT stored") + "\nWHERE " + sqlgen.And(tests...)
	}, func(row db.Row) { filters = append(filters, string(row[0])) }, nil)
	return distinct(filters), err
}

// pair gives the filters that cover some message, and a row of numbers for each such filter and message.
func (s Search) pair(candidates []string) (filters []string, pairs []sqlgen.Expr) {
	flag := func(set bool) sqlgen.Expr { return map[bool]sqlgen.Expr{true: "1", false: "0"}[set] }
	for _, stored := range candidates {
		covering, before := filter.Covering(stored), len(pairs)
		for i, message := range s.Messages {
			if covering.MatchString(message.Topic) {
				cells := []sqlgen.Expr{
					sqlgen.Int(len(filters)), sqlgen.Int(i), flag(filter.IsShared(stored)), momentOf(message.Earliest, publishStep), momentOf(message.Latest, publishStep),
				}
				pairs = append(pairs, "("+sqlgen.List(append(cells, sqlgen.Each(message.Passes, flag)...)...)+")")
			}
		}
		if len(pairs) > before {
			filters = append(filters, stored)
		}
	}
	return filters, pairs
}

// placeAmong numbers a value by its place in a list. It keeps text out of VALUES, where a parameter has no type.
func placeAmong(value sqlgen.Expr, texts []string) sqlgen.Expr {
	branches := make([]sqlgen.When, len(texts))
	for i, text := range texts {
		branches[i] = when(value+" = "+sqlgen.Bind(text), sqlgen.Int(i))
	}
	return sqlgen.AsInteger(sqlgen.Case(branches...))
}

// statement selects a message's place, a client, the place of its filter, and how many are unsure. Those come last, with no filter.
func (s Search) statement(h history, filters []string, pairs []sqlgen.Expr) sqlgen.Expr {
	names, wanted := []sqlgen.Expr{"filter_no", "message_no", "is_shared", "earliest", "latest"}, []sqlgen.Expr{}
	var columns []sqlgen.Expr
	for i, test := range s.Tests {
		passes := sqlgen.Format("c%s + p%s > 0", sqlgen.Int(i+1), sqlgen.Int(i+1))
		if test.Negated {
			test.Negated, passes = false, sqlgen.Unless(passes)
		}
		names, wanted = append(names, "p"+sqlgen.Int(i+1)), append(wanted, passes)
		columns = append(columns, sqlgen.OneIf(h.reader.Of(event.Subscribed).Where(test)))
	}
	numbered := selectFrom(h.subscriptions(columns...), "subscriptions", "subscriptions.*", sqlgen.As(placeAmong("stored", filters), "own_filter"))
	expected := sqlgen.Format(`SELECT %s AS message_no, client, %s AS filter_no, %s AS is_shared, %s AS is_sure, %s AS is_wanted, 0 AS is_reached
FROM %s JOIN (VALUES %s) AS pairs (%s) ON own_filter = filter_no
WHERE began < latest AND gone_by > earliest`,
		sqlgen.AsInteger("message_no"), sqlgen.AsInteger("filter_no"), sqlgen.OneIf("is_shared = 1"), sqlgen.OneIf("began < earliest AND held_until > latest"), sqlgen.OneIf(sqlgen.And(wanted...)),
		sqlgen.Subquery(numbered, "numbered"), sqlgen.List(pairs...), sqlgen.List(names...))

	ids := make([]string, len(s.Messages))
	for i, message := range s.Messages {
		ids[i] = message.ID
	}
	reader := h.reader.Of(event.AboutSubscriber)
	reached := reader.Select(mapper.Among(s.Spans), reader.Where(filter.Is(event.MessageID, ids...)),
		sqlgen.As(placeAmong(reader.Value(event.MessageID), ids), "message_no"), sqlgen.As(reader.Value(event.Subscriber), "client"),
		sqlgen.As(sqlgen.AsInteger("NULL"), "filter_no"), "0 AS is_shared", "0 AS is_sure", "0 AS is_wanted", "1 AS is_reached")

	rows := selectFrom(expected+"\nUNION ALL\n"+reached, "both_sides", "both_sides.*",
		"max(is_reached) OVER (PARTITION BY message_no, client) AS got", "min(is_reached) OVER (PARTITION BY message_no, client) AS is_stranger")
	// One member serves a group. A client that got the message with no subscription in sight may be that member.
	rows = selectFrom(rows, "clients", "clients.*",
		"max(got) OVER (PARTITION BY message_no, filter_no) AS group_got", "max(is_stranger) OVER (PARTITION BY message_no) AS stranger_got")
	rows = selectFrom(rows, "served", "message_no", "client", "min(CASE WHEN is_sure = 1 THEN filter_no END) AS sure_filter") +
		"\nWHERE is_wanted = 1 AND got = 0 AND (is_shared = 0 OR group_got + stranger_got = 0)\nGROUP BY message_no, client"
	return selectFrom(rows, "misses", "message_no", "client", "sure_filter", sqlgen.As(sqlgen.AsInteger("sum("+sqlgen.OneIf("sure_filter IS NULL")+") OVER ()"), "unsure")) +
		"\nORDER BY sure_filter IS NULL, message_no, " + sqlgen.Bytewise("client") + " DESC"
}
