package filter

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// maxNumber is far above any stored number, and prints as a literal that both engines read exactly.
const maxNumber = 1e15

// addComparable takes in a value for =, != or a comparison.
func addComparable(c *Condition, value string, _ event.Kinds) (string, error) {
	trimmed := strings.TrimSpace(value)
	if c.Order != At && c.Field.Base().Pattern() == event.Attribute {
		return textsInOrder(c.Order, trimmed)
	}
	switch kind := c.Field.Definition().Type; kind {
	case event.Number, event.Instant:
		number, err := strconv.ParseFloat(trimmed, 64)
		if kind == event.Instant {
			number, err = lenient.ParseInstant(trimmed)
		} else if c.Field.Definition().Unit == event.Seconds {
			number, err = lenient.ParseSeconds(trimmed)
		}
		if err == nil && math.Abs(number) <= maxNumber {
			c.Numbers = append(c.Numbers, number)
			return "", nil
		}
		if kind == event.Instant {
			return "", fmt.Errorf("%q is not a time: give %s epoch milliseconds, or a time such as 2026-01-31T08:00:00Z", value, c.Field)
		}
		return "", fmt.Errorf("%q is not a usable number: give %s a value such as 1", value, c.Field)
	case event.Boolean:
		truth, err := strconv.ParseBool(strings.ToLower(trimmed))
		if err != nil {
			return "", fmt.Errorf("%q does not fit %s: give true or false", value, c.Field)
		}
		c.Texts = append(c.Texts, strconv.FormatBool(truth))
	default:
		c.Texts = append(append(c.Texts, cleanForms(c.Field.Base(), trimmed)...), value)
	}
	return "", nil
}

// cleanForms gives the broker's spellings of a value that only the broker writes. Text that devices choose has
// none: there, case and spaces tell one client from another.
func cleanForms(field event.Field, trimmed string) []string {
	lower := strings.ToLower(trimmed)
	switch field {
	case event.Event:
		return event.KindOf(lower).Spellings()
	case event.Outcome, event.EndedBy, event.State:
		return append(slices.DeleteFunc(slices.Clone(field.Definition().Values), func(value string) bool { return !strings.EqualFold(value, trimmed) }), lower)
	case event.Reason, event.Class, event.Action, event.Result, event.AuthzSource, event.SeverityField:
		return []string{lower}
	case event.MessageID:
		if id, err := event.ParseMessageID(trimmed); err == nil {
			return []string{id}
		}
	case event.Node:
		return []string{trimmed}
	case event.IP:
		if address, err := netip.ParseAddr(strings.Trim(trimmed, "[]")); err == nil {
			return []string{address.Unmap().String()}
		}
	case event.Subnet:
		if network, err := netip.ParsePrefix(trimmed); err == nil {
			return []string{network.Masked().String()}
		}
	case event.Peername, event.Sockname:
		if peer, err := netip.ParseAddrPort(trimmed); err == nil {
			return []string{fmt.Sprintf("%s:%d", peer.Addr().Unmap(), peer.Port())}
		}
		return []string{lower}
	}
	return nil
}
