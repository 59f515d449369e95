package sqlgen

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Expr is a piece of SQL. Bound values and each dialect's spellings travel inside it, between marks, until it is
// rendered, so pieces can be joined, repeated and compared as strings. A string constant converts to Expr by itself; a
// variable does not.
type Expr string

// mark cannot occur in SQL text. Between two marks stands a bound value in hex, or a sign of ByDialect, Alternatives or Provisional.
const (
	mark        = "\x00"
	openChoice  = "("
	nextChoice  = "|"
	closeChoice = ")"
)

// Constants.
const (
	True  Expr = "TRUE"
	False Expr = "FALSE"
)

// Bind stands for a text parameter.
func Bind(value string) Expr { return Expr(mark + hex.EncodeToString([]byte(value)) + mark) }

var literalEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// Literal writes a constant of the program's own. The E form is the one that survives GreptimeDB's reprinting.
func Literal(constant string) Expr {
	if strings.ContainsAny(constant, `\'`) {
		return Expr("E'" + literalEscapes.Replace(constant) + "'")
	}
	return Expr("'" + constant + "'")
}

// Quotable reports whether Identifier can write the name safely on both engines.
func Quotable(name string) bool { return name != "" && !strings.ContainsAny(name, `"\`+mark) }

// Identifier quotes the name of a table or column. It panics unless the name is Quotable.
func Identifier(name string) Expr {
	if !Quotable(name) {
		panic(fmt.Sprintf("sqlgen: cannot quote identifier %q", name))
	}
	return Expr(`"` + name + `"`)
}

// Int writes a whole number.
func Int[N ~int | ~int64](n N) Expr { return Expr(strconv.FormatInt(int64(n), 10)) }

// Float writes a finite number. Numbers are printed, not bound: GreptimeDB does not coerce a parameter to a column's type.
func Float(n float64) Expr { return Expr(strconv.FormatFloat(n, 'f', -1, 64)) }

// Timestamp writes an instant. Without the Z, GreptimeDB would read it in the server's zone.
func Timestamp(t time.Time) Expr { return Literal(t.UTC().Format(time.RFC3339Nano)) }

// Format fills each %s of a constant template.
func Format(template Expr, parts ...Expr) Expr {
	args := make([]any, len(parts))
	for i, part := range parts {
		args[i] = string(part)
	}
	return Expr(fmt.Sprintf(string(template), args...))
}

// Each applies a writer such as Bind or Literal to every value.
func Each[T any](values []T, write func(T) Expr) []Expr {
	parts := make([]Expr, len(values))
	for i, value := range values {
		parts[i] = write(value)
	}
	return parts
}

// Join puts a separator between the parts.
func Join(parts []Expr, separator Expr) Expr {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = string(part)
	}
	return Expr(strings.Join(texts, string(separator)))
}

// List separates the parts with commas.
func List(parts ...Expr) Expr { return Join(parts, ", ") }

// As names a selected value.
func As(value, name Expr) Expr { return value + " AS " + name }

// Named gives some values a name and their numbers, from 1.
func Named(values []Expr, name Expr) []Expr {
	items := make([]Expr, len(values))
	for i, value := range values {
		items[i] = As(value, name+Int(i+1))
	}
	return items
}

// Subquery makes a statement a source with a name.
func Subquery(statement, name Expr) Expr { return Format("(\n%s\n) %s", statement, name) }

// Columns gives the names c1, c2 and so on.
func Columns(count int) []Expr {
	names := make([]Expr, count)
	for i := range names {
		names[i] = "c" + Int(i+1)
	}
	return names
}
