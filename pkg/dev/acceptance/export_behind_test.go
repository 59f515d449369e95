package acceptance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// The numbers are held to the model elsewhere.
func TestAnExportHasAsManyRowsAsItsNumberCounts(t *testing.T) {
	t.Parallel()
	counting := map[string][]string{
		"ackRatio": {"deliveries", "acked", "unacked", "pending"},
		"sessions": {"online", "count"}, "subscriptions": {"count", "ended"},
	}
	// The range ends in the middle of the recording, and so recently that some deliveries are pending.
	from, to := recorded.From.Add(25*time.Second).UnixMilli(), recorded.From.Add(100*time.Second).UnixMilli()
	s := openIn(t, newDatabase(t, recorded.Recommended).Settings(nil), clockAt(to+timegrid.Second, timegrid.DefaultPolicy))
	numbers := map[string]float64{}
	for _, question := range plugin.NewCatalog().Questions {
		for _, measure := range question.Measures {
			if measure.Name != "count" && !slices.Contains(counting[question.Name], measure.Name) || question.Name == "alerts" {
				continue
			}
			q := total(question.Name).of(measure.Name).between(from, to)
			q.AckWindow = 20
			number := s.ask(t, q).value().(float64)
			require.Len(t, s.export(t, q, "ndjson").rows(), int(number), q)
			numbers[question.Name+"."+measure.Name] = number
		}
	}
	for _, name := range []string{"ackRatio.acked", "ackRatio.pending", "sessions.online", "sessions.count", "subscriptions.count", "subscriptions.ended"} {
		require.Positive(t, numbers[name], name)
	}
}

func TestAnExportHoldsWhatItsViewAndMeasureShow(t *testing.T) {
	t.Parallel()
	id := func(i int) string { return fmt.Sprintf("%016X%016X", at(0)*1000, i) }
	sent := func(i int, client string) testdb.Row {
		return row(at(time.Duration(i)*time.Second), delivered, "clientid", client, "from_clientid", "p", "topic", "t", "qos", 1, "id", id(i))
	}
	rows := []testdb.Row{
		sent(100, "deaf"), row(at(101*time.Second), "delivery.dropped", "clientid", "full", "topic", "t", "qos", 1, "reason", "queue_full", "id", id(101)),
		row(at(-time.Hour), connected, "clientid", "early", "username", "u"), row(at(5*time.Second), disconnected, "clientid", "early", "reason", "closed"),
		row(at(time.Second), connected, "clientid", "stays", "username", "v"), row(at(-time.Hour), connected, "clientid", "old", "username", "v"),
		row(at(-time.Hour), "message.publish", "clientid", "gone", "topic", "t", "id", id(200)), row(at(0), "message.publish", "clientid", "new", "topic", "t", "id", id(201)),
	}
	for i := range 20 {
		client, took := "quick", int64(1)
		if i == 7 {
			client, took = "slow", 900
		}
		rows = append(rows, sent(i, client), row(at(time.Duration(i)*time.Second)+took, acked, "clientid", client, "id", id(i)))
	}
	s := open(t, newDatabase(t, recording.RecommendedTable(rows...)), nil)
	exported := func(q query, columns ...string) []string {
		return slices.Compact(pick(s.export(t, q.between(at(0), at(time.Hour)), "ndjson").rows(), columns...))
	}

	require.Equal(t, []string{"quick", "slow", "quick"}, exported(total("ackRatio").of("acked"), "clientid"))
	require.Equal(t, []string{"deaf"}, exported(total("ackRatio"), "clientid"))
	require.Equal(t, []string{joinLabels([]string{"deaf", ""}), joinLabels([]string{"full", "queue_full"})}, exported(total("ackRatio").of("deliveryRatio"), "clientid", "reason"))
	require.Equal(t, []string{"slow"}, exported(query{QueryType: "latency", View: "traits"}, "subscriber"))
	require.Equal(t, []string{delivered, acked}, exported(query{QueryType: "trace", View: "evidence"}.where("subscriber", "=", "slow"), "event"))
	require.Equal(t, []string{"early"}, exported(total("sessions").of("p50"), "clientid"))
	require.Equal(t, []string{"stays"}, exported(total("sessions").of("count").where("username", "=", "v"), "clientid"))
	require.Equal(t, []string{"old", "stays"}, exported(total("sessions").where("username", "!=", "w").where("clientid", "=", "early", "old", "stays"), "clientid"))

	enough := query{QueryType: "ackRatio", View: "series", GroupBy: []string{"subscriber"}, MinSamples: 2}
	require.Empty(t, exported(enough, "clientid"), "the one unacked delivery is of a subscriber that is not shown")

	require.Equal(t, []string{"full"}, exported(total("diagnose", "subscriber").having(">", 0), "subscriber"))

	for only, want := range map[string]string{"missing": "gone", "new": "new"} {
		listed := total("publishes", "clientid")
		listed.Only = only
		require.Equal(t, []string{joinLabels([]string{want, "1"})}, exported(listed, "clientid", "count"))
	}
}

func TestAnExportFailsIfRowsGoBeforeTheyAreRead(t *testing.T) {
	t.Parallel()
	var rows []testdb.Row
	for i := range 3000 {
		rows = append(rows, row(at(time.Duration(i)*time.Second), delivered, "clientid", fmt.Sprintf("%x", i*i*i*7919)))
	}
	table := recording.FullLinkTable(rows...)
	name := sqlgen.Identifier(table.Name)
	before := func(offset time.Duration) sqlgen.Expr {
		return sqlgen.Format(`DELETE FROM %s WHERE "timestamp" < %s`, name, sqlgen.Literal(time.UnixMilli(at(offset)).UTC().Format(time.DateTime)))
	}
	replace := func(with testdb.Table) func(testdb.Database) error {
		return func(d testdb.Database) error {
			require.NoError(t, d.Exec(t.Context(), "DROP TABLE "+name))
			return d.Create(t.Context(), with)
		}
	}
	run := func(statement sqlgen.Expr) func(testdb.Database) error {
		return func(d testdb.Database) error { return d.Exec(t.Context(), statement) }
	}
	during := func(change func(testdb.Database) error) download {
		database := newDatabase(t, table)
		return openIn(t, database.Settings(nil), pagesOf(200)).get(t.Context(), t, exportRoute(list("events").between(at(0), at(time.Hour)), "csv"), func(chunk int) error {
			if chunk == 1 {
				require.NoError(t, change(database))
			}
			return nil
		})
	}
	for cause, change := range map[string]func(testdb.Database) error{
		"lost rows": run(before(49 * time.Minute)), "because it was replaced": replace(recording.FullLinkTable(rows[:100]...)), "was replaced while": replace(table),
	} {
		failed := during(change)
		failed.requireNoZip()
		require.Contains(t, string(failed.body), cause)
	}
	require.Equal(t, len(rows), during(run(before(time.Minute))).manifest().Rows, "those rows had been read")
}
