package acceptance

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEditAsSQLGivesTheQuestionsOwnAnswer(t *testing.T) {
	s := open(t, public, map[string]any{"allowRawSql": true})
	// The statement is taken from one range and run on another, since it must follow the dashboard.
	asSQL := func(q query) (original, edited answer) {
		statement := s.ask(t, q.between(at(0), second(1))).custom().SQL
		require.NotEmpty(t, statement, q)
		raw := q.dataQuery()
		raw.JSON, _ = json.Marshal(map[string]string{"queryType": "sql", "rawSql": statement, "view": map[bool]string{true: "series"}[q.View == "series"]})
		edited = s.send(t, raw, nil)
		require.NoError(t, edited.Error, statement)
		require.Empty(t, edited.codes(), statement)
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

	require.Empty(t, s.ask(t, total("drops").of("perClient")).custom().SQL, "it takes two statements")
	require.Empty(t, open(t, public, nil).ask(t, total("drops")).custom().SQL, "raw SQL is off")
}
