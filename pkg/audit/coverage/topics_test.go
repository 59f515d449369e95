package coverage

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

func TestFiltersRelateAsTheirTopicsDo(t *testing.T) {
	// A third name and a fourth level stand for all that no filter spells out.
	topics := []string{"a", "b", "c", "$d"}
	for i := 0; len(topics) < 4*(1+3+9+27); i++ {
		topics = append(topics, topics[i]+"/a", topics[i]+"/b", topics[i]+"/c")
	}
	filters := []string{"#", "+", "a", "b", "$d/#", "a/#", "a/+", "+/a", "+/+", "a/b", "+/#", "a/+/b", "a/b/#", "+/b/#"}
	for _, inner := range filters {
		for _, outer := range filters {
			some, all, matchesInner, matchesOuter := false, true, filter.Covering(inner), filter.Covering(outer)
			for _, topic := range topics {
				if matchesInner.MatchString(topic) {
					some, all = some || matchesOuter.MatchString(topic), all && matchesOuter.MatchString(topic)
				}
			}
			overlaps, isWithin := relate(inner, outer)
			require.Equal(t, some, overlaps, "%s and %s", inner, outer)
			require.Equal(t, all, isWithin, "%s within %s", inner, outer)
		}
	}
}
