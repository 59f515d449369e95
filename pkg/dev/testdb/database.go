package testdb

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// Database is one of a server's databases.
type Database struct {
	Server *Server
	Name   string
}

// Database names a database without creating it.
func (s *Server) Database(name string) Database { return Database{s, name} }

// Attach reaches the database "public" of a server that is already running on loopback.
func Attach(ctx context.Context, port int, password string) (Database, error) {
	database := (&Server{Port: port, password: password}).Database("public")
	opened, err := db.Open(database.Config())
	if err != nil {
		return database, err
	}
	defer opened.Close()
	catalog, err := opened.Catalog(ctx)
	if err == nil {
		database.Server.Dialect = catalog.Engine.Dialect
	}
	return database, err
}

// CreateDatabase adds a database that holds the tables.
func (s *Server) CreateDatabase(ctx context.Context, name string, content ...Table) (Database, error) {
	database := s.Database(name)
	if name != s.home {
		if err := s.Database(s.home).Exec(ctx, "CREATE DATABASE "+sqlgen.Identifier(name)); err != nil {
			return database, err
		}
	}
	database.noteChange()
	return database, database.Create(ctx, content...)
}

// Config reaches the database as its owner.
func (d Database) Config() db.Config {
	config := db.Config{
		Host: Host, Port: uint16(d.Server.Port), Database: d.Name, User: user, Password: d.Server.password,
		TLSMode: db.Disable, MaxConnections: 1, Timeout: 10 * time.Minute, Tracer: d.recorderKey().tracer(),
	}
	if d.Server.CACert != "" {
		config.TLSMode, config.CACert = db.VerifyFull, d.Server.CACert
	}
	return config
}

func (d Database) url() string {
	config := d.Config()
	address := url.URL{Scheme: "postgres", User: url.UserPassword(config.User, config.Password), Host: config.Address(), Path: d.Name, RawQuery: "sslmode=prefer"}
	return address.String()
}

// Settings are those of a data source for the database, with any of its jsonData replaced.
func (d Database) Settings(jsonData map[string]any) backend.DataSourceInstanceSettings {
	config := d.Config()
	merged := map[string]any{"host": config.Address(), "database": config.Database, "user": config.User, "tlsMode": config.TLSMode}
	maps.Copy(merged, jsonData)
	encoded, err := json.Marshal(merged)
	if err != nil {
		panic(err)
	}
	return backend.DataSourceInstanceSettings{
		ID: int64(d.Server.Port), UID: d.Name, JSONData: encoded,
		DecryptedSecureJSONData: map[string]string{"password": config.Password, "tlsCACert": config.CACert},
	}
}

// openUntraced is for the tests' own statements, which no journal should keep.
func (d Database) openUntraced() (*db.DB, error) {
	config := d.Config()
	config.Tracer = nil
	return db.Open(config)
}

// Exec runs statements in turn, and ignores their rows.
func (d Database) Exec(ctx context.Context, statements ...sqlgen.Expr) error {
	defer d.noteChange()
	database, err := d.openUntraced()
	if err != nil {
		return err
	}
	defer database.Close()
	for _, statement := range statements {
		if err := database.Query(ctx, statement, func(db.Row) {}); err != nil {
			return fmt.Errorf("%.200s: %w", statement.Render(d.Server.Dialect).SQL, err)
		}
	}
	return nil
}

// Running counts the server's statements that are under way and hold a text.
func (d Database) Running(ctx context.Context, text string) (count int, err error) {
	database, err := d.openUntraced()
	if err != nil {
		return 0, err
	}
	defer database.Close()
	list := sqlgen.ByDialect("information_schema.process_list WHERE", "pg_stat_activity WHERE state = 'active' AND")
	err = database.Query(ctx, sqlgen.Format(`SELECT 1 FROM %s strpos("query", %s) > 0`, list, sqlgen.Bind(text)), func(db.Row) { count++ })
	return count, err
}
