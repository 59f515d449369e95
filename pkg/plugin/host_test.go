package plugin

import (
	"net"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzHost checks that an address is read the same when it is typed again, and that no error repeats its input.
func FuzzHost(f *testing.F) {
	for _, typed := range []string{"db", "DB:5432", "[::1]:4003", "fe80::1%eth0", "jdbc:postgresql://u:p@db:4/x?password=p", "https://db/v1", "a b", "db:0", "jdbc"} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if _, err := parseHost("postgres://reader:s3cret@" + typed); err != nil {
			require.NotContains(t, err.Error(), "s3cret")
		}
		parsed, err := parseHost(typed)
		if err != nil {
			return
		}
		require.NotZero(t, parsed.port)
		again, err := parseHost(net.JoinHostPort(parsed.name, strconv.Itoa(int(parsed.port))))
		require.NoError(t, err)
		require.Equal(t, host{name: parsed.name, port: parsed.port}, again)
	})
}
