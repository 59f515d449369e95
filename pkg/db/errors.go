package db

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// Fault is the class of a failure.
type Fault string

// The faults.
const (
	UnknownHost          Fault = "unknownHost"
	ClosedPort           Fault = "closedPort"
	Unreachable          Fault = "unreachable"
	WrongProtocol        Fault = "wrongProtocol"
	TLSRefused           Fault = "tlsRefused"
	TLSRequired          Fault = "tlsRequired"
	TLSFailed            Fault = "tlsFailed"
	UntrustedCertificate Fault = "untrustedCertificate"
	WrongLogin           Fault = "wrongLogin"
	NoDatabase           Fault = "noDatabase"
	Forbidden            Fault = "forbidden"
	TimedOut             Fault = "timedOut"
	Cancelled            Fault = "cancelled"
	Unavailable          Fault = "unavailable"
	// OutOfMemory is a statement that needed more memory than the server gives. One that reads less may pass.
	OutOfMemory Fault = "outOfMemory"
	// Rejected is a statement that the server could not plan or run. A table may have changed since it was written.
	Rejected Fault = "rejected"
	// BadSyntax is a statement that should never have been written.
	BadSyntax Fault = "badSyntax"
)

// Error names the cause of a failure and the next step.
type Error struct {
	Fault   Fault
	message string
	cause   error
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.cause }

// FaultOf is the class of an error from this package, or blank for any other.
func FaultOf(err error) Fault {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Fault
	}
	return ""
}

// MemoryAdvice is what can be done about OutOfMemory, besides asking about less time.
const MemoryAdvice = "add a filter, try again when the database is less busy, or raise its scan_memory_limit and memory_pool_size"

// Reworded is the same failure in other words, for a caller that knows better what to do next.
func Reworded(err error, message string) error { return fail(FaultOf(err), err, "%s", message) }

func fail(fault Fault, cause error, format string, args ...any) error {
	return &Error{Fault: fault, message: fmt.Sprintf(format, args...), cause: cause}
}

// whileReading wraps an error that came once the server had begun on the rows. Its message may quote one of them, so
// it stays out of an Error's text, which Grafana logs and shows to every viewer.
type whileReading struct{ error }

func (e whileReading) Unwrap() error { return e.error }

// ServerMessage is what the server said, if it refused a statement or failed in it. If private is set it may quote a
// row, and must not be logged.
func ServerMessage(err error) (message string, private bool) {
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	if !answered {
		return "", false
	}
	_, private = errors.AsType[whileReading](err)
	return refusal.Message, private
}

const insufficientPrivilege = "42501"

func isForbidden(err error) bool {
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	return answered && refusal.Code == insufficientPrivilege
}

// isOutOfMemory must read GreptimeDB's words, since its code is that of any failure of a plan. The first are those of
// scan_memory_limit, and the second those of memory_pool_size.
func isOutOfMemory(err error) bool {
	const postgresOutOfMemory = "53200"
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	return answered && (refusal.Code == postgresOutOfMemory ||
		strings.Contains(refusal.Message, "Exceeded memory limit") || strings.Contains(refusal.Message, "Resources exhausted"))
}

// CrowdAdvice is the cause and the next step for a question whose time ran out in a queue.
const CrowdAdvice = "other questions held the connections: refresh less often, or raise Connections in the data source's settings"

// Where time can run out. Each takes the timeout.
const (
	inPlugin   = "the plugin could not work out the answer within %s: add a filter, group by fewer fields, shorten the time range, or raise the timeout in the data source's settings"
	inDatabase = "the database gave no answer within %s: shorten the time range, add a filter, or raise the timeout in the data source's settings"
	inQueue    = "there was no answer within %s, as " + CrowdAdvice
)

// ended is the error for a context that has. One that is shared is cancelled even if its last caller's time ran out.
func (db *DB) ended(ctx context.Context, where string) error {
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return fail(TimedOut, context.DeadlineExceeded, where, db.config.Timeout)
	}
	return fail(Cancelled, context.Canceled, "the question was cancelled")
}

// Interrupted is the error for work of the plugin's own that ended because its context did.
func (db *DB) Interrupted(ctx context.Context) error { return db.ended(ctx, inPlugin) }

// LeftWaiting is the same for a wait for another question's work. It goes by what the pool is doing.
func (db *DB) LeftWaiting(ctx context.Context) error {
	switch {
	case !IsUrgent(ctx) && db.queued.Load() > 0:
		return db.ended(ctx, inQueue)
	case db.sent.Load() > 0:
		return db.ended(ctx, inDatabase)
	}
	return db.Interrupted(ctx)
}

// misread is what reading a cell of the wrong type panics with.
var misread = fail(Rejected, nil, "a column did not hold the kind of value that the catalog gave for it: try again, and check that the table still has its documented columns and types")

