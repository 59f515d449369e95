package db

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// DefaultPort is where GreptimeDB speaks the PostgreSQL protocol.
const DefaultPort = 4003

// TLSMode says how the connection is protected. No mode falls back to a weaker one.
type TLSMode string

// The TLS modes.
const (
	VerifyFull TLSMode = "verify-full"
	Require    TLSMode = "require"
	Disable    TLSMode = "disable"
)

// Config is all that is needed to reach a database.
type Config struct {
	Host                     string
	Port                     uint16
	Database, User, Password string
	TLSMode                  TLSMode
	// CACert, ClientCert and ClientKey are PEM, and optional.
	CACert, ClientCert, ClientKey string
	MaxConnections                int
	// Timeout is the longest that a caller will wait for a statement.
	Timeout time.Duration
	// Lookup resolves the host's name. Nil means the system's resolver.
	Lookup func(ctx context.Context, host string) ([]string, error)
	// Proxy, if set, makes every connection, and resolves the host's name at its own end.
	Proxy func(ctx context.Context, network, address string) (net.Conn, error)
	// ReadOnly has PostgreSQL refuse writes. GreptimeDB has no such setting.
	ReadOnly bool
	// Tracer may be nil.
	Tracer Tracer
}

// Tracer is shown each statement, then its rows, then its columns and how it ended. The tests record statements so.
type Tracer interface {
	TraceStatement(statement sqlgen.Expr) (row func(Row), end func([]Column, error))
}

const (
	maxConnectTime = 8 * time.Second
	// maxMessageBytes also stops pgx from reading the letters "HTTP/" as the length of a 1.4 GB message.
	maxMessageBytes = 64 << 20
)

// Address is the host and port.
func (c Config) Address() string { return net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))) }

func (c Config) lookup() pgconn.LookupFunc {
	switch {
	case c.Proxy != nil:
		return func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	case c.Lookup != nil:
		return c.Lookup
	}
	return net.DefaultResolver.LookupHost
}

// proxyError is a failure to get through the proxy. It hides its cause, which is not about the database's address.
type proxyError struct{ error }

func (c Config) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if c.Proxy == nil {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	// For a cancel request pgx gives the address of the socket's other end, which is the proxy's own.
	conn, err := c.Proxy(ctx, "tcp", c.Address())
	if err != nil {
		return nil, proxyError{err}
	}
	return conn, nil
}

// connectTime keeps half of the timeout for finding out what is wrong with a silent port.
func (c Config) connectTime() time.Duration { return min(maxConnectTime, c.Timeout/2) }

func (c Config) poolConfig() (*pgxpool.Config, error) {
	// pgx fills what is not named from PG* variables, which belong to Grafana's process and not to this data source.
	pool, err := pgxpool.ParseConfig("host=localhost port=1 sslmode=disable sslnegotiation=postgres sslrootcert='' sslcert='' sslkey='' " +
		"target_session_attrs=any channel_binding=prefer require_auth='' connect_timeout=0 passfile=''")
	if err != nil {
		return nil, fmt.Errorf("the PG* variables in Grafana's environment cannot be read (%w): unset them", err)
	}
	conn := pool.ConnConfig
	conn.Host, conn.Port, conn.Database, conn.User, conn.Password = c.Host, c.Port, c.Database, c.User, c.Password
	conn.LookupFunc, conn.DialFunc = c.lookup(), c.dial
	conn.RuntimeParams = map[string]string{"TimeZone": "UTC", "client_encoding": "UTF8", "application_name": "EMQX Audit"}
	conn.MaxProtocolMessageBodyLen = maxMessageBytes
	conn.ConnectTimeout = c.connectTime()
	if conn.TLSConfig, err = c.tlsConfig(); err != nil {
		return nil, err
	}

	pool.MaxConns = int32(c.MaxConnections)
	// DB.wake does this.
	pool.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	pool.AfterConnect = c.setUpSession
	pool.BeforeClose = func(*pgx.Conn) { connectionsOpen.Dec() }
	return pool, nil
}

// setUpSession prepares for stopping work that nobody waits for. A read-only GreptimeDB login may neither SET nor KILL.
func (c Config) setUpSession(ctx context.Context, opened *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, c.connectTime())
	defer cancel()
	conn := opened.PgConn()
	dialect := engineOf(conn.ParameterStatus).Dialect
	err := conn.Exec(ctx, c.sessionSettings(dialect)).Close()
	own := &session{stopsByItself: dialect == sqlgen.PostgreSQL && err == nil, mayKill: !isForbidden(err)}
	if dialect == sqlgen.GreptimeDB && !conn.IsClosed() {
		own.process, err = findProcess(ctx, conn)
	}
	own.heard, conn.CustomData()[sessionKey] = time.Now(), own
	if conn.IsClosed() {
		_ = conn.Conn().Close() // pgx would wait for a silent server to hang up.
		return err
	}
	connectionsOpen.Inc()
	return nil
}

func (c Config) sessionSettings(dialect sqlgen.Dialect) string {
	commands := fmt.Sprintf("SET statement_timeout = %d", c.Timeout.Milliseconds())
	if dialect == sqlgen.GreptimeDB {
		return commands
	}
	if c.ReadOnly {
		commands += "; SET default_transaction_read_only = on"
	}
	// Its statistics lag behind the newest rows, so it would join a busy range's deliveries and acks row by row.
	// Ruling that out inflates the cost of other plans, which would then be compiled.
	return commands + "; SET enable_nestloop = off; SET jit = off; SET DateStyle = ISO"
}

func (c Config) tlsConfig() (*tls.Config, error) {
	if c.TLSMode == Disable {
		return nil, nil
	}
	config := &tls.Config{ServerName: c.Host, InsecureSkipVerify: c.TLSMode == Require, MinVersion: tls.VersionTLS12}
	if c.CACert != "" && c.TLSMode == VerifyFull {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(c.CACert)) {
			return nil, errors.New("the CA certificate cannot be read: paste it in PEM form, with its BEGIN and END lines")
		}
	}
	if c.ClientCert != "" || c.ClientKey != "" {
		pair, err := tls.X509KeyPair([]byte(c.ClientCert), []byte(c.ClientKey))
		if err != nil {
			return nil, errors.New("the client certificate and key do not make a pair: paste both in PEM form, with their BEGIN and END lines")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
