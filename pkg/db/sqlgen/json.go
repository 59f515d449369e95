package sqlgen

import "regexp"

// Members of flat JSON objects are picked out with regexes, because both engines' JSON parsers fail the whole
// statement on one broken row. A member that is missing or broken reads as NULL.

const (
	hexDigit = `[0-9a-fA-F]`
	// unicodeEscape leaves out NUL and unpaired surrogates, which the parsers refuse.
	unicodeEscape = `u(?:[1-9a-cefA-CEF]` + hexDigit + `{3}|[dD][0-7]` + hexDigit + `{2}|0[1-9a-fA-F]` + hexDigit + `{2}` +
		`|00[1-9a-fA-F]` + hexDigit + `|000[1-9a-fA-F]|[dD][89abAB]` + hexDigit + `{2}\\u[dD][c-fC-F]` + hexDigit + `{2})`
	validString = `"(?:[^"\\\u0000-\u001F]|\\(?:["\\/bfnrt]|` + unicodeEscape + `))*"`
)

// JSONWord reads a string member that holds no escapes, such as a code of the broker's.
func JSONWord(object Expr, key string) Expr {
	return capture(object, Literal(memberPattern(key, `"([^"\\]*)"`)))
}

// JSONInteger reads a whole-number member.
func JSONInteger(object Expr, key string) Expr {
	return AsInteger(capture(object, Literal(memberPattern(key, `([0-9]{1,18})(?:\.0+)? *[,}]`))))
}

// JSONString reads any string member. The key may come from a user.
func JSONString(object Expr, key string) Expr {
	return decodeJSONString(capture(object, Bind(memberPattern(key, "("+validString+")"))))
}

// memberPattern cannot match inside a string, where every quote has a backslash before it.
func memberPattern(key, value string) string {
	return `[{,]\s*"` + regexp.QuoteMeta(key) + `"\s*:\s*` + value
}

func capture(text, pattern Expr) Expr { return Format("(regexp_match(%s, %s))[1]", text, pattern) }
