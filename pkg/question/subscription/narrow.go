package subscription

import (
	"context"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// These steps have a history read less. None of them changes an answer.

// mostNamed is the most clients that a statement lists by their ids.
const mostNamed = 1000

// amongSubscribers keeps the clients that have a subscribe row which passes a test. That costs a second scan, and saves
// sorting the connections of a whole fleet.
func (h history) amongSubscribers(test sqlgen.Expr) history {
	reader := h.reader.Of(event.Subscribed)
	client := reader.Value(event.ClientID)
	h.clients = sqlgen.And(h.clients, sqlgen.Format("%s IN (\n%s\n)", client, reader.Select(mapper.Fixed(h.span), sqlgen.And(h.clients, h.topics, test), client)))
	return h
}

// timeOfSubscribe is that of the nth newest subscribe, or the history's start if it has fewer.
func (h history) timeOfSubscribe(ctx context.Context, session *fetch.Session, nth int) (millis int64, err error) {
	reader := h.reader.Of(event.Subscribed)
	newest := reader.Select(mapper.Fixed(h.span), h.topics, reader.Projection()) + "\nORDER BY at_time DESC\nLIMIT " + sqlgen.Int(nth)
	statement := selectFrom(newest, "newest", "min(at_ms) AS oldest_ms", sqlgen.As(sqlgen.AsInteger("count(at_ms)"), "found")) + "\nLIMIT 1"
	millis = h.span.From
	err = session.Send(ctx, statement, func(row db.Row) {
		if row.Int(1) == int64(nth) {
			millis = row.Int(0)
		}
	})
	return millis, err
}

// amongFewSubscribers is amongSubscribers where those are likely to be few. It finds them, and when they were active, by
// counts. Unlike the state, counts are cached, so a refresh reads little.
func (h history) amongFewSubscribers(ctx context.Context, session *fetch.Session) (_ history, found bool, err error) {
	reader := h.reader.Of(event.Subscribed)
	groups, err := rollup.Count(ctx, session, rollup.Spec{
		Population: rollup.Selection(reader, sqlgen.And(h.clients, h.topics), sqlgen.True), GroupBy: []event.Field{event.ClientID},
		Ranking: &rollup.Ranking{Limit: mostNamed + 1},
	}, h.span)
	var clients []string
	for client := range groups.Each() {
		clients = append(clients, answer.Unlabel(client.Labels[0]))
	}
	if err != nil || len(clients) == 0 || len(clients) > mostNamed {
		return h.amongSubscribers(sqlgen.True), len(clients) > 0, err
	}
	h.clients = reader.Where(filter.Is(event.ClientID, distinct(clients)...))
	h, err = h.whenActive(ctx, session)
	return h, true, err
}

// whenActive keeps the times at which the history's clients have rows.
func (h history) whenActive(ctx context.Context, session *fetch.Session) (history, error) {
	reader := h.reader.Of(Events)
	rows := labelled(rollup.Selection(reader, h.clients, sqlgen.True), reader.Millis()+" / "+sqlgen.Int(timegrid.Minute))
	minutes, err := rollup.Count(ctx, session, rollup.Spec{Population: rows, GroupBy: []event.Field{event.Time}}, h.span)
	var spans []timegrid.Span
	for one := range minutes.Each() {
		minute, _ := strconv.ParseInt(one.Labels[0], 10, 64) // The database has divided a whole number.
		spans = append(spans, timegrid.Span{From: minute * timegrid.Minute, To: (minute + 1) * timegrid.Minute}.Within(h.span))
	}
	h.active = append([]timegrid.Span{}, timegrid.Few(spans)...)
	return h, err
}

// labelled puts labels that no field gives in place of those of a spec's fields.
func labelled(population rollup.Population, labels ...sqlgen.Expr) rollup.Population {
	rows := population.Rows
	population.Rows = func(window mapper.Window, _ []sqlgen.Expr) sqlgen.Expr { return rows(window, labels) }
	return population
}
