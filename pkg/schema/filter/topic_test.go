package filter_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// matches follows the MQTT specification level by level.
func matches(topicFilter, topic string) bool {
	wanted, levels := strings.Split(topicFilter, "/"), strings.Split(topic, "/")
	if strings.HasPrefix(topic, "$") && (wanted[0] == "+" || wanted[0] == "#") {
		return false
	}
	for i, level := range wanted {
		if level == "#" {
			return true
		}
		if i == len(levels) || level != "+" && level != levels[i] {
			return false
		}
	}
	return len(wanted) == len(levels)
}

func FuzzMQTTFilter(f *testing.F) {
	for _, seed := range [][2]string{{"a/+/#", "a/b"}, {"#", "$SYS/a"}, {"+/+", "/"}, {"a.b/(#", "a"}, {"+/x", "\n/x"}, {"$app/#", "$app"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, topicFilter, topic string) {
		parse := func(op, value string) ([]filter.Condition, error) {
			return filter.Parse([]filter.Filter{{Field: "topic", Op: lenient.Text(op), Values: []*lenient.Text{new(lenient.Text(value))}}}, event.All)
		}
		asFilter, filterErr := parse("topic", topicFilter)
		asTopic, topicErr := parse("covers", topic)
		shared := strings.HasPrefix(topicFilter, "$share/") || strings.HasPrefix(topicFilter, "$queue/")
		if filterErr != nil || topicErr != nil || shared || !utf8.ValidString(topic+" "+topicFilter) {
			return
		}
		require.Equal(t, matches(topicFilter, topic), asFilter[0].Keeps(topic), "topic")
		require.Equal(t, matches(topicFilter, topic), asTopic[0].Keeps(topicFilter), "covers")
	})
}

// spell lists every way to join up to so many levels.
func spell(levels []string, most int) []string {
	all := slices.Clone(levels)
	if most > 1 {
		for _, rest := range spell(levels, most-1) {
			for _, level := range levels {
				all = append(all, level+"/"+rest)
			}
		}
	}
	return all
}

func TestFiltersOverlapIfSomeTopicMatchesBoth(t *testing.T) {
	topics := spell([]string{"a", "$s", "", "other"}, 4)
	filters := slices.DeleteFunc(spell([]string{"a", "$s", "", "+", "#"}, 3), func(f string) bool { return f == "" || strings.Contains(f, "#/") })
	for _, value := range filters {
		matched := slices.DeleteFunc(slices.Clone(topics), func(topic string) bool { return !matches(value, topic) })
		conditions, err := filter.Parse([]filter.Filter{{Field: "topic", Op: "overlaps", Values: []*lenient.Text{new(lenient.Text("$share/g/" + value))}}}, event.All)
		require.NoError(t, err)
		for _, row := range filters {
			want := slices.ContainsFunc(matched, func(topic string) bool { return matches(row, topic) })
			for _, prefix := range []string{"", "$share/workers/", "$queue/"} {
				require.Equal(t, want, conditions[0].Keeps(prefix+row), "%q and %q", value, prefix+row)
			}
		}
	}
}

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
			overlaps, isWithin := filter.Relate(inner, outer)
			require.Equal(t, some, overlaps, "%s and %s", inner, outer)
			require.Equal(t, all, isWithin, "%s within %s", inner, outer)
		}
	}
}
