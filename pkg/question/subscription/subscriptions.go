package subscription

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

var (
	countMeasure = rollup.Measure{Name: "count", Title: "Subscriptions", Meaning: "The subscriptions held at the end of the time range."}
	endedMeasure = rollup.Measure{Name: "ended", Title: "Ended", Meaning: "The subscriptions that ended in the time range."}
	// sessionTerms say whether a subscription outlives a connection.
	sessionTerms = []event.Field{event.CleanStart, event.ExpiryInterval}
)

// Subscriptions lists and counts subscriptions.
var Subscriptions = &query.Question{
	Name: "subscriptions", Title: "Subscriptions", Events: event.Subscribed,
	Meaning: "Who was subscribed to what, from when, and what ended it. A subscription outlives its connection for as long as its session does.",
	Offer: query.Offer{
		Views:    []answer.View{answer.Rows, answer.Totals},
		Measures: []rollup.Measure{countMeasure, endedMeasure},
		Options:  []query.Option{query.Limit, query.Order, query.Lookback},
	},
	Vocabulary: query.Vocabulary{
		Own:        []event.Field{event.Time, event.End, event.Topic, event.ShareGroup, event.EndedBy},
		Filterable: isOfSubscribe,
		Groupable: func(field event.Field) bool {
			return field == event.ShareGroup || field == event.EndedBy || isOfSubscribe(field)
		},
		Aliases: query.Aliases{event.Client: event.ClientID, event.User: event.Username},
	},
	Requirements: query.Requirements{
		Needs:             []event.Field{event.ClientID, event.Topic},
		Joins:             Events &^ event.Subscribed,
		Prefers:           sessionTerms,
		Lacks:             lacksSessionTerms,
		CountsUnconnected: true,
	},
	Method: query.Method{Answer: func(ctx context.Context, r *query.Run) error { return run{r}.answer(ctx) }},
}

func isOfSubscribe(field event.Field) bool {
	return field.Common() && field.Definition().On.Has(event.Subscribed) && field != event.Event && field != event.SeverityField
}

// lacksSessionTerms refuses a number that would leave out every client that has ever disconnected.
func lacksSessionTerms(_ context.Context, r *query.Run, _ event.Kinds) (string, error) {
	for _, field := range sessionTerms {
		if r.View.Aggregates() && r.Reader.Of(event.Connected).Lacks(field) != 0 {
			return coverage.MissingField(r.Reader.Table, field, event.Connected) + " Until then, the rows view lists what is known.", nil
		}
	}
	return "", nil
}

type run struct{ *query.Run }

func (r run) answer(ctx context.Context) error {
	read := r.list
	if r.View == answer.Totals {
		read = r.count
	}
	onClient, _ := r.ConditionsOn(event.ClientID)
	h := r.history(onClient)
	err := read(ctx, h)
	if fetch.IsOutOfMemory(err) && len(onClient) > 0 {
		// The state needs all of a client's rows at once. Finding the times that hold them can be done in halves.
		if h, err = h.whenActive(ctx, r.Session); err == nil {
			err = read(ctx, h)
		}
	}
	if err == nil {
		err = coverage.CheckConnects(ctx, r.Run, "subscribes", event.Subscribed, sqlgen.And(h.clients, h.topics), h.span)
	}
	return err
}

var isOfFilter = event.OneOf(event.Topic, event.TopicLevel, event.ShareGroup)

// ofFilter reads one of the fields that follow from a stored filter.
func (r run) ofFilter(field event.Field, stored sqlgen.Expr) sqlgen.Expr {
	if field == event.ShareGroup {
		return groupOf(stored)
	}
	return r.Reader.OfTopic(field, filterOf(stored))
}

// keepsFilter applies a condition to the filter less its share prefix. A value that has such a prefix finds it too.
func (r run) keepsFilter(condition filter.Condition) sqlgen.Expr {
	stored := r.Reader.Of(event.Subscriptions).Value(event.Topic)
	bare := r.Reader.Keeps(condition, r.ofFilter(condition.Field, stored))
	switch {
	case condition.Field != event.Topic || !slices.ContainsFunc(condition.Typed, filter.IsShared):
		return bare
	case condition.Negated:
		return sqlgen.And(bare, r.Reader.Keeps(condition, stored))
	}
	return sqlgen.Or(bare, r.Reader.Keeps(condition, stored))
}

