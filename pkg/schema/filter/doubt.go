package filter

import (
	"iter"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// EachValue yields, for each typed value, the condition that keeps the rows which match it.
func (c Condition) EachValue() iter.Seq[Condition] {
	return func(yield func(Condition) bool) {
		op := c.Op.definition()
		op.negated = false
		for _, value := range c.Typed {
			if one, err := op.condition(c.Field, []string{value}, event.All, new(patternRoom)); err == nil && !yield(one) {
				return
			}
		}
	}
}

// Doubt says what to do instead if the one value of a condition looks as if it were meant for another op or field.
func (c Condition) Doubt() string {
	value, isWhole := strings.TrimSpace(c.Typed[0]), c.Op == Equal || c.Op == NotEqual
	switch {
	case c.Op == TopicFilter && strings.Contains(value, "*"):
		return "MQTT's wildcards are + for one level and # for the rest"
	case !isWhole && c.Op != Prefix && c.Op != Contains:
	case c.Numbers != nil:
		return doubtNumber(c.Field, c.Numbers[0])
	case variable.MatchString(value):
		return "it looks like a dashboard variable that was not filled in. Alert rules have none"
	case value == "(none)":
		return "that is the label of what lacks the field. To find those, use the op !~ with the value (?s).*"
	case c.Field.Pattern() == event.TopicLevel && strings.ContainsAny(value, "/+#"):
		return "a level has no / and no wildcard. Filter on topic with the op topic"
	case c.Field == event.Topic && strings.ContainsAny(value, "+#"):
		return "this op takes + and # as plain characters. For an MQTT filter, use the op topic"
	case strings.Contains(value, "*"):
		return "this op takes * as a plain character. Use prefix without it, or =~ with .* in its place"
	case isWhole && c.Field == event.MessageID:
		if _, err := event.ParseMessageID(value); err != nil {
			return err.Error()
		}
	case event.OneOf(event.IP, event.Subnet, event.Peername, event.Sockname)(c.Field):
		return doubtAddress(c.Field, value, isWhole)
	case value != c.Typed[0] && len(c.Texts) == 1:
		return "spaces count in text that devices choose. Remove those around it"
	}
	return ""
}

var variable = regexp.MustCompile(`\A\$(\{.+\}|[a-z_]\w*)\z`)

func doubtNumber(field event.Field, number float64) string {
	switch {
	case field == event.ProtoVer && !slices.Contains([]float64{3, 4, 5}, number):
		return "give 3 for MQTT 3.1, 4 for 3.1.1, or 5"
	case number < 0 || !field.Definition().Decimal && number != math.Trunc(number):
		return "give a whole number that is not below 0"
	}
	return ""
}

func doubtAddress(field event.Field, value string, isWhole bool) string {
	network, notNetwork := netip.ParsePrefix(value)
	_, notAddress := netip.ParseAddr(strings.Trim(value, "[]"))
	_, notPeer := netip.ParseAddrPort(value)
	switch {
	case field == event.Subnet && isWhole && (notNetwork != nil || network.Bits() != 24 && network.Addr().Is4() || network.Bits() != 64 && network.Addr().Is6()):
		return "a subnet is a /24 or a /64, such as 203.0.113.0/24. For any other network, filter on ip with the op cidr"
	case field != event.Subnet && notNetwork == nil:
		return "for a network, use the op cidr"
	case field == event.Subnet, !isWhole:
	case field == event.IP && notPeer == nil:
		return "ip has no port. Leave that out, or filter on peername"
	case field == event.IP && notAddress != nil:
		return "it is not an IP address. Give one such as 203.0.113.7, or use the op cidr for a network"
	case field != event.IP && notPeer != nil:
		return "give an address with its port, such as 203.0.113.7:51000. For an address alone, use the op cidr"
	}
	return ""
}
