package filter_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

func TestAnIndexFindsTheTopicsThatAFilterMatches(t *testing.T) {
	// MQTT has no empty topic or filter.
	possible := slices.DeleteFunc(spell([]string{"a", "b", "$s", ""}, 4), func(topic string) bool { return topic == "" })
	filters := slices.DeleteFunc(spell([]string{"a", "$s", "", "+", "#"}, 4), func(f string) bool { return f == "" || strings.Contains(f, "#/") })
	for _, size := range []int{0, 1, 20, 600} {
		random, topics := rand.New(rand.NewPCG(uint64(size), 1)), make([]string, size)
		var index filter.TopicIndex
		for i := range topics {
			topics[i] = possible[random.IntN(len(possible))]
			index.Add(topics[i], i)
		}
		for _, topicFilter := range filters {
			var want []int
			for i, topic := range topics {
				if matches(topicFilter, topic) {
					want = append(want, i)
				}
			}
			for _, prefix := range []string{"", "$share/workers/", "$queue/"} {
				var got []int
				index.EachMatch([]byte(prefix+topicFilter), func(number int) { got = append(got, number) })
				slices.Sort(got)
				require.Equal(t, want, got, "%q among %d topics", prefix+topicFilter, size)
			}
		}
	}
}
