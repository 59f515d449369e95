package filter

import (
	"regexp/syntax"
	"strings"
)

// A regex is measured before it is compiled, here and in the database, as both write out a count such as {1,1000}.
const (
	// patternRoom is the size of all the regexes of a query's filters.
	patternRoom    = 512 << 10
	mostValueBytes = 128 << 10
	// copyBytes is what each copy counts as, and classBytes a class such as \pL.
	copyBytes  = 32
	classBytes = 1 << 10
)

// mayFit reports whether a value is small enough to be made a regex and measured.
func mayFit(value string) bool {
	return len(value)+classBytes*(strings.Count(value, `\p`)+strings.Count(value, `\P`)) <= mostValueBytes
}

// sizeOf measures a valid regex.
func sizeOf(pattern string) int {
	if !strings.Contains(pattern, "{") {
		return len(pattern)
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return patternRoom + 1
	}
	return len(pattern) + copyBytes*copies(tree, 1)
}

// copies counts the characters and classes that are added by writing out the counts in a regex that itself stands so many times.
func copies(tree *syntax.Regexp, times int) (count int) {
	switch {
	case tree.Op == syntax.OpRepeat:
		times *= max(tree.Min, tree.Max, 1)
	case tree.Sub == nil:
		return (times - 1) * max(len(tree.Rune)/2, 1)
	}
	for _, sub := range tree.Sub {
		count += copies(sub, times)
	}
	return count
}
