package acceptance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	memory "github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// overheard keeps the statements that are sent.
type overheard struct {
	*db.DB
	mutex sync.Mutex
	sent  []string
}

func (database *overheard) Query(ctx context.Context, statement sqlgen.Expr, read func(db.Row)) error {
	database.mutex.Lock()
	database.sent = append(database.sent, statement.Render(server.Dialect).SQL)
	database.mutex.Unlock()
	return database.DB.Query(ctx, statement, read)
}

// timeRead is the time that the statements with some texts in them have read, since the last change.
func (database *overheard) timeRead(texts ...string) (spans []timegrid.Span) {
	for _, statement := range database.sent {
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(statement, text) }) {
			spans = append(spans, spansOf(statement)...)
		}
	}
	return timegrid.Union(spans, 0)
}

// changing is a table whose old rows come and go, and a data source that is never told.
type changing struct {
	t        *testing.T
	database testdb.Database
	heard    *overheard
	now      int64
	ask      func(query) answer
}

// noon is a whole hour, half a day from either midnight.
func noon() int64 { return timegrid.RoundDown(at(0), timegrid.Day) - 12*timegrid.Hour }

func newChanging(t *testing.T, tables ...testdb.Table) *changing {
	c := &changing{t: t, database: newDatabase(t, tables...), now: noon()}
	c.heard = &overheard{DB: connectTo(t, c.database.Config())}
	c.ask = asker(t, c.heard, cached(64<<20, &c.now))
	return c
}

// change deletes the rows of some times, adds others, and lets two minutes pass.
func (c *changing) change(added testdb.Table, deleted ...int64) {
	if server.Dialect == sqlgen.GreptimeDB && deleted != nil {
		c.t.Skip("the tests' tables are append-only on GreptimeDB")
	}
	for _, at := range deleted {
		require.NoError(c.t, c.database.Exec(c.t.Context(), sqlgen.Format(`DELETE FROM %s WHERE "timestamp" = %s`, sqlgen.Identifier(added.Name), sqlgen.Timestamp(time.UnixMilli(at)))))
	}
	require.NoError(c.t, c.database.Insert(c.t.Context(), added))
	c.now += 2 * timegrid.Minute
	c.heard.sent = nil
}

func denialAt(millis int64, client string) testdb.Row {
	made := check(0, client, "deny")
	made[testdb.Time] = millis
	return made
}

func stillWriting() testdb.Row {
	return row(noon()-timegrid.Second, "client.ping", "clientid", "other")
}

func TestCountsFollowRowsThatComeAndGoAtAnyAge(t *testing.T) {
	for _, age := range []int64{10 * timegrid.Minute, 3 * timegrid.Hour, 6 * timegrid.Day} {
		then, table := noon()-age, recording.FullLinkTable
		c := newChanging(t, table(denialAt(then, "a"), stillWriting()))
		denials := total("denials", "clientid").between(noon()-7*timegrid.Day, noon())
		require.Equal(t, map[string]any{"a": 1.0}, c.ask(denials).totals())
		c.change(table(denialAt(then+1, "b")))
		require.Equal(t, map[string]any{"a": 1.0, "b": 1.0}, c.ask(denials).totals(), "back-filled")
		c.change(table(), then)
		require.Equal(t, map[string]any{"b": 1.0}, c.ask(denials).totals(), "deleted")
		c.change(table(denialAt(then+2, "c")), then+1)
		require.Equal(t, map[string]any{"c": 1.0}, c.ask(denials).totals(), "one in the place of another")
	}
}

func TestALateAckChangesTheSliceOfItsDelivery(t *testing.T) {
	sent, id := noon()-3*timegrid.Hour-timegrid.Second, messageID(noon()-4*timegrid.Hour, 1)
	c := newChanging(t, recording.FullLinkTable(row(sent, delivered, "clientid", "a", "id", id, "qos", 1), row(sent, acked, "clientid", "b", "id", id, "qos", 1), stillWriting()))
	unacked := total("ackRatio").of("unacked").between(noon()-6*timegrid.Hour, noon()-3*timegrid.Hour)
	require.Equal(t, 1.0, c.ask(unacked).value())
	c.change(recording.FullLinkTable(row(sent+5*timegrid.Second, acked, "clientid", "a", "id", id, "qos", 1)))
	require.Equal(t, 0.0, c.ask(unacked).value())
}

