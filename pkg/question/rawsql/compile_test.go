package rawsql

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

var hour = period{timegrid.Span{
	From: time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC).UnixMilli(), To: time.Date(2026, 1, 2, 4, 0, 0, 0, time.UTC).UnixMilli(),
}, timegrid.Minute}

func compile(typed string) (string, error) {
	statement, err := (&framer{rowLimit: 100}).compile(typed, hour)
	return statement.SQL, err
}

const ourLimit = "\nLIMIT 101"

var rewritten = map[string]string{
	"select 1; -- done\n;":                         "select 1" + ourLimit,
	"\uFEFFSELECT\u00A0a/* x /* y */ ; */b FROM t": "SELECT a b FROM t" + ourLimit,
	`SELECT 'a''''b', 'a\''b', E'\u00e9\x41\n'`:    `SELECT E'a\'\'b', E'a\\\'b', E'éA\n'` + ourLimit,
	"SELECT 'x\ny', '--', '/*', 'f(1)', 'a/+/#'":   `SELECT E'x\ny', E'--', E'/*', E'f(1)', 'a/+/#'` + ourLimit,
	`SELECT date'it''s', 1 AS 件数, 2 AS ınto`:       `SELECT date E'it\'s', 1 AS "件数", 2 AS "ınto"` + ourLimit,
	`SELECT "update", a->>'b', a::text, 1.5e3`:     `SELECT "update", a->>'b', a::text, 1.5e3` + ourLimit,
	"SELECT a FROM t LIMIT 5":                      "SELECT a FROM t LIMIT 5",
	"SELECT a FROM t LIMIT 500 OFFSET 2":           "SELECT a FROM t LIMIT 101 OFFSET 2",
	"SELECT a FROM t limit all":                    "SELECT a FROM t limit 101",
	"SELECT a FROM t LIMIT 500 - 499":              "SELECT a FROM t LIMIT 500 - 499",
	"SELECT t.limit FROM (SELECT 1 LIMIT 900) t":   "SELECT t.limit FROM (SELECT 1 LIMIT 900) t" + ourLimit,

	"SELECT (SELECT max(b) FROM u WHERE u.a = t.a), a IN (SELECT 1), (SELECT (SELECT 2)) AS c FROM t, (SELECT 3) v": "SELECT ((SELECT max(b) FROM u WHERE u.a = t.a)), a IN (SELECT 1), ((SELECT ((SELECT 2)))) AS c FROM t, (SELECT 3) v" + ourLimit,
	"SELECT DISTINCT ON (a) (SELECT 1), a IS DISTINCT FROM b, (SELECT 2) UNION ALL (SELECT 3, 4, 5)":                "SELECT DISTINCT ON (a) ((SELECT 1)), a IS DISTINCT FROM b, ((SELECT 2)) UNION ALL (SELECT 3, 4, 5)" + ourLimit,

	"WITH c (a, b) AS (VALUES (1, 2)) SELECT * FROM c AS d (e, f)": "WITH c (a, b) AS (VALUES (1, 2)) SELECT * FROM c AS d (e, f)" + ourLimit,
}

func TestStatementsAreWrittenAnew(t *testing.T) {
	for typed, want := range rewritten {
		got, err := compile(typed)
		require.NoError(t, err, typed)
		require.Equal(t, want, got)
	}
}

var expansions = map[string]string{
	`$__timeFilter(t."timestamp")`:            `(t."timestamp" >= '2026-01-02T03:00:00Z' AND t."timestamp" < '2026-01-02T04:00:00Z')`,
	`$__timeFrom(-90s), $__timeTo(1h)`:        `'2026-01-02T02:58:30Z', '2026-01-02T05:00:00Z'`,
	`$__timeFrom(), $__TIMETO`:                `'2026-01-02T03:00:00Z', '2026-01-02T04:00:00Z'`,
	`$__timeGroup(coalesce(a, b))`:            `date_bin(INTERVAL '60 seconds', coalesce(a, b), '1970-01-01T00:00:00Z')`,
	`$__timeGroup(a, $__interval)`:            `date_bin(INTERVAL '60 seconds', a, '1970-01-01T00:00:00Z')`,
	`$__timeGroup(a, 500ms)`:                  `date_bin(INTERVAL '500 milliseconds', a, '1970-01-01T00:00:00Z')`,
	`$__timeGroupAlias(a,'1d')`:               `date_bin(INTERVAL '86400 seconds', a, '1970-01-01T00:00:00Z') AS "time"`,
	`$__from, ${__to}, ${__to:date:seconds}`:  `1767322800000, 1767326400000, 1767326400`,
	`$__interval_ms, $__range_s, $__range_ms`: `60000, 3600, 3600000`,
	`'${__from:date:iso}', '$__range'`:        `'2026-01-02T03:00:00.000Z', '3600s'`,
	`E'$__from', "$__from" /* $__no */`:       `E'$__from', "$__from"`,
}