// history reads what the filters on clients and on subscriptions' filters leave.
func (r run) history(onClient []filter.Condition) history {
	onFilter, _ := filter.Split(slices.Concat(r.Conditions, r.OnResult), isOfFilter)
	h := history{
		reader: r.Reader, span: r.Span.Widened(r.Lookback, 0), now: r.Session.Now,
		clients: r.Reader.Where(onClient...), topics: sqlgen.And(sqlgen.Each(onFilter, r.keepsFilter)...),
	}
	// To leave some clients out is to ask about the fleet.
	if slices.ContainsFunc(onClient, func(c filter.Condition) bool { return !c.Negated }) {
		h.span.From = timegrid.AllTime.From
	} else {
		r.Notify(answer.Inform(answer.Lookback, "A subscription made more than %s before the time range is not seen. %s", answer.InWords(r.Lookback), answer.LookFurther))
	}
	return h
}

// narrowed leaves out the clients that have no subscribe which the filters keep, where that is worth a scan.
func (r run) narrowed(h history) history {
	if _, onSubscribe := r.onColumns(); h.clients == sqlgen.True && (h.topics != sqlgen.True || len(onSubscribe) > 0) {
		return h.amongSubscribers(r.Reader.Where(onSubscribe...))
	}
	return h
}

// onColumns gives the conditions that history leaves: those on a subscription's start and end, and on its newest subscribe.
func (r run) onColumns() (onResult, onSubscribe []filter.Condition) {
	_, others := filter.Split(slices.Concat(r.Conditions, r.OnResult), func(field event.Field) bool { return field == event.ClientID || isOfFilter(field) })
	return filter.Split(others, r.Question.Owns)
}

// selection is a source of the subscriptions that the filters keep and that may have been held in the range. It has the
// columns of history.subscriptions, and gives the SQL for each of the fields.
func (r run) selection(h history, fields []event.Field) (source sqlgen.Expr, values []sqlgen.Expr) {
	onResult, onSubscribe := r.onColumns()
	var columns []sqlgen.Expr
	carried := func(value sqlgen.Expr) sqlgen.Expr {
		columns = append(columns, value)
		return "c" + sqlgen.Int(len(columns))
	}
	own := map[event.Field]sqlgen.Expr{event.ClientID: "client", event.Time: millisOf("began"), event.End: endMillis, event.EndedBy: endedBy}
	for _, field := range fields {
		switch {
		case isOfFilter(field):
			values = append(values, r.ofFilter(field, "stored"))
		case own[field] != "":
			values = append(values, own[field])
		default:
			values = append(values, carried(r.Reader.Value(field)))
		}
	}
	kept := []sqlgen.Expr{"gone_by >= " + momentOf(r.Span.From, expiryStep)}
	for _, condition := range onResult {
		kept = append(kept, r.Reader.Keeps(condition, own[condition.Field]))
	}
	if len(onSubscribe) > 0 {
		kept = append(kept, carried(sqlgen.OneIf(r.Reader.Where(onSubscribe...)))+" = 1")
	}
	return sqlgen.Subquery(h.subscriptions(columns...), "subscriptions") + "\nWHERE " + sqlgen.And(kept...), values
}

var listed = []event.Field{event.Time, event.End, event.ClientID, event.Topic, event.ShareGroup, event.QoS, event.EndedBy}

const openEnd = "The client has disconnected or connected again, and the table does not show whether its session lived on."

var endMeanings = map[string]string{
	"":                  "Still held at the end of the time range.",
	event.ByUnsubscribe: "The client unsubscribed.",
	event.ByDisconnect:  "Its session ended with its connection: the expiry interval was 0, or an operator removed the client.",
	event.ByExpiry:      "The client stayed away for its session's expiry interval. Messages that were queued for it are lost, and leave no row.",
	event.ByCleanStart:  "The client connected again with a clean start. Messages that were queued for it are lost, and leave no row.",
	event.NotKnown:      openEnd,
}

