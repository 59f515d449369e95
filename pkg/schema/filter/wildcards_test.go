package filter

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWildcardsMatchWhatTheFiltersRegexDoes(t *testing.T) {
	draw, matched := rand.New(rand.NewPCG(1, 2)), 0
	levels := func(choices ...string) string {
		picked := make([]string, 1+draw.IntN(3))
		for i := range picked {
			picked[i] = choices[draw.IntN(len(choices))]
		}
		return strings.Join(picked, "/")
	}
	for range 5000 {
		topicFilter, topic := levels("a", "$a", "", "+", "+", "#"), levels("a", "b", "$a", "")
		if CheckTopicFilter(topicFilter) != nil || topic == "" {
			continue
		}
		_, matches := WildcardsOf(topicFilter).AppendMatched(nil, []byte(topic))
		require.Equal(t, Covering(topicFilter).MatchString(topic), matches, "%s on %s", topicFilter, topic)
		if matches {
			matched++
		}
	}
	require.Greater(t, matched, 500)
}