func TestALateRowHasOnlyItsOwnSliceReadAgain(t *testing.T) {
	then := noon() - 3*timegrid.Hour
	own, other := recording.FullLinkTable(denialAt(then, "a"), stillWriting()), recording.FullLinkTable(denialAt(then, "a"), stillWriting())
	other.Name = "other"
	c, denials := newChanging(t, own, other), query{QueryType: "denials", step: time.Minute}.between(noon()-6*timegrid.Hour, noon()-timegrid.Hour)
	c.ask(denials.on(own)).valid("own")
	c.ask(denials.on(other)).valid("other")
	c.heard.sent = nil
	c.ask(denials.on(own)).valid("again")
	require.Empty(t, c.heard.timeRead("AS offsets"), "time is counted once in a round")

	c.change(recording.FullLinkTable(denialAt(then+1, "b")))
	c.ask(denials.on(own)).valid("changed")
	require.Equal(t, []timegrid.Span{{From: then, To: then + timegrid.Minute}}, c.heard.timeRead("count(at_time)"))
	require.Equal(t, []timegrid.Span{{From: noon() - 6*timegrid.Hour, To: noon() - timegrid.Hour}}, c.heard.timeRead("AS offsets"), "only the time in use is counted")
	c.heard.sent = nil
	c.ask(denials.on(other)).valid("unchanged")
	require.Empty(t, c.heard.timeRead("count(at_time)"))
	require.Equal(t, []timegrid.Span{{From: noon() - 4*timegrid.Hour, To: noon() - timegrid.Hour}}, c.heard.timeRead("AS offsets", "GROUP BY"), "older time is counted as a whole")
}

func TestALateConnectHasOnlyTheCountsAfterItReadAgain(t *testing.T) {
	device, then := settled("sensor", 0), noon()-3*timegrid.Hour
	c := newChanging(t, longLived(append(device.rows(), denialAt(then-timegrid.Hour, device.id), denialAt(then+timegrid.Hour, device.id), stillWriting())...))
	denials := total("denials", "client.attr.fw").between(noon()-6*timegrid.Hour, noon()-timegrid.Hour)
	require.Equal(t, map[string]any{"1.4": 2.0}, c.ask(denials).totals())
	updated := device.again(then)
	updated.firmware = "1.5"
	c.change(longLived(updated.rows()...))
	require.Equal(t, map[string]any{"1.4": 1.0, "1.5": 1.0}, c.ask(denials).totals())
	require.Equal(t, []timegrid.Span{{From: then, To: noon() - timegrid.Hour}}, c.heard.timeRead(") population"))
}

func TestActivityFollowsRowsThatComeAndGo(t *testing.T) {
	device, then := settled("sensor", 0), noon()-3*timegrid.Hour
	c := newChanging(t, longLived(append(device.rows(), device.act(then-timegrid.Day, publish, "data"), stillWriting())...))
	seen := func() string {
		return c.ask(list("clients").where("clientid", "prefix", device.id).between(noon()-timegrid.Hour, noon())).column("last_seen")[0]
	}
	require.Equal(t, ms(then-timegrid.Day), seen())
	c.change(longLived(device.act(then, publish, "data")))
	require.Equal(t, ms(then), seen())
	require.Greater(t, c.heard.timeRead("AS seen_ms")[0].From, noon()-timegrid.Day, "yesterday is not read again")
	c.change(longLived(), then)
	require.Equal(t, ms(then-timegrid.Day), seen())
	c.change(longLived(device.act(then-timegrid.Day+1, publish, "data")))
	require.Equal(t, ms(then-timegrid.Day+1), seen())
}

func TestSessionsFollowRowsThatComeAndGo(t *testing.T) {
	for name, tableOf := range map[string]func(...testdb.Row) testdb.Table{"the table": longLived, "its companion": companionOf} {
		t.Run(name, func(t *testing.T) {
			device, then := settled("sensor", 0), noon()-3*timegrid.Day
			ended := func(at int64) testdb.Table {
				gone := device
				gone.end, gone.reason = at, "tcp_closed"
				return tableOf(gone.rows()[1])
			}
			tables := []testdb.Table{longLived(append(device.rows(), stillWriting())...)}
			if tableOf().Name != longLived().Name {
				tables = append(tables, tableOf(device.rows()...))
			}
			c := newChanging(t, tables...)
			end := func() []string {
				return c.ask(list("sessions").where("clientid", "prefix", device.id).between(then-timegrid.Hour, noon())).column("end")
			}
			open := end()
			c.change(ended(then))
			require.Equal(t, []string{ms(then)}, end())
			c.change(ended(then+1), then)
			require.Equal(t, []string{ms(then + 1)}, end(), "one in the place of another")
			c.change(tableOf(), then+1)
			require.Equal(t, open, end())
			require.NotEqual(t, []string{ms(then + 1)}, open)

			c.change(tableOf())
			end()
			require.Empty(t, c.heard.timeRead("AS stamp_ms"), "nothing is read while nothing changes")
		})
	}
}

