// Package db talks to EMQX Tables (GreptimeDB), or to PostgreSQL in its place, over the PostgreSQL protocol.
//
// # Connections
//
// One connection of a pool is kept for alert rules. With a single connection, an alert waits for the running statement and
// then goes first. A connection that has been idle for a second must answer SELECT 1 within 2 seconds, as a proxy may have
// dropped it without a word. Connecting may take 8 seconds, or half of the timeout if that is less. The rows of a result
// that breaks off are thrown away.
//
// GreptimeDB's memory limits are shared, so a small statement can fail because a large one runs. After any such failure, the
// pool runs one statement at a time for a minute.
//
// # Cancelling
//
// A cancelled question returns at once, but its statement holds its place in the pool until it has stopped, so that
// abandoned statements cannot pile up. PostgreSQL gets the protocol's cancel request. GreptimeDB gets KILL, from a
// connection outside the pool. KILL can stop anyone's statement, so the process list must first show the id, address and
// port of our own connection. A read-only login may not KILL. Its statement has ended when the server hangs up or no longer
// lists it, and is given up after 10 minutes.
package db
