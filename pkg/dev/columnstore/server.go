// Package columnstore serves Parquet files through DataFusion over the PostgreSQL protocol, for the benchmark. The
// plugin takes it for GreptimeDB, and so sends it the statements that GreptimeDB would get.
package columnstore

import (
	"context"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgtype"
	wire "github.com/jeroenrinzema/psql-wire"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/datafusion"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// Server listens on loopback, and takes any login.
type Server struct {
	Port int

	engine  *datafusion.Engine
	store   datafusion.Store
	wire    *wire.Server
	running atomic.Int64
}

// Start serves the tables in a folder, so many statements at once.
func Start(ctx context.Context, folder string, atOnce int) (_ *Server, err error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	s := &Server{store: datafusion.Store(folder)}
	if s.engine, err = datafusion.Start(ctx, atOnce); err != nil {
		return nil, err
	}
	if s.wire, err = wire.NewServer(s.parse, wire.Logger(slog.New(slog.DiscardHandler))); err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(testdb.Host)})
	if err != nil {
		return nil, err
	}
	s.Port = int(listener.Addr().(*net.TCPAddr).AddrPort().Port())
	go func() { _ = s.wire.Serve(announcingListener{listener}) }() // A failure shows to whoever connects.
	return s, nil
}

// Stop ends the server, and leaves its files.
func (s *Server) Stop() {
	_ = s.wire.Close()
	s.engine.Stop()
}

// Running counts the statements that are being planned or run, or that wait for their turn.
func (s *Server) Running() int { return int(s.running.Load()) }

func (s *Server) parse(ctx context.Context, query wire.Query) (wire.PreparedStatements, error) {
	if query.SimpleQuery {
		// The plugin sends only its session's settings so.
		return prepared(query, nil, func(context.Context, []string, wire.DataWriter) error { return nil }), nil
	}
	if strings.Contains(query.Query, "FROM information_schema.") {
		return s.parseCatalog(query), nil
	}
	s.running.Add(1)
	defer s.running.Add(-1)
	columns, err := s.engine.Describe(ctx, s.store, sqlgen.Statement{SQL: query.Query, Args: make([]string, len(query.ParameterOIDs))})
	return prepared(query, columns, func(ctx context.Context, args []string, writer wire.DataWriter) error {
		s.running.Add(1)
		defer s.running.Add(-1)
		return s.engine.Scan(ctx, s.store, sqlgen.Statement{SQL: query.Query, Args: args}, (&sender{writer: writer}).send)
	}), err
}

// prepared calls every column text. Questions read their results as text, whatever the type.
func prepared(query wire.Query, columns []datafusion.Column, run func(ctx context.Context, args []string, writer wire.DataWriter) error) wire.PreparedStatements {
	described := make(wire.Columns, len(columns))
	for i, column := range columns {
		described[i] = wire.Column{Name: column.Name, Oid: pgtype.TextOID}
	}
	execute := func(ctx context.Context, writer wire.DataWriter, parameters []wire.Parameter) error {
		args := make([]string, len(parameters))
		for i, parameter := range parameters {
			args[i] = string(parameter.Value())
		}
		if err := run(ctx, args, writer); err != nil {
			return err
		}
		return writer.Complete("SELECT")
	}
	return wire.Prepared(wire.NewStatement(execute, wire.WithColumns(described), wire.WithParameters(query.ParameterOIDs)))
}
