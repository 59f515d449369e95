package sqlgen

import (
	"regexp/syntax"
	"time"
)

// Dialect is an engine's way of spelling SQL. An Expr holds both spellings of the few things that differ, and the
// dialect is chosen only when it is rendered, so nothing in a question depends on the engine.
type Dialect int

// The engines.
const (
	GreptimeDB Dialect = iota
	PostgreSQL
)

// ByDialect stands for one thing that the engines spell differently.
func ByDialect(greptimeDB, postgreSQL Expr) Expr {
	if greptimeDB == postgreSQL {
		return greptimeDB
	}
	return mark + openChoice + mark + greptimeDB + mark + nextChoice + mark + postgreSQL + mark + closeChoice + mark
}

// EpochMillis reads a time column, stored in the given unit, as whole milliseconds since the epoch.
func EpochMillis(column Expr, unit time.Duration) Expr {
	// PostgreSQL's cast rounds, so it is made at the finest precision; the division then cuts.
	return ByDialect(Rescaled(column, unit, time.Millisecond), Format("(CAST(date_part('epoch', %s) * 1000000 AS BIGINT) / 1000)", column))
}

// NowMillis is the database's clock in epoch milliseconds.
const NowMillis Expr = "CAST(date_part('epoch', now()) * 1000 AS BIGINT)"

// FromMillis turns epoch milliseconds into a time.
func FromMillis(millis Expr) Expr {
	return ByDialect(Format("to_timestamp_millis(%s)", millis), Format("to_timestamp(%s / 1000.0)", millis))
}

// Bytewise makes text sort by its bytes, whatever the database's locale.
func Bytewise(text Expr) Expr { return text + ByDialect("", ` COLLATE "C"`) }

// Once makes the engine work out a statement's columns once, however often those above it use them. DataFusion does so anyway.
func Once(statement Expr) Expr { return statement + ByDialect("", "\nOFFSET 0") }

// decodeJSONString undoes the escapes of a valid JSON string, quotes included. NULL stays NULL.
func decodeJSONString(token Expr) Expr {
	object := Format(`'{"v":' || %s || '}'`, token)
	return ByDialect("json_get_string(parse_json(", "(CAST(") + object + ByDialect("), 'v')", " AS JSON) ->> 'v')")
}

// regexAssertion spells RE2's line and ASCII word boundaries. GreptimeDB's regexes have no look-around, and
// PostgreSQL's own word boundary follows the locale.
func (d Dialect) regexAssertion(op syntax.Op) string {
	const word = "[0-9A-Za-z_]"
	return map[syntax.Op][2]string{
		syntax.OpBeginLine:      {GreptimeDB: `(?m:^)`, PostgreSQL: `(?<![^\n])`},
		syntax.OpEndLine:        {GreptimeDB: `(?m:$)`, PostgreSQL: `(?![^\n])`},
		syntax.OpWordBoundary:   {GreptimeDB: `(?-u:\b)`, PostgreSQL: "(?:(?<=" + word + ")(?!" + word + ")|(?<!" + word + ")(?=" + word + "))"},
		syntax.OpNoWordBoundary: {GreptimeDB: `(?-u:\B)`, PostgreSQL: "(?:(?<=" + word + ")(?=" + word + ")|(?<!" + word + ")(?!" + word + "))"},
	}[op][d]
}
