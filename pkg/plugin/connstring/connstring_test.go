package connstring

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatPeoplePaste(t *testing.T) {
	passwords := filepath.Join(t.TempDir(), "pgpass")
	require.NoError(t, os.WriteFile(passwords, []byte("*:*:*:*:from-a-file\n"), 0o600))
	for name, value := range map[string]string{
		"PGHOST": "elsewhere", "PGPORT": "1", "PGDATABASE": "d", "PGUSER": "u", "PGPASSWORD": "p", "PGSSLMODE": "disable", "PGPASSFILE": passwords, "PGSSLROOTCERT": "/absent",
	} {
		t.Setenv(name, value)
	}
	whole := Parts{"db", 4, "factory", "reader", "s3cret", "verify-full"}
	const link = "postgresql://reader:s3cret@db:4/factory?sslmode=verify-full"
	withPassword := func(password string) Parts { return Parts{Host: "db", Port: 4003, User: "u", Password: password} }
	for typed, want := range map[string]Parts{
		" DB ":                   {Host: "db", Port: 4003},
		"db:5432/factory/":       {Host: "db", Port: 5432, Database: "factory"},
		"https://db/v1/sql?db=x": {Host: "db", Port: 4003},
		"[::1]":                  {Host: "::1", Port: 4003},
		"[fe80::1%eth0]:9":       {Host: "fe80::1%eth0", Port: 9},
		link:                     whole,
		`"` + link + `"`:         whole,
		link + "&sslrootcert=/absent&application_name=x":                                      whole,
		"jdbc:postgresql://db:4/factory?user=reader&password=s3cret&sslmode=verify-ca":        whole,
		"host=db port=4 dbname=factory user=reader password=s3cret sslmode=verify-full":       whole,
		`"host = db port=4 dbname=factory user=reader password='s3cret' sslmode=verify-full"`: whole,
		"postgres://u:p%40+s&s@db":                                 withPassword("p@+s&s"),
		"https://u:a#b@db/v1/sql":                                  withPassword("a#b"),
		"host=db user=u password=YWI=":                             withPassword("YWI="),
		"postgres://db?TimeZone=Europe/Paris&options=-c%20a%3Db,c": {Host: "db", Port: 4003},
		"postgres://me%40example.com@db":                           {Host: "db", Port: 4003, User: "me@example.com"},
		"u@db:4003":                                                withPassword(""),
		"postgres://db/?user=u&password=a@b":                       withPassword("a@b"),
		`host=db user=u password='it\'s ://'`:                      withPassword("it's ://"),
		"host=db user=u password=":                                 withPassword(""),
		"POSTGRES://db?ssl=true":                                   {Host: "db", Port: 4003, TLSMode: "require"},
		"postgresql+psycopg://db?sslmode=disable":                  {Host: "db", Port: 4003, TLSMode: "disable"},
		"postgres://db?sslmode=prefer":                             {Host: "db", Port: 4003},
	} {
		got, err := Parse(typed)
		require.NoError(t, err, typed)
		require.Equal(t, want, got, typed)
	}
	for _, typed := range []string{
		"", "two words", "db:0", "db:70000", "u:s3cret", "/var/run/postgresql", "postgres://", "user=u password=s3cret", "postgres://a,b",
		"host=db service=s3cret", "Host=db;Password=s3cret", "psql -h db -U u", "postgres://u:s3cret@db?sslmode=perhaps",
		"h:4003:public:audit:s3cret", "host=h port=4003 user= password=s3cret", "jdbc:postgresql://h:4003/public;user=audit;password=s3cret",
		"postgres://u:12/s3cret@db", "postgres://u:a@s3cret/b@db", "postgres://db:4003?password=a@s3cret", "https://db/write?u=audit&p=s3cret",
		"postgres://db?pwd=s3cret", "P@s3cret", "audit:P@s3cret", "h:4003;audit;P@s3cret", "host=db sslpassword=s3cret", "https://db/v1;password=s3cret", "::1%:audit:s3cret", "host=db options=password=s3cret",
	} {
		_, err := Parse(typed)
		require.ErrorContains(t, err, "host", typed)
		require.NotContains(t, err.Error(), "s3cret")
	}
}

// FuzzParse checks that an address is read the same when it is typed again, and that a password goes nowhere else.
func FuzzParse(f *testing.F) {
	for _, typed := range []string{"db", "DB:5432", "[::1]:4003", "fe80::1%eth0", "jdbc:postgresql://u:p@db:4/x?password=p", "https://db/v1", "a b", "db:0", "jdbc", "/#?"} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if parsed, err := Parse("postgres://reader:" + typed + "s3cret@db"); err == nil && !strings.Contains(typed, "=") {
			require.Equal(t, Parts{Host: "db", Port: 4003, User: "reader", Password: parsed.Password}, parsed)
		}
		parsed, err := Parse(typed)
		if err != nil {
			return
		}
		require.NotZero(t, parsed.Port)
		again, err := Parse(parsed.Address())
		require.NoError(t, err)
		require.Equal(t, Parts{Host: parsed.Host, Port: parsed.Port}, again)
	})
}
