package event_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

func TestAPeernameGivesItsAddressAndSubnet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		// Mostly zeros, so that "::" stands in every place.
		raw := make([]byte, []int{4, 16}[random.IntN(2)])
		for range random.IntN(8) {
			raw[random.IntN(len(raw))] = byte(random.IntN(256))
		}
		ip, _ := netip.AddrFromSlice(raw)
		wantPort := strconv.Itoa(random.IntN(65536))
		address, port := event.SplitPeername([]byte(ip.String() + ":" + wantPort))
		require.Equal(t, []string{ip.String(), wantPort}, []string{string(address), string(port)})

		kept := map[int]int{4: 3, 16: 8}[len(raw)]
		clear(raw[kept:])
		first, _ := netip.AddrFromSlice(raw)
		require.Equal(t, fmt.Sprintf("in %s/%d", first, 8*kept), string(event.AppendSubnet([]byte("in "), address)))
	}
}

func TestTextWithNoPortStaysWhole(t *testing.T) {
	for _, text := range []string{"", "10.0.0.1", "10.0.0.1:", "1883", "unknown", "2001:db8::a"} {
		address, port := event.SplitPeername([]byte(text))
		require.Equal(t, text, string(address))
		require.Nil(t, port, text)
	}
}

func TestTextThatIsNoAddressIsItsOwnSubnet(t *testing.T) {
	for _, text := range []string{"", "unknown", "10.0.0", "10.0.0.256"} {
		require.Equal(t, "in "+text, string(event.AppendSubnet([]byte("in "), []byte(text))))
	}
}
