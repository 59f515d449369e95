package sqlgen_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

func TestRenderNumbersValuesAndLeavesThemAlone(t *testing.T) {
	hostile := "$2 \x00 %s \\'\n"
	statement := sqlgen.Format("a = %s OR b IN (%s, %s)", sqlgen.Bind(hostile), sqlgen.Bind(""), sqlgen.Bind(hostile)).Render(sqlgen.GreptimeDB)
	require.Equal(t, sqlgen.Statement{SQL: "a = $1 OR b IN ($2, $3)", Args: []string{hostile, "", hostile}}, statement)
	require.Equal(t, "a = $1;\n"+`-- $1 = "$2 \x00 %s \\'\n"`, ("a = " + sqlgen.Bind(hostile)).Render(sqlgen.GreptimeDB).String())
}

func TestEachDialectGetsItsOwnSpellingAndValues(t *testing.T) {
	inner := sqlgen.ByDialect(sqlgen.Bind("g"), "p("+sqlgen.Bind("|")+")")
	statement := sqlgen.List(sqlgen.ByDialect("G"+inner, inner+"P"), "(", sqlgen.Bind(")"))
	require.Equal(t, sqlgen.Statement{SQL: "G$1, (, $2", Args: []string{"g", ")"}}, statement.Render(sqlgen.GreptimeDB))
	require.Equal(t, sqlgen.Statement{SQL: "p($1)P, (, $2", Args: []string{"|", ")"}}, statement.Render(sqlgen.PostgreSQL))
}

func TestWhatGreptimeDBWouldMisread(t *testing.T) {
	require.EqualValues(t, `E'a\\\'b'`, sqlgen.Literal(`a\'b`))
	require.EqualValues(t, `'2026-01-01T00:00:00.5Z'`, sqlgen.Timestamp(time.Date(2026, 1, 1, 1, 0, 0, 5e8, time.FixedZone("", 3600))))
	for _, name := range []string{`a"b`, `a\`, ""} {
		require.Panics(t, func() { sqlgen.Identifier(name) })
	}
}