func TestALostNodeIsJudgedAgainWhenItsLastMessageComesLate(t *testing.T) {
	crash, rows := noon()-3*timegrid.Hour, []testdb.Row{stillWriting()}
	connect := func(at int64, client, node string) testdb.Row {
		return row(at, connected, "clientid", client, "node", node, "peername", fmt.Sprint("10.0.0.1:", at%50_000), "connected_at", at)
	}
	for i := range int64(12) {
		rows = append(rows, connect(crash-timegrid.Hour, fmt.Sprint("d", i), "lost"), connect(crash+timegrid.Minute+i, fmt.Sprint("d", i), "spare"))
	}
	ping := func(at int64) testdb.Row { return row(at, "client.ping", "clientid", "d0", "node", "lost") }
	c := newChanging(t, longLived(append(rows, ping(crash-5*timegrid.Minute))...))
	ends := func() []string {
		return slices.Compact(c.ask(list("sessions").where("reason", "=", "node_lost").between(noon()-6*timegrid.Hour, noon())).column("end"))
	}
	require.Equal(t, []string{ms(crash - 5*timegrid.Minute)}, ends())
	c.change(longLived(ping(crash)))
	require.Equal(t, []string{ms(crash)}, ends())
}

func TestABackFillOfTheCompanionMovesTheTimeThatItServes(t *testing.T) {
	left := func(ago int64) testdb.Row {
		return row(noon()-ago*timegrid.Hour, disconnected, "clientid", "a", "reason", "normal")
	}
	c := newChanging(t, longLived(left(4), left(1), stillWriting()), companionOf(left(1)))
	ended := query{QueryType: "disconnects", View: "totals"}.between(noon()-6*timegrid.Hour, noon())
	require.Equal(t, 2.0, c.ask(ended).value())
	c.change(companionOf(left(5)))
	require.Equal(t, 2.0, c.ask(ended).value(), "from its first row on, only the companion is read")
}

func TestFleetMemoryHoldsForAllThatIsKept(t *testing.T) {
	const fleet = 3000
	rows := []testdb.Row{stillWriting()}
	for i := range fleet {
		rows = append(rows, row(noon()-timegrid.Hour, connected, "clientid", fmt.Sprint("d", i)), row(noon()-timegrid.Hour+1, "client.ping", "clientid", fmt.Sprint("d", i)))
	}
	first, second := recording.FullLinkTable(rows...), recording.FullLinkTable(rows...)
	second.Name = "second"
	database, now := connectTo(t, newDatabase(t, first, second).Config()), noon()
	catalog, err := database.Catalog(t.Context())
	require.NoError(t, err)
	keptUnder := func(limit int64, tables []mapper.Table) int64 {
		stores, fetcher := memory.NewStores(limit), fetch.New(database, cached(1<<20, &now).Settings)
		for _, table := range tables {
			source, seen := memory.Source{Stores: stores, Session: fetcher.Open(), Table: table}, 0
			opened, err := source.Open(t.Context(), memory.Request{Span: timegrid.Span{From: now - timegrid.Minute, To: now}, Activity: true})
			require.NoError(t, err)
			require.NoError(t, opened.Each(t.Context(), func(h *memory.History) { seen += len(h.Sessions) }))
			require.Equal(t, fleet+1, seen, "one more client only pings")
		}
		return stores.Bytes()
	}
	tables := mapper.Recognise(catalog)
	one := keptUnder(1<<30, tables[:1])
	require.Greater(t, one, int64(fleet*(32+18)), "a connect and a digest for each client")
	require.Greater(t, keptUnder(1<<30, tables), one*3/2)
	for _, limit := range []int64{one * 3 / 2, one - fleet} {
		require.LessOrEqual(t, keptUnder(limit, tables), limit)
	}
}