func TestMacros(t *testing.T) {
	for typed, want := range expansions {
		got, err := compile("SELECT " + typed)
		require.NoError(t, err, typed)
		require.Equal(t, "SELECT "+want+ourLimit, got)
	}
}

var mistakes = map[string]string{
	" -- nothing\n;":                         "rawSql is empty",
	"SELECT (1":                              "parentheses",
	"SELECT 1) UNION (SELECT 2":              "parentheses",
	"SELECT 'a":                              "never closed",
	"SELECT 1 /* a /* b */":                  "never closed",
	"SELECT ‘a’":                             "outside quotes",
	"SELECT a IN ({b,c})":                    "IN ($name)",
	"SELECT 1_000":                           "plain digits",
	"SELECT now() - $__interval":             "INTERVAL",
	`SELECT E'\xff'`:                         `\uXXXX`,
	"SELECT $client":                         "variable $client",
	"SELECT $__timeFilter(${column:raw})":    "variable ${column:raw}",
	"SELECT $__timeFiltre(a)":                "$__timeFilter, ",
	"SELECT $__timeFilter()":                 "$__timeFilter(column)",
	"SELECT $__timeFilter(a":                 "$__timeFilter(column)",
	"SELECT $__timeGroup(a, 1m, 0)":          "$__timeGroup(column, 5m)",
	"SELECT $__timeGroup(a, 0s)":             "30s, 5m",
	"SELECT $__timeFilter($__timeFilter(a))": "another macro",
	`SELECT $__timeFilter("a"" OR ""b")`:     "quoted name",
	"SELECT * FROM (SELECT 1) t (a)":         "write AS before it",
}

func TestMistakesAreNamed(t *testing.T) {
	for typed, mention := range mistakes {
		_, err := compile(typed)
		require.ErrorContains(t, err, mention, typed)
	}
}

var (
	// quoting matches the only three forms that may be sent. A plain string has nothing that GreptimeDB misprints.
	quoting   = regexp.MustCompile(`\bE'(?:[^'\\\n\r]|\\[\\'nr])*'|'[^'"\\\n\r()*;$]*'|"[^"\\\n\r]+"`)
	dangerous = regexp.MustCompile(`(?i)[;$'"\\` + "`" + `]|[^\n -~]|-\s*-|/\*|\b(?:insert|update|delete|merge|into|tql|pg_\w*)\b|` +
		`\b(?:flush_table|set_config|nextval)\s*\(\s*(?:\d|\?|\))`)
	reads = regexp.MustCompile(`(?i)^[(\s]*(?:select|with)\b`)
)

// requireSafe reads what would be sent without the lexer, and then checks that the lexer reads it as it was meant.
func requireSafe(t *testing.T, typed string) {
	sql, err := compile(typed)
	if err != nil {
		return
	}
	require.Regexp(t, reads, sql)
	require.NotRegexp(t, dangerous, quoting.ReplaceAllString(sql, " ? "), sql)
	again, err := compile(sql)
	require.NoError(t, err, sql)
	require.Equal(t, sql, again)
}

func FuzzGuard(f *testing.F) {
	for typed := range rewritten {
		f.Add(typed)
	}
	for typed := range mistakes {
		f.Add(typed)
	}
	f.Add(`WITH a AS (DELETE FROM t) SELECT flush_table('t'), set_config('a', 'b', false) INTO b; SELECT - -1, U&"a", $$b$$`)
	f.Fuzz(requireSafe)
}

func FuzzMacros(f *testing.F) {
	for typed := range expansions {
		f.Add(typed, "a")
	}
	f.Fuzz(func(t *testing.T, typed, value string) {
		requireSafe(t, "SELECT "+typed)
		requireSafe(t, "SELECT $__timeFilter("+typed+"), $__timeGroup(a, "+value+")")

		// Text in an E string passes through a macro unchanged, whatever it holds.
		ts, err := lex("$__timeFilter(E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(value) + "')")
		if err != nil {
			return
		}
		expanded, err := hour.expand(ts)
		require.NoError(t, err)
		require.Equal(t, value, expanded[1].value)
	})
}
