package acceptance

import (
	"context"
	"testing"
	"time"

	queries "github.com/mqttaudit/emqx-audit/pkg/audit/query"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/frames"
)

func TestPipelineListsEachEventType(t *testing.T) {
	s := madeUp(t, check(1, "a", "allow"), check(7, "a", "allow"), check(500, "a", "allow"), connect(-100, "a", "10.0.0.1:1"), row(second(2), "custom.event"),
		row(second(-200_000), connack, "reason_code", "success"))
	byEvent := func(found answer) map[string]string {
		lines := map[string]string{}
		for i, line := range found.pick("recorded", "last_seen", "rows_per_day") {
			lines[found.rows()[i]["event"]] = line
		}
		return lines
	}
	require.Subset(t, byEvent(s.ask(t, list("pipeline").between(second(0), second(100)))), map[string]string{
		authz: "true | " + ms(second(7)) + " | 1728", connected: "true | " + ms(second(-100)) + " | 0", "custom.event": "true | " + ms(second(2)) + " | 864",
		disconnected: "true |  | 0", acked: "false |  | ", connack: "true |  | 0", publish: "false |  | ", "client.ping": "false |  | ",
	})

	narrow := open(t, public, nil).ask(t, list("pipeline").on(recorded.Audit))
	require.Equal(t, "false |  | ", byEvent(narrow)[deliveryDropped])
	require.Contains(t, narrow.rows()[0]["meaning"], "full-link")
}

func TestTheAgeOfTheNewestRow(t *testing.T) {
	database := newDatabase(t, recording.FullLinkTable(check(10, "a", "allow"), check(5000, "a", "allow")), recording.AuditTable())
	s := openIn(t, database.Settings(nil), clockAt(second(5030), timegrid.DefaultPolicy))
	age := func(from, to float64) answer { return s.ask(t, total("pipeline").between(second(from), second(to))) }
	require.Equal(t, 2.5, age(0, 12.5).value())
	require.Equal(t, 3990.0, age(3900, 4000).value(), "the range is empty")
	require.Equal(t, 4990.0, age(4990, 5000).value(), "a range excludes its end")
	require.Equal(t, 30.0, age(4000, 9000).value(), "the range ends after now")
	require.Equal(t, "s", age(0, 20).Frames[0].Fields[0].Config.Unit)

	empty := s.ask(t, total("pipeline").on(recording.AuditTable()))
	require.Nil(t, empty.value())
	require.Equal(t, []string{"noRows"}, empty.codes())

	size := func(s source) float64 { return s.ask(t, total("pipeline").of("bytes")).value().(float64) }
	require.Eventually(t, func() bool { return size(open(t, public, nil)) > max(size(s), 100_000) }, 30*time.Second, time.Second, "GreptimeDB reports sizes now and then")
}

func TestATimeColumnInTheWrongUnit(t *testing.T) {
	for when, millis := range map[string]int64{"in 1970": second(0) / 1000, "centuries from now": time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()} {
		table := recording.FullLinkTable(row(millis, authz), check(1, "a", "allow"))
		table.Options = "'append_mode'='true'"
		found := open(t, newDatabase(t, table), nil).ask(t, list("pipeline"))
		require.Equal(t, []string{"wrongTimeUnit"}, found.codes())
		require.Contains(t, found.noticeText(), when)
		require.Contains(t, found.noticeText(), "precision")
	}
	require.NotContains(t, open(t, public, nil).ask(t, list("pipeline")).codes(), "wrongTimeUnit")
}

// withOptions gives PostgreSQL's tables the options that only GreptimeDB's can have.
type withOptions struct {
	*db.DB
	ttl        time.Duration
	overwrites bool
}

func (database withOptions) Catalog(ctx context.Context) (*db.Catalog, error) {
	catalog, err := database.DB.Catalog(ctx)
	for i := 0; err == nil && catalog.Engine.Dialect == sqlgen.PostgreSQL && i < len(catalog.Tables); i++ {
		catalog.Tables[i].TTL, catalog.Tables[i].Overwrites = database.ttl, database.overwrites
	}
	return catalog, err
}

// asker asks an auditor directly, for tests that stand between it and the database.
func asker(t *testing.T, database fetch.Database, settings audit.Settings) func(query) answer {
	auditor := audit.New(database, settings)
	return func(q query) (found answer) {
		q = q.withDefaults()
		result, err := auditor.Ask(t.Context(), queries.Request{JSON: []byte(q.String()), From: q.from, To: q.to, Interval: q.step, RowLimit: 10_000})
		found.t, found.Frames, found.Error = t, frames.Of(result), err
		return found
	}
}

func connectTo(t *testing.T, config db.Config) *db.DB {
	database, err := db.Open(config)
	require.NoError(t, err)
	t.Cleanup(database.Close)
	return database
}

func TestTheTablesOptions(t *testing.T) {
	const day = 24 * time.Hour
	table := recording.FullLinkTable(check(1, "a", "allow"), laterDelivery())
	table.Options = "'ttl'='7d'"
	ask := asker(t, withOptions{connectTo(t, newDatabase(t, table).Config()), 7 * day, true}, audit.Settings{Settings: fetch.Settings{Slicing: timegrid.DefaultPolicy, Now: time.Now}})

	rows := ask(list("pipeline"))
	require.Equal(t, []string{"retention", "overwrites"}, rows.codes())
	require.Contains(t, rows.noticeText(), `ALTER TABLE "emqx_full_link_events" SET 'append_mode'='true'`)
	require.Contains(t, rows.noticeText(), "7 days")
	require.Equal(t, (7 * day).Seconds(), ask(total("pipeline").of("ttl")).value())

	since := func(days time.Duration) query {
		return total("denials").between(time.Now().Add(-days*day).UnixMilli(), time.Now().UnixMilli())
	}
	require.Equal(t, []string{"overwrites"}, ask(since(6)).codes())
	require.Equal(t, []string{"beyondRetention", "overwrites"}, ask(since(8)).codes())
	require.Contains(t, ask(list("trace").where("msg_id", "=", messageID(time.Now().Add(-8*day).UnixMilli(), 1))).codes(), "beyondRetention")
}

func TestAPanelSaysInWordsThatItsRangeIsLongerThanTheTableKeeps(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Date(2025, time.June, 20, 23, 30, 0, 0, time.UTC)
	table := recording.FullLinkTable(row(now.Add(-day).UnixMilli(), authz, "clientid", "a", "result", "deny", "topic", "t"))
	ask := asker(t, withOptions{connectTo(t, newDatabase(t, table).Config()), 7 * day, false}, audit.Settings{Settings: fetch.Settings{Slicing: timegrid.DefaultPolicy, Now: func() time.Time { return now }}})
	since := func(days time.Duration, emptyText string, groupBy ...string) answer {
		q := total("denials", groupBy...).between(now.Add(-days*day).UnixMilli(), now.UnixMilli())
		q.EmptyText, q.Timezone = emptyText, "Europe/Berlin"
		return ask(q)
	}
	tile := since(19, "None")
	require.Equal(t, [][]fact{{{"count": "1"}}, {{"caption": "only since 14 Jun 01:30"}}}, tile.shown())
	require.Equal(t, "Count, only since 14 Jun 01:30", since(19, "None", "clientid").Frames[0].Fields[1].Config.DisplayNameFromDS)
	require.Len(t, since(6, "None").Frames, 1)
	require.Len(t, since(19, "").Frames, 1, "an expression takes nothing but the number")
}
