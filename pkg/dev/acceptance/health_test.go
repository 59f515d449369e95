package acceptance

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

func (s source) health(t *testing.T) *backend.CheckHealthResult {
	result, err := s.CheckHealth(t.Context(), &backend.CheckHealthRequest{})
	require.NoError(t, err)
	return result
}

func (s source) requireHealth(t *testing.T, status backend.HealthStatus, mentions ...string) {
	t.Helper()
	result := s.health(t)
	require.Equal(t, status, result.Status, result.Message)
	require.NotContains(t, result.Message, public.Config().Password)
	for _, mention := range mentions {
		require.Contains(t, result.Message, mention)
	}
}

func TestSaveAndTestReportsTheEngineAndTheTables(t *testing.T) {
	s := openIn(t, public.Settings(nil), clockAt(recorded.To.Add(10*time.Minute).UnixMilli(), timegrid.DefaultPolicy))
	s.requireHealth(t, backend.HealthStatusOk,
		"emqx_full_link_events: full-link layout, newest row 10 minutes old", "emqx_client_lifecycle_logs: lifecycle layout",
		"mqtt_message_traces: traces layout", "mqtt_audit_logs: audit layout")
	engine := map[sqlgen.Dialect]string{sqlgen.GreptimeDB: `GreptimeDB \d+\.\d+`, sqlgen.PostgreSQL: `PostgreSQL \d+\.\d+`}
	require.Regexp(t, `\A(• Warning: .*\n)*• Connected to `+engine[server.Dialect]+`\S*, database "public", as user "audit", in plain text\.\n• Default table emqx_full_link_events: .*\n• Also found .*\z`, s.health(t).Message)
	require.Equal(t, server.Dialect == sqlgen.PostgreSQL, strings.HasPrefix(s.health(t).Message, "• Warning: this is not GreptimeDB"))
	open(t, public, map[string]any{"table": "mqtt_audit_logs"}).requireHealth(t, backend.HealthStatusOk, "Default table mqtt_audit_logs")

	openIn(t, public.Settings(nil), clockAt(recorded.From.Add(-3*time.Hour).UnixMilli(), timegrid.DefaultPolicy)).
		requireHealth(t, backend.HealthStatusOk, "3 hours in the future")

	overwriting := recording.AuditTable()
	overwriting.Options = ""
	empty := open(t, newDatabase(t, overwriting), nil)
	empty.requireHealth(t, backend.HealthStatusOk, "no rows yet")
	if server.Dialect == sqlgen.GreptimeDB {
		empty.requireHealth(t, backend.HealthStatusOk, "append mode")
		require.NotContains(t, s.health(t).Message, "append mode")
	}
}

