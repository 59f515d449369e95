package db

import (
	"context"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// Engine is the database's make and version.
type Engine struct {
	Dialect       sqlgen.Dialect
	Name, Version string
}

func (e Engine) String() string { return e.Name + " " + e.Version }

// greptimeVersion matches 16.3-GreptimeDB-1.0.2. The middle is a build setting, so it may be another name.
var greptimeVersion = regexp.MustCompile(`^\d+\.\d+-(.+?)-v?(\d+\.\d+.*)$`)

func (db *DB) engine(ctx context.Context) (Engine, error) {
	var engine Engine
	_, err := db.withConn(ctx, func(conn *pgconn.PgConn) error {
		engine = engineOf(conn.ParameterStatus)
		return nil
	})
	return engine, err
}

// engineOf reads the parameters that a server announces at login.
func engineOf(parameter func(name string) string) Engine {
	version := parameter("server_version")
	if match := greptimeVersion.FindStringSubmatch(version); match != nil {
		// Every PostgreSQL, and every fork with a version of this shape, announces standard_conforming_strings.
		if strings.Contains(strings.ToLower(match[1]), "greptime") || parameter("standard_conforming_strings") == "" {
			return Engine{sqlgen.GreptimeDB, "GreptimeDB", match[2]}
		}
	}
	number, _, _ := strings.Cut(version, " ")
	return Engine{sqlgen.PostgreSQL, "PostgreSQL", number}
}
