package mapping

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

var deviceLog = db.Table{
	Name: "device_log", Identity: "1", TimeColumn: "ts", TimeUnit: time.Millisecond, TimeUnits: map[string]time.Duration{"ts": time.Millisecond, "seen": time.Second},
	Columns: map[string]db.ColumnType{
		"ts": db.TimestampColumn, "seen": db.TimestampColumn, "device": db.TextColumn, "kind": db.TextColumn, "id": db.IntegerColumn, "up": db.BooleanColumn,
		"Note": db.TextColumn, "NOTE": db.TextColumn, `a"b`: db.TextColumn,
	},
}

func fit(saved string) (Fitted, error) {
	return ParseOne(deviceLog.Name, []byte(saved)).Fit(deviceLog, db.Engine{Dialect: sqlgen.PostgreSQL})
}

func TestEachMistakeIsMarkedAtItsKey(t *testing.T) {
	for _, c := range []struct{ saved, key, mention string }{
		{`{"event": "kind", "clientid": "devise"}`, "clientid", "the nearest is device"},
		{`{"event": "kind", "Client_ID": "serial_number"}`, "Client_ID", "choose one of NOTE, Note"},
		{`{"event": "kind", "reason": "note"}`, "reason", "any of the columns NOTE, Note"},
		{`{"event": "kind", "reason": "a\"b"}`, "reason", "a quote or a backslash"},
		{`{"event": "kind", "reason": ["Note"]}`, "reason", "the name of one column"},
		{`{"event": "kind", "msg_id": "id"}`, "msg_id", "holds numbers"},
		{`{"event": "kind", "clientid": "seen"}`, "clientid", "holds times"},
		{`{"event": "kind", "id": "Note", "msg_id": "NOTE"}`, "msg_id", "the same key"},
		{`{"event": "kind", "peername": "Note", "ip": "NOTE"}`, "ip", "both name the client's address"},
		{`{"event": "kind", "publisher": "device"}`, "publisher", "from_clientid on delivery.dropped"},
		{`{"event": "kind", "subscriber": "device"}`, "subscriber", "read from clientid"},
		{`{"event": "kind", "publisher": "device", "subscriber": "Note", "from_clientid": "NOTE"}`, "from_clientid", "not read beside"},
		{`{"event": "kind", "subnet": "device"}`, "subnet", "choose one of time, event, clientid"},
		{`{"event": "kind", "resaon": "Note"}`, "resaon", "the nearest is reason"},
		{`{"event": "kind", "time": "device"}`, "time", "holds text"},
		{`{"event": "kind", "time": "when"}`, "time", "no such column"},
		{`{"clientid": "device"}`, "event", `"*"`},
		{`{"event": "sort", "events": {"*": "message.publish"}}`, "event", "no such column"},
		{`{"event": "up"}`, "events", "EMQX's name for each value"},
		{`{"event": "kind", "events": ["online"]}`, "events", "cannot be read"},
		{`{"event": "kind", "events": {"online": "connected"}}`, "events.online", "choose one of client.check_authn_complete, client.connected"},
		{`{"events": {"*": "everything"}}`, "events.*", "no event of EMQX's"},
		{`{"events": {"*": "message.publish", "online": "client.connected"}}`, "events.online", "no column names the event"},
		{`{"event": "up", "events": {"online": "client.connected"}}`, "events.online", "holds true or false"},
		{`{"event": "up", "events": {"1": "client.connected", "true": "client.disconnected"}}`, "events.true", "twice"},
		{`["kind"]`, "", "cannot be read"},
	} {
		_, err := fit(c.saved)
		require.Contains(t, lenient.Problems(err)[c.key], c.mention, "%s: %v", c.saved, err)
	}
}

func TestAFieldIsAKeyWhereOneColumnKeepsIt(t *testing.T) {
	for saved, key := range map[string]string{
		`{"publisher": "device", "events": {"*": "message.publish"}}`:  "clientid",
		`{"publisher": "device", "events": {"*": "delivery.dropped"}}`: "from_clientid",
		`{"subscriber": "device", "events": {"*": "message.acked"}}`:   "clientid",
		`{"msg_id": "device", "event": "kind"}`:                        "id",
		`{"peerhost": "device", "event": "kind"}`:                      "ip",
	} {
		fitted, err := fit(saved)
		require.NoError(t, err, saved)
		require.Equal(t, "device", ColumnsRead(fitted.Table)[key], saved)
	}
}

func TestEveryColumnOfTheFullLinkLayoutCanBeNamed(t *testing.T) {
	for _, source := range layout.FullLink.Sources {
		fitted, err := fit(`{"events": {"*": "message.publish"}, "` + source.Column + `": "device"}`)
		require.NoError(t, err)
		require.Equal(t, "device", ColumnsRead(fitted.Table)[source.Column])
	}
}

func TestWhatIsKeptOfATableIsKeptForOneMapping(t *testing.T) {
	keys := map[string]string{}
	for _, saved := range []string{
		`{"event": "kind"}`, `{"event": "device"}`, `{"event": "kind", "time": "seen"}`, `{"event": "kind", "clientid": "device"}`,
		`{"event": "kind", "events": {"a": "client.connected"}}`, `{"event": "kind", "events": {"a": "client.disconnected"}}`,
	} {
		fitted, _ := fit(saved)
		again, _ := fit(saved)
		require.Equal(t, fitted.Key(), again.Key())
		require.NotContains(t, keys, fitted.Key(), saved)
		keys[fitted.Key()] = saved
	}
}

func TestOwnNamesAreBound(t *testing.T) {
	fitted, err := fit(`{"event": "kind", "events": {"a\\'b": "client.connected", "*": "message.publish"}}`)
	require.NoError(t, err)
	for _, written := range []sqlgen.Expr{fitted.EventColumn(), fitted.Is(event.Connected), fitted.Respell(fitted.Is(event.Published), nil)} {
		statement := written.Render(sqlgen.GreptimeDB)
		require.Contains(t, statement.Args, `a\'b`)
		require.NotContains(t, statement.SQL, `\`)
	}
	// GreptimeDB skips rows only for a bare column and a short list.
	require.Equal(t, `"kind" = $1`, fitted.Respell(fitted.Is(event.Connected), nil).Render(sqlgen.GreptimeDB).SQL)
}