// serve runs a function on each connection to a loopback port.
func serve(t *testing.T, handle func(net.Conn)) string {
	listener := listen(t)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", testdb.Host+":0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestSaveAndTestNamesTheWrongPort(t *testing.T) {
	web := httptest.NewUnstartedServer(http.NotFoundHandler())
	secureWeb := httptest.NewUnstartedServer(http.NotFoundHandler())
	secureWeb.Config.ErrorLog = log.New(io.Discard, "", 0)
	web.Start()
	secureWeb.StartTLS()
	rpc, rpcListener := grpc.NewServer(), listen(t)
	go func() { _ = rpc.Serve(rpcListener) }()
	t.Cleanup(func() { web.Close(); secureWeb.Close(); rpc.Stop() })
	greeting := func(text string) string {
		return serve(t, func(conn net.Conn) {
			_, _ = io.WriteString(conn, text)
			_, _ = io.Copy(io.Discard, conn)
		})
	}
	closed, err := testdb.FreePort()
	require.NoError(t, err)

	for host, mention := range map[string]string{
		web.URL:       "speaks HTTP",
		secureWeb.URL: "speaks HTTP",
		greeting("HTTP/1.1 400 Bad Request\r\n\r\n"): "speaks HTTP",
		rpcListener.Addr().String():                  "speaks gRPC",
		greeting("\x4a\x00\x00\x00\x0a8.4.2\x00"):    "speaks MySQL",
		greeting(""): "did not answer",
		fmt.Sprintf("%s:%d", testdb.Host, closed): "port is closed",
	} {
		for _, mode := range []string{"disable", "verify-full"} {
			t.Run(mention+" "+mode, func(t *testing.T) {
				t.Parallel()
				open(t, public, map[string]any{"host": host, "tlsMode": mode, "timeoutSeconds": 2}).requireHealth(t, backend.HealthStatusError, mention, "4003")
			})
		}
	}
}

func TestSaveAndTestNamesTheFault(t *testing.T) {
	unresolved := plugin.Production
	unresolved.Lookup = func(_ context.Context, host string) ([]string, error) {
		return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
	}
	wrongPassword := public.Settings(nil)
	wrongPassword.DecryptedSecureJSONData["password"] = "hunter2"
	unrelated := testdb.Table{Name: "temperatures", TimeColumn: recorded.Audit.TimeColumn, Columns: []testdb.Column{{Name: "clientid", Type: "STRING"}}}

	for mention, s := range map[string]source{
		`nknown host "tables.invalid"`:     openIn(t, public.Settings(map[string]any{"host": "https://tables.invalid/v1/sql"}), unresolved),
		"refused TLS":                      open(t, public, map[string]any{"tlsMode": "require"}),
		"refused TLS: turn TLS on":         open(t, public, map[string]any{"tlsMode": ""}),
		`login of user "audit"`:            openIn(t, wrongPassword, plugin.Production),
		`login of user "stranger"`:         open(t, public, map[string]any{"user": "stranger"}),
		`database "absent" does not exist`: open(t, public, map[string]any{"database": "absent"}),
		"no audit table":                   open(t, newDatabase(t), nil),
		"(it has temperatures)":            open(t, newDatabase(t, unrelated), nil),
		`nknown table "absent"`:            open(t, public, map[string]any{"table": "absent"}),
		"has none of the layouts":          open(t, newDatabase(t, unrelated, recording.AuditTable()), map[string]any{"table": "temperatures"}),
		"cannot apply the":                 open(t, newDatabase(t, recording.AuditTable()), map[string]any{"scope": filters("username", "=", "tenant")}),
	} {
		s.requireHealth(t, backend.HealthStatusError, mention)
		failed := s.send(t, total("drops").dataQuery(), nil)
		require.ErrorContains(t, failed.Error, mention)
		require.NotContains(t, failed.Error.Error(), "hunter2")
		require.Equal(t, backend.ErrorSourceDownstream, failed.ErrorSource)
		require.True(t, failed.empty())
	}
}

func TestTLS(t *testing.T) {
	secure, err := testdb.StartTLS(t.Context())
	require.NoError(t, err)
	t.Cleanup(secure.Stop)
	database, err := secure.CreateDatabase(t.Context(), "public", recording.AuditTable())
	require.NoError(t, err)
	withoutCA := func(jsonData map[string]any) source {
		settings := database.Settings(jsonData)
		delete(settings.DecryptedSecureJSONData, "tlsCACert")
		return openIn(t, settings, plugin.Production)
	}
	renamed := plugin.Production
	renamed.Lookup = func(context.Context, string) ([]string, error) { return []string{testdb.Host}, nil }

	open(t, database, nil).requireHealth(t, backend.HealthStatusOk)
	withoutCA(map[string]any{"tlsMode": "require"}).requireHealth(t, backend.HealthStatusOk)
	brokenCA := database.Settings(map[string]any{"tlsMode": "require"})
	brokenCA.DecryptedSecureJSONData["tlsCACert"] = "left from before"
	openIn(t, brokenCA, plugin.Production).requireHealth(t, backend.HealthStatusOk, "TLS that is not verified")
	withoutCA(nil).requireHealth(t, backend.HealthStatusError, "certificate", "not trusted", "CA")
	openIn(t, database.Settings(map[string]any{"host": fmt.Sprint("other.invalid:", secure.Port)}), renamed).requireHealth(t, backend.HealthStatusError, "not trusted", "other.invalid")
	open(t, database, map[string]any{"tlsMode": "disable"}).requireHealth(t, backend.HealthStatusError, "encrypted connections only")
}

func TestSaveAndTestNamesTheRulesThatCannotFire(t *testing.T) {
	require.NotContains(t, open(t, public, nil).health(t).Message, "alert rules")
	open(t, public, map[string]any{"table": recorded.Audit.Name}).requireHealth(t, backend.HealthStatusOk,
		"cannot fire: Subscriber lost, Message loss, Deny rate, Refused-login ratio, Password guessing, Password guessing from one address, Mass disconnect, Duplicate client ids, "+
			"Unusual losses, Unusual denials, Unusual refused logins, Unusual broken connections.")
}

func TestSaveAndTestUsesThePagesLabels(t *testing.T) {
	s := open(t, public, map[string]any{"timeoutSeconds": "soon", "rowLimit": -1, "tlsMode": "prefer", "allowRawSql": "maybe"})
	s.requireHealth(t, backend.HealthStatusError, `• Timeout is "soon"`, `• Row limit is "-1"`, "TLS mode", "• Allow raw SQL")
	require.NotRegexp(t, `timeoutSeconds|rowLimit|tlsMode|allowRawSql`, s.health(t).Message)
}

func TestSaveAndTestSaysWhatAScopeDoes(t *testing.T) {
	nobody := map[string]any{"scope": filters("client", "=", "nobody")}
	open(t, public, nobody).requireHealth(t, backend.HealthStatusOk, "Warning: the scope matches nothing in table emqx_full_link_events")
	empty := open(t, newDatabase(t, recording.FullLinkTable()), nobody)
	empty.requireHealth(t, backend.HealthStatusOk, "no rows yet")
	require.NotContains(t, empty.health(t).Message, "matches nothing")
	require.NotContains(t, open(t, public, map[string]any{"scope": filters("user", "=", "backend")}).health(t).Message, "cannot apply the scope, and")

	open(t, public, map[string]any{"scope": filters("username", "=", "backend"), "table": "mqtt_audit_logs"}).
		requireHealth(t, backend.HealthStatusError, "The default table, mqtt_audit_logs, cannot apply the scope")

	for _, scope := range [][]where{filters("topic", "prefix", "factory/"), filters("ip", "cidr", "0.0.0.0/0"), filters("publisher", "prefix", "s")} {
		s := open(t, public, map[string]any{"scope": scope})
		var refused []string
		for _, question := range plugin.NewCatalog().Questions {
			if err := s.send(t, query{QueryType: question.Name, Field: "clientid"}.dataQuery(), nil).Error; err != nil && !question.Raw {
				refused = append(refused, question.Title)
			}
		}
		if refused == nil {
			require.NotContains(t, s.health(t).Message, "are refused", scope)
		} else {
			s.requireHealth(t, backend.HealthStatusOk, "are refused: "+strings.Join(refused, ", ")+".")
		}
	}
}

func TestSaveAndTestNamesWhatIsWrongWithTheLogin(t *testing.T) {
	open(t, public, map[string]any{"user": " "}).requireHealth(t, backend.HealthStatusError, "user name is blank")
	if server.Dialect != sqlgen.PostgreSQL {
		return // GreptimeDB's logins may all read.
	}
	database := newDatabase(t, recording.AuditTable(), recording.TracesTable())
	require.NoError(t, database.Exec(t.Context(), "CREATE ROLE unentitled LOGIN PASSWORD "+sqlgen.Literal(database.Config().Password)))
	s := open(t, database, map[string]any{"user": "unentitled"})
	s.requireHealth(t, backend.HealthStatusError, "no SELECT on mqtt_audit_logs, mqtt_message_traces", `as user "unentitled"`)
	require.NoError(t, database.Exec(t.Context(), "GRANT INSERT ON mqtt_audit_logs TO unentitled"))
	s.requireHealth(t, backend.HealthStatusError, "grant it SELECT")
	require.NoError(t, database.Exec(t.Context(), "GRANT SELECT ON mqtt_audit_logs TO unentitled"))
	s.requireHealth(t, backend.HealthStatusOk)
	open(t, database, map[string]any{"user": "unentitled", "table": "mqtt_message_traces"}).requireHealth(t, backend.HealthStatusError, `may not read table "mqtt_message_traces"`)
}

func TestSaveAndTestSaysWhenASavedConnectionStringIsOverruled(t *testing.T) {
	open(t, public, map[string]any{"host": "postgres://other@" + public.Config().Address() + "/factory?sslmode=verify-full"}).
		requireHealth(t, backend.HealthStatusOk, `says "verify-full", but TLS mode is "disable"`, `says "factory", but Database is "public"`, `says "other"`, "in plain text")
}
