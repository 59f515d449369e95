package sqlgen

import (
	"slices"
	"strings"
	"time"
)

// And holds when every condition does.
func And(conditions ...Expr) Expr {
	var choices, others []Expr
	for _, condition := range conditions {
		first, rest := cutAlternatives(condition)
		choices, others = append(choices, first...), append(others, rest)
	}
	return Join(reduce(append(choices, others...), True, False), " AND ")
}

// Or holds when any condition does.
func Or(conditions ...Expr) Expr {
	kept := reduce(conditions, False, True)
	if len(kept) == 1 {
		return kept[0]
	}
	return "(" + Join(kept, " OR ") + ")"
}

// reduce drops repeats and the neutral constant, and gives up on meeting the deciding one.
func reduce(conditions []Expr, neutral, deciding Expr) []Expr {
	var kept []Expr
	for _, condition := range conditions {
		if condition == deciding {
			return []Expr{deciding}
		}
		if condition != neutral && !slices.Contains(kept, condition) {
			kept = append(kept, condition)
		}
	}
	if kept == nil {
		return []Expr{neutral}
	}
	return kept
}

// Unless holds when the condition is false or NULL.
func Unless(condition Expr) Expr { return Format("NOT COALESCE(%s, FALSE)", condition) }

// In holds when the value equals any of the choices.
func In(value Expr, choices []Expr) Expr {
	switch len(choices) {
	case 0:
		return False
	case 1:
		return Format("%s = %s", value, choices[0])
	}
	return Format("%s IN (%s)", value, List(choices...))
}

var likeEscapes = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// Contains holds when the text occurs in the value.
func Contains(value Expr, text string) Expr {
	return Format("%s LIKE %s", value, Bind("%"+likeEscapes.Replace(text)+"%"))
}

// When is one branch of a Case.
type When struct{ If, Then Expr }

// Case takes the first branch whose condition holds, or else NULL. It needs at least one branch.
func Case(branches ...When) Expr {
	if branches[0].If == True {
		return branches[0].Then
	}
	text := Expr("CASE")
	for _, branch := range branches {
		if branch.If == True {
			return text + Format(" ELSE %s END", branch.Then)
		}
		text += Format(" WHEN %s THEN %s", branch.If, branch.Then)
	}
	return text + " END"
}

// CountIf counts the rows in which the condition holds. Over no rows it is NULL.
func CountIf(condition Expr) Expr {
	return AsInteger("sum(" + OneIf(condition) + ")")
}

// ValueIf is the value where the condition holds, and NULL elsewhere.
func ValueIf(condition, value Expr) Expr { return Case(When{If: condition, Then: value}) }

// OneIf is 1 where the condition holds, and 0 elsewhere.
func OneIf(condition Expr) Expr { return Format("CASE WHEN %s THEN 1 ELSE 0 END", condition) }

// AsInteger casts to a 64-bit whole number.
func AsInteger(value Expr) Expr { return Format("CAST(%s AS BIGINT)", value) }

// AsFloat casts to a 64-bit floating-point number.
func AsFloat(value Expr) Expr { return Format("CAST(%s AS DOUBLE PRECISION)", value) }

// AsText casts to text.
func AsText(value Expr) Expr { return Format("CAST(%s AS VARCHAR)", value) }

// Occurrences counts one character in a text.
func Occurrences(text Expr, character rune) Expr {
	return Format("(char_length(%s) - char_length(replace(%s, %s, '')))", text, text, Literal(string(character)))
}

// AsTimestamp casts a time to another unit.
func AsTimestamp(value Expr, unit time.Duration) Expr {
	return Format("CAST(%s AS TIMESTAMP(%s))", value, Int(len(Int(time.Second/unit))-1))
}

// Rescaled turns a count of one unit of time into a whole count of another. It cuts off what is left over.
func Rescaled(count Expr, from, to time.Duration) Expr {
	switch {
	case from > to:
		return Format("(%s * %s)", AsInteger(count), Int(from/to))
	case from < to:
		return Format("(%s / %s)", AsInteger(count), Int(to/from))
	}
	return AsInteger(count)
}

// AsNumeral writes a number as text. DataFusion's own cast writes a float's 9 as 9.0.
func AsNumeral(number Expr) Expr {
	return Format("regexp_replace(%s, '[.]0+$', '')", AsText(number))
}
