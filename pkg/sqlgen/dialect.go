package sqlgen

import (
	"regexp/syntax"
	"time"
)

// Dialect holds the few spellings in which the two engines differ. Nothing else in a question depends on the engine.
type Dialect int

// The engines.
const (
	GreptimeDB Dialect = iota
	PostgreSQL
)

// EpochMillis reads a time column, stored in the given unit, as whole milliseconds since the epoch.
func (d Dialect) EpochMillis(column Expr, unit time.Duration) Expr {
	switch {
	case d == PostgreSQL:
		// The cast rounds, so it is made at the column's own precision; the division then cuts.
		return Format("(CAST(date_part('epoch', %s) * 1000000 AS BIGINT) / 1000)", column)
	case unit > time.Millisecond:
		return Format("(%s * %s)", AsInteger(column), Int(unit/time.Millisecond))
	case unit < time.Millisecond:
		return Format("(%s / %s)", AsInteger(column), Int(time.Millisecond/unit))
	}
	return AsInteger(column)
}

// FromMillis turns epoch milliseconds into a time.
func (d Dialect) FromMillis(millis Expr) Expr {
	if d == PostgreSQL {
		return Format("to_timestamp(%s / 1000.0)", millis)
	}
	return Format("to_timestamp_millis(%s)", millis)
}

// Bytewise makes text sort by its bytes, whatever the database's locale.
func (d Dialect) Bytewise(text Expr) Expr {
	if d == PostgreSQL {
		return text + ` COLLATE "C"`
	}
	return text
}

// decodeJSONString undoes the escapes of a valid JSON string, quotes included. NULL stays NULL.
func (d Dialect) decodeJSONString(token Expr) Expr {
	object := Format(`'{"v":' || %s || '}'`, token)
	if d == PostgreSQL {
		return Format("(CAST(%s AS JSON) ->> 'v')", object)
	}
	return Format("json_get_string(parse_json(%s), 'v')", object)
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
