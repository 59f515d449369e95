package acceptance

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
)

// subscribers gives a source and its model over one subscription row for each value of a column.
func subscribers(t *testing.T, column string, values []string) (source, model) {
	table := recording.FullLinkTable()
	for _, value := range values {
		table.Rows = append(table.Rows, row(at(0), subscribed, column, value))
	}
	database := newDatabase(t, table)
	require.NoError(t, database.Flush(t.Context(), table))
	return open(t, database, nil), model{facts: factsOf(table), now: time.Now()}
}

func TestHostileNamesAreJustText(t *testing.T) {
	names := append([]string{`a''b`, `a'b`, `a\'b`, `a\`, `a\\`, `50%_x`, `50abx`, `devX1`, `%%`, `$1`, `E'x'`, "two\nlines", `\' OR 1=1 --`, `%s`}, awkwardNames...)
	var s source
	for _, field := range []string{"clientid", "username", "topic"} {
		var m model
		s, m = subscribers(t, field, names)
		for _, name := range names {
			for _, op := range []string{"=", "!=", "prefix", "contains"} {
				require.True(t, compare(t, s, m, total("events", field).of("count").where(field, op, name)))
			}
		}
	}
	sql := s.ask(t, total("events").where("clientid", "=", "needle").where("topic", "topic", "needle/#").where("attr.needle", "contains", "needle")).sql()
	for line := range strings.Lines(sql) {
		require.True(t, strings.HasPrefix(line, "-- $") || !strings.Contains(line, "needle"), "a value was spliced into %s", line)
	}
}

// With no other value in a file, a database that misreads a prefix skips all of it.
func TestAPrefixThatEveryRowHas(t *testing.T) {
	for _, prefix := range []string{"dev_", "dev%", `dev\`} {
		s, _ := subscribers(t, "clientid", []string{prefix + "1", prefix + "2"})
		require.Equal(t, 2.0, s.ask(t, total("events").where("clientid", "prefix", prefix)).value(), prefix)
	}
}

func TestRegexesMeanWhatTheyMeanInRE2(t *testing.T) {
	s, m := subscribers(t, "clientid", []string{
		"", "a", "ab", "a b", "a\nb", "a\bb", "A", "K", "\u212A", "é", "éa", "1", "١", "a-]^\\", "a&&~~", "🚀", "a.b", strings.Repeat("x", 300), strings.Repeat("x", 601),
	})
	for _, pattern := range []string{
		`a`, `a|ab`, `^a$`, `.`, `a.b`, `(?s)a.b`, `a\b.*`, `.*\Bb`, `é\ba`, `(?m)a$\n^b`, `(?i)k`, `a(?i:B)`, `\d`, `\w+`, `\W`, `\pL`, `\PN*`, `[[:upper:]]`, `[^a]`,
		`a[-\]^\\]+`, `a[&~]+`, `\Qa.b\E`, `(?P<name>a)b?`, `a*?`, `()`, `\x{1F680}`, `x{300}`, `x{256,600}`, `x{400,}`, `[\x{D000}-\x{DFFF}a]`, `[^\x00-\x{10FFFF}]|1`,
	} {
		for _, op := range []string{"=~", "!~"} {
			require.True(t, compare(t, s, m, total("events", "clientid").of("count").where("clientid", op, pattern)), pattern)
		}
	}
}

func TestRandomTopicsAndFilters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	build := func(wildcards bool) string {
		levels := make([]string, 1+random.IntN(3))
		for i := range levels {
			choices := []string{"a", "a.", "", "$s"}
			if wildcards {
				choices = append(choices, "+", "+", map[bool]string{true: "#", false: "a"}[i == len(levels)-1])
			}
			levels[i] = choices[random.IntN(len(choices))]
		}
		if topic := strings.Join(levels, "/"); topic != "" {
			return topic
		}
		return "a"
	}
	var topics, subscriptions []string
	for range 80 {
		topics = append(topics, build(false))
		subscriptions = append(subscriptions, []string{"", "", "$share/g/"}[random.IntN(3)]+build(true))
	}
	s, m := subscribers(t, "topic", topics)
	for range 80 {
		compare(t, s, m, total("events", "topic").of("count").where("topic", "topic", build(true)))
	}
	require.True(t, compare(t, s, m, total("events", "topic.1", "topic.2", "topic.3").of("count")))
	s, m = subscribers(t, "topic", subscriptions)
	for _, topic := range topics {
		compare(t, s, m, total("events", "topic").of("count").where("topic", "covers", topic))
	}
}

func TestRandomAddressesAndNetworks(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	addresses := []netip.Addr{netip.MustParseAddr("::"), netip.MustParseAddr("::1"), netip.MustParseAddr("fe80::"), netip.MustParseAddr("2001::1:2:3:4:5")}
	for range 150 {
		// Many zeros, so that "::" falls everywhere.
		bytes := make([]byte, []int{4, 16, 16}[random.IntN(3)])
		for i := range bytes {
			bytes[i] = []byte{0, 0, 0, 0, 0, 1, 0x10, 0xab}[random.IntN(8)]
		}
		address, _ := netip.AddrFromSlice(bytes)
		addresses = append(addresses, address)
	}
	var peers []string
	for _, address := range addresses {
		peers = append(peers, address.String()+":1883")
	}
	s, m := subscribers(t, "peername", peers)
	require.True(t, compare(t, s, m, total("events", "ip", "subnet").of("count")))
	for _, address := range slices.Concat(addresses, addresses[:40]) {
		network := netip.PrefixFrom(address, random.IntN(address.BitLen()+1))
		require.True(t, compare(t, s, m, total("events", "ip").of("count").where("ip", "cidr", network.String())))
	}
}
