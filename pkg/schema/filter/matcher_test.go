package filter_test

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

func matcherOf(t *testing.T, field, op string, values ...string) func([]byte) bool {
	saved := filter.Filter{Field: lenient.Text(field), Op: lenient.Text(op)}
	for _, value := range values {
		saved.Values = append(saved.Values, new(lenient.Text(value)))
	}
	conditions, err := filter.Parse([]filter.Filter{saved}, event.All)
	require.NoError(t, err)
	return conditions[0].Matcher()
}

func TestAMatcherOfText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	texts := append(spell([]string{"a", "A", "%", ".", "\n"}, 2), "")
	equals := func(stored, value string) bool { return stored == value }
	for _, op := range []struct {
		name, suffix string
		passes       func(stored, value string) bool
	}{{"=", "", equals}, {"!=", "", equals}, {"prefix", "", strings.HasPrefix}, {"contains", "", strings.Contains}, {"=~", `\E`, equals}, {"!~", `\E(?s).*`, strings.HasPrefix}} {
		for range 50 {
			values := []string{texts[random.IntN(len(texts))], texts[random.IntN(len(texts))]}
			typed, negated := slices.Clone(values), op.name[0] == '!'
			for i := 0; i < len(typed) && op.suffix != ""; i++ {
				typed[i] = `\Q` + typed[i] + op.suffix
			}
			keeps := matcherOf(t, "clientid", op.name, typed...)
			require.Equal(t, negated, keeps(nil), "a missing value, %s %q", op.name, typed)
			for _, stored := range texts {
				want := (op.passes(stored, values[0]) || op.passes(stored, values[1])) != negated
				require.Equal(t, want, keeps([]byte(stored)), "%q %s %q", stored, op.name, typed)
			}
		}
	}
}

func TestAMatcherOfNumbers(t *testing.T) {
	numbers := []int{0, 9, 10, 60, 100, 65535}
	for _, bound := range numbers {
		for _, stored := range numbers {
			for op, want := range map[string]bool{"=": stored == bound, "!=": stored != bound, "<": stored < bound, "<=": stored <= bound, ">": stored > bound, ">=": stored >= bound} {
				keeps := matcherOf(t, "keepalive", op, strconv.Itoa(bound))
				require.Equal(t, want, keeps([]byte(strconv.Itoa(stored))), "%d %s %d", stored, op, bound)
				require.Equal(t, op == "!=", keeps(nil), "a missing value %s %d", op, bound)
			}
		}
	}
}

func TestAMatcherOfNetworks(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	for range 400 {
		// Mostly zeros, so that "::" stands in every place.
		raw := make([]byte, []int{4, 16}[random.IntN(2)])
		for range random.IntN(6) {
			raw[random.IntN(len(raw))] = byte(random.IntN(256))
		}
		address, _ := netip.AddrFromSlice(raw)
		network := netip.PrefixFrom(address, random.IntN(address.BitLen()+1)).Masked()
		byIP, byPeer := matcherOf(t, "client.ip", "cidr", network.String()), matcherOf(t, "peername", "cidr", network.String())
		others := []netip.Addr{address, netip.IPv4Unspecified(), netip.IPv6Loopback()}
		for bit := range address.BitLen() {
			flipped := slices.Clone(raw)
			flipped[bit/8] ^= 0x80 >> (bit % 8)
			other, _ := netip.AddrFromSlice(flipped)
			others = append(others, other)
		}
		for _, other := range others {
			require.Equal(t, network.Contains(other), byIP([]byte(other.String())), "%s in %s", other, network)
			require.Equal(t, network.Contains(other), byPeer([]byte(other.String()+":1883")), "%s with a port in %s", other, network)
		}
	}
}
