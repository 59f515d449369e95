package connstring

import (
	"regexp"
	"strings"
)

// noFiles come last, so that no text and no default makes pgx read a file. A backslash that ends the text swallows the
// first, which is why that one stands twice.
var noFiles = []string{"passfile=", "passfile=", "sslrootcert=", "sslcert=", "sslkey="}

var (
	keywords  = regexp.MustCompile(`^\w+\s*=`)
	endsInKey = regexp.MustCompile(`[^=\s]\s+\w+\s*=\s*$`)
	scheme    = regexp.MustCompile(`^(?i:jdbc:)?([a-zA-Z][\w+.-]*)://`)
	// queryOrLogin matches a URL that pgx reads as having a login, though the @ may lie in a parameter.
	queryOrLogin = regexp.MustCompile(`^[^/]*(?:\?|[&;\s]\w+=)[^/]*@`)
	// loginAndPort is what text with an @ must start with if it has no scheme. A password alone, such as P@ssw0rd, would
	// otherwise pass for a user and a host.
	loginAndPort = regexp.MustCompile(`^[^:/@]+(?::[^:/@]*)?@[^/@]+:\d+(?:[/?]|$)`)
	webPath      = regexp.MustCompile(`^[\w./-]*$`)
)

// forPgx gives pgx the text as keywords or as a URL with its own scheme. It changes nothing inside the text.
func forPgx(typed string) (text string, isClear bool) {
	for _, quote := range []string{`"`, `'`, "`"} {
		if inner, opened := strings.CutPrefix(typed, quote); opened {
			typed = strings.TrimSuffix(inner, quote)
		}
	}
	if keywords.MatchString(typed) {
		// Spaces may follow an equals sign, so an empty last value would take in the next key.
		if endsInKey.MatchString(typed) {
			typed += "''"
		}
		return typed + " " + strings.Join(noFiles, "'' ") + "''", true
	}
	isPostgres := true
	if match := scheme.FindStringSubmatch(typed); match != nil {
		typed, isPostgres = typed[len(match[0]):], strings.HasPrefix(strings.ToLower(match[1]), "postgres")
	} else if strings.Contains(typed, "@") && !loginAndPort.MatchString(typed) {
		return "", false
	}
	address, query, _ := strings.Cut(typed, "?")
	path := ""
	if !isPostgres {
		address, path, _ = strings.Cut(address, "/") // Its path is no database.
	}
	query = strings.TrimLeft(strings.TrimRight(query, "&")+"&"+strings.Join(noFiles, "&"), "&")
	return "postgres://" + address + "?" + query, !queryOrLogin.MatchString(typed) && webPath.MatchString(path)
}
