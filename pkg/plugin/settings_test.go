package plugin

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
)

func parse(jsonData string) (settings, error) {
	return parseSettings(backend.DataSourceInstanceSettings{JSONData: []byte(jsonData)})
}

func TestBlankAndZeroMeanTheDefault(t *testing.T) {
	want := settings{rowLimit: 10_000, stateBytes: 512 << 20, connection: db.Config{
		Host: "db", Port: 4003, Database: "public", TLSMode: "verify-full", MaxConnections: 4, Timeout: time.Minute,
	}}
	for _, blank := range []string{`""`, `" "`, `null`, `0`, `"0"`} {
		want.cacheBytes, want.late = 128<<20, 6*time.Minute
		if strings.Contains(blank, "0") {
			want.cacheBytes, want.late = 0, 0 // For these two, 0 is a choice.
		}
		got, err := parse(fmt.Sprintf(`{"host": "db", "database": "", "tlsMode": null, "scope": [ ], "timeoutSeconds": %[1]s, "maxConnections": %[1]s,
			"rowLimit": %[1]s, "payloadLength": %[1]s, "allowRawSql": %[1]s, "cacheMegabytes": %[1]s, "stateMegabytes": %[1]s, "lateSeconds": %[1]s}`, blank))
		require.NoError(t, err)
		require.Equal(t, want, got, blank)
	}
}

func TestSettingsAsProvisioningWritesThem(t *testing.T) {
	got, err := parse(`{"host": "db", "database": 2026, "user": " reader ", "tlsMode": "Require", "table": " t ", "timeoutSeconds": " 5",
		"maxConnections": "2", "rowLimit": 1e3, "payloadLength": "64", "allowRawSql": "FALSE", "stateMegabytes": "64", "scope": "", "unknown": {}}`)
	require.NoError(t, err)
	require.Equal(t, settings{table: "t", rowLimit: 1000, payloadLength: 64, cacheBytes: 128 << 20, stateBytes: 64 << 20, late: 6 * time.Minute, connection: db.Config{
		Host: "db", Port: 4003, Database: "2026", User: "reader", TLSMode: "require", MaxConnections: 2, Timeout: 5 * time.Second,
	}}, got)
}

func TestLengthsOfTimeMayHaveAUnit(t *testing.T) {
	got, err := parse(`{"host": "db", "timeoutSeconds": " 2m", "lateSeconds": "1h30m"}`)
	require.NoError(t, err)
	require.Equal(t, []time.Duration{2 * time.Minute, 90 * time.Minute}, []time.Duration{got.connection.Timeout, got.late})
}

func TestHosts(t *testing.T) {
	for typed, want := range map[string]string{
		"DB.example.com":                     "db.example.com:4003 public ",
		"db.example.com:5432":                "db.example.com:5432 public ",
		"https://db.example.com/v1/sql?db=x": "db.example.com:4003 public ",
		"[::1]:4004":                         "[::1]:4004 public ",
		"[::1]":                              "[::1]:4003 public ",
		"2001:db8::1":                        "[2001:db8::1]:4003 public ",
		"postgresql://reader@db:4/factory":   "db:4 factory reader",
		"jdbc:postgresql://db:4003/factory":  "db:4003 factory ",
	} {
		got, err := parse(fmt.Sprintf(`{"host": %q}`, " "+typed+" "))
		require.NoError(t, err, typed)
		require.Equal(t, want, fmt.Sprint(got.connection.Address(), " ", got.connection.Database, " ", got.connection.User))
		require.Empty(t, got.warnings)
	}
}

func TestWrongSettingsAreNamed(t *testing.T) {
	for jsonData, mention := range map[string]string{
		`{}`:                              "host is missing",
		`[]`:                              "cannot be read",
		`{"host": "two words"}`:           "name:port",
		`{"host": "/var/run/postgresql"}`: "name:port",
		`{"host": "postgres://u:s3cret@db:port"}`: "name:port",
		`{"host": "postgres://u:s3cret@db"}`:      "secureJsonData.password",
		`{"host": "host=db password=s3cret"}`:     "secureJsonData.password",
		`{"host": "db:70000"}`:                    "65535",
		`{"host": "db", "tlsMode": "prefer"}`:     "verify-full, require, disable",
		`{"host": "db", "timeoutSeconds": "2d"}`:  `timeoutSeconds is "2d"`,
		`{"host": "db", "maxConnections": -1}`:    "maxConnections",
		`{"host": "db", "rowLimit": 1.5}`:         "rowLimit",
		`{"host": "db", "lateSeconds": "soon"}`:   "lateSeconds",
		`{"host": "db", "allowRawSql": "maybe"}`:  "allowRawSql",
		`{"host": "db", "scope": "username=a"}`:   "scope",
		`{"host": "db", "scope": {"field": "a"}}`: "scope",
	} {
		_, err := parse(jsonData)
		require.ErrorContains(t, err, mention, jsonData)
		require.NotContains(t, err.Error(), "s3cret")
	}
	for secret, mention := range map[string]string{"tlsCACert": "CA certificate", "tlsClientKey": "client certificate and key"} {
		source := New(backend.DataSourceInstanceSettings{JSONData: []byte(`{"host": "db"}`), DecryptedSecureJSONData: map[string]string{secret: "s3cret"}}, Production)
		require.ErrorContains(t, source.unusable, mention)
		require.NotContains(t, source.unusable.Error(), "s3cret")
	}
}
