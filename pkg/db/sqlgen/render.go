package sqlgen

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Statement is SQL with numbered placeholders, and the text bound to each.
type Statement struct {
	SQL  string
	Args []string
}

// Render spells the statement for one engine, and numbers the bound values. Each use gets a placeholder of its own:
// GreptimeDB refuses one that is compared with two columns that differ in type, or only in their indexes.
func (e Expr) Render(dialect Dialect) Statement {
	var args []string
	sql := e.write(dialect, func(value string) string {
		args = append(args, value)
		return fmt.Sprintf("$%d", len(args))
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
