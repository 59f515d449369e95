package event

import (
	"bytes"
	"net/netip"
)

// SplitPeername parts an address from its port, which is nil if there is none. The broker writes IPv6 without brackets.
func SplitPeername(peername []byte) (address, port []byte) {
	rest := bytes.TrimRight(peername, "0123456789")
	if len(rest) == len(peername) || !bytes.HasSuffix(rest, []byte(":")) {
		return peername, nil
	}
	return rest[:len(rest)-1], peername[len(rest):]
}

// AppendSubnet writes an address's /24 or /64. A text that is no address stays as it is.
func AppendSubnet(to, address []byte) []byte {
	parsed, err := netip.ParseAddr(string(address))
	if err != nil {
		return append(to, address...)
	}
	bits := 64
	if parsed.Is4() {
		bits = 24
	}
	return netip.PrefixFrom(parsed, bits).Masked().AppendTo(to)
}
