package db

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// These tests read what GreptimeDB says about itself, which a PostgreSQL server cannot produce.

func TestEngineOf(t *testing.T) {
	for _, c := range []struct {
		version, conforming string
		want                Engine
	}{
		{"16.3-greptimedb-0.17.2", "", Engine{sqlgen.GreptimeDB, "GreptimeDB", "0.17.2"}},
		{"16.3-GreptimeDB-1.0.0-rc.2", "on", Engine{sqlgen.GreptimeDB, "GreptimeDB", "1.0.0-rc.2"}},
		{"16.3-Some-Brand-1.1.4", "", Engine{sqlgen.GreptimeDB, "GreptimeDB", "1.1.4"}},
		{"15.18 (Debian 15.18-0+deb12u1)", "on", Engine{sqlgen.PostgreSQL, "PostgreSQL", "15.18"}},
		{"11.2-YB-2.20.0", "on", Engine{sqlgen.PostgreSQL, "PostgreSQL", "11.2-YB-2.20.0"}},
	} {
		parameters := map[string]string{"server_version": c.version, "standard_conforming_strings": c.conforming}
		require.Equal(t, c.want, engineOf(func(name string) string { return parameters[name] }))
	}
}

func TestTableOptions(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		own, database string
		want          Table
	}{
		{"ttl=7days append_mode=true", "", Table{TTL: 7 * day}},
		{"write_buffer_size=1MiB ttl=2months 29days 2h 52m 48s append_mode=true", "'ttl'='1day'\n", Table{TTL: 90 * day}},
		{"append_mode=true", "'ttl'='1year 12h'\n", Table{TTL: 365*day + 18*time.Hour}},
		{"ttl=forever append_mode=false", "'ttl'='1day'\n", Table{Overwrites: true}},
		{"", "", Table{Overwrites: true}},
	} {
		var table Table
		table.setOptions(c.own, c.database)
		require.Equal(t, c.want, table, c.own)
	}
}

func TestTheTimeColumn(t *testing.T) {
	greptime := Table{Columns: map[string]ColumnType{}, Roles: map[string]Role{}, TimeUnits: map[string]time.Duration{}}
	greptime.addColumn("timestamp", "TimestampMillisecond", "FIELD")
	greptime.addColumn("at", "TimestampNanosecond", "TIMESTAMP")
	greptime.addColumn("qos", "Float64", "FIELD")
	greptime.addColumn("topic", "String", "TAG")
	require.Equal(t, Table{
		TimeColumn: "at", TimeUnit: time.Nanosecond, TimeUnits: map[string]time.Duration{"timestamp": time.Millisecond, "at": time.Nanosecond},
		Columns: map[string]ColumnType{"timestamp": TimestampColumn, "at": TimestampColumn, "qos": NumberColumn, "topic": TextColumn},
		Roles:   map[string]Role{"timestamp": Field, "at": TimeIndex, "qos": Field, "topic": Tag},
	}, greptime)

	postgres := Table{Columns: map[string]ColumnType{}, Roles: map[string]Role{}, TimeUnits: map[string]time.Duration{}}
	for _, name := range []string{"inserted_at", "ts", "timestamp"} {
		postgres.addColumn(name, "timestamp with time zone", "")
	}
	require.Equal(t, "ts", postgres.TimeColumn)
}
