// Package rawsql answers the sql question: one statement that a person wrote. GreptimeDB has no read-only
// transactions, so the statement is split into tokens, checked, and written anew before it is sent.
//
// Only listed functions are allowed, because a SELECT could otherwise call GreptimeDB's administrative commands, or
// PostgreSQL's file and session functions. Names that start with pg_ are refused too.
//
// GreptimeDB 1.x prints each statement and parses it again, and on the way quoted text can turn into SQL. So the spellings
// that it mangles are refused, comments are dropped, and most strings are sent as E'...'. A subquery in a select list gets a
// second pair of parentheses, or GreptimeDB could replace it by NULL.
//
// A failure while reading rows may quote a row, and errors are logged. So that message goes into a notice instead.
package rawsql
