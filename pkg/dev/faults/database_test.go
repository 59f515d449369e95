package faults

import (
	"crypto/rand"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

func TestARestartIsSurvived(t *testing.T) {
	database := ownDatabase(t)
	exams, s := examsOf(t, database), open(t, database, nil)
	s.requireRight(t, exams[:len(exams)/2]...)
	require.NoError(t, database.Server.Restart(t.Context()))
	s.requireRight(t, exams...)
}

// For a moment an answer may be the whole of the old one, from the cache. It may never be a mixture, and once the
// catalog has been read again it is that of a new data source.
func TestAChangedTable(t *testing.T) {
	ctx, table := t.Context(), recorded.FullLink
	database, err := public.Server.CreateDatabase(ctx, "changing", table)
	require.NoError(t, err)
	var minutes atomic.Int64
	moving := environment()
	moving.Now = func() time.Time { return started.Add(time.Duration(minutes.Load()) * time.Minute) }
	s := openIn(t, settingsOf(database, nil), moving)
	exams := examsOf(t, database)
	s.requireRight(t, exams...)

	half := table
	half.Rows = table.Rows[len(table.Rows)/2:]
	run := func(statement sqlgen.Expr) error { return database.Exec(ctx, statement) }
	for _, c := range []struct {
		name   string
		change func() error
	}{
		{"made again with other rows", func() error {
			require.NoError(t, run("DROP TABLE emqx_full_link_events"))
			return database.Create(ctx, half)
		}},
		{"less a column", func() error { return run("ALTER TABLE emqx_full_link_events DROP COLUMN reason") }},
		{"with that column empty", func() error { return run("ALTER TABLE emqx_full_link_events ADD COLUMN reason TEXT") }},
		{"dropped", func() error { return run("DROP TABLE emqx_full_link_events") }},
		{"back", func() error { return database.Create(ctx, table) }},
	} {
		require.NoError(t, c.change(), c.name)
		fresh, changed := openIn(t, settingsOf(database, object{"cacheMegabytes": 0}), moving), false
		for i, e := range exams {
			exams[i].right = fresh.ask(ctx, e.query).shown()
			changed = changed || exams[i].right != e.right
			require.Contains(t, []string{exams[i].right, failed}, s.ask(ctx, e.query).shown(), "%s: %v", c.name, e.query)
		}
		require.True(t, changed, c.name)
		minutes.Add(1)
		for _, e := range exams {
			require.Equal(t, e.right, s.ask(ctx, e.query).shown(), "%s: %v", c.name, e.query)
			require.Equal(t, c.name == "dropped", e.right == failed, "%s: %v", c.name, e.query)
		}
		fresh.Dispose()
	}
}

// readOnlyLogin starts a database on which "reader" is the login that SECURITY.md recommends.
func readOnlyLogin(t *testing.T) (database testdb.Database, password string) {
	database, password = ownDatabase(t), rand.Text()
	if onGreptimeDB() {
		require.NoError(t, database.Server.Reconfigure(t.Context(), func(config string) string {
			return strings.Replace(config, ":cmd:", ":cmd:reader:ro="+password+",", 1)
		}))
	} else {
		require.NoError(t, database.Exec(t.Context(), "CREATE ROLE reader LOGIN PASSWORD "+sqlgen.Literal(password), "GRANT SELECT ON emqx_full_link_events TO reader"))
	}
	return database, password
}

func TestEveryQuestionWorksWithAReadOnlyLogin(t *testing.T) {
	database, password := readOnlyLogin(t)
	config := database.Config()
	config.User, config.Password = "reader", password
	_, err := execute(t, config, `INSERT INTO emqx_full_link_events ("timestamp") VALUES (now())`)
	require.ErrorContains(t, err, "may not")

	between := newProxy(t, database)
	settings := settingsOf(database, object{"host": between.address, "user": "reader", "maxConnections": 1})
	settings.DecryptedSecureJSONData["password"] = password
	s := openIn(t, settings, environment())
	require.Equal(t, backend.HealthStatusOk, s.health(t).Status)
	s.requireRight(t, examsOf(t, database)...)

	// Such a login may not KILL, which must not keep a cancelled question's place taken.
	stuck, struck := when(rowWith("stuck"), silence)
	between.set(stuck)
	defer between.dropAll()
	answers, cancel := s.start(t, raw("SELECT 'stuck' AS a"))
	await(t, struck)
	cancel()
	require.ErrorContains(t, await(t, answers).Error, "cancelled")
	require.Equal(t, [][]any{{"free"}}, s.ask(t.Context(), raw("SELECT 'free' AS a")).cells(t))
}

func TestSaveAndTestPassesOnGreptimeDB(t *testing.T) {
	if !onGreptimeDB() {
		t.Skip("GREPTIME_BIN is not set")
	}
	result := open(t, public, nil).health(t)
	require.Equal(t, backend.HealthStatusOk, result.Status, result.Message)
	require.Contains(t, result.Message, "Connected to GreptimeDB")
}
