package sqlgen

import "strings"

// The signs of Alternatives, which are rendered as an OR.
const (
	openAlternatives  = mark + "or(" + mark
	nextAlternative   = mark + "or" + mark
	closeAlternatives = mark + "or)" + mark
)

var asOr = strings.NewReplacer(openAlternatives, "(", nextAlternative, " OR ", closeAlternatives, ")")

// Alternatives is Or for conditions of which no two hold for the same row. A scan that is filtered by them can
// therefore be a UNION ALL of one scan for each.
func Alternatives(conditions ...Expr) Expr {
	kept := reduce(conditions, False, True)
	if len(kept) == 1 {
		return kept[0]
	}
	var all []Expr
	for _, condition := range kept {
		all = append(all, Cases(condition)...)
	}
	return openAlternatives + Join(all, nextAlternative) + closeAlternatives
}

// Each case has a copy of the rest of its condition. These keep a statement small enough to plan and to bind.
const (
	mostCases        = 64
	mostCopiedValues = 4000
)

// Cases multiplies out the Alternatives that And has joined into a condition. A row passes the condition if it passes
// one of the cases, and none passes two. Alternatives become an OR where they lie deeper, as under a NOT, or where the
// copies would be too many.
func Cases(condition Expr) []Expr {
	choices, rest := cutAlternatives(condition)
	cases := []Expr{True}
	for _, choice := range choices {
		each := strings.Split(string(choice[len(openAlternatives):len(choice)-len(closeAlternatives)]), nextAlternative)
		if count := len(cases) * len(each); count > mostCases || (count-1)*(condition.values()-choice.values()) > mostCopiedValues {
			rest = And(choice, rest)
			continue
		}
		var longer []Expr
		for _, before := range cases {
			longer = append(longer, Each(each, func(one string) Expr { return And(before, Expr(one)) })...)
		}
		cases = longer
	}
	rest = Expr(asOr.Replace(string(rest)))
	return Each(cases, func(one Expr) Expr { return And(one, rest) })
}

// cutAlternatives takes the Alternatives from the start of a condition, which is where And puts them.
func cutAlternatives(condition Expr) (choices []Expr, rest Expr) {
	for strings.HasPrefix(string(condition), openAlternatives) {
		choice, after, _ := strings.Cut(string(condition), closeAlternatives)
		if after == "" {
			return append(choices, condition), True
		}
		after, isConjunct := strings.CutPrefix(after, " AND ")
		if !isConjunct {
			break
		}
		choices, condition = append(choices, Expr(choice+closeAlternatives)), Expr(after)
	}
	return choices, condition
}
