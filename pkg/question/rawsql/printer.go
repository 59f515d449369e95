package rawsql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// GreptimeDB 1.x parses a statement, prints it, and runs what it printed. Its printer mangles quotes in a plain string,
// and leaves the quotes off one that stands as a type's modifier. It prints an E string faithfully, and accepts none
// as a modifier. So a string stays plain only if it could do no harm with no quotes at all.
var (
	harmless = regexp.MustCompile(`^[\w .,:+/{}%#-]*$`)
	escapes  = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`)
)

// String writes the statement anew. The server sees this, and never the text that was typed.
func (ts tokens) String() string {
	var sql strings.Builder
	for i, t := range ts {
		switch {
		case i == 0:
		case t.gap == "" && needsGap(ts[i-1], t):
			sql.WriteByte(' ')
		default:
			sql.WriteString(t.gap)
		}
		switch {
		case t.kind == quotedName:
			sql.WriteString(`"` + t.value + `"`)
		case t.kind != text:
			sql.WriteString(t.value)
		case harmless.MatchString(t.value) && !strings.Contains(t.value, "--"):
			sql.WriteString("'" + t.value + "'")
		default:
			sql.WriteString("E'" + escapes.Replace(t.value) + "'")
		}
	}
	return sql.String()
}

// needsGap keeps two tokens from being read as one, as the start of a comment, or as a string with a prefix.
func needsGap(before, after token) bool {
	if before.kind != symbol {
		return after.kind != symbol || before.kind == number && after.is(".")
	}
	return before.is("&") && after.kind != symbol || before.is(".") && after.kind == number ||
		before.is("-") && after.is("-") || before.is("/") && after.is("*")
}

// shielded puts a second pair of parentheses around each subquery that begins an item of a select list. GreptimeDB 1.x
// would otherwise cut it to one row, or take it for NULL if it refers to the outer query.
func (ts tokens) shielded() (shielded tokens) {
	type level struct{ inSelectList, isDoubled bool }
	levels := []level{{}}
	for i, t := range ts {
		here, before := &levels[len(levels)-1], ts.at(i-1)
		switch shielded = append(shielded, t); {
		case t.is("select"):
			here.inSelectList = true
		case t.is("from") && !before.is("distinct"), slices.ContainsFunc([]string{"where", "group", "order", "union", "intersect", "except"}, t.is) && !before.is("within"):
			here.inSelectList = here.inSelectList && (before.is(".") || before.is("as"))
		case t.is("("):
			startsItem := slices.ContainsFunc([]string{"select", ",", "distinct", ")"}, before.is) || before.is("all") && ts.at(i-2).is("select")
			levels = append(levels, level{isDoubled: here.inSelectList && startsItem && (ts.at(i+1).is("select") || ts.at(i+1).is("with"))})
			if levels[len(levels)-1].isDoubled {
				shielded = append(shielded, token{kind: symbol, value: "("})
			}
		case t.is(")"):
			if levels = levels[:len(levels)-1]; here.isDoubled {
				shielded = append(shielded, token{kind: symbol, value: ")"})
			}
		}
	}
	return shielded
}

// limited makes the server stop after so many rows, since GreptimeDB may hold a whole result in memory. Wrapping the
// statement in another would lose its order.
func (ts tokens) limited(rows int) tokens {
	most := token{kind: number, value: strconv.Itoa(rows), gap: " "}
	depth := 0
	for i, t := range ts {
		depth += nesting(t)
		if depth != 0 || !t.is("limit") && !t.is("fetch") || ts.at(i-1).is(".") || ts.at(i-1).is("as") {
			continue
		}
		count := ts.at(i + 1)
		own, _ := strconv.ParseFloat(count.value, 64) // The kind is checked below.
		if (count.is("all") || count.kind == number && own > float64(rows)) && ts.at(i+2).kind != symbol {
			return slices.Replace(slices.Clone(ts), i+1, i+2, most)
		}
		return ts
	}
	return slices.Concat(ts, tokens{{kind: word, value: "LIMIT", gap: "\n"}, most})
}

func nesting(t token) int {
	switch {
	case t.is("("):
		return 1
	case t.is(")"):
		return -1
	}
	return 0
}
