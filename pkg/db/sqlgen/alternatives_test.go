package sqlgen

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func rendered(cases []Expr) (texts []string) {
	for _, one := range cases {
		texts = append(texts, one.Render(GreptimeDB).SQL)
	}
	return texts
}

func TestOnlyAlternativesThatEveryRowMustPassAreMultipliedOut(t *testing.T) {
	ab, cd := Alternatives("a", "b"), Alternatives("c", "d")
	for condition, want := range map[Expr][]string{
		And("x", And("y", ab), cd):      {"a AND c AND x AND y", "a AND d AND x AND y", "b AND c AND x AND y", "b AND d AND x AND y"},
		Alternatives(And("x", ab), "c"): {"a AND x", "b AND x", "c"},
		And(Unless(ab), "x"):            {"NOT COALESCE((a OR b), FALSE) AND x"},
		Or(ab, "x"):                     {"((a OR b) OR x)"},
		And(ValueIf(And("x", ab), "y")): {"CASE WHEN (a OR b) AND x THEN y END"},
		And(ab+" IS NULL", "x"):         {"(a OR b) IS NULL AND x"},
		Alternatives(False, "a"):        {"a"},
		Alternatives():                  {"FALSE"},
	} {
		require.Equal(t, want, rendered(Cases(condition)))
	}
}

func TestAlternativesStayAnOrWhereTheCopiesWouldBeTooMany(t *testing.T) {
	long := In("id", Each(slices.Repeat([]string{"x"}, mostCopiedValues+1), Bind))
	require.Len(t, Cases(And(Alternatives("a", "b"), long)), 1)
	require.Len(t, Cases(Alternatives(long, "b")), 2, "an alternative is not copied")

	many := True
	for i := range 20 {
		many = And(many, Alternatives("a"+Int(i), "b"+Int(i)))
	}
	cases := rendered(Cases(many))
	require.Len(t, cases, mostCases)
	require.Equal(t, 14, strings.Count(cases[0], " OR "))
}
