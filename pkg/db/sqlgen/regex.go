package sqlgen

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Matches holds when the RE2 pattern matches the value.
//
// Neither engine speaks RE2: \b is a backspace to PostgreSQL, and \d is any script's digit to GreptimeDB. So the
// pattern is parsed here and written again in the plain subset on which they agree.
func Matches(value Expr, pattern *regexp.Regexp) Expr {
	tree, _ := syntax.Parse(pattern.String(), syntax.Perl) // It has compiled once.
	return Format("%s ~ %s", value, ByDialect(Bind(GreptimeDB.writeRegex(tree)), Bind(PostgreSQL.writeRegex(tree))))
}

const (
	anyCharacter = `(?:[^\n]|\n)`
	noCharacter  = `[^\u0000-\U0010FFFF]`
	// maxRepeat is PostgreSQL's largest bound. RE2 allows 1000.
	maxRepeat = 255
)

func (d Dialect) writeRegex(tree *syntax.Regexp) string {
	parts := make([]string, len(tree.Sub))
	for i, sub := range tree.Sub {
		parts[i] = d.writeRegex(sub)
	}
	switch tree.Op {
	case syntax.OpNoMatch:
		return noCharacter
	case syntax.OpEmptyMatch:
		return "(?:)"
	case syntax.OpLiteral:
		return writeLiteral(tree.Rune, tree.Flags&syntax.FoldCase != 0)
	case syntax.OpCharClass:
		return writeClass(tree.Rune)
	case syntax.OpAnyCharNotNL:
		return `[^\n]`
	case syntax.OpAnyChar:
		return anyCharacter
	case syntax.OpBeginText:
		return "^"
	case syntax.OpEndText:
		return "$"
	case syntax.OpCapture, syntax.OpConcat:
		return strings.Join(parts, "")
	case syntax.OpAlternate:
		return "(?:" + strings.Join(parts, "|") + ")"
	case syntax.OpStar:
		return "(?:" + parts[0] + ")*"
	case syntax.OpPlus:
		return "(?:" + parts[0] + ")+"
	case syntax.OpQuest:
		return "(?:" + parts[0] + ")?"
	case syntax.OpRepeat:
		return writeRepeat("(?:"+parts[0]+")", tree.Min, tree.Max)
	default:
		return d.regexAssertion(tree.Op)
	}
}

// writeRepeat splits large bounds over several copies. most is -1 where there is no upper bound.
func writeRepeat(group string, least, most int) string {
	if most < 0 {
		return writeRepeat(group, least, least) + group + "*"
	}
	text := fmt.Sprintf("%s{%d,%d}", group, min(least, maxRepeat), min(most, maxRepeat))
	if most > maxRepeat {
		text += writeRepeat(group, max(least-maxRepeat, 0), most-maxRepeat)
	}
	return text
}

func writeLiteral(runes []rune, foldCase bool) string {
	var text strings.Builder
	for _, r := range runes {
		ranges := []rune{r, r}
		for other := unicode.SimpleFold(r); foldCase && other != r; other = unicode.SimpleFold(other) {
			ranges = append(ranges, other, other)
		}
		if len(ranges) == 2 && !utf16.IsSurrogate(r) {
			text.WriteString(writeRune(r))
		} else {
			text.WriteString(writeClass(ranges))
		}
	}
	return text.String()
}

// writeClass takes pairs of first and last characters.
func writeClass(ranges []rune) string {
	var text strings.Builder
	for i := 0; i < len(ranges); i += 2 {
		first, last := ranges[i], ranges[i+1]
		// Surrogates are not characters, and GreptimeDB refuses a pattern that names one.
		if utf16.IsSurrogate(first) {
			first = 0xE000
		}
		if utf16.IsSurrogate(last) {
			last = 0xD7FF
		}
		switch {
		case first == last:
			text.WriteString(writeRune(first))
		case first < last:
			text.WriteString(writeRune(first) + "-" + writeRune(last))
		}
	}
	if text.Len() == 0 {
		return noCharacter
	}
	return "[" + text.String() + "]"
}

// writeRune spells a character so that it stands for itself both inside and outside a class.
func writeRune(r rune) string {
	switch {
	case strings.ContainsRune(`\.+*?()|[]{}^$-&~`, r):
		return `\` + string(r)
	case r >= ' ' && r <= '~':
		return string(r)
	case r <= 0xFFFF:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}