func (db *DB) explainStatement(ctx context.Context, err error) error {
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case ctx.Err() != nil:
		return db.ended(ctx, inDatabase)
	case !answered:
		return fail(Unavailable, err, "the connection to %s broke (%v): check that the database is running, and try again", db.config.Address(), err)
	}
	message, private := ServerMessage(err)
	if private {
		message = "error " + refusal.Code + ", whose text may quote a row and is left to the database's log"
	}
	switch {
	case refusal.Code == "57014" || refusal.Code == "57000":
		return fail(TimedOut, err, inDatabase, db.config.Timeout)
	case refusal.Code == insufficientPrivilege:
		return fail(Forbidden, err, "user %q may not read this (%s): grant it SELECT on the audit tables", db.config.User, message)
	case refusal.Code == "42601":
		return fail(BadSyntax, err, "the database could not parse the statement (%s): please report this, with the SQL from the query inspector", message)
	case isOutOfMemory(err):
		return fail(OutOfMemory, err, "the database ran out of memory: shorten the time range, "+MemoryAdvice)
	case strings.HasPrefix(refusal.Code, "5"):
		return fail(Unavailable, err, "the database is busy or out of resources (%s): try again, or shorten the time range", message)
	}
	return fail(Rejected, err, "the database rejected the statement (%s): check that the table still has its documented columns and types", message)
}

func (db *DB) explainConnect(ctx context.Context, err error) error {
	config := db.config
	if ctx.Err() != nil {
		return db.ended(ctx, inDatabase)
	}
	if failure, ok := errors.AsType[proxyError](err); ok {
		return fail(Unreachable, err, "%s cannot be reached through the secure SOCKS proxy (%v): check that the proxy's agent is running, and may reach that host and port", config.Address(), failure)
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return config.explainRefusal(refusal)
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return fail(UnknownHost, err, "unknown host %q: copy the host from Connection Info on the deployment's Overview page, and check that Grafana's server can resolve it", config.Host)
	}
	if distrust, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fail(UntrustedCertificate, err, "the certificate of %s is not trusted (%v): give its CA certificate and connect by the name on the certificate, or set the TLS mode to require, which does not verify it", config.Address(), distrust.Err)
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return fail(ClosedPort, err, "the connection to %s was refused, so that port is closed: check that the database is running. %s", config.Address(), config.portAdvice())
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return fail(Unreachable, err, "%s cannot be reached (%v): check firewalls and the deployment's allow list. %s", config.Address(), failure.Err, config.portAdvice())
	}
	return config.explainHandshake(ctx, err)
}

func (c Config) explainRefusal(refusal *pgconn.PgError) error {
	switch {
	case refusal.Code == "3D000":
		return fail(NoDatabase, refusal, "the database %q does not exist on %s: correct its name (a new deployment has one called public)", c.Database, c.Address())
	case refusal.Code == "28000" && c.TLSMode == Disable && strings.Contains(refusal.Message, "encryption"):
		return fail(TLSRequired, refusal, "%s accepts encrypted connections only: set the TLS mode to verify-full or require", c.Address())
	case refusal.Code == "28000" && strings.Contains(refusal.Message, "certificate"):
		return fail(TLSFailed, refusal, "%s wants a client certificate for user %q: give one that it trusts, with its key", c.Address(), c.User)
	case c.User == "" && (strings.HasPrefix(refusal.Code, "28") || strings.Contains(strings.ToLower(refusal.Message), "user")):
		return fail(WrongLogin, refusal, "the user name is blank, and %s wants one: fill in User in the data source's settings", c.Address())
	case strings.HasPrefix(refusal.Code, "28"):
		return fail(WrongLogin, refusal, "the login of user %q was refused: check the user name and enter the password again", c.User)
	case refusal.Code == insufficientPrivilege:
		return fail(Forbidden, refusal, "user %q may not use the database %q: grant it access", c.User, c.Database)
	}
	return fail(Unavailable, refusal, "%s turned the connection away (%s): try again, and check the database's log if it lasts", c.Address(), refusal.Message)
}

// explainHandshake is for a port that took the connection and then did not behave as a database should.
func (c Config) explainHandshake(ctx context.Context, err error) error {
	if strings.Contains(err.Error(), "tls: ") {
		return fail(TLSFailed, err, "the TLS handshake with %s failed (%v): check whether the server wants a client certificate", c.Address(), errors.Unwrap(err))
	}
	if protocol := c.identifyProtocol(ctx); protocol != "" {
		return fail(WrongProtocol, err, "%s speaks %s, not the PostgreSQL protocol: use the PostgreSQL port, which is %d on EMQX Tables", c.Address(), protocol, DefaultPort)
	}
	// pgx has no typed error for this.
	if strings.Contains(err.Error(), "server refused TLS") {
		return fail(TLSRefused, err, "%s refused TLS: turn TLS on at the server or, on a network that you trust, set the TLS mode to disable", c.Address())
	}
	return fail(Unreachable, err, "%s took the connection but did not answer as a database does: check the port, and that the database is running. %s", c.Address(), c.portAdvice())
}
