package rawsql

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind int

const (
	word kind = iota + 1
	quotedName
	text
	number
	symbol
	// variable is $name or ${name}: a macro, or something that a dashboard should have replaced.
	variable
)

// token is a piece of a statement. The value of a text or a quoted name has its quoting undone.
type token struct {
	kind  kind
	value string
	// escaped is set on a text that was written as E'...'.
	escaped bool
	// gap is the white space before the token. A comment counts as a space.
	gap string
}

// name is a word or quoted name in lower case, and blank for any other token.
func (t token) name() string {
	if t.kind != word && t.kind != quotedName {
		return ""
	}
	return strings.ToLower(t.value)
}

// is matches a keyword, given in lower case, or a symbol.
func (t token) is(value string) bool {
	return (t.kind == word || t.kind == symbol) && strings.ToLower(t.value) == value
}

type tokens []token

// at is a blank token outside the list.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

const symbols = "+-*/<>=~!@#%^&|?()[],.:;"

var (
	wordPattern     = regexp.MustCompile(`^[\pL_][\pL\pM\pN_]*`)
	numberPattern   = regexp.MustCompile(`^(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`)
	variablePattern = regexp.MustCompile(`^\$(?:\w+|\{[^{}\s]+\})`)
	// otherString starts a kind of string or name that the two engines read differently.
	otherString = regexp.MustCompile(`^(?:[bBxXnN]'|[uU]&['"])`)
)

// lex knows a part of SQL's spelling on which both engines agree, and refuses the rest.
func lex(source string) (tokens, error) {
	if !utf8.ValidString(source) || strings.Contains(source, "\x00") {
		return nil, errors.New("the SQL holds a NUL or bytes that are not UTF-8: remove them")
	}
	var list tokens
	for {
		gap, rest, err := skipGap(source)
		if err != nil || rest == "" {
			return list, err
		}
		next, length, err := lexToken(rest)
		if err != nil {
			return nil, err
		}
		next.gap, source = gap, rest[length:]
		list = append(list, next)
	}
}

func skipGap(source string) (gap, rest string, err error) {
	var spaces strings.Builder
	for {
		first, length := utf8.DecodeRuneInString(source)
		switch {
		case strings.HasPrefix(source, "--"):
			if length = strings.IndexAny(source, "\r\n"); length < 0 {
				length = len(source)
			}
		case strings.HasPrefix(source, "/*"):
			if length = blockCommentLength(source); length < 0 {
				return "", "", errors.New("a comment in the SQL is never closed: end it with */")
			}
		case !unicode.IsSpace(first) && first != '\uFEFF':
			return spaces.String(), source, nil
		}
		if first != '\n' {
			first = ' '
		}
		spaces.WriteRune(first)
		source = source[length:]
	}
}

// blockCommentLength lets comments nest, as both engines do.
func blockCommentLength(source string) int {
	depth := 0
	for i := 0; i+1 < len(source); i++ {
		switch source[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func lexToken(source string) (token, int, error) {
	switch {
	case otherString.MatchString(source):
		return token{}, 0, fmt.Errorf("the SQL has a string that starts with %s: write it as '...' or E'...'", otherString.FindString(source))
	case source[0] == '\'':
		return lexQuoted(source, 0, token{kind: text})
	case strings.HasPrefix(source, "E'") || strings.HasPrefix(source, "e'"):
		return lexQuoted(source, 1, token{kind: text, escaped: true})
	case source[0] == '"':
		return lexQuoted(source, 0, token{kind: quotedName})
	}
	if found := wordPattern.FindString(source); found != "" {
		return wordToken(found), len(found), nil
	}
	if found := numberPattern.FindString(source); found != "" {
		return token{kind: number, value: found}, len(found), nil
	}
	if found := variablePattern.FindString(source); found != "" {
		return token{kind: variable, value: found}, len(found), nil
	}
	if strings.IndexByte(symbols, source[0]) >= 0 {
		return token{kind: symbol, value: source[:1]}, 1, nil
	}
	first, _ := utf8.DecodeRuneInString(source)
	return token{}, 0, fmt.Errorf(`the SQL has %q outside quotes: put text in '...' and names in "...", and write a variable with several values as IN ($name)`, first)
}

// wordToken quotes a word with letters beyond ASCII, some of which GreptimeDB would fold into a keyword's.
func wordToken(spelling string) token {
	if utf8.RuneCountInString(spelling) == len(spelling) {
		return token{kind: word, value: spelling}
	}
	return token{kind: quotedName, value: strings.Map(func(letter rune) rune {
		if letter < utf8.RuneSelf {
			return unicode.ToLower(letter)
		}
		return letter
	}, spelling)}
}

// lexQuoted fills in the value of a token whose opening quote is at start.
func lexQuoted(source string, start int, quoted token) (token, int, error) {
	quote := source[start]
	var value strings.Builder
	for i := start + 1; i < len(source); i++ {
		switch {
		case source[i] == '\\' && quoted.escaped && i+1 < len(source):
			letter, length, err := unescape(source[i:])
			if err != nil {
				return token{}, 0, err
			}
			value.WriteRune(letter)
			i += length - 1
		case source[i] != quote:
			value.WriteByte(source[i])
		case i+1 < len(source) && source[i+1] == quote:
			value.WriteByte(quote)
			i++
		default:
			quoted.value = value.String()
			return quoted, i + 1, nil
		}
	}
	return token{}, 0, fmt.Errorf("a %c in the SQL is never closed: close it, and double any that belongs to the text", quote)
}

// unescape reads one backslash escape of an E string.
func unescape(source string) (letter rune, length int, err error) {
	letter, length = utf8.DecodeRuneInString(source[1:])
	if !strings.ContainsRune("bfnrtxuU01234567", letter) {
		return letter, 1 + length, nil
	}
	letter, isRune, rest, err := strconv.UnquoteChar(source, '\'')
	if err != nil || letter == 0 || letter >= utf8.RuneSelf && !isRune {
		return 0, 0, errors.New(`an E'...' string has an escape that is incomplete or is no character: write it as \uXXXX`)
	}
	return letter, len(source) - len(rest), nil
}
