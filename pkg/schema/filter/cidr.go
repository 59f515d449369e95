package filter

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// addressesIn writes a regex for the addresses of a network. A regex cannot fail on a stored value that is not an
// address, as the engines' own address functions do.
func addressesIn(typed string) (string, error) {
	network, err := parseNetwork(strings.TrimSpace(typed))
	if err != nil {
		return "", fmt.Errorf("%q is not a network: give an address and a prefix length, such as 203.0.113.0/24 or 2001:db8::/32", typed)
	}
	bytes := network.Addr().AsSlice()
	var parts []string
	if network.Addr().Is4() {
		for i, octet := range bytes {
			parts = append(parts, octetPattern(int(octet), network.Bits()-8*i))
		}
		return strings.Join(parts, `\.`), nil
	}
	for i := 0; i < len(bytes); i += 2 {
		parts = append(parts, groupPattern(int(bytes[i])<<8|int(bytes[i+1]), network.Bits()-8*i))
	}
	return strings.Join(parts, ":"), nil
}

// parseNetwork takes a bare address for a network of one. The broker writes IPv4-mapped addresses as plain IPv4.
func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		return address.Unmap().Prefix(address.Unmap().BitLen())
	}
	network, err := netip.ParsePrefix(text)
	const mappedBits = 96
	if network.Addr().Is4In6() && network.Bits() >= mappedBits {
		return network.Addr().Unmap().Prefix(network.Bits() - mappedBits)
	}
	return network.Masked(), err
}

func octetPattern(lowest, fixedBits int) string {
	if fixedBits <= 0 {
		return "[0-9]+"
	}
	return "(?:" + strings.Join(numerals(lowest, 8-fixedBits, 10), "|") + ")"
}

// groupPattern matches four hex digits, of which the leading zeros may be missing. So may all four, beside a "::".
func groupPattern(lowest, fixedBits int) string {
	if fixedBits <= 0 {
		return "[0-9a-f]*"
	}
	forms := []string{""}
	for position := range 4 {
		digit := lowest >> (12 - 4*position) & 0xF
		class := "[" + strings.Join(numerals(digit, min(4*(position+1)-fixedBits, 4), 16), "") + "]"
		for i := range forms {
			forms[i] += class
		}
		if lowest>>(12-4*position) == 0 {
			forms = append(forms, "")
		}
	}
	return "(?:" + strings.Join(forms, "|") + ")"
}

// numerals lists the numbers that differ from lowest in their last freeBits only.
func numerals(lowest, freeBits, base int) []string {
	var texts []string
	for n := range 1 << max(freeBits, 0) {
		texts = append(texts, strconv.FormatInt(int64(lowest+n), base))
	}
	return texts
}
