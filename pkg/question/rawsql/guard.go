package rawsql

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// writeWords can turn a SELECT or a WITH into a write, or into another language.
var writeWords = []string{"insert", "update", "delete", "merge", "into", "tql"}

// guard passes one statement that only reads, without its closing semicolon.
func guard(ts tokens) (tokens, error) {
	for ts.at(len(ts) - 1).is(";") {
		ts = ts[:len(ts)-1]
	}
	first := slices.IndexFunc(ts, func(t token) bool { return !t.is("(") })
	if len(ts) == 0 {
		return nil, errors.New("rawSql is empty: write one SELECT or WITH statement")
	}
	if !ts.at(first).is("select") && !ts.at(first).is("with") {
		return nil, errors.New("raw SQL only reads: start the statement with SELECT or WITH")
	}
	depth := 0
	for i, t := range ts {
		if err := errors.Join(checkSpelling(ts, i), checkEffect(ts, i)); err != nil {
			return nil, err
		}
		if depth += nesting(t); depth < 0 {
			break
		}
	}
	if depth != 0 {
		return nil, errors.New("the SQL's parentheses do not match: close each one that is opened")
	}
	return ts, nil
}

// checkSpelling refuses what a server might read otherwise than the lexer did.
func checkSpelling(ts tokens, i int) error {
	t, next := ts[i], ts.at(i+1)
	switch {
	case t.kind == quotedName && (!sqlgen.Quotable(t.value) || strings.ContainsFunc(t.value, unicode.IsControl)):
		return errors.New("a quoted name in the SQL is empty, or holds a double quote, backslash or line break: choose another name")
	case t.kind == number && next.kind == word && next.gap == "":
		return fmt.Errorf("the SQL has %s%s, which is no number: write a length of time as INTERVAL '5 minutes', and other numbers in plain digits", t.value, next.value)
	case (t.is(".") || t.is("as")) && i == len(ts)-1:
		// The LIMIT that is added would become the missing name.
		return fmt.Errorf("the SQL ends with %q: add the name that follows it", t.value)
	case t.is("-") && next.is("-"):
		// GreptimeDB prints them with no space between, which starts a comment.
		return errors.New("the SQL has two minus signs in a row: put the second in parentheses, as in 1 - (-1)")
	}
	return nil
}

func checkEffect(ts tokens, i int) error {
	t, before, next := ts[i], ts.at(i-1), ts.at(i+1)
	switch {
	case t.is(";"):
		return errors.New("raw SQL runs one statement: remove what follows the semicolon, or put it in a query of its own")
	case slices.ContainsFunc(writeWords, t.is):
		return fmt.Errorf("raw SQL only reads: remove %s, or put it in double quotes if it is a name", strings.ToUpper(t.value))
	case t.is("for") && (next.is("share") || next.is("key")):
		return errors.New("raw SQL takes no locks: remove the FOR clause")
	case strings.HasPrefix(t.name(), "pg_") || before.is(".") && callableAsField.MatchString(t.name()):
		return fmt.Errorf("raw SQL may not use %s, which belongs to the server's administration: read information_schema, or use a database client", t.value)
	case t.name() == "" || !next.is("(") || namesColumns(ts, i):
		return nil
	case before.is(".") || !mayPrecedeParenthesis(t):
		return fmt.Errorf("raw SQL may not call %s, which is not among the functions known to only compute: use another, with no schema before it, or write AS before it if it is an alias", t.value)
	}
	return nil
}

// namesColumns recognises "AS name (a, b)" and "name (a, b) AS (SELECT", neither of which can be a call.
func namesColumns(ts tokens, name int) bool {
	last := name + 2
	for ts.at(last).name() != "" && ts.at(last+1).is(",") {
		last += 2
	}
	if ts.at(last).name() == "" || !ts.at(last+1).is(")") {
		return false
	}
	if ts.at(name-1).is("as") && !ts.at(name-2).is(".") {
		return true
	}
	body := last + 3
	for ts.at(body).is("not") || ts.at(body).is("materialized") {
		body++
	}
	start := ts.at(body + 1)
	return ts.at(last+2).is("as") && ts.at(body).is("(") && (start.is("select") || start.is("with") || start.is("values") && ts.at(body+2).is("("))
}