// named selects the values as v1, v2 and so on.
func named(values []sqlgen.Expr) (items, names []sqlgen.Expr) {
	for i, value := range values {
		names = append(names, "v"+sqlgen.Int(i+1))
		items = append(items, sqlgen.As(value, names[i]))
	}
	return items, names
}

func (r run) list(ctx context.Context, h history) error {
	rows, err := r.newest(ctx, h)
	table := &answer.Table{Columns: append(slices.Clone(listed), event.Meaning), Rows: rows}
	table.Rows = answer.KeepNewest(r.Result, table.Rows, r.Limit)
	r.Notify(answer.Warn(answer.PartlyRecorded, "Where Ended by is unknown, the subscription may have ended before the time range, or may still be held. %s", openEnd).
		If(slices.ContainsFunc(table.Rows, func(row []any) bool { return table.Cell(row, event.EndedBy) == event.NotKnown })))
	r.Result.SetTable(table, r.Ascending)
	return err
}

// subscribesPerRow is how many of the newest subscribes are likely to hold the start of one listed subscription.
const subscribesPerRow = 10

// newest gives the newest limit+1 rows. It tries the clients that subscribed last before it follows a whole fleet.
func (r run) newest(ctx context.Context, h history) ([][]any, error) {
	if h.clients != sqlgen.True {
		return r.readRows(ctx, h, sqlgen.True)
	}
	since, err := h.timeOfSubscribe(ctx, r.Session, subscribesPerRow*(r.Limit+1))
	if err != nil {
		return nil, err
	}
	recent := h.amongSubscribers(r.Reader.During(timegrid.Span{From: since, To: h.span.To}))
	rows, err := r.readRows(ctx, recent, "began >= "+momentOf(since, subscribeStep))
	if err != nil || len(rows) > r.Limit || since == h.span.From {
		return rows, err
	}
	return r.readRows(ctx, r.narrowed(h), sqlgen.True)
}

func (r run) readRows(ctx context.Context, h history, where sqlgen.Expr) (rows [][]any, err error) {
	source, values := r.selection(h, listed)
	items, _ := named(values)
	statement := sqlgen.Format("SELECT %s\nFROM %s AND %s\nORDER BY began DESC, %s DESC, %s DESC\nLIMIT %s",
		sqlgen.List(items...), source, where, sqlgen.Bytewise("client"), sqlgen.Bytewise("stored"), sqlgen.Int(r.Limit+1))
	err = r.Session.Send(ctx, statement, func(row db.Row) {
		cells := make([]any, 0, len(listed)+1)
		for i, field := range listed {
			cells = append(cells, answer.CellOf(field, row, i))
		}
		rows = append(rows, append(cells, endMeanings[string(row[len(listed)-1])]))
	})
	return rows, err
}

func (r run) count(ctx context.Context, h history) error {
	source, values := r.selection(r.narrowed(h), r.GroupBy)
	counted, open := isHeld, sqlgen.And(endIsOpen, "gone_by = "+sqlgen.Int(never))
	if r.Measure.Name == endedMeasure.Name {
		counted, open = endMillis+" IS NOT NULL", endIsOpen
	}
	items := sqlgen.Columns(len(values))
	for i, value := range values {
		items[i] = sqlgen.As(value, items[i])
	}
	groups, _, err := r.Worst(ctx, sqlgen.Format("SELECT %s\nFROM %s",
		sqlgen.List(append(items, sqlgen.As(sqlgen.OneIf(counted), "counted"), "0 AS others", sqlgen.As(sqlgen.OneIf(open), "flagged"))...), source))
	if err != nil {
		return err
	}
	unsure := groups.All().NoticeCount
	r.Notify(answer.Warn(answer.PartlyRecorded, "Subscriptions whose end is unknown (%d) are not counted. %s %s", unsure, openEnd, answer.LookFurther).If(unsure > 0))
	return r.Present(groups)
}
