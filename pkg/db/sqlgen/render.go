package sqlgen

import (
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Statement is SQL with numbered placeholders, and the text bound to each.
type Statement struct {
	SQL  string
	Args []string
}

// mostPlaceholders is the most that every version of the protocol's servers can take.
const mostPlaceholders = math.MaxInt16

// isPlain holds for text that needs no escape in a literal, so that no reprinting can mangle it.
var isPlain = regexp.MustCompile(`\A[\pL\pN _.:/@#+=,|-]*\z`).MatchString

// Render spells the statement for one engine, and numbers the bound values. Each use gets a placeholder of its own:
// GreptimeDB refuses one that is compared with two columns that differ in type, or only in their indexes. A long list
// that is used in several places can so need too many, and plain values are then written out.
func (e Expr) Render(dialect Dialect) Statement {
	statement := e.render(dialect, func(string) bool { return false })
	if len(statement.Args) > mostPlaceholders {
		return e.render(dialect, isPlain)
	}
	return statement
}

func (e Expr) render(dialect Dialect, isWrittenOut func(string) bool) Statement {
	var args []string
	sql := e.write(dialect, func(value string) string {
		if isWrittenOut(value) {
			return "'" + value + "'"
		}
		args = append(args, value)
		return "$" + strconv.Itoa(len(args))
	})
	return Statement{SQL: sql, Args: args}
}

// variableEscapes also hide what Grafana would take for a variable.
var variableEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, `$`, `\x24`, `[[`, `[\x5b`)

// Inline writes the bound values as literals, for a person to edit.
func (e Expr) Inline(dialect Dialect) string {
	return e.write(dialect, func(value string) string {
		literal := "'" + variableEscapes.Replace(value) + "'"
		if strings.Contains(literal, `\`) {
			return "E" + literal
		}
		return literal
	})
}

func (e Expr) write(dialect Dialect, writeValue func(string) string) string {
	var sql strings.Builder
	// choices holds, for each ByDialect that is open, whose spelling is being read.
	var choices []Dialect
	for i, piece := range strings.Split(asOr.Replace(string(e)), mark) {
		isText := i%2 == 0
		switch {
		case !isText && piece == openChoice:
			choices = append(choices, GreptimeDB)
		case !isText && piece == nextChoice:
			choices[len(choices)-1] = PostgreSQL
		case !isText && piece == closeChoice:
			choices = choices[:len(choices)-1]
		case !isText && strings.HasPrefix(piece, provisionalSign):
		case slices.ContainsFunc(choices, func(whose Dialect) bool { return whose != dialect }):
		case isText:
			sql.WriteString(piece)
		default:
			value, _ := hex.DecodeString(piece) // Bind wrote it.
			sql.WriteString(writeValue(string(value)))
		}
	}
	return sql.String()
}

// String shows the statement to a person, with its values in comments.
func (s Statement) String() string {
	lines := []string{s.SQL + ";"}
	for i, arg := range s.Args {
		lines = append(lines, fmt.Sprintf("-- $%d = %q", i+1, arg))
	}
	return strings.Join(lines, "\n")
}

// BoundValues counts the placeholders that the statement has on GreptimeDB.
func (e Expr) BoundValues() int { return len(e.Render(GreptimeDB).Args) }

// values counts the uses of values, whether or not they get placeholders.
func (e Expr) values() (count int) {
	e.write(GreptimeDB, func(string) string {
		count++
		return ""
	})
	return count
}
