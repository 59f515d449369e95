package acceptance

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	queries "github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
	"github.com/mqttaudit/emqx-audit/pkg/question/rawsql"
)

// calledGreptimeDB is offered SQL in GreptimeDB's spelling, whichever engine it is.
type calledGreptimeDB struct{ *db.DB }

func (database calledGreptimeDB) Catalog(ctx context.Context) (*db.Catalog, error) {
	catalog, err := database.DB.Catalog(ctx)
	if err == nil {
		catalog.Engine.Dialect = sqlgen.GreptimeDB
	}
	return catalog, err
}

// unsent keeps the statement that raw SQL would send.
type unsent struct{ statement sqlgen.Expr }

func (database *unsent) QueryColumns(_ context.Context, statement sqlgen.Expr, _ func([]db.Column), _ func(db.Row)) error {
	database.statement = statement
	return context.Canceled
}

func compiled(t *testing.T, q query, text string) sqlgen.Expr {
	q = q.withDefaults()
	saved, _ := json.Marshal(map[string]string{"rawSql": text})
	var database unsent
	_, err := rawsql.Ask(t.Context(), &database, queries.Request{JSON: saved, From: q.from, To: q.to, Interval: q.step, RowLimit: 10_000})
	require.ErrorIs(t, err, context.Canceled)
	return database.statement
}

func TestEditAsSQLGivesTheQuestionsOwnAnswer(t *testing.T) {
	// The offered text has one engine's spelling, so this source keeps no journal, and db is sent both spellings instead.
	s := source{plugin.New(public.Settings(map[string]any{"allowRawSql": true}), plugin.Production)}
	t.Cleanup(s.Dispose)
	database := connectTo(t, public.Config())
	askGreptimeDB := asker(t, calledGreptimeDB{database}, audit.Settings{OfferSQL: true, Settings: fetch.Settings{Slicing: timegrid.DefaultPolicy, Now: time.Now}})
	// The statement is taken from one range and run on another, since it must follow the dashboard.
	asSQL := func(q query) (original, edited answer) {
		require.Empty(t, s.ask(t, q).custom().SQL, "a shared dashboard's viewers would see it")
		q.Purpose = "editAsSql"
		statement := s.ask(t, q.between(at(0), second(1))).custom().SQL
		require.NotEmpty(t, statement, q)
		raw := q.dataQuery()
		raw.JSON, _ = json.Marshal(map[string]string{"queryType": "sql", "rawSql": statement, "view": map[bool]string{true: "series"}[q.View == "series"]})
		edited = s.send(t, raw, nil)
		require.NoError(t, edited.Error, statement)
		require.Empty(t, edited.codes(), statement)
		both := sqlgen.ByDialect(compiled(t, q, askGreptimeDB(q).custom().SQL), compiled(t, q, statement))
		require.NoError(t, database.Query(t.Context(), both, func(db.Row) {}))
		return s.ask(t, q), edited
	}
	for _, q := range []query{
		total("events", "clientid").where("clientid", "=", awkwardNames...), total("drops", "qos", "topic.2").of("rate").on(recorded.Lifecycle),
		total("loginFailures").of("ratio"), total("ackRatio", "subscriber").of("deliveryRatio"), total("denials").where("topic", "topic", "$SYS/#"),
		total("publishes").of("distinctClients").where("topic", "=", "nothing"),
		{QueryType: "ackRatio", View: "totals", GroupBy: []string{"subscriber"}, MinSamples: 6, Limit: 3},
	} {
		original, edited := asSQL(q)
		require.Equal(t, original.rows(), edited.rows(), q)
	}
	original, edited := asSQL(list("ackRatio"))
	require.ElementsMatch(t, original.rows(), edited.rows())

	original, edited = asSQL(query{QueryType: "events", View: "series"})
	require.Equal(t, original.pick("time", "count")[:10], edited.pick("time", "count")[:10])

	drops := query{QueryType: "drops", View: "totals", Purpose: "editAsSql"}
	require.Empty(t, s.ask(t, drops.of("perClient")).custom().SQL, "it takes two statements")
	require.Empty(t, open(t, public, nil).ask(t, drops).custom().SQL, "raw SQL is off")
}
